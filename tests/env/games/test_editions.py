"""What must hold in every edition, beside the tests that run under `every_game`."""

import copy

import numpy as np
import pytest

from helpers import ROOT, SAMPLES, every_edition, finish, moments, position
from wizard_env import (
    NO_BID,
    NO_CARD,
    Phase,
    Rules,
    Tables,
    View,
    WizardError,
    load_records,
    observation_layout,
    record,
    resample,
    save_records,
    to_arrays,
)
from wizard_env.text.drawing import draw
from wizard_env.text.views import describe


def reshuffled(tables, seat, rng):
    """A copy with other cards, bids and choices wherever the rules hide them from `seat`."""
    twin = copy.deepcopy(tables)
    state, rules, view = twin._game.state, twin.rules, tables.view(seat=seat)
    others = np.delete(range(rules.players), seat)
    for table in range(len(twin)):
        cards = iter(rng.permutation(np.repeat(range(len(rules.deck)), view.unseen[table])))
        for other in others:
            drawn = np.array([next(cards) for _ in range(state.hands[table, other].sum())], int)
            state.hands[table, other] = np.bincount(drawn, minlength=len(rules.deck))
        if rules.family == "extreme":
            continue
        state.spare[table] = rng.integers(54)
        for other, number in np.argwhere(state.passed[table] != NO_CARD):
            arrived = (other + 1) % rules.players == seat and number < state.passes[table]
            if other != seat and not arrived:
                state.passed[table, other, number] = rng.integers(54)
        playing = state.plays[table] < state.hand_size[table] * rules.players
        if {"open": False, "hidden": NO_BID in state.bids[table], "delayed": playing}[rules.bids]:
            state.bids[table, others] += state.bids[table, others] != NO_BID
            state.shifts[table, state.clouds[table] != seat] *= -1
    twin._legal = twin._game.legal()
    return twin


@every_edition
def test_nothing_hidden_reaches_a_seat(rules):
    rng, phases = np.random.default_rng(0), set()
    for tables in moments(Tables(16, rules, seed=1)):
        seat = rng.integers(rules.players)
        twin = reshuffled(tables, seat, rng)
        view, other = tables.view(seat=seat), twin.view(seat=seat)
        assert all((a == b).all() for a, b in zip(view._arrays, other._arrays, strict=True))
        assert describe(view) == describe(other)
        assert not view.legal[tables.seat != seat].any()
        phases |= set(view.phase[(twin._game.state.hands != tables._game.state.hands).any((1, 2))])
    assert (Phase.RETURN if rules.family == "extreme" else Phase.PASS) in phases


@every_edition
def test_observations_decode_exactly(rules):
    for step, tables in enumerate(moments(Tables(16, rules))):
        state, seat = tables._game.state, step % rules.players
        view = View.from_observations(tables.observe(seat=seat), tables.mask(), rules, seat)
        own = {"extreme": "seals predicted black_wizard middle"}.get(
            rules.family, "meanings first_turned werewolf witch given taken clouds"
        )
        shared = "phase round hand_size dealer turned trump follow best winner scores tricks plays"
        for name in f"{shared} history played {own}".split():
            assert (getattr(view, name) == getattr(state, name)).all(), name
        assert (view.hand == state.hands[:, seat]).all()


@pytest.mark.parametrize("edition", ["30", "extreme"])
def test_every_feature_varies_within_its_bounds(edition):
    most = {"30": 6, "extreme": 5}[edition]
    seen = []
    for players, count in ((3, 100), (most, 1500)):
        rules = Rules(edition=edition, players=players)
        sizes = np.resize(rules.hand_sizes[-2:], count)
        totals = np.eye(count, players, dtype=int) * 1010
        for step, tables in enumerate(
            moments(Tables(count, rules, hand_sizes=sizes, scores=totals))
        ):
            batch = tables.observe(seat=step % players)
            seen += [batch.min(0), batch.max(0)]
        seen.append(tables.observe().max(0))
    layout, low, high = tables.view().layout, np.min(seen, 0), np.max(seen, 0)
    assert ((layout.low <= low) & (high <= layout.high)).all()
    constant = {name for name, at in layout.slices.items() if (low[at] == high[at]).any()}
    # The Werewolf is never held or played, and Extreme always deals 15 cards.
    assert constant == {"30": {"best", "hand", "played"}, "extreme": {"hand_size"}}[edition]


