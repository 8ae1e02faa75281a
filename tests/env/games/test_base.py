from collections import Counter
from itertools import islice

import numpy as np
import pytest

import referee
from helpers import ACTIONS, assert_agrees, every_option, legal, make, moments, position
from wizard_env import NO_SUIT, Rules, Tables, WizardError
from wizard_env.engine.scoring import win_shares
from wizard_env.support.settings import Section

NO_BIDS = "bid 0, bid 0, bid 0, bid 0"


@every_option
def test_the_referee_agrees_and_deals_follow_the_schedule_and_the_deck(rules):
    tables = Tables(12, rules, seed=3)
    assert_agrees(referee.play_round, tables)
    for deals in tables.history().deals:
        assert tuple(len(deal.hands[0]) for deal in deals) == rules.hand_sizes
        for number, deal in enumerate(deals):
            assert deal.dealer == (deals[0].dealer + number) % rules.players
            cards = [card for hand in deal.hands for card in hand]
            assert (deal.turned is None) == (len(cards) == rules.deck_size)
            for card, count in Counter(filter(None, [*cards, deal.turned])).items():
                assert count <= rules.deck[ACTIONS.index(card)]


@pytest.mark.parametrize(
    ("trick", "hand", "expected"),
    [
        ("W B5", "B2 R9", "B2 R9"),
        ("J W B5", "B2 R9", "B2 R9"),
        ("B5 W", "B2 R9", "B2"),
        ("J B7", "B3 R9", "B3"),
        ("B5", "B2 W", "B2 W"),
        ("B5", "B2 J", "B2 J"),
        ("B5", "G2 R9", "G2 R9"),
        ("J J", "B2 R9", "B2 R9"),
    ],
)
def test_what_must_be_followed(trick, hand, expected):
    hands = [f"{card} Y{seat + 1}" for seat, card in enumerate(trick.split())]
    hands = [*hands, hand, "G10 G11", "G12 G13"][:4]
    tables = position(hands, "Y13", f"{NO_BIDS}, {trick.replace(' ', ', ')}")
    assert legal(tables) == set(expected.split())


@pytest.mark.parametrize(
    ("turned", "trick", "winner"),
    [
        ("R1", "J W B5", 1),
        ("R1", "J G5 G9", 2),
        ("R1", "J J J", 0),
        ("R1", "R13 W W", 1),
        ("R1", "B13 R2 R3", 2),
        ("J", "B2 R13 B3", 2),
    ],
)
def test_who_takes_the_trick(turned, trick, winner):
    tables = position(trick.split(), turned, f"bid 0, bid 0, bid 0, {trick.replace(' ', ', ')}")
    assert tables.sheet().tricks[0, 0].argmax() == winner


def test_a_new_trick_forgets_the_suit():
    tables = position(["B9 B2 Y9", "B1 G1 G2", "B3 G3 G4"], "R1", "bid 0, bid 0, bid 0, B9, B1, B3")
    assert legal(tables) == {"B2", "Y9"}


def test_the_last_round_has_no_trump():
    def suit(letter, *without):
        return " ".join(f"{letter}{rank}" for rank in range(1, 14) if rank not in without)

    hands = [suit("B", 3) + " Y1 W J", *(suit("R") + " W J", suit("Y", 1) + " B3 W J")]
    tables = position([*hands, suit("G") + " W J"], None, f"{NO_BIDS}, B2, R13, B3, G13")
    view = tables.view()
    assert (view.round[0], view.trump[0], view.tricks[0].tolist()) == (15, NO_SUIT, [0, 0, 1, 0])


def test_the_deal_moves_left():
    tables = Tables(40, Rules(turned_wizard="no_trump"))
    table = tables.view().dealer.argmin()
    first = islice(moments(tables), 13)
    movers = [(t.round[table], t.view().dealer[table], t.seat[table]) for t in first]
    assert movers[0] == (1, 0, 1)
    assert movers[8] == movers[12] == (2, 1, 2)  # the first bid, and the first lead


