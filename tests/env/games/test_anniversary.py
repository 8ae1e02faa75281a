from itertools import compress, product

import numpy as np
import pytest

from helpers import assert_agrees, legal, make, position
from referee_editions import anniversary_round
from wizard_env import NO_BID, NO_CARD, NO_SUIT, UNDECIDED, Phase, Rules, Tables
from wizard_env.text.views import describe, own_cards

GROUPS = [
    "dragon fairy",
    "bomb",
    "werewolf",
    "juggler",
    "cloud",
    "shapeshifter",
    "witch",
    "vampire",
]


def conserved(tables):
    """No card is in two places, and hands differ by one card at most."""
    view, held = tables.view(), tables.privileged().hands
    places = held.sum(1) + view.played + np.eye(63, dtype=int)[view.turned]
    assert ((held >= 0).all(1) & (view.played >= 0) & (places <= tables.rules.deck)).all()
    in_play = held.sum((1, 2)) + view.played.sum(1) == view.hand_size * tables.rules.players
    assert (in_play | (view.phase == Phase.PASS)).all()
    assert (np.ptp(held.sum(2), axis=1) <= 1).all()


@pytest.mark.parametrize("first", [(0, 0), (0, 1), (1, 0), (1, 1)], ids=str)
def test_the_referee_agrees_on_every_subset_of_cards(first):
    rng = np.random.default_rng(first)
    for rest in product([0, 1], repeat=len(GROUPS) - 2):
        if specials := tuple(compress(GROUPS, first + rest)):
            rules = Rules(
                players=3,
                ranks=2,
                wizards=1,
                jesters=1,
                schedule=(3,),
                specials=specials,
                edition=rng.choice(["20", "30"]).item(),
            )
            assert_agrees(anniversary_round, Tables(12, rules, seed=int(rng.integers(99))))


@pytest.mark.parametrize(
    ("count", "options"),
    [
        (4, {"edition": "20", "players": 6, "dealer_bid": "canadian"}),
        (4, {"edition": "25", "players": 5, "schedule": "tournament", "cloud": "at_once"}),
        (30, {"edition": "30", "players": 3, "schedule": (20,), "turned_wizard": "no_trump"}),
        (300, {"edition": "30", "ranks": 3, "schedule": (5, 4), "dealer_bid": "no_even_sum"}),
        (300, {"edition": "30", "ranks": 2, "players": 3, "schedule": (5,), "cloud": "round_end"}),
    ],
    ids=str,
)
def test_the_referee_agrees_on_the_editions(count, options):
    assert_agrees(anniversary_round, Tables(count, Rules(**options)), conserved)


@pytest.mark.parametrize(("edition", "cards"), [("20", 66), ("25", 67), ("30", 69)])
def test_the_deck_grows_and_the_rounds_stay(edition, cards):
    for players, rounds in ((3, 20), (4, 15), (5, 12), (6, 10)):
        rules = Rules(edition=edition, players=players)
        assert (rules.deck_size, len(rules.hand_sizes)) == (cards, rounds)
        assert (Tables(9, rules, hand_sizes=rounds).view().first_turned != NO_CARD).all()


def trick(cards, turned="R1", moves="", **options):
    """After a first trick of `cards`, in a round in which all bid 1 and hold one yellow more."""
    plays = [play.split(" ", 1) for play in cards.split(", ")]
    hands = [f"{play[0]} Y{seat + 1}" for seat, play in enumerate(plays)]
    tables = position(hands, turned, moves, **{"edition": "30"} | options)
    make(tables, ", ".join(["bid 1"] * len(hands) + [word for play in plays for word in play]))
    return tables


def aftermath(tables):
    """The phases and seats that follow a trick, then who scored it and who leads."""
    steps = []
    while tables.phase[0] != Phase.PLAY:
        steps.append(f"{Phase(tables.phase[0]).name.lower()} {tables.seat[0]}")
        tables.step(tables.mask().argmax(1))
    return ", ".join(steps), tables.view().tricks[0].nonzero()[0].tolist(), tables.seat[0]


