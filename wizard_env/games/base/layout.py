"""The fields of an observation."""

from wizard_env.cards import (
    CARDS,
    MAX_COPIES,
    MAX_DECK,
    MAX_HAND,
    MAX_PLAYERS,
    MAX_ROUNDS,
    NO_BID,
    NO_CARD,
    NO_SEAT,
    OVER,
    SUITS,
    UNDECIDED,
)
from wizard_env.engine.layout import Field, Layout

_SEATS, _LAST_SEAT, _LAST_CARD = MAX_PLAYERS, MAX_PLAYERS - 1, CARDS - 1
_GROUPS = (
    [Field("players", 1, 0, MAX_PLAYERS, "seats at the table")],
    [Field("round", 1, 0, MAX_ROUNDS, "the round's number, from 1")],
    [Field("hand_size", 1, 0, MAX_HAND, "cards dealt to each seat")],
    [Field("phase", OVER + 1, 0, 1, "one-hot: trump, bid, play, over")],
    [Field("trump", UNDECIDED + 1, 0, 1, "one-hot: R, Y, G, B, no trump, not named yet")],
    [Field("follow", UNDECIDED + 1, 0, 1, "one-hot: R, Y, G, B, nothing to follow, undecided")],
    [Field("turned", CARDS + 1, 0, 1, "one-hot: none, then the turned card")],
    [Field("best", CARDS + 1, 0, 1, "one-hot: none, then the card winning this trick")],
    [Field("hand", CARDS, 0, MAX_COPIES, "copies of each card held")],
    [Field("played", CARDS, 0, MAX_COPIES, "copies of each card played in this round")],
    [
        Field("bids", _SEATS, NO_BID, MAX_HAND, "by seat; -1 if not made or not shown"),
        Field("tricks", _SEATS, 0, MAX_HAND, "by seat, taken in this round"),
        Field("score_thousands", _SEATS, -127, 127, "by seat: the total's thousands, signed"),
        Field("score_tens", _SEATS, -99, 99, "by seat: the rest of the total, in tens, signed"),
        *(Field(f"void_{s}", _SEATS, 0, 1, f"by seat: has failed to follow {s}") for s in SUITS),
    ],
    [
        Field(
            "shown", _SEATS - 1, NO_CARD, _LAST_CARD, "from seat 1: its card in clairvoyance, or -1"
        )
    ],
    [Field("history", MAX_DECK, NO_CARD, _LAST_CARD, "this round's cards in order, then -1")],
    [Field("dealer", 1, 0, _LAST_SEAT, "the dealer's seat")],
    [Field("to_act", 1, 0, _LAST_SEAT, "the seat to act")],
    [Field("winner", 1, NO_SEAT, _LAST_SEAT, "the seat winning this trick, or -1")],
    [Field("leaders", MAX_HAND, NO_SEAT, _LAST_SEAT, "the seat that leads each trick, then -1")],
)
LAYOUT = Layout(_GROUPS, {"phase": 0, "trump": 0, "follow": 0, "turned": NO_CARD, "best": NO_CARD})
