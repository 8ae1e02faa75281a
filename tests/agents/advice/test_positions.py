import re
from collections import Counter

import numpy as np
import pytest

import helpers
from wizard_agents.advice import advise, position
from wizard_env import NO_BID, NO_CARD, UNDECIDED, Rules, Tables, WizardError, record, resample
from wizard_env.cards import CARD_NAMES
from wizard_env.names.notation import Notation

THREE = Rules(players=3)
TINY = Rules(players=3, ranks=2, wizards=1, jesters=0)
BLIND = Rules(players=3, clairvoyance=True)


def typed(view, notation=Notation.COLOURS):
    """The arguments of `position` that the seat of a single view could type."""
    rules = view.rules
    order = (view.dealer[0] + 1 + np.arange(rules.players)) % rules.players
    made = {0: 0, 1: order.tolist().index(view.seat[0])}.get(view.phase[0], rules.players)

    def write(cards):
        return notation.write(" ".join(CARD_NAMES[card] for card in cards if card != NO_CARD))

    trump = notation.write(rules.vocabulary.suits.word(view.trump[0]))
    return {
        "hand": write(np.repeat(np.arange(len(CARD_NAMES)), view.hand[0])),
        "trump": None if view.trump[0] == UNDECIDED else trump,
        "turned": write(view.turned) or None,
        "bids": [None if bid == NO_BID else bid for bid in view.bids[0, order[:made]]],
        "plays": write(view.history[0]),
        "scores": view.scores[0, order],
        "round": view.round[0],
        "shown": write(view.shown[0, order]),
        "rules": rules,
    }


@helpers.every_option
def test_a_typed_position_has_the_view_of_the_same_moment_of_a_record(rules):
    rng, rounds = np.random.default_rng(1), len(rules.hand_sizes)
    numbers = [1, rounds, rng.integers(rounds) + 1]
    scores = 10 * rng.integers(-30, 150, (len(numbers), rules.players))
    tables = helpers.finish(Tables(len(numbers), rules, seed=2, rounds=numbers, scores=scores))
    for game in record(tables):
        moves, table = len(game.moves), game.replay(0)
        chosen = {0, rules.players, moves - 1, *rng.integers(moves, size=5)}
        for index, move in enumerate(game.moves):
            if index in chosen:
                real = table.view()
                view = position(**typed(real, list(Notation)[index % 3]))
                assert view.observations.tolist() == real.observations.tolist()
                assert view.legal.tolist() == real.legal.tolist()
                assert view.seat == (real.seat - real.dealer - 1) % rules.players
            helpers.make(table, move.action)


def test_the_advice_is_that_of_the_real_table_whatever_the_others_hold():
    moves = "bid 1, bid 0, bid 2, G3, G9, W, B5"
    view = position("R13 B2", turned="R4", bids=[1, 0, 2], plays="G3 G9 W B5", rules=THREE)
    expected = advise(view, "rule", worlds=8)
    for others in (["G9 Y1 Y2", "W B5 J"], ["G9 B13 R1", "W B5 R12"]):
        real = helpers.position(["G3 R13 B2", *others], "R4", moves)
        assert advise(real, "rule", worlds=8).equals(expected)


