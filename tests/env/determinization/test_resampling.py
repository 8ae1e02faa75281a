from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from scipy import stats

from helpers import ACTIONS, every_option, finish, moments, position
from wizard_env import IllegalActionError, Tables, WizardError, resample
from wizard_env.games.base.game import VOCABULARY

TINY = {"ranks": 2, "wizards": 2, "jesters": 1}


def hands_of(tables):
    return [
        tuple(" ".join(VOCABULARY.card_names(hand)) for hand in held)
        for held in tables.privileged().hands
    ]


@every_option
def test_worlds_show_their_seat_the_same_view_and_play_to_the_end(rules):
    sizes = np.resize([min(rules.hand_sizes), max(rules.hand_sizes), rules.hand_sizes[-1]], 3)
    for step, tables in enumerate(moments(Tables(3, rules, hand_sizes=sizes))):
        if step > rules.players + 1 and step % 7:
            continue
        (rows,) = (~tables.done).nonzero()
        view = tables.view(rows, seat=step % rules.players)
        worlds = resample(view, 2, tables.noise()[rows])
        again = worlds.view(seat=view.seat.repeat(2))
        assert (again.observations == view.observations.repeat(2, 0)).all()
        assert (again.legal == view.legal.repeat(2, 0)).all()
        held = worlds.privileged().hands
        assert (held.sum(1) + again.played <= rules.deck).all()
    assert finish(worlds).done.all()


def test_worlds_keep_the_score_sheet():
    for tables in moments(Tables(1)):
        if tables.view().round[0] == 3:
            break
    view = tables.view()
    assert (resample(view, 1, 0.5).view().sheet_bids == view.sheet_bids).all()


@pytest.mark.parametrize(
    ("hands", "moves"),
    [
        (["R1 G1", "Y1 G2", "B1 W"], ""),
        (["R1 G1 J", "Y1 G2 W", "R2 B1 W"], "bid 0, bid 0, bid 0, R1, Y1"),
        (["R1 G1 J", "Y1 G2 W", "Y2 B1 W"], "bid 0, bid 0, bid 0, R1, Y1, Y2"),
        (["R1 G1 J", "Y1 G2 W", "Y2 B1 W"], "bid 0, bid 0, bid 0, R1, W, Y2"),
    ],
)
def test_the_sampler_matches_enumeration(hands, moves):
    """The reference tries every order of the unseen cards, and keeps those that allow the moves."""
    view = position(hands, "B2", moves, **TINY).view(seat=0)
    gone = [[ACTIONS[card] for card in view.history[view.history_seats == s]] for s in (1, 2)]
    first, second = (len(hands[0].split()) - len(cards) for cards in gone)
    orders = permutations(VOCABULARY.card_names(view.unseen[0]), first + second)
    exact = Counter()
    for deal, ways in Counter(
        (tuple(sorted(o[:first])), tuple(sorted(o[first:]))) for o in orders
    ).items():
        others = [" ".join([*cards, *rest]) for cards, rest in zip(gone, deal, strict=True)]
        try:
            exact[hands_of(position([hands[0], *others], "B2", moves, **TINY))[0]] += ways
        except IllegalActionError:
            continue

    worlds = resample(view, 10_000, 0.3)
    as_bytes = [held.tobytes() for held in worlds.privileged().hands]
    _, firsts, counts = np.unique(as_bytes, return_index=True, return_counts=True)
    drawn = dict(zip(hands_of(worlds.select(firsts)), counts, strict=True))
    assert drawn.keys() == exact.keys()
    expected = [10_000 * ways / exact.total() for ways in exact.values()]
    assert stats.chisquare([drawn[deal] for deal in exact], expected).pvalue > 0.001


def test_a_single_fitting_deal_among_billions_is_found():
    suits = [" ".join(f"{suit}{rank}" for rank in range(1, 14)) for suit in "RYGB"]
    tables = position(
        suits, None, "bid 0, bid 0, bid 0, bid 0, R1, Y1, G1, B1", wizards=0, jesters=0
    )
    view = tables.view()
    view.voids[0] = ~np.eye(4, dtype=bool)  # as if each had failed to follow the other suits
    assert set(hands_of(resample(view, 50, 0.1))) == set(hands_of(tables))


def test_hidden_bids_are_made_anew():
    view = position(["R1 R2", "W W", "J J"], "B1", "bid 2, bid 2", bids="hidden").view()
    assert (resample(view, 5, 0.5).privileged().bids[:, :2] == 1).all()
    lowest = resample(view, 5, 0.5, bidder=lambda view, noise: view.legal.argmax(1))
    assert (lowest.privileged().bids[:, :2] == 0).all()


def test_noise_alone_decides_the_worlds():
    view = Tables(2, hand_sizes=9).view()
    both = hands_of(resample(view, 3, [0.1, 0.2]))
    assert both[3:] == hands_of(resample(view.select([1]), 3, 0.2))
    assert both[3:] != hands_of(resample(view.select([1]), 3, 0.1))


def test_selected_tables_are_copies():
    tables = Tables(2, hand_sizes=3)
    before, copies = tables.observe(), tables.select([1, 1, 0])
    assert (copies.observe() == before[[1, 1, 0]]).all()
    scores = finish(copies.select([2, 1])).scores
    assert (tables.observe() == before).all()
    assert (finish(tables).scores == scores).all()


@pytest.mark.parametrize(
    ("worlds", "noise", "message"),
    [(0, 0.5, "worlds must"), (1 << 20, 0.5, "in all"), (2, 7, "noise is"), (2, [0.5], "noise is")],
)
def test_bad_requests(worlds, noise, message):
    with pytest.raises(WizardError, match=message):
        resample(Tables(2).view(), worlds, noise)


def test_a_finished_game_has_no_worlds():
    with pytest.raises(WizardError, match="over"):
        resample(finish(Tables(1, hand_sizes=1)).view(), 1, 0.5)
