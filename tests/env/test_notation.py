import json
import random
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import helpers
from wizard_agents import load
from wizard_env import Rules, Tables, WizardError, load_records, record, save_records
from wizard_env.names.notation import Notation

BASE, EDITION, EXTREME = (Rules(edition=name).vocabulary for name in ("base", "30", "extreme"))
SUITS = {"R": "hearts h ♥", "Y": "diamonds d ♦️", "G": "clubs c ♧", "B": "spades s ♠︎"}
RANKS = "2 two,3 three,4 four,5 five,6 six,7 seven,8 eight,9 nine,10 t,j jack,q queen,k king,a ace"


def read(text):
    return " ".join(BASE.cards[BASE.card_number(name)] for name in BASE.split_cards(text))


def spellings():
    """Pairs of a colour name and a way to type that card."""
    yield from [("W", "w"), ("W", "wizard"), ("J", "n"), ("J", "jester")]
    for colour, suit in SUITS.items():
        word, letter, symbol = suit.split()
        for number, rank in enumerate(RANKS.split(","), 1):
            short, long = rank.split()
            forms = short + letter, short + symbol, symbol + short, letter + short
            for form in (*forms, f"{short} {letter}", f"{long} of {word}", f"{long} {symbol}"):
                yield f"{colour}{number}", form


def test_every_american_spelling_is_read_in_any_case():
    for name, typed in spellings():
        assert BASE.cards[BASE.card_number(typed)] == name
        assert EDITION.actions[EDITION.action_number(typed.upper())] == name


@settings(max_examples=100, derandomize=True, database=None, deadline=None)
@given(
    st.lists(st.sampled_from(list(spellings())), max_size=6),
    st.sampled_from([" ", ", ", ",", "\n", " and "]),
    st.sampled_from([str.lower, str.upper, str.title]),
)
def test_cards_keep_their_meaning_beside_each_other(cards, separator, case):
    text = case(separator.join(typed for _, typed in cards))
    assert read(text) == " ".join(name for name, _ in cards)


@pytest.mark.parametrize(
    ("text", "cards"),
    [
        ("AS 10h Th Q♦", "B13 R9 R9 Y11"),
        ("J JS J", "J B10 J"),
        ("J ♠7; J S8 J 9♠ J", "J B6 J B7 J B8 J"),
        ("J ♠ 7 ♥", "B10 R6"),
        ("J♠7♥ J", "B10 R6 J"),
        ("J, hearts 7", "J R6"),
        ("“the Ace of Spades and the 2 of ❤️.”", "B13 R1"),
        ("red seven, two blue", "R7 B2"),
        ("green 5 6 7 red 1, 2 and 3", "G5 G6 G7 R1 R2 R3"),
        ("green 5 6 red 7 blue", "G5 R6 B7"),
        ("5 6 7 green W", "G5 G6 G7 W"),
        ("A K Q J of spades 10 9 8 of hearts", "B13 B12 B11 B10 R9 R8 R7"),
        ("J, K Q of spades", "J B12 B11"),
        ("♠ A J 4", "B13 B10 B3"),
        ("♠A J 4 ♥J 2", "B13 B10 B3 R10 R1"),
        ("♠AJ4 ♥q102 ♦ T9 ♣Jack", "B13 B10 B3 R11 R9 R1 Y9 Y8 G10"),
        ("spades 3 J K", "B2 B10 B12"),
        ("clubs 3 7, hearts K 4, W", "G2 G6 R12 R3 W"),
        ("hearts K 4, J", "R12 R3 J"),
        ("Spades: A, J, 4\nHearts: K\nJ", "B13 B10 B3 R12 J"),
        ("S K 4 H J 2", "B12 B3 R10 R1"),
        ("K, Q and J of spades", "B12 B11 B10"),
        ("clubs 3 7, 4 of hearts", "G2 G6 R3"),
        ("gelb 3, Narr, Z", "Y3 J W"),
        ("Rot 1 13, GRÜN 5, gruen 6, blaue 2, N und Zauberer", "R1 R13 G5 G6 B2 J W"),
        ("R13B2J 7 red J 7 g", "R13 B2 J R7 J G7"),
    ],
)
def test_lists_of_cards(text, cards):
    assert read(text) == cards


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        ("spades K J, hearts 4", ["spades K, spades J, hearts 4", "spades K, Jester, hearts 4"]),
        ("J 10 9 of spades", ["'J of spades, 10 of", "'Jester, 10 of"]),
        ("♠K J ♥4", ["♠K, ♠J", "♠K, Jester"]),
        ("spades A, K, J W", ["spades J, W", "Jester, W"]),
        ("♠KJ", ["♠K, ♠J", "♠K, Jester"]),
        ("spades 9 3 J 4", ["spades 3, spades J, spades 4", "spades 3, Jester, spades 4"]),
        ("4 J 9 of clubs", ["J of clubs, 9", "Jester, 9"]),
        ("J and 10 of spades", ["'J of spades", "'Jester"]),
        ("green 5 6 7 red", ["green 6, 7 red", "6 red, 7 red"]),
        ("a king of hearts", ["'a of hearts, king of hearts'", "'king of hearts'"]),
    ],
)
def test_text_with_two_readings_is_refused_with_both(text, readings):
    with pytest.raises(WizardError, match="the cards could be") as refusal:
        read(text)
    assert all(reading in str(refusal.value) for reading in readings)


