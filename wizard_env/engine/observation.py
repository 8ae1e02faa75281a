"""An observation's layout, and the part of it that all games share: what lies on the table."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from wizard_env.cards import MAX_PLAYERS, NO_SEAT
from wizard_env.engine.state import State
from wizard_env.support.arrays import Ints, unwrapped

_ZERO = np.zeros((), np.int8)
# players -> [observer, k] the seat k places to the observer's left
_CLOCKWISE = {p: np.add.outer(range(p), range(p)) % p for p in range(3, MAX_PLAYERS + 1)}


class Field(NamedTuple):
    """`size` int8 numbers, each from `low` to `high`."""

    name: str
    size: int
    low: int
    high: int
    meaning: str


class Layout:
    """Where each field lies. Offsets, bounds and the tables in the docs all come from it.

    The fields in a list are interleaved: all of seat 0, then all of seat 1, and so on.
    `one_hot` names the one-hot fields, and the value that each one's first entry stands for.
    The fields from `dealer` to `leaders` hold seats.
    """

    def __init__(self, parts: Sequence[Field | list[Field]], one_hot: Mapping[str, int]) -> None:
        groups = [part if isinstance(part, list) else [part] for part in parts]
        self.fields = {field.name: field for group in groups for field in group}
        self.one_hot, self.slices, self.size = one_hot, dict[str, slice](), 0
        for group in groups:
            stop = self.size + sum(field.size for field in group)
            for offset, field in enumerate(group):
                self.slices[field.name] = slice(self.size + offset, stop, len(group))
            self.size = stop
        self.at = {name: columns.start for name, columns in self.slices.items()}
        self.seats = slice(self.at["dealer"], self.slices["leaders"].stop)
        self.low, self.high = np.zeros((2, self.size), np.int8)
        for name, field in self.fields.items():
            self.low[self.slices[name]], self.high[self.slices[name]] = field.low, field.high
        self.blank = np.where(self.low == -1, self.low, 0)[None]  # "nothing" is -1 where it exists
        self.hot_zero = {name: self.at[name] - first for name, first in one_hot.items()}


def observe_table(
    state: State, layout: Layout, rows: Ints, seats: Ints, also: tuple[str, ...] = ()
) -> tuple[Ints, Ints]:
    """Returns `[row, feature]` observations, and where to find each observer's neighbours.

    The observations hold all that lies on the table, every bid, and the state's fields named in
    `also`. Entry `[row, k]` of the second array is the index, in a flattened `[table, seat]`
    array, of the seat k places to the observer's left.
    """
    _, players, place = state.places.shape
    at, slices = layout.at, layout.slices
    observations = layout.blank.repeat(len(rows), axis=0)
    flat, starts = observations.ravel(), np.arange(0, observations.size, layout.size)
    rows, seats, starts, out = unwrapped(rows, seats, starts, observations)

    columns = out.T  # [feature, row], or only [feature]
    columns[at["players"]] = players
    columns[at["round"]] = state.round[rows]
    columns[at["hand_size"]] = state.hand_size[rows]
    for name, zero in layout.hot_zero.items():
        flat[starts + zero + getattr(state, name)[rows]] = 1

    order = (_CLOCKWISE[players].take(seats, axis=0).T + rows * players).T
    places = state.places.reshape(-1, place).take(order, axis=0)
    width = players * place
    out[..., at["bids"] : at["bids"] + width] = places.reshape(*rows.shape, width)
    for name in ("played", "history", "leaders", *also):
        values = getattr(state, name)
        out[..., slices[name] if values.ndim > 1 else at[name]] = values.take(rows, axis=0)

    columns[at["dealer"]] = state.dealer[rows]
    columns[at["to_act"]] = state.seat[rows]
    columns[at["winner"]] = state.winner[rows]
    numbers = out[..., layout.seats]
    if seats.ndim:
        numbers[:] = count_from(numbers.copy(), seats, players)
    else:  # Looking them up is quicker for one table, and slower for many.
        numbers[:] = _counted_from(players)[seats].take(numbers)
    return observations, order.reshape(-1, players)


@cache
def _counted_from(players: int) -> Ints:
    """[origin, seat] `count_from` as a table. NO_SEAT indexes its last column."""
    seats = np.array([*range(players), NO_SEAT], np.int8)
    return count_from(seats[None], np.arange(players), players)


def count_from(seats: Ints, origin: Ints, players: int) -> Ints:
    """[row, any] int8 seat numbers, renumbered so that each row's `origin` is 0. NO_SEAT stays."""
    shifted = seats - origin.astype(np.int8)[:, None]
    # Several times faster than `%` and `where`, which numpy does not vectorise for bytes.
    shifted += (shifted < _ZERO) * np.int8(players)
    return shifted | -(seats < _ZERO).view(np.int8)
