import copy
import gc

import numpy as np
import pytest

from helpers import ACTIONS, ROOT, every_option, make, moments, position
from wizard_env import NO_BID, NO_CARD, OBSERVATION_LAYOUT, Phase, Rules, Tables, View
from wizard_env.engine.state import State
from wizard_env.games.base import hands
from wizard_env.games.base.observation import LAYOUT
from wizard_env.text.drawing import HEIGHT, WIDTH, draw
from wizard_env.text.views import describe

DEAL = ["R1 B2", "R2 Y3", "W G4"]


def reshuffled(tables, seat, rng):
    """A copy in which all that the rules hide from `seat` is different."""
    twin = copy.deepcopy(tables)
    state, rules = twin._game.state, twin.rules
    held = twin.privileged().hands
    for table in range(len(twin)):
        hidden = [other for other in range(rules.players) if other != seat]
        phase = state.phase[table]
        secret = {"open": False, "hidden": phase < Phase.PLAY, "delayed": phase < Phase.OVER}
        for other in hidden if secret[rules.bids] else ():
            if state.bids[table, other] != NO_BID:
                state.bids[table, other] = rng.integers(state.hand_size[table] + 1)
        if rules.clairvoyance and state.hand_size[table] == 1:
            hidden = [seat] if phase < Phase.PLAY else []
        pool = rules.deck - state.played[table] - np.delete(held[table], hidden, 0).sum(0)
        pool -= np.arange(54) == state.turned[table]
        cards = iter(rng.permutation(np.repeat(range(54), pool)))
        for other in hidden:
            drawn = [next(cards) for _ in range(held[table, other].sum())]
            held[table, other] = np.bincount(np.array(drawn, int), minlength=54)
    state.hands[:] = hands.BitSetHands(Rules().deck).pack(held)
    twin._legal = twin._game.legal()
    return twin


@every_option
def test_nothing_hidden_reaches_a_seat(brief):
    tables, rng = Tables(12, brief, seed=1), np.random.default_rng(0)
    changed = False
    for step, _ in enumerate(moments(tables)):
        if step > 12 and step % 11:
            continue
        seat = rng.integers(brief.players)
        twin = reshuffled(tables, seat, rng)
        changed |= (twin.privileged().hands != tables.privileged().hands).any()
        view, other = tables.view(seat=seat), twin.view(seat=seat)
        for name in ("observations", "legal", "seat", "sheet_bids", "sheet_tricks"):
            assert (getattr(view, name) == getattr(other, name)).all()
        assert describe(view) == describe(other)
        assert (tables.noise() == twin.noise()).all()
        assert not view.legal[tables.seat != seat].any()
    assert changed


def test_a_view_has_no_way_back_to_the_tables():
    tables = Tables(4)
    view, state = tables.view(), tables._game.state
    assert not any(isinstance(x, Tables | State) for x in gc.get_referents(*gc.get_referents(view)))
    for array in (a for a in vars(view).values() if isinstance(a, np.ndarray)):
        assert not any(np.shares_memory(array, secret) for secret in vars(state).values())


@every_option
def test_observations_decode_exactly(brief):
    tables = Tables(1, brief, seed=2)
    rng, plays, voids, number = np.random.default_rng(0), [], set(), 1
    state = tables._game.state
    while not tables.done[0]:
        if state.round[0] != number:
            plays, voids, number = [], set(), state.round[0]
        mover, observer = tables.seat[0], rng.integers(brief.players)
        seen = tables.observe(seat=observer)
        assert ((seen >= LAYOUT.low) & (seen <= LAYOUT.high)).all()
        view = View.from_observations(seen, tables.mask(), brief, observer)
        for name in ("phase", "round", "hand_size", "dealer", "turned", "trump", "follow", "best"):
            assert getattr(view, name) == getattr(state, name)
        assert (view.to_act, view.winner) == (mover, state.winner)
        assert (view.scores == tables.scores).all()
        assert (view.tricks == state.tricks).all()
        assert ((view.bids == state.bids) | (view.bids == NO_BID)).all()
        history = list(zip(view.history_seats[0], view.history[0], strict=True))
        assert history == plays + [(-1, -1)] * (60 - len(plays))
        assert set(zip(*view.voids[0].nonzero(), strict=True)) == voids
        if not (brief.clairvoyance and view.hand_size == 1):
            assert (view.hand[0] == tables.privileged().hands[0, observer]).all()

        action = rng.choice(tables.mask()[0].nonzero()[0])
        if view.phase == Phase.PLAY:
            plays.append((mover, action))
            if view.follow < 4 and action < 52 and action // 13 != view.follow:
                voids.add((mover, view.follow[0]))
        tables.step([action])


