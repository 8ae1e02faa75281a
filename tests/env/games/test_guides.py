"""What the games tell people at a table."""

import re

import pytest

from crowded_tables import GAMES, NAMES, crowded, make_move
from helpers import every_game, make, moments, position
from wizard_cli.table import scenes
from wizard_env import Phase, Rules, Tables
from wizard_env.games import GAMES as SPECS
from wizard_env.text import narration
from wizard_env.text.phrases import Seats

SEATS = Seats(("Ann", "Bo", "Cy"), you=0)
CODE = re.compile(r"\b[RYGBVWJ]\d*\b")


def test_every_kind_of_decision_has_an_explanation_of_its_own():
    phases = {phase for spec in SPECS.values() for phase in spec.guide.explainers()}
    assert phases == set(Phase) - {Phase.OVER}
    for rules, expected in GAMES.items():
        views = {kind: table.view() for kind, (table, _) in crowded(rules).items()}
        assert expected <= views.keys()
        whys = {rules.spec.guide.explain(view, Seats(NAMES)).why for view in views.values()}
        assert len(whys) == len(views)
        assert all(why.endswith(".") for why in whys)
        # A kind that is new must be listed, so that both tables are tested with it.
        assert views.keys() <= set().union(*GAMES.values())


@every_game
def test_every_move_and_card_is_told_in_words(rules):
    guide, seats = rules.spec.guide, Seats(NAMES[: rules.players], you=0)
    tables = Tables(1, rules, rounds=[min(2, len(rules.hand_sizes))])
    for _ in moments(tables):
        view = tables.view()
        action = rules.vocabulary.legal_names(view.legal[0])[-1]
        after = make_move(tables, action).after.view(seat=view.seat[0])
        words = [*guide.explain(view, seats)[1:], *guide.choice(view, action, seats)[:2]]
        words += [guide.move(view, action, after, seats), *guide.notes(after, seats)]
        assert not CODE.search(" ".join(words))
    special = {card for card in rules.vocabulary.card_names(rules.deck) if card.isalpha()}
    assert guide.card_notes(rules).keys() == special


def told(tables, action):
    """What seat 0 is told of a move, which is then made."""
    before, guide = tables.view(seat=0), tables.rules.spec.guide
    after = narration.advance(tables, action).view(seat=0)
    words = guide.move(before, action, after, SEATS)
    if narration.ends_trick(before, after):
        words += " " + guide.trick(before, after, narration.last_trick(after)[1], SEATS)
    return words


def why(tables):
    return tables.rules.spec.guide.explain(tables.view(), SEATS).why


def special(hands, moves, turned="R1", **options):
    return position(hands, turned, f"bid 1, bid 0, bid 0, {moves}", **{"edition": "30"} | options)


def test_a_barred_bid_has_its_reason():
    tables = position(["R1 R2", "R3 R4", "R5 R6"], "B1", "bid 1, bid 0", dealer_bid="no_even_sum")
    assert "As the dealer you may not bid 1: the bids must not add up to 2 tricks." in why(tables)
    assert list(tables.rules.spec.guide.barred(tables.view())) == ["bid 1"]


def test_a_secret_bid_differs_from_one_not_made():
    tables = position(["R1", "R3", "R5"], "B1", "bid 1, bid 0", bids="hidden")
    words = [tables.rules.spec.guide.bid(tables.view(seat=0), seat) for seat in range(3)]
    assert words == ["bid 1", "secret bid", "no bid yet"]


def test_the_juggler_and_the_pass_name_the_neighbours():
    tables = special(["Juggler B1", "G5 B2", "G9 B3"], "Juggler")
    assert "everyone passes a card to the left" in why(tables)
    make(tables, "as G, G5")
    assert told(tables, "G9").endswith("The Juggler makes everyone pass a card.")
    assert told(tables, "B3") == "Cy picks a card to pass to you."
    assert "Yours goes to Bo, and you get one from Cy." in why(tables)
    assert told(tables, "B1") == "You pick blue 1 to pass to Bo."
    assert told(tables, "B2") == "Bo picks a card to pass to Cy. You get blue 3 from Cy."


@pytest.mark.parametrize(("edition", "when"), [("30", ""), ("20", " at the round's end")])
def test_the_cloud_says_when_the_bid_moves(edition, when):
    tables = special(["Cloud B1", "G5 B2", "G9 B3"], "Cloud", edition=edition)
    assert why(tables).endswith(f"must move their bid by one{when}.")
    make(tables, "as G, G5")
    assert told(tables, "G9").endswith(f"The Cloud makes you move the bid{when}.")


def test_the_witchs_swap_shows_both_cards():
    tables = special(["Witch W", "G5 B2", "G9 B3"], "Witch, G5")
    assert told(tables, "G9").endswith("Cy takes the trick. The Witch makes you swap a card.")
    guide = tables.rules.spec.guide
    assert guide.choice(tables.view(), "W", SEATS).confirm == "give up a Wizard"
    make(tables, "W")
    assert guide.swap(tables.view(seat=1), 0) == (0, "W", None)
    assert told(tables, "G9") == "You take green 9 out of the trick, in exchange for a Wizard."


def test_the_bomb_cancels_the_trick_and_the_cloud():
    tables = special(["Cloud B1", "G5 B2", "Bomb B3"], "Cloud, as G, G5")
    assert told(tables, "Bomb").endswith("voids the trick, so nobody takes it. You lead next.")