def test_a_hand_that_is_written_by_suits_is_read_rightly_or_refused():
    rng, understood = random.Random(0), 0
    forms = ["{word} {ranks}", "{word}: {ranks}", "{symbol}{ranks}", "{letter} {ranks}"]
    forms += ["{ranks} of {word}", "{ranks} {symbol}"]
    shorts = [rank.upper() for rank in ("2", "9", "10", "j", "q", "a")]
    for _ in range(600):
        form, within, parts = rng.choice(forms), rng.choice([" ", ", ", " and "]), []
        for suit in rng.sample(list(SUITS.values()), rng.randint(1, 3)):
            (word, letter, symbol), ranks = suit.split(), rng.sample(shorts, rng.randint(1, 3))
            text = form.format(word=word, letter=letter, symbol=symbol, ranks=within.join(ranks))
            parts.append((text, " ".join(rank + letter for rank in ranks)))
        parts += [(card, card) for card in rng.choices("WJ", k=rng.randrange(3))]
        texts, cards = zip(*rng.sample(parts, len(parts)), strict=True)
        with suppress(WizardError):
            text = rng.choice([" ", ", ", "; ", "\n"]).join(texts)
            assert read(text) == read("; ".join(cards)), text
            understood += 1
    assert understood > 350


@pytest.mark.parametrize("text", ["red 5, 1 wizard", "hearts 7 and a wizard", "R13 5", "AS K 10H"])
def test_what_may_be_a_count_or_a_slip_borrows_no_suit(text):
    with pytest.raises(WizardError, match="is not a card"):
        read(text)


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        *[("gelb 3", "Y3"), ("7 Grün", "G7"), ("7 red", "R7"), ("Z", "W"), ("Narr", "J")],
        *[("Wolke", "Cloud"), ("Trumpf blau", "trump B"), ("trump keine", "trump none")],
    ],
)
def test_moves_and_answers_have_the_names_that_hands_have(typed, name):
    assert EDITION.actions[EDITION.action_number(typed)] == name
    assert EDITION.read_move(typed, EDITION.actions) == name


def test_a_g_beside_german_colours_could_be_either():
    assert helpers.position(["G3", "Z", "N"], "Y1").view().hand[0].argmax() == 28
    with pytest.raises(WizardError, match="'G3' could be gelb or grün"):
        helpers.position(["G3", "Z", "N"], "rot1")


def test_a_record_may_have_each_hand_as_typed_text(tmp_path):
    lines = [
        {"format": "wizard-record", "version": 1, "rules": {"players": 3, "schedule": [2]}},
        {"round": 1, "dealer": 2, "hands": ["rot 3 7", "Z N", ["gelb 1", "2 blau"]], "turned": "N"},
        {"moves": [[0, "bid 1"], [1, "bid 0"], [2, "bid 0"], [0, "rot 7"], [1, "Narr"]]},
        {"finished": False},
    ]
    (path := tmp_path / "game.jsonl").write_text("\n".join(map(json.dumps, lines)))
    (game,) = load_records(path)
    assert game.rounds[0].deal.hands == (("R3", "R7"), ("W", "J"), ("Y1", "B2"))
    assert game.moves[-2:] == ((0, "R7"), (1, "J"))