@pytest.mark.parametrize("total", [-99_990, -1010, -1000, -10, 0, 990, 1000, 2500])
def test_totals_take_two_fields(total):
    seen = position(DEAL, scores=[total, 0, 0]).observe()[0]
    thousands, tens = (
        int(seen[OBSERVATION_LAYOUT[f"score_{f}"]][0]) for f in ("thousands", "tens")
    )
    assert 1000 * thousands + 10 * tens == total


def test_seats_are_relative_to_the_observer():
    moves = "bid 1, bid 0, bid 2, R1, R2, W, G4"
    turned_round = position(DEAL[-1:] + DEAL[:-1], moves=moves, dealer=0, scores=[30, 10, 20])
    assert (
        position(DEAL, moves=moves, scores=[10, 20, 30]).observe() == turned_round.observe()
    ).all()


@every_option
def test_one_hots_have_one_entry_in_any_row_of_any_batch(rules):
    for tables in moments(Tables(3, rules, hand_sizes=rules.hand_sizes[-1])):
        seen = tables.observe()
        assert (seen[::-1] == tables.observe([2, 1, 0])).all()
        assert all((seen[:, OBSERVATION_LAYOUT[name]].sum(1) == 1).all() for name in LAYOUT.one_hot)


def test_not_yet_differs_from_none():
    assert position(DEAL, moves="bid 0").view().bids.tolist() == [[0, NO_BID, NO_BID]]
    trump = OBSERVATION_LAYOUT["trump"]
    pending, none = position(DEAL, "W"), position(DEAL, "W", turned_wizard="no_trump")
    assert (pending.observe()[0, trump] != none.observe()[0, trump]).any()


def test_every_feature_varies():
    low, high = LAYOUT.high, LAYOUT.low
    for tables in (
        Tables(64, Rules(players=3), hand_sizes=20),
        Tables(
            999,
            Rules(players=6, clairvoyance=True, schedule=(1, 8)),
            scores=np.eye(999, 6, dtype=int) * 1000,
        ),
    ):
        for step, _ in enumerate(moments(tables)):
            seen = tables.observe(seat=step % tables.rules.players)
            low, high = np.minimum(low, seen.min(0)), np.maximum(high, seen.max(0))
        high = np.maximum(high, tables.observe().max(0))
    assert (low < high).all()


@pytest.mark.parametrize(
    ("bids", "during_bids", "during_play"),
    [
        ("open", [1, 0, -1], [1, 0, 2]),
        ("hidden", [-1, 0, -1], [1, 0, 2]),
        ("delayed", [-1, 0, -1], [-1, 0, -1]),
    ],
)
def test_secret_bids(bids, during_bids, during_play):
    tables = position(DEAL, moves="bid 1, bid 0", bids=bids)
    assert tables.view(seat=1).bids[0].tolist() == during_bids
    make(tables, "bid 2, R1, R2, W, G4, B2")
    assert tables.view(seat=1).bids[0].tolist() == during_play
    make(tables, "Y3")
    assert tables.view(seat=1).bids[0].tolist() == [1, 0, 2]


def test_clairvoyance_shows_the_others_and_hides_ones_own_until_all_have_bid():
    tables = position(["R1", "G2", "J"], "W", clairvoyance=True)
    for move in ("trump R", "bid 0", "bid 0", "bid 0"):
        view = tables.view(seat=2)
        assert view.shown[0].tolist() == [ACTIONS.index("R1"), ACTIONS.index("G2"), NO_CARD]
        assert not view.hand.any()
        make(tables, move)
    assert tables.view(seat=2).hand[0, ACTIONS.index("J")] == 1


def test_the_docs_give_the_layout():
    page = (ROOT / "docs" / "environment.md").read_text()
    for name, _, low, high, meaning in LAYOUT.fields.values():
        at = OBSERVATION_LAYOUT[name]
        index = f"{at.start}:{at.stop}" + (f":{at.step}" if at.step > 1 else "")
        assert f"| `{index}` | `{name}` | {low} to {high} | {meaning} |" in page


def test_text():
    tables = position(DEAL, "Y9", "bid 1, bid 0, bid 2, R1, R2, W, G4")
    assert describe(tables.view()).split("\n") == [
        "Round 2, 2 cards each. Seat 2 deals. Turned: Y9. Trump: yellow.",
        "seat  bid  tricks  score  cards",
        "   0    1       0      0  B2",
        "   1    0       0      0",
        "   2    2       1      0",
        "Last trick: 0:R1  1:R2  2:W",
        "Trick: 2:G4",
        "Seat 0 to play.",
    ]


def test_the_picture_shows_ones_own_cards_and_no_others():
    picture = draw(position(DEAL).view())
    assert (picture.shape, picture.dtype) == ((HEIGHT, WIDTH, 3), np.uint8)
    assert (picture == draw(position(["R1 B2", "J J", "Y1 Y2"]).view())).all()
    assert (picture != draw(position(["R1 B3", *DEAL[1:]]).view())).any()
