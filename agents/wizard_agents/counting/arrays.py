"""What array code needs to count cards at many tables at once."""

from functools import cached_property

import numpy as np

from wizard_env import View
from wizard_env.support.arrays import Bools, Ints


class Seats:
    """The seats in the order of one observer. An `other` axis runs clockwise from its left."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.players = players = view.rules.players
        self.tables = np.arange(len(view))
        tricks_over, self.position = np.divmod(view.plays, players)  # [table] cards in this trick
        self.left = view.hand_size - tricks_over  # [table] tricks to go, this one included
        self.seats = (view.seat[:, None] + np.arange(players)) % players  # [table, me and others]

    def clockwise(self, by_seat: Ints) -> Ints:
        """Reorders `[table, seat, ...]` to `[table, me and others, ...]`, the observer first."""
        flat = by_seat.reshape(-1, *by_seat.shape[2:])
        return flat.take(self.tables[:, None] * self.players + self.seats, axis=0)

    @cached_property
    def behind(self) -> Bools:
        """[table, other] whether the opponent has yet to play to this trick."""
        return np.arange(1, self.players) < self.players - self.position[:, None]


def pick(array: Ints, rows: Ints, columns: Ints) -> Ints:
    """`array[rows, columns]`, several times as fast."""
    return array.take(rows * array.shape[1] + columns)


def where(mask: Bools) -> tuple[Ints, Ints]:
    """`mask.nonzero()` for two dimensions, several times as fast."""
    return np.divmod(np.flatnonzero(mask), mask.shape[1])
