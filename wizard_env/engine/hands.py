"""How the state stores hands. A game may subclass this for a more compact format."""

import numpy as np

from wizard_env.support.arrays import Bools, Ints


class HandFormat:
    """Hands as `[..., card]` int8 counts, which suits any `[card]` deck."""

    def __init__(self, deck: Ints) -> None:
        self.cards = np.repeat(np.arange(len(deck)), deck)  # [physical card] its number
        self._kinds = len(deck)

    def empty(self, tables: int, seats: int) -> Ints:
        """[table, seat, ...] hands without cards."""
        return np.zeros((tables, seats, self._kinds), np.int8)

    def gather(self, piles: Ints, taken: Bools) -> Ints:
        """The hands of `[table, seat, place]` physical cards, at the `[table, place]`s taken."""
        tables, seats, _ = piles.shape
        hand = np.arange(tables * seats).reshape(tables, seats, 1) * self._kinds
        counts = self.empty(tables, seats)
        places = hand + self.cards.take(piles)
        np.add.at(counts.ravel(), places.ravel(), taken.repeat(seats, 0).ravel().view(np.int8))
        return counts

    def pack(self, counts: Ints) -> Ints:
        """`[..., card]` counts in this format."""
        return counts

    def unpack(self, held: Ints) -> Ints:
        """[..., card] counts of hands in this format, as a new array."""
        return held.copy()
