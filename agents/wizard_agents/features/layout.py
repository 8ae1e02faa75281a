"""How an encoder declares its features: as named fields, from which all sizes follow."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from wizard_agents.counting.arrays import Seats
from wizard_env import View
from wizard_env.cards import MAX_PLAYERS
from wizard_env.support.arrays import Array, Floats, Ints

OPPONENT_SLOTS = MAX_PLAYERS - 1


class Fields:
    """Neighbouring columns of features, as `name=width` in order. `+` puts two side by side."""

    def __init__(self, /, **widths: int) -> None:
        self.widths = widths
        self.size = sum(widths.values())
        self.record: np.dtype[Any] = np.dtype(
            [(name, np.float32, (width,) * (width > 1)) for name, width in widths.items()]
        )
        """One row of these features, for compiled loops that write each field by its name."""

    def __add__(self, other: "Fields") -> "Fields":
        both = Fields(**self.widths, **other.widths)  # Python refuses a name that comes twice.
        both.record = np.dtype(self.record.descr + other.record.descr)
        return both

    def zeros(self, rows: int) -> tuple[Floats, Array]:
        """`[row, feature]` zeros, and the same memory as `[row]` records."""
        values = np.zeros((rows, self.size), np.float32)
        return values, values.view(self.record).ravel()

    def slices(self) -> dict[str, slice]:
        """Each field's columns, by its name."""
        stops = accumulate(self.widths.values())
        return {
            name: slice(stop - width, stop)
            for (name, width), stop in zip(self.widths.items(), stops, strict=True)
        }

    def columns(self, /, **values: Array | Sequence[Array]) -> Floats:
        """[row, feature] from a `[row]` array for each field, or a list for a wider field."""
        return np.array(self._flatten(values), np.float32).T

    def blocks(self, /, **values: Array) -> list[Array]:
        """The `[row, width]` array of each field, in the declared order and without a copy."""
        return [values[name] for name in self.widths]

    def _flatten(self, values: dict[str, Array | Sequence[Array]]) -> list[Array | Sequence[Array]]:
        """One entry for each column, in the declared order."""
        flat = []
        for name, width in self.widths.items():
            if width == 1:
                flat.append(values[name])
            else:
                assert len(values[name]) == width, name
                flat.extend(values[name])
        return flat


class OpponentFields(Fields):
    """The same fields for each of `slots` opponents, named `opponent1_...`, `opponent2_...`.

    Opponents to the left fill the slots from the first, and those to the right from the last. So
    a neighbour has the same slot at a table of any size. Unused slots are zero. In a record,
    the slots are the entries of the field `group`.
    """

    def __init__(self, group: str, slots: int, /, **widths: int) -> None:
        self._slots, self._each = slots, Fields(**widths)
        super().__init__(
            **{
                f"opponent{slot}_{name}": width
                for slot in range(1, slots + 1)
                for name, width in widths.items()
            }
        )
        self.record = np.dtype([(group, self._each.record, (slots,))])

    def by_slot(self, seats: Seats, /, **values: Array | Sequence[Array]) -> Floats:
        """[table, feature] from a `[table, other]` array for each field, or a list of them."""
        slots = self._slots
        used = [slot_of(seat, seats.players, slots) for seat in range(1, seats.players)]
        out = np.zeros((len(seats.view), slots, self._each.size), np.float32)
        out[:, used] = self._each.columns(**values).swapaxes(0, 1)
        return out.reshape(len(out), -1)


def slot_of(seat: int, players: int, slots: int) -> int:
    """The slot in `OpponentFields` of the opponent that sits `seat` places to the left."""
    return seat - 1 if seat <= players // 2 else slots - players + seat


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