def test_no_move_of_the_bid_is_promised_after_the_bomb():
    tables = special(["Bomb B1", "Cloud B2", "G9 B3"], "Bomb")
    assert "no bid moves" in tables.rules.spec.guide.changed_card_notes(tables.view())["Cloud"]
    make(tables, "Cloud")
    assert why(tables).endswith("so nobody takes it and no bid moves.")


def test_a_bid_that_must_still_move_has_no_tick():
    tables = special(["Cloud B1", "G5 B2", "G9 B3"], "Cloud, as G, G5, G9", edition="20")
    assert why(tables).endswith(
        "You have won 1. The Cloud has yet to move your bid of 1 to 0 or 2."
    )
    assert scenes.scene(tables.view(), SEATS)["marks"] == ["", "met", "met"]


def test_a_cloud_that_was_taken_twice_moves_the_bid_twice():
    hands, first = ["Cloud B1 B2", "Witch Y1 Y2", "G9 G1 G2"], "Cloud, as G, Witch, G9, Y1, Cloud"
    tables = special(hands, f"{first}, B1, Cloud, as Y, G1", cloud="round_end")
    assert why(tables).endswith("The Cloud has yet to move your bid of 1 to 1 or 3.")
    make(tables, "B2, Y2, G2")
    assert "the new bid moves once more" in why(tables)


def test_the_werewolf_and_the_vampire_tell_of_trump():
    tables = position(["Vampire B1", "Werewolf B2", "G9 B3"], "Y4", spare="G2", edition="30")
    guide = tables.rules.spec.guide
    assert "swapped it for the turned card, yellow 4" in why(tables)
    make(tables, "trump R")
    assert guide.notes(tables.view(), SEATS) == [
        "The Werewolf let Bo take the turned card, yellow 4, and name trump."
    ]
    make(tables, "bid 0, bid 0, bid 0")
    assert "sets trump anew" in guide.changed_card_notes(tables.view())["Vampire"]
    assert told(tables, "Vampire").endswith("it turns and copies green 2. Trump is now green.")
    assert guide.notes(tables.view(), SEATS) == ["The Vampire turned green 2. Trump is now green."]


@pytest.mark.parametrize(
    ("moves", "expected"),
    [
        ("G5", "A Wizard beats every suit."),
        ("W", "The trick began with a Wizard and has no suit to follow"),
        ("W", "A Wizard is already in the trick, so yours would lose."),
        ("J", "No suit is set yet after a Jester, so play any card. A Wizard beats every suit."),
        ("Shapeshifter, as W", "began with the Shapeshifter as a Wizard and"),
        ("Shapeshifter, as W", "yours would lose"),
        ("Dragon", "The Dragon is in the trick, so a Wizard would lose."),
        ("Bomb", "even a Wizard wins nothing"),
    ],
)
def test_a_turn_tells_what_the_trick_does_to_a_wizard_and_to_following(moves, expected):
    words = why(special([f"{moves.split(',')[0]} B1", "W B2", "G9 B3"], moves))
    assert expected in words
    assert ("beats every suit" in words) == (moves in ("G5", "J"))


@pytest.mark.parametrize(("turned", "cause"), [("J", "Jester turned"), ("R1", "")])
def test_no_trump_has_its_cause(turned, cause):
    view = position(["R2", "R3", "R5"], turned).view()
    assert view.rules.spec.guide.why_no_trump(view) == cause


def extreme(moves, **options):
    hands = ["G1 G2 G3", "G4 G5 G6", "B1 B2 B3"]
    return position(hands, None, moves, edition="extreme", **options)


def test_seals_say_what_they_cost_and_what_the_robbed_get():
    assert "left over costs 3" in why(extreme("", seal_penalty=3))
    tables = extreme("seal G, seal G, seal G, done")
    assert told(tables, "seal G from 2") == (
        "Bo takes a green seal from you. You get a white seal for it."
    )
    assert tables.rules.spec.guide.notes(tables.view(seat=0), SEATS) == [
        "You lost 1 green seal in the bidding, and got 1 white seal.",
        "A white seal fits any trick.",
    ]
    tables = extreme("done, done, black wizard, G1, G4")
    assert told(tables, "B1").endswith("No seal fits, so Bo gets a black seal, which costs 3.")


def test_seals_are_refused_with_a_reason_and_the_black_wizard_is_explained():
    view = extreme("black wizard").view()
    guide = view.rules.spec.guide
    assert guide.refusal(view, "black wizard") == "another player has it"
    assert "must have run out" in guide.refusal(view, "seal G from 1")
    assert guide.notes(view, Seats(SEATS.names))[0].startswith("Ann holds the Black Wizard, which")


def test_the_sheet_tells_the_black_wizard_from_no_seals():
    tables = extreme("done, done, black wizard, G1, G4, B1, G5, B2, G2, G6, B3, G3")
    results = [tables.rules.spec.guide.result(tables.view(), seat) for seat in range(3)]
    assert results == ["no seals left", "3 black seals left", "Black Wizard, others got 3 black"]


def test_the_rulebook_has_the_options_in_force():
    def book(**options):
        rules = Rules(**options)
        return str(rules.spec.guide.rulebook(rules))

    assert "alone in the lead" in book(dealer_bid="canadian")
    assert "alone in the lead" not in book()
    assert "It costs 5, less 1" in book(edition="extreme", black_wizard=5)