@pytest.mark.parametrize(
    ("cards", "turned", "expected"),
    [
        (
            "Fairy, Dragon, Juggler as G, Bomb, Witch",
            "R1",
            ("pass 0, pass 1, pass 2, pass 3, pass 4, give 4, take 4", [], 0),
        ),
        ("W, Dragon, R13", "R1", ("", [1], 1)),
        ("Dragon, W, Fairy", "R1", ("", [2], 2)),
        ("Fairy, J, J", "R1", ("", [1], 1)),
        ("Witch, Fairy, J", "R1", ("give 0, take 0", [2], 2)),
        ("Bomb, Witch, Fairy", "R1", ("give 1, take 1", [], 2)),
        ("Bomb, B4, B8", "R1", ("", [], 2)),
        ("B9, Cloud as B, B10", "R1", ("shift 2", [2], 2)),
        ("B9, Cloud as B, B8", "R1", ("shift 1", [1], 1)),
        ("B2, Cloud as G, B3", "R1", ("shift 2", [2], 2)),
        ("B5, Cloud as B, Bomb", "R1", ("", [], 1)),
        ("B13, Juggler as R, B2", "R1", ("pass 1, pass 2, pass 0", [1], 1)),
        ("Shapeshifter as J, J, J", "R1", ("", [0], 0)),
        ("R13, Shapeshifter as W, W", "R1", ("", [1], 1)),
        ("R7, Vampire, R9", "R8", ("", [2], 2)),
        ("R7, Vampire, R6", "R8", ("", [1], 1)),
        ("R7, Vampire, R9", "Bomb", ("", [], 2)),
        (
            "Witch, Cloud as B, Juggler as B",
            "R1",
            ("pass 1, pass 2, pass 0, shift 1, give 0, take 0", [1], 1),
        ),
    ],
)
def test_how_a_trick_resolves(cards, turned, expected):
    assert aftermath(trick(cards, turned)) == expected


def test_the_vampire_copies_a_face_up_dragon():
    assert aftermath(trick("Vampire, W, Fairy", "Dragon", "trump R")) == ("", [2], 2)


def test_the_vampire_turns_a_new_trump_over_the_werewolf():
    tables = trick("B5, R2, Vampire", "Werewolf", "trump R", spare="B3")
    assert aftermath(tables) == ("", [0], 0)
    assert "Turned: B3. Trump: blue." in describe(tables.view())


def test_the_vampires_player_names_trump_and_a_copied_clouds_suit_separately():
    bids = "trump R, bid 0, bid 0, bid 0"
    tables = position(["G5", "Vampire", "B2"], "Werewolf", bids, spare="Cloud", edition="30")
    make(tables, "G5, Vampire")
    assert (tables.seat[0], legal(tables)) == (1, {f"trump {suit}" for suit in "RYGB"})
    make(tables, "trump B, as G, B2")
    assert (tables.seat[0], legal(tables)) == (2, {"bid up"})


@pytest.mark.parametrize(
    ("led", "expected"),
    [
        ("J, Dragon, B5", "B2 G9 Bomb"),
        ("Fairy, Witch, B5", "B2 Bomb"),
        ("Juggler, as G, B5, B6", "G9 Bomb"),
        ("Cloud, as Y, B5, B6", "B2 G9 Bomb"),
        ("Shapeshifter, as W, B5, B6", "B2 G9 Bomb"),
        ("Shapeshifter, as J, B5, B6", "B2 Bomb"),
        ("Vampire, B5, B6", "G9 Bomb"),
    ],
)
def test_what_must_be_followed(led, expected):
    cards = [card for card in led.split(", ") if not card.startswith("as")]
    hands = [f"{card} R{seat + 1} R{seat + 4}" for seat, card in enumerate(cards)]
    tables = position([*hands, "B2 G9 Bomb"], "G1", "bid 0, " * 4 + led, edition="30")
    assert legal(tables) == set(expected.split())


@pytest.mark.parametrize(
    "turned",
    ["Dragon", "Fairy", "Bomb", "Werewolf", "Juggler", "Cloud", "Shapeshifter", "Witch", "Vampire"],
)
def test_a_turned_special_card(turned):
    tables = position(["R1", "R2", "R3"], turned, edition="30")
    if turned in ("Fairy", "Bomb", "Witch"):
        assert (tables.view().trump[0], tables.phase[0]) == (NO_SUIT, Phase.BID)
    else:
        assert (tables.view().trump[0], tables.seat[0], len(legal(tables))) == (UNDECIDED, 2, 4)