def test_the_dealer_names_trump_for_a_turned_wizard():
    tables = position(["R1", "R2", "R3"], "W", dealer=0)
    assert (tables.seat[0], legal(tables)) == (0, {"trump R", "trump Y", "trump G", "trump B"})
    order = []
    for move in ("trump G", "bid 0", "bid 0"):
        make(tables, move)
        order.append(tables.seat[0])
    assert (order, tables.view().trump[0]) == ([1, 2, 0], 2)


def test_a_turned_wizard_can_mean_no_trump():
    tables = position(["R1", "R2", "R3"], "W", turned_wizard="no_trump")
    assert (tables.view().trump[0], legal(tables)) == (NO_SUIT, {"bid 0", "bid 1"})


def test_points():
    assert Rules().points.table[[2, 0, 3, 0], [2, 0, 1, 2]].tolist() == [40, 20, -20, -20]


def test_tied_leaders_share_the_win():
    assert win_shares(np.array([120, 120, 90])).tolist() == [0.5, 0.5, 0]


def test_the_opening_of_the_2018_championship_final():
    bids = np.array([[0, 0, 0, 1], [0, 2, 0, 0], [1, 1, 1, 0], [3, 1, 2, 3]])
    tricks = np.array([[0, 0, 0, 1], [0, 2, 1, 0], [1, 1, 2, 1], [1, 1, 2, 3]])
    totals = [[20, 20, 20, 30], [40, 60, 10, 50], [70, 90, 0, 40], [50, 120, 40, 90]]
    assert Rules().points.table[bids, tricks].cumsum(0).tolist() == totals
    assert Rules(schedule="tournament").hand_sizes[:4] == (1, 3, 5, 7)


@pytest.mark.parametrize(
    ("limit", "size", "earlier", "scores", "expected"),
    [
        ("no_even_sum", 1, (0, 0), None, {0}),
        ("no_even_sum", 2, (2, 1), None, {0, 1, 2}),
        ("championship", 1, (0, 0), None, {0, 1}),
        ("championship", 2, (1, 1), None, {1, 2}),
        ("canadian", 2, (1, 0), [0, 0, 20], {0, 2}),
        ("canadian", 2, (1, 1), [0, 0, 20], {0, 1, 2}),
        ("canadian", 2, (1, 0), [20, 0, 20], {0, 1, 2}),
    ],
)
def test_limits_on_the_dealers_bid(limit, size, earlier, scores, expected):
    hands = [" ".join(f"{suit}{rank + 1}" for rank in range(size)) for suit in "RYG"]
    moves = ", ".join(f"bid {bid}" for bid in earlier)
    tables = position(hands, moves=moves, scores=scores, dealer_bid=limit)
    assert legal(tables) == {f"bid {bid}" for bid in expected}


def test_other_decks_shorten_the_standard_schedule():
    assert Rules(wizards=2, jesters=0).hand_sizes == tuple(range(1, 14))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"players": 7}, "players must be a whole number from 3 to 6, not 7"),
        ({"players": 4.0}, "players"),
        ({"playres": 4}, "did you mean 'players'"),
        ({"bids": "hiden"}, "did you mean 'hidden'"),
        ({"bids": "hidden", "dealer_bid": "canadian"}, "conflicts"),
        ({"clairvoyance": "no"}, "true or false"),
        ({"clairvoyance": True, "schedule": "maximus"}, "one-card round"),
        ({"schedule": "maximus", "jesters": 0}, "needs all 60 cards"),
        ({"schedule": []}, "number of rounds"),
        ({"schedule": [16]}, "from 1 to 15, not 16"),
        ({"schedule": 5}, "unknown schedule"),
        ({"ranks": 1, "wizards": 0, "jesters": 0, "players": 5}, "too few"),
    ],
)
def test_senseless_rules_are_refused(options, message):
    with pytest.raises(WizardError, match=message):
        Rules.from_dict(options)


class Config(Section):
    rules: Rules


@every_option
def test_rules_survive_a_dict_and_a_config(rules):
    assert Rules.from_dict(rules.to_dict()) == rules
    assert Config(rules=rules.to_dict()).rules == rules
    assert Config(rules=rules).model_dump() == {"rules": rules.to_dict()}
