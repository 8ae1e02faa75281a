"""How an encoder names its features, from which all sizes follow.

Compiled loops write into records, so their fields are declared beforehand, as `Fields`. Array code
names each feature where it computes it, in `Columns`.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from wizard_env import View
from wizard_env.cards import MAX_PLAYERS
from wizard_env.support.arrays import Array, Floats, Ints

OPPONENT_SLOTS = MAX_PLAYERS - 1

Columns: TypeAlias = dict[str, Array | Sequence[Array]]
"""By name, a `[row]` array for each field, or `[column, row]` for a wider one."""


class Fields:
    """Neighbouring columns of features, as `name=width` in order. `+` puts two side by side."""

    def __init__(self, /, **widths: int) -> None:
        self.widths = widths
        self.size = sum(widths.values())
        self.record: np.dtype[Any] = np.dtype(
            [(name, np.float32, (width,) * (width > 1)) for name, width in widths.items()]
        )
        """One row of these features, for compiled loops that write each field by its name."""

    @classmethod
    def of(cls, columns: Columns) -> Self:
        return cls(**{name: len(np.atleast_2d(values)) for name, values in columns.items()})

    def __add__(self, other: "Fields") -> "Fields":
        both = Fields(**self.widths, **other.widths)  # Python refuses a name that comes twice.
        both.record = np.dtype(self.record.descr + other.record.descr)
        return both

    def slices(self) -> dict[str, slice]:
        """Each field's columns, by its name."""
        stops = dict(zip(self.widths, np.cumsum([*self.widths.values()]).tolist(), strict=True))
        return {name: slice(stop - self.widths[name], stop) for name, stop in stops.items()}


def blank(rows: int, groups: Sequence[Fields]) -> tuple[Floats, list[Array]]:
    """`[row, feature]` zeros for groups side by side, and each one's part as `[row]` records."""
    # There is at least one row, since numpy refuses an offset into an empty buffer.
    values, records, start = np.zeros((max(rows, 1), sum(g.size for g in groups)), "f4"), [], 0
    for group in groups:
        records.append(np.ndarray(rows, group.record, values, start, values.strides[:1]))
        start += group.record.itemsize
    return values[:rows], records


def as_matrix(columns: Columns) -> Floats:
    """[row, feature] the columns side by side."""
    return np.vstack(list(columns.values()), dtype=np.float32).T


def slot_of(seat: int, players: int, slots: int = OPPONENT_SLOTS) -> int:
    """The slot among the features of the opponent that sits `seat` places to the left.

    Opponents to the left fill the slots from the first, and those to the right from the last. So
    a neighbour has the same slot at a table of any size. Unused slots are zero.
    """
    return seat - 1 if seat <= players // 2 else slots - players + seat


def opponent_fields(group: str, /, **widths: int) -> Fields:
    """The same fields for each slot. In a record, the slots are the entries of `group`."""
    slots = range(OPPONENT_SLOTS)
    fields = Fields(**{_in_slot(s, name): width for s in slots for name, width in widths.items()})
    fields.record = np.dtype([(group, Fields(**widths).record, (OPPONENT_SLOTS,))])
    return fields


def opponent_columns(players: int, slots: int, values: Columns) -> Columns:
    """The same columns for each slot, from `values` that have a further, last axis of opponents."""
    others = {slot_of(seat, players, slots): seat - 1 for seat in range(1, players)}
    arrays = {name: np.asarray(value) for name, value in values.items()}
    return {
        _in_slot(slot, name): a[..., others[slot]] if slot in others else np.zeros(a.shape[:-1])
        for slot in range(slots)
        for name, a in arrays.items()
    }


def _in_slot(slot: int, name: str) -> str:
    return f"opponent{slot + 1}_{name}"


class Encoder(NamedTuple):
    """One version of the features of one game."""

    table: Fields
    """The features of a decision as a whole."""
    choice: Fields
    """The features of one legal action."""
    optional: int
    """How many of the last table features are zero in a single round under the plain rules."""
    encode: Callable[[View, Ints, Ints], tuple[Floats, Floats]]
    """Takes a view, and the `[choice]` tables and numbers of its legal actions. Returns the
    `[table, feature]` and the `[choice, feature]` values, as float32."""
