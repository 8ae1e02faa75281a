"""The observation's fields. Offsets, bounds and the table in the docs all come from here."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wizard_env.cards import (
    CARDS,
    MAX_HAND,
    MAX_PLAYERS,
    NO_BID,
    NO_CARD,
    NO_SEAT,
    SUITS,
    UNDECIDED,
    Phase,
)
from wizard_env.rules import MAX_COPIES, MAX_DECK, MAX_ROUNDS


class Field(NamedTuple):
    name: str
    size: int
    low: int
    high: int
    meaning: str


_SEATS, _LAST_SEAT, _LAST_CARD = MAX_PLAYERS, MAX_PLAYERS - 1, CARDS - 1
# The fields of one group are interleaved: all of seat 0, then all of seat 1, and so on.
_GROUPS = (
    [Field("players", 1, 0, MAX_PLAYERS, "seats at the table")],
    [Field("round", 1, 0, MAX_ROUNDS, "the round's number, from 1")],
    [Field("hand_size", 1, 0, MAX_HAND, "cards dealt to each seat")],
    [Field("phase", len(Phase), 0, 1, "one-hot: trump, bid, play, over")],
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


def _place() -> Iterator[tuple[str, slice]]:
    start = 0
    for group in _GROUPS:
        stop = start + sum(field.size for field in group)
        for offset, field in enumerate(group):
            yield field.name, slice(start + offset, stop, len(group))
        start = stop


FIELDS = tuple(field for group in _GROUPS for field in group)
SLICES = dict(_place())
SIZE = sum(field.size for field in FIELDS)
# One-hot fields, and the value that each one's first entry stands for.
ONE_HOT = {"phase": 0, "trump": 0, "follow": 0, "turned": NO_CARD, "best": NO_CARD}

LOW, HIGH = np.zeros((2, SIZE), np.int8)
for _field in FIELDS:
    LOW[SLICES[_field.name]], HIGH[SLICES[_field.name]] = _field.low, _field.high