@pytest.mark.parametrize("text", ["A", "jack", "aces", "hearts", "14S", "0h", "joker", "AK"])
def test_half_a_name_is_no_card(text):
    with pytest.raises(WizardError, match="is not a card of the base game; write"):
        read(text)


@pytest.mark.parametrize("text", ["red king", "RQ", "bj", "13 of hearts", "1S", "♦11"])
def test_a_name_from_both_decks_is_ambiguous(text):
    for reader in (read, BASE.action_number):
        with pytest.raises(WizardError, match="ambiguous mix of American and colour names"):
            reader(text)


@pytest.mark.parametrize("names", [BASE, EDITION], ids=["base", "edition"])
@pytest.mark.parametrize("notation", Notation, ids=lambda notation: notation.name)
def test_what_is_written_is_read_back(names, notation):
    written = [notation.write(name) for name in names.actions]
    assert list(map(names.action_number, written)) == list(range(len(written)))
    assert names.notation(written) is notation


@pytest.mark.parametrize(
    ("typed", "move"),
    [
        ("as", "B13"),
        ("as s", "as B"),
        ("AS J", "as J"),
        ("as Hearts", "as R"),
        ("♣️", "as G"),
        ("jd", "Y10"),
        ("j", "J"),
        ("Trump spade.", "trump B"),
        ("NT", "trump none"),
    ],
)
def test_american_moves_at_the_terminal(typed, move):
    kind = move.partition(" ")[0] if " " in move else ""
    legal = [name for name in EDITION.actions if name.startswith(kind)]
    assert EDITION.read_move(typed, legal) == move


def test_an_illegal_american_move_is_answered_in_both_decks():
    with pytest.raises(WizardError, match=r"'7h' is not legal now. Choose from: 8H \(R7\), W$"):
        BASE.read_move("7h", ["R7", "W"])


def test_extreme_says_that_it_has_no_american_names():
    for reader in (EXTREME.card_number, lambda typed: EXTREME.read_move(typed, ["R6"])):
        with pytest.raises(WizardError, match="this game has no American names"):
            reader("7H")


def test_a_bot_may_answer_in_american_names():
    tables = helpers.position(["R9 B13", "R1 R2", "G1 G2"], moves="bid 0, bid 0, bid 0")
    (action,) = load(lambda turn: "ace of spades").act(tables.view(), np.zeros(1))
    assert BASE.actions[action] == "B13"


def test_a_given_deal_may_have_american_names_but_not_both():
    deal = record(helpers.position(["AS", "10h", "Dragon"], "Q♦", edition="20"))[0].rounds[0].deal
    assert (deal.hands, deal.turned) == ((("B13",), ("R9",), ("Dragon",)), "Y11")
    with pytest.raises(WizardError, match="the deal has 2 of AS"):
        helpers.position(["AS", "as", "J"])
    with pytest.raises(WizardError, match="'AS' is an American name and 'R7' a colour name"):
        helpers.position(["AS", "KS", "J"], "R7")


@pytest.mark.parametrize("edition", ["base", "30"])
def test_an_american_record_is_the_same_game_and_is_saved_in_colours(edition, tmp_path):
    games = record(helpers.finish(Tables(2, Rules(edition=edition, schedule=(1, 9)))))
    save_records(games, path := tmp_path / "games.jsonl")
    stored = path.read_text()
    path.write_text(Notation.SYMBOLS.write(stored), encoding="utf-8")
    loaded = load_records(path)
    assert loaded == games
    assert loaded[0].notation is Notation.SYMBOLS
    save_records(loaded, path)
    assert path.read_text() == stored


@pytest.mark.parametrize(
    ("card", "message"),
    [("2H", "line 3: seat 0 may not play '2H'; legal: AS"), ("B13", "The mix is ambiguous")],
)
def test_a_slip_in_an_american_record(card, message, tmp_path):
    lines = [
        {"format": "wizard-record", "version": 1, "rules": {"players": 3}},
        {"round": 1, "dealer": 2, "hands": [["AS"], ["2H"], ["J"]], "turned": "3C"},
        {"moves": [[0, "bid 1"], [1, "bid 0"], [2, "bid 0"], [0, card]]},
        {"finished": False},
    ]
    (path := tmp_path / "game.jsonl").write_text("\n".join(map(json.dumps, lines)))
    with pytest.raises(WizardError, match=message):
        load_records(path)