@pytest.mark.parametrize(("edition", "page"), [("30", "anniversary"), ("extreme", "extreme")])
def test_the_docs_give_the_layout(edition, page):
    text, rules = (ROOT / "docs" / f"{page}.md").read_text(), Rules(edition=edition)
    for name, _, low, high, meaning in Tables(1, rules).view().layout.fields.values():
        at = observation_layout(rules)[name]
        index = f"{at.start}:{at.stop}" + (f":{at.step}" if at.step > 1 else "")
        assert f"| `{index}` | `{name}` | {low} to {high} | {meaning} |" in text


def test_the_picture_shows_special_cards_and_seals():
    first, second = (position([c, "R2", "R3"], edition="30") for c in ("Dragon", "Shapeshifter"))
    assert (draw(first.view()) != draw(second.view())).any()
    first, second = (
        position(["V1", "R2", "R3"], None, f"seal {s}", edition="extreme") for s in "RG"
    )
    assert (draw(first.view()) != draw(second.view())).any()


@pytest.mark.parametrize("edition", ["30", "extreme"])
def test_stored_records_of_an_edition_open(edition):
    (game,) = load_records(SAMPLES / f"record-v1-{edition}.jsonl")
    assert game.rules.edition == edition
    assert game.replay().scores[0].tolist() == list(game.scores)


def test_a_record_may_end_beyond_the_limit_for_opening_scores(tmp_path):
    tables = finish(Tables(1, Rules(edition="extreme", schedule=(3,)), scores=[[-4000] * 4]))
    save_records(record(tables), tmp_path / "game.jsonl")
    assert min(load_records(tmp_path / "game.jsonl")[0].scores) < -4000


def test_options_are_read_as_people_type_them():
    assert Rules(edition=30) == Rules(edition="30")
    assert Rules(specials="Witch, bomb") == Rules(specials=["bomb", "WITCH", "bomb"])
    assert Rules(edition="30", specials=["bomb"]).deck_size == 61
    assert Rules(schedule=np.arange(1, 3)) == Rules(schedule=(1, 2))
    assert "edition" not in Rules().to_dict()


def finished(**options):
    return record(finish(Tables(1, Rules(schedule=(1,), **options))))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Rules(specials=["dragon"]), "Dragon and the Fairy go together"),
        (lambda: Rules(specials=["vampyre"]), "did you mean 'vampire'"),
        (lambda: Rules(specials={"bomb": False}), "list of names"),
        (lambda: Rules(edition="35"), "unknown edition '35'"),
        (lambda: Rules(edition="extreme", players=6), "3 to 5 players, not 6"),
        (lambda: Rules(edition="extreme", bids="hidden"), "bids='hidden' conflicts with Wizard Ex"),
        (lambda: Rules(edition="extreme", specials=["bomb"]), "specials=.* conflicts"),
        (lambda: Rules(edition="extreme", schedule=(16,)), "from 1 to 15"),
        (lambda: Rules(edition="20", clairvoyance=True), "conflict with clairvoyance"),
        (lambda: Rules(specials=["bomb"], schedule="maximus"), "conflict with the Maximus"),
        (lambda: Rules(seal_penalty=3), "option of Wizard Extreme, not of the base game"),
        (lambda: Rules(cloud="at_once"), "option of the anniversary editions, not of the base"),
        (lambda: Rules(cloud="at_once", specials=["bomb"]), "needs the Cloud"),
        (lambda: Rules(edition="extreme", seal_penalty=4), "from 2 to 3, not 4"),
        (lambda: position(["Dragon", "R2", "R3"]), "'Dragon' is not a card of the base game"),
        (lambda: position(["Witch", "R2", "R3"], edition="25"), "has 0 in the 25-year edition"),
        (lambda: position(["W", "R2", "R3"], None, edition="extreme"), "not a card of Wizard Ex"),
        (lambda: position(["R1", "R2", "R3"], "R4", edition="extreme"), "turns no card"),
        (lambda: position(["Vampire", "Werewolf", "R3"], edition="30"), "give it as its spare"),
        (lambda: to_arrays(finished() + finished(edition="30")), "base game and of the 30-year"),
        (lambda: resample(Tables(1, Rules(edition="20")).view(), 2, 0.5), "base game only"),
    ],
)
def test_a_conflict_is_named(call, message):
    with pytest.raises(WizardError, match=message):
        call()
