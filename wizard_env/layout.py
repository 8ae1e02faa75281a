"""The observation's fields. Offsets, bounds and the table in the docs all come from here."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from wizard_env.cards import (
    BASE_PHASES,
    CARDS,
    MAX_COPIES,
    MAX_DECK,
    MAX_HAND,
    MAX_PLAYERS,
    MAX_ROUNDS,
    NO_BID,
    NO_CARD,
    NO_SEAT,
    SUITS,
    UNDECIDED,
)


class Field(NamedTuple):
    name: str
    size: int
    low: int
    high: int
    meaning: str


class Layout:
    """The fields of a group are interleaved: all of seat 0, then all of seat 1, and so on.

    `one_hot` names the one-hot fields, and the value that each one's first entry stands for.
    The fields from `dealer` to `leaders` hold seats.
    """

    def __init__(self, groups: Sequence[Sequence[Field]], one_hot: Mapping[str, int]) -> None:
        self.fields = {field.name: field for group in groups for field in group}
        self.one_hot, self.slices, self.size = one_hot, dict[str, slice](), 0
        for group in groups:
            stop = self.size + sum(field.size for field in group)
            for offset, field in enumerate(group):
                self.slices[field.name] = slice(self.size + offset, stop, len(group))
            self.size = stop
        self.at = {name: columns.start for name, columns in self.slices.items()}
        self.low, self.high = np.zeros((2, self.size), np.int8)
        for name, field in self.fields.items():
            self.low[self.slices[name]], self.high[self.slices[name]] = field.low, field.high
        self.blank = np.where(self.low == -1, self.low, 0)[None]  # "nothing" is -1 where it exists
        self.hot_zero = np.array([[self.at[name] - first] for name, first in one_hot.items()])


_SEATS, _LAST_SEAT, _LAST_CARD = MAX_PLAYERS, MAX_PLAYERS - 1, CARDS - 1
_GROUPS = (
    [Field("players", 1, 0, MAX_PLAYERS, "seats at the table")],
    [Field("round", 1, 0, MAX_ROUNDS, "the round's number, from 1")],
    [Field("hand_size", 1, 0, MAX_HAND, "cards dealt to each seat")],
    [Field("phase", BASE_PHASES, 0, 1, "one-hot: trump, bid, play, over")],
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
