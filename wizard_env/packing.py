"""How a game keeps its hands: as bit sets if its deck fits in 64 bits, and else as counts."""

import numpy as np

from wizard_env import hands
from wizard_env._types import Bools, Ints
from wizard_env.rules import Rules


class Counts:
    """Hands are `[..., card]` int8 counts."""

    def __init__(self, deck: Ints) -> None:
        self.cards = np.repeat(np.arange(len(deck)), deck)  # [physical card]
        self._kinds = len(deck)

    def gather(self, piles: Ints, taken: Bools) -> Ints:
        """The hands of `[table, seat, place]` physical cards, at the `[table, place]`s taken."""
        tables, seats, _ = piles.shape
        hand = np.arange(tables * seats).reshape(tables, seats, 1) * self._kinds
        counts = np.zeros((tables, seats, self._kinds), np.int8)
        places = hand + self.cards.take(piles)
        np.add.at(counts.ravel(), places.ravel(), taken.repeat(seats, 0).ravel().view(np.int8))
        return counts

    def pack(self, counts: Ints) -> Ints:
        return counts

    def unpack(self, held: Ints) -> Ints:
        return held.copy()


class BitSets(Counts):
    def __init__(self, deck: Ints) -> None:
        super().__init__(deck)
        self._bits = hands.deck_bits(deck)

    def gather(self, piles: Ints, taken: Bools) -> Ints:
        return hands.tidy(np.einsum("tsc,tc->ts", self._bits.take(piles), taken.astype(np.int64)))

    def pack(self, counts: Ints) -> Ints:
        return hands.pack(counts)

    def unpack(self, held: Ints) -> Ints:
        return hands.unpack(held)


def packing(rules: Rules) -> Counts:
    return (BitSets if rules.family == "base" else Counts)(rules.deck)