def test_whatever_is_accepted_can_happen():
    """Cards are typed at random. A sampled deal that gives the same view proves that it can."""
    rng, outcomes = np.random.default_rng(0), Counter()
    for _ in range(150):
        cards, played = rng.permutation(TINY.vocabulary.card_names(TINY.deck)), rng.integers(2, 9)
        hand, plays = cards[played:][: 3 - played // 3].tolist(), cards[:played].tolist()
        try:
            view = position(hand, bids=[1, 1, 1], plays=plays, rules=TINY)
        except WizardError as error:
            outcomes[re.search("cannot play|cannot hold|no deal fits", str(error))[0]] += 1
        else:
            outcomes["accepted"] += 1
            assert (resample(view, 1, 0.5).observe() == view.observations).all()
    assert len(outcomes) == 4


@pytest.mark.parametrize(
    "plays",
    [
        "G3 G9 W B5",
        "G3 G9 W / B5",
        "g3,g9,w|b5",
        "G3/G9/W/B5",
        "green 3, green 9, Wizard\nand blue 5.",
        ["G3", "green 9", "W", "B5"],
    ],
)
def test_plays_as_people_type_them(plays):
    view = position("R13 B2", trump="R", bids=[1, 0, 2], plays=plays, rules=THREE)
    assert [CARD_NAMES[card] for card in view.history[0, :4]] == ["G3", "G9", "W", "B5"]
    assert view.history_seats[0, :5].tolist() == [0, 1, 2, 2, -1]
    assert (view.seat[0], view.round[0], view.tricks[0].tolist()) == (0, 3, [0, 0, 1])


def test_the_guessed_turned_card_is_none_that_was_played():
    plays = " ".join(f"R{rank}" for rank in range(1, 13))
    view = position("B1", trump="R", bids=[1, 1, 1], plays=plays, rules=THREE)
    assert CARD_NAMES[view.turned[0]] == "R13"


def test_the_totals_decide_whether_the_canadian_rule_binds():
    rules = Rules(players=3, dealer_bid="canadian")
    ask = {"trump": "R", "bids": [0, 0, 1], "rules": rules}
    assert position("R1", scores=[30, 0, 20], **ask).scores[0].tolist() == [30, 0, 20]
    with pytest.raises(WizardError, match="the dealer may not bid 1"):
        position("R1", scores=[20, 0, 30], **ask)


@pytest.mark.parametrize(
    ("hand", "trump", "names"),
    [
        ("as, ten of hearts", "spades", {"AS", "10H"}),
        ("A♠ 10♥️", "S", {"A♠", "10♥"}),
        ("blue 13, r9", "B", {"B13", "R9"}),
    ],
)
def test_advice_answers_in_the_names_that_were_typed(hand, trump, names):
    view = position(hand, trump=trump, bids=[1, 0, 1], rules=THREE)
    table = advise(view, "rule", worlds=2)
    assert set(table.index) == names >= {table.attrs["own"], table.attrs["recommended"]}


def test_advice_on_trump_names_american_suits():
    table = advise(position("AS", turned="W"), "rule", worlds=2)
    assert set(table.index) == {"trump H", "trump D", "trump C", "trump S"}
    assert table.attrs["own"] == "trump S"


LONG = " ".join(f"B{rank}" for rank in range(1, 14)) + " Y1 Y2 Y3 Y4 Y5 Y6"


@pytest.mark.parametrize(
    ("hand", "options", "message"),
    [
        ("G3", {"plays": "G3"}, "G3 is seen twice: in the hand and in trick 1; the hand is"),
        ("B1", {"plays": "G3 G4 G5 G4"}, "G4 is seen twice: in trick 1 and in trick 2"),
        ("B1", {"plays": "G3 G3"}, "G3 is seen twice in trick 1"),
        ("B1", {"plays": "R2", "turned": "R2"}, "R2 is seen twice: as the turned card and in"),
        ("W W", {"plays": "W W J W"}, "W in trick 2 is one too many: the deck has 4 Wizards"),
        ("R1", {"plays": "G3", "rules": TINY}, "G3 is seen in trick 1, but this deck has no such"),
        (
            "B1",
            {"plays": "G9 Y4 G5 G2 G3"},
            "seat 1 (the second to bid) cannot play G3 in trick 2: its Y4 in trick 1 showed that "
            "it has no green",
        ),
        ("G1", {"plays": "G9 Y4 G5 B2"}, "cannot hold G1: it belongs to seat 1 (the second to"),
        (
            "G1 G2",
            {"plays": "R1 Y1 Y2", "trump": None, "rules": TINY},
            "no deal fits Y2 in trick 1: if seat 2 (the third to bid) has no red",
        ),
        (LONG, {"plays": "G1 G2 G3 G4 G5 G6"}, "G6 ends trick 2, so a hand that still has 19"),
        ("B1 B2", {"plays": "G1 G2 G3", "round": 2}, "G3 ends trick 1, so a hand that still"),
        ("B1", {"plays": "G1 G2 G3", "round": 3}, "hand size of 2, but round 3 deals 3 each"),
        ("B1", {"plays": "G1", "rules": Rules(players=3, schedule=(2,))}, "no round deals that"),
        ("", {"plays": "G1 G2 G3"}, "the hand has no cards"),
        ("B1", {"plays": "G1 G2 / G3 G4"}, "trick 1 has 2 cards for 3 players: 'G1 G2'"),
        ("B1", {"plays": "G1 G2 G3 G14"}, "in trick 2, 'G14' is not a card"),
        ("B1", {"plays": "G1", "bids": [1, 0]}, "so give 3 bids, not 2"),
        ("B1", {"plays": "G1", "turned": "W", "trump": None}, "give the trump too"),
        ("B1", {"turned": "W", "trump": "none"}, "the dealer names a suit"),
        ("B1", {"bids": [1, None]}, "give the bid of seat 1 (the second to bid)"),
        ("B1", {"bids": "1,0"}, "bids are a list of numbers"),
        ("B1", {"scores": [10, 20]}, "3 players have 3 scores, not 2"),
        ("B1", {"scores": [10, 20, 25]}, "a multiple of 10"),
        ("B1", {"round": 21}, "the round must be a whole number from 1 to 20"),
        ("B1", {"rules": Rules(schedule="maximus")}, "give its number"),
        ("B1", {"shown": "G1 G2"}, "only in clairvoyance's one-card round"),
        ("B1", {"bids": [], "rules": BLIND}, "clairvoyance hides your card"),
        ("?", {"bids": [], "shown": "G1", "rules": BLIND}, "shows 2 cards in the others' hands"),
        ("B1", {"plays": "G1 " * 10**6}, "at most 10,000 characters"),
        ("AS", {}, "'AS' is an American name and 'R' a colour name. The mix is ambiguous"),
        ("B1", {"plays": "7h"}, "'7h' is an American name and 'B1' a colour name"),
        ("AS", {"trump": "hearts", "plays": "as"}, "AS is seen twice: in the hand and in trick 1"),
        ("A♠", {"trump": "♥", "plays": "9♣ 4♦ 5♣ 2♣ 3♣"}, "4♦ in trick 1 showed that it has no cl"),
        ("AS", {"trump": "hearts", "turned": "Qd"}, "diamonds after a turned QD, not hearts"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_position_that_cannot_be_is_refused(hand, options, message):
    with pytest.raises(WizardError, match=re.escape(message)):
        position(hand, **{"trump": "R", "bids": [0, 0, 0], "rules": THREE} | options)


@pytest.mark.parametrize("plays", ["hearts 4, J, 5", "hearts 4 J K"])
def test_the_order_of_plays_never_makes_a_j_a_jack(plays):
    with pytest.raises(WizardError, match=r"hearts 4, hearts J, .* or 'hearts 4, Jester, "):
        position("AS 10h", trump="spades", bids=[1, 0, 1, 1], plays=plays)