def test_the_werewolfs_holder_swaps_it_and_names_trump_in_the_dealers_place():
    tables = position(["R1", "Werewolf", "R3"], "W", edition="20")
    assert (tables.seat[0], own_cards(tables.view()), len(legal(tables))) == (1, ["W"], 5)
    assert "Seat 1 took W for the Werewolf." in describe(tables.view(seat=0))
    make(tables, "trump none")
    assert (tables.seat[0], tables.phase[0], tables.view().trump[0]) == (0, Phase.BID, NO_SUIT)


def test_nobody_sees_an_incoming_card_before_all_have_chosen():
    hands, moves = (
        ["Juggler G1 G2", "B1 Y1 Y2", "B2 R5 R6"],
        "bid 0, " * 3 + "Juggler, as B, B1, B2",
    )
    one, other = (position(hands, "R1", f"{moves}, {card}", edition="20") for card in ("G1", "G2"))
    assert (one.observe() == other.observe()).all()
    make(one, "Y1, R5")
    assert own_cards(one.view(seat=1)) == ["Y2", "G1"]
    assert "Seat 1 passed Y1 and got G1." in describe(one.view(seat=1))
    make(other, "Y1, R5")
    assert (one.observe(seat=2) == other.observe(seat=2)).all()


def test_there_is_no_pass_or_swap_after_the_last_trick():
    moves = "bid 1, bid 0, bid 0, Juggler, as B, Witch, B2"
    assert position(["Juggler", "Witch", "B2"], "R1", moves, edition="30").done[0]


@pytest.mark.parametrize(
    ("options", "at_once"),
    [({}, True), ({"edition": "25"}, False), ({"cloud": "round_end"}, False)],
)
def test_when_the_cloud_moves_a_bid(options, at_once):
    tables = trick("Cloud as B, B2, B3", **options)
    make(tables, "bid down, Y1, Y2, Y3" if at_once else "Y1, Y2, Y3, bid down")
    assert tables.scores.tolist() == [[-10, -10, 30]]


def test_the_witch_lets_the_cloud_raise_a_bid_twice_and_past_the_hand_size():
    moves = "bid 2, bid 0, bid 0, W, Cloud, as G, Witch, bid up, B3"
    tables = position(["W W", "Cloud B2", "Witch B3"], "R1", moves, edition="30")
    assert legal(tables) == {"W", "Cloud"}
    make(tables, "Cloud, W, B2, Cloud, as G, bid up")
    assert (tables.sheet().bids[0, 1, 0], tables.scores[0, 0]) == (4, -20)


def test_a_vampire_that_copies_the_witch_cannot_take_itself_back():
    tables = trick("B2, Vampire, B3", "Witch")
    make(tables, "Y2")
    assert legal(tables) == {"B2", "B3"}


def test_a_swap_or_a_pass_can_refill_a_void():
    swapped = trick("B2, G5, Witch")
    assert swapped.view().voids[0, 1, 3]
    passed = trick("B2, G5, Juggler as G")
    aftermath(passed)
    assert not passed.view().voids.any()
    hands = ["B2 B9 Y1", "B3 B4 Y2", "G5 Witch Y3"]
    tables = position(hands, "R1", "bid 0, " * 3 + "B9, B3, G5, B2, B4, Witch, Y3", edition="30")
    assert tables.view().voids[0, 2, 3]
    make(tables, "B4")
    assert not tables.view().voids[0, 2, 3]


def test_a_delayed_bid_moves_in_secret():
    up, down = (trick("Cloud as B, B2, B3", bids="delayed") for _ in range(2))
    make(up, "bid up")
    make(down, "bid down")
    assert (up.observe(seat=1) == down.observe(seat=1)).all()
    assert up.view(seat=1).bids[0].tolist() == [NO_BID, 1, NO_BID]
    assert up.view(seat=0).shifts[0].tolist() == [1, 0]
