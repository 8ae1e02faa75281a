import pytest

from helpers import assert_agrees, legal, make, position
from referee_editions import extreme_round
from wizard_env import Phase, Rules, Tables


def conserved(tables):
    view, held = tables.view(), tables.privileged().hands.sum(1)
    assert (view.seals.sum(1) + view.middle == [5, 3, 3, 3, 3, 4, 6]).all()
    assert (view.seals >= 0).all()
    assert (view.middle >= 0).all()
    assert (held + view.played <= tables.rules.deck).all()
    assert ((held + view.played).sum(1) == view.hand_size * tables.rules.players).all()


@pytest.mark.parametrize(
    ("count", "options"),
    [
        (8, {"players": 3}),
        (32, {"players": 4, "seal_penalty": 3, "schedule": (15,)}),
        (32, {"players": 5, "black_wizard": 5, "schedule": (15,)}),
        (100, {"players": 5, "schedule": (1, 3)}),
    ],
    ids=str,
)
def test_the_referee_agrees(count, options):
    assert_agrees(extreme_round, Tables(count, Rules(edition="extreme", **options)), conserved)


@pytest.mark.parametrize(("players", "ranks", "rounds"), [(3, 9, 6), (4, 12, 4), (5, 15, 5)])
def test_everyone_gets_fifteen_cards_of_five_suits(players, ranks, rounds):
    rules = Rules(edition="extreme", players=players)
    assert rules.hand_sizes == (15,) * rounds
    dealt = Tables(1, rules).privileged().hands[0].sum(0)
    expected = [f"{suit}{rank + 1}" for suit in "RYGBV" for rank in range(ranks)]
    assert rules.vocabulary.card_names(dealt) == expected


def extreme(hands, moves, **options):
    return position(hands, None, moves, edition="extreme", **options)


def seals(tables):
    return [" ".join(held) for held in tables.view().details(0)["seals"]]


def test_a_seal_that_has_run_out_is_taken_from_a_player_who_gets_a_white_one():
    hands = ["R1 R2 R3 R4", "Y1 Y2 Y3 Y4", "G1 G2 G3 G4"]
    tables = extreme(hands, "seal G, seal G, done, seal G, done")
    assert {move for move in legal(tables) if "G" in move} == {"seal G from 1", "seal G from 2"}
    make(tables, "seal G from 2")
    assert seals(tables) == ["G G", "white", "G"]


def test_the_fifth_robbery_leaves_nothing():
    hands = [" ".join(f"{suit}{rank + 1}" for rank in range(5)) for suit in "RYG"]
    tables = extreme(hands, "seal R, " * 5 + "done, " + "seal R from 2, " * 5)
    assert seals(tables)[:2] == ["white white white white", "R R R R R"]


def test_the_black_wizard_is_taken_once_and_without_seals():
    assert "black wizard" not in legal(extreme(["R1", "R2", "R3"], "seal R"))
    tables = extreme(["R1", "R2", "R3"], "black wizard")
    assert tables.seat[0] == 1
    assert "black wizard" not in legal(tables)


def test_a_trick_won_with_red_fits_red_the_colour_led_and_white():
    hands = ["B1 G1 V1 V4", "R9 G9 V2 V5", "B3 G3 V3 V6"]
    moves = "seal Y, seal Y, done, seal Y, seal B, seal R, seal G, done, seal Y from 2, done"
    tables = extreme(hands, f"{moves}, B1, R9, B3")
    assert (tables.seat[0], legal(tables)) == (1, {"return B", "return R", "return white"})


def test_a_trick_that_no_seal_fits_brings_a_black_one():
    tables = extreme(["R9 G1", "R1 G2", "R2 G3"], "seal B, done, done, done, R9, R1, R2")
    assert (seals(tables)[0], tables.phase[0]) == ("B black", Phase.PLAY)


def test_a_white_seal_must_be_returned():
    moves = "seal Y, done, seal Y, seal Y, done, seal Y from 1, done, G9, G2, G3"
    assert legal(extreme(["G9 B1", "G2 B2", "G3 B3"], moves)) == {"return white"}


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, [-12, -2]), ({"seal_penalty": 3}, [-13, -2]), ({"black_wizard": 5}, [-12, -3])],
)
def test_penalties(options, expected):
    """Seat 0 ends with a yellow, a white and two black seals; seat 1 has the Black Wizard."""
    hands = ["G8 G9 B1", "G1 G2 B2", "G3 G4 B3"]
    tables = extreme(hands, "seal Y, done, black wizard, done, G8, G1, G3, G9, G2, G4", **options)
    tables._game.state.seals[0, 0, 5] = tables._game.state.seals[0, 2, 3] = 1  # white; blue
    make(tables, "B1, B2, B3, return B")
    assert tables.scores[0].tolist() == [*expected, 0]


@pytest.mark.parametrize(("first", "expected"), [("done", -18), ("black wizard", -4)])
def test_a_seventh_unwanted_trick_and_the_black_wizards_tricks_are_free(first, expected):
    hands = [" ".join(f"{suit}{rank + 1}" for rank in range(7)) for suit in "RYG"]
    plays = ", ".join(f"{suit}{rank + 1}" for rank in range(7) for suit in "RYG")
    assert extreme(hands, f"{first}, done, done, {plays}").scores.tolist() == [[expected, 0, 0]]
