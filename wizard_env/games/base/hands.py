"""The base game's hands as bit sets, each in one int64, which is the quickest form to play on.

Bit c says "holds card c", so the low bits are an action mask as they stand. Further Wizards
and Jesters take every second bit above their first, filled from below: equal hands have equal
bits, whichever copies were dealt.
"""

import numpy as np

from wizard_env.cards import CARDS, JESTER, MAX_COPIES, WIZARD
from wizard_env.engine.state import HandFormat
from wizard_env.support.arrays import Bools, Ints

_STRIDE = 2
_NUMBERS = (1 << WIZARD) - 1


def _bits(card: int, copies: int) -> int:
    return sum(1 << (card + _STRIDE * copy) for copy in range(copies))


# [card] the bits of all its copies
_ALL_COPIES = np.array([_bits(c, MAX_COPIES if c >= WIZARD else 1) for c in range(CARDS)])

# The bits above the number cards -> how many Wizards and Jesters, and their filled-up form.
_WIZARDS, _JESTERS = np.bitwise_count(
    (np.arange(1 << _STRIDE * MAX_COPIES) << WIZARD) & _ALL_COPIES[WIZARD:, None]
).astype(np.int8)
_FILLED = np.array(
    [_bits(WIZARD, w) | _bits(JESTER, j) for w, j in np.c_[_WIZARDS, _JESTERS].tolist()]
)


def without(hands: Ints, cards: Ints) -> Ints:
    """Each hand less one copy of its card."""
    slots = _ALL_COPIES[cards]
    copies = hands & slots
    return hands ^ copies ^ (copies >> _STRIDE & slots)


def unpack(held: Ints) -> Ints:
    """[...] hands -> [..., card] int8 counts."""
    bits = np.unpackbits(np.ascontiguousarray(held, "<i8").view(np.uint8), bitorder="little")
    counts = bits.view(np.int8).reshape(*held.shape, 64)
    specials = held >> WIZARD
    counts[..., WIZARD], counts[..., JESTER] = _WIZARDS[specials], _JESTERS[specials]
    return counts[..., :CARDS]


class BitSetHands(HandFormat):
    unpack = staticmethod(unpack)

    def __init__(self, deck: Ints) -> None:
        super().__init__(deck)
        copy = np.arange(len(self.cards)) - np.searchsorted(self.cards, self.cards)
        self._bits = 1 << (self.cards + _STRIDE * copy)  # [physical card] a bit of its own

    def empty(self, tables: int, seats: int) -> Ints:
        return np.zeros((tables, seats), np.int64)

    def gather(self, piles: Ints, taken: Bools) -> Ints:
        bits = np.einsum("tsc,tc->ts", self._bits.take(piles), taken.astype(np.int64))
        return (bits & _NUMBERS) | _FILLED[bits >> WIZARD]

    def pack(self, counts: Ints) -> Ints:
        numbers = (counts[..., :WIZARD].astype(np.int64) << np.arange(WIZARD)).sum(-1)
        wizards = np.array([_bits(WIZARD, copies) for copies in range(MAX_COPIES + 1)])
        return numbers | wizards[counts[..., WIZARD]] | (wizards[counts[..., JESTER]] << 1)
