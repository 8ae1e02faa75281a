"""An observation's layout, and the part of it that all games share: what lies on the table."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from wizard_env.cards import MAX_PLAYERS, NO_SEAT
from wizard_env.engine.state import State
from wizard_env.support.arrays import Array, Ints, unwrapped

_item_of = cache(lambda size: np.dtype((np.void, size)))
_ZERO = np.zeros((), np.int8)
_MANY = 4096  # From this many bytes on, it pays to copy whole rows.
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
    The last fields, from `dealer` to `leaders`, hold seats.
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

        small = (name for name in ("phase", "trump", "follow") if name in one_hot)
        self.in_blanks = {name: self.fields[name].size for name in small}
        # [combination of those fields' values, feature], in which "nothing" is -1 where it exists
        self.blanks = np.where(self.low == -1, self.low, 0)[None]
        for name in self.in_blanks:
            hot = np.eye(self.size, dtype=np.int8)[self.slices[name]]
            self.blanks = (self.blanks[:, None] + hot).reshape(-1, self.size)
        others = [name for name in one_hot if name not in self.in_blanks]
        self.hot_zero = {name: self.at[name] - one_hot[name] for name in others}


def observe_table(
    state: State, layout: Layout, rows: Ints, seats: Ints, also: tuple[str, ...] = ()
) -> tuple[Ints, Ints]:
    """Returns `[row, feature]` observations, and where to find each observer's neighbours.

    The observations hold all that lies on the table, every bid, and the state's fields named in
    `also`. Entry `[row, k]` of the second array is the index, in a flattened `[table, seat]`
    array, of the seat k places to the observer's left.
    """
    count, players, place = state.places.shape
    at, is_one = layout.at, len(rows) == 1
    rows, seats = unwrapped(rows, seats)
    # If all tables are wanted in their own order, their rows need not be gathered first.
    is_all = not is_one and len(rows) == count and not np.count_nonzero(rows[1:] <= rows[:-1])
    tables = slice(None) if is_all else rows

    # Each pass over the observations is slow, so they start from blanks that hold what they can.
    blank = 0
    for name, size in layout.in_blanks.items():
        blank = blank * size + getattr(state, name)[tables]
    out = layout.blanks.take(blank, axis=0)  # [row, feature], or only [feature]
    flat, starts = out.ravel(), 0 if is_one else np.arange(0, out.size, layout.size)
    for name, zero in layout.hot_zero.items():
        flat[starts + zero + getattr(state, name)[tables]] = 1
    columns = out.T
    columns[at["players"]] = players
    columns[at["round"]] = state.round[tables]
    columns[at["hand_size"]] = state.hand_size[tables]

    first_seats = (
        rows * players if is_one else (rows * players).repeat(players).reshape(-1, players)
    )
    order = _CLOCKWISE[players].take(seats, axis=0) + first_seats
    places = state.places.reshape(-1, place).take(order, axis=0)
    put(out, at["bids"], places.reshape(*rows.shape, players * place))

    # The fields that hold seats are collected apart, to be renumbered together.
    first = layout.seats.start
    numbers = np.empty((*rows.shape, layout.size - first), np.int8)
    numbers.T[at["to_act"] - first] = state.seat[tables]
    for name in ("played", "history", "dealer", "winner", "leaders", *also):
        values, start = getattr(state, name), at[name]
        target, start = (out, start) if start < first else (numbers, start - first)
        if values.ndim == 1:
            target.T[start] = values[tables]
        else:
            put(target, start, values[tables] if is_one or is_all else values.take(rows, axis=0))
    if is_one:  # Looking them up is quicker for one table, and slower for many.
        out[first:] = _counted_from(players)[seats].take(numbers)
    else:
        put(out, first, count_from(numbers, seats, players))
    return out.reshape(-1, layout.size), order.reshape(-1, players)


def put(out: Ints, start: int, values: Ints) -> None:
    """Copies `[..., column]` values into the observations `out`, from the column `start` on."""
    stop = start + values.shape[-1]
    if out.ndim == 1:
        out[start:stop] = values
    elif values.size < _MANY or values.dtype != out.dtype:
        out[:, start:stop] = values
    else:
        _whole_rows(out[:, start:stop])[...] = _whole_rows(values)


def _whole_rows(values: Ints) -> Array:
    """[row, 1] each row of bytes as one item, which numpy copies twice as fast as a row."""
    return values.view(_item_of(values.shape[1]))


@cache
def _counted_from(players: int) -> Ints:
    """[origin, seat] `count_from` as a table. NO_SEAT indexes its last column."""
    seats = np.array([*range(players), NO_SEAT], np.int8)
    return count_from(seats[None], np.arange(players), players)


def count_from(seats: Ints, origin: Ints, players: int) -> Ints:
    """[row, any] int8 seat numbers, renumbered so that each row's `origin` is 0. NO_SEAT stays."""
    # Numpy vectorises these steps for bytes, but not `%`, `where`, or broadcasting in short rows.
    origins = np.arange(players, dtype=np.int8).repeat(seats.shape[1]).reshape(players, -1)
    spare = origins.take(origin, axis=0).view(np.uint8)
    shifted = np.subtract(seats.view(np.uint8), spare)
    # As unsigned numbers, the differences that went below zero are large.
    np.minimum(shifted, np.add(shifted, np.uint8(players), out=spare), out=shifted)
    np.less(seats, _ZERO, out=spare.view(np.bool_))
    shifted |= np.negative(spare, out=spare)
    return shifted.view(np.int8)
