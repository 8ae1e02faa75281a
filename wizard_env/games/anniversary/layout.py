"""The observation's fields with special cards."""

from wizard_env.cards import MAX_DECK, MAX_HAND, MAX_PLAYERS, NO_CARD, NO_SEAT, SUITS, TAKE
from wizard_env.engine.layout import Field, Layout
from wizard_env.games.anniversary.cards import CARDS, MOST_REPEATS
from wizard_env.games.anniversary.tricks import MEANING_NAMES
from wizard_env.games.base import layout as base

_BASE, _MEANINGS, _LAST_SEAT = base.LAYOUT.fields, len(MEANING_NAMES), MAX_PLAYERS - 1
_PHASES = "one-hot: trump, bid, play, over, declare, pass, shift, give, take"
_PLACE = ("tricks", "score_thousands", "score_tens", *(f"void_{suit}" for suit in SUITS))


def _card(name: str, meaning: str, size: int = 1) -> list[Field]:
    return [Field(name, size, NO_CARD, CARDS - 1, meaning)]


LAYOUT = Layout(
    [
        *([_BASE[name]] for name in ("players", "round", "hand_size")),
        [_BASE["phase"]._replace(size=TAKE + 1, meaning=_PHASES)],
        *([_BASE[name]] for name in ("trump", "follow")),
        [Field("turned", CARDS, 0, 1, "one-hot: the card that is face up now")],
        [Field("best", _MEANINGS + 1, 0, 1, "one-hot: none, then the meaning on top of the trick")],
        [_BASE["hand"]._replace(size=CARDS)],
        [_BASE["played"]._replace(size=CARDS, meaning="copies of each card lying in tricks")],
        [_BASE["bids"]._replace(high=MAX_HAND + MOST_REPEATS), *(_BASE[name] for name in _PLACE)],
        [_BASE["history"]._replace(high=CARDS - 1)],
        [Field("meanings", MAX_DECK, NO_CARD, _MEANINGS - 1, "what each of them counts as, or -1")],
        _card("first_turned", "the card turned at the deal"),
        _card("passed", "the observer's card in each pass, or -1", MOST_REPEATS),
        _card("received", "the card that it got, or -1", MOST_REPEATS),
        _card("given", "the card that the Witch's player put in, or -1"),
        _card("taken", "the card that they took out, or -1"),
        [
            Field(
                "shifts", MOST_REPEATS, -1, 1, "each Cloud's move of a bid; 0 if to come or hidden"
            )
        ],
        [_BASE["dealer"]],
        [Field("werewolf", 1, NO_SEAT, _LAST_SEAT, "the seat that swapped the Werewolf, or -1")],
        [Field("witch", 1, NO_SEAT, _LAST_SEAT, "the seat that played the Witch, or -1")],
        [Field("clouds", MOST_REPEATS, NO_SEAT, _LAST_SEAT, "the seats that won the Cloud, or -1")],
        *([_BASE[name]] for name in ("to_act", "winner", "leaders")),
    ],
    {**base.LAYOUT.one_hot, "turned": 0},
)
