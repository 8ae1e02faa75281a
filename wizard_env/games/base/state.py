"""The state of the base game: the engine's arrays, with each hand as a bit set in one int64.

Bit c says "holds card c", so the low bits are an action mask as they stand. Further Wizards
and Jesters take every second bit above their first, filled from below: equal hands have equal
bits, whichever copies were dealt.
"""

import numpy as np

from wizard_env.cards import CARDS, JESTER, MAX_COPIES, UNDECIDED, WIZARD
from wizard_env.engine.hands import HandFormat
from wizard_env.engine.state import State
from wizard_env.games.base.layout import LAYOUT
from wizard_env.games.base.tricks import TRICKS
from wizard_env.support.arrays import Bools, Ints

_STRIDE = 2
_NUMBERS = (1 << WIZARD) - 1


def _bits(card: int, copies: int) -> int:
    return sum(1 << (card + _STRIDE * copy) for copy in range(copies))


# [card] the bits of all its copies
_ALL_COPIES = np.array([_bits(c, MAX_COPIES if c >= WIZARD else 1) for c in range(CARDS)])
# [follow] the cards of the suit to follow, and the cards that its holder may play
_IN_SUIT, _ALLOWED = (
    cards @ (1 << np.arange(CARDS)) for cards in (TRICKS.follows, ~TRICKS.shows_void)
)
_ALLOWED = np.append(_ALLOWED[UNDECIDED], _ALLOWED)  # first, what anyone else may play

# The bits above the number cards -> how many Wizards and Jesters, and their filled-up form.
_WIZARDS, _JESTERS = np.bitwise_count(
    (np.arange(1 << _STRIDE * MAX_COPIES) << WIZARD) & _ALL_COPIES[WIZARD:, None]
).astype(np.int8)
_FILLED = np.array(
    [_bits(WIZARD, w) | _bits(JESTER, j) for w, j in np.c_[_WIZARDS, _JESTERS].tolist()]
)


def deck_bits(deck: Ints) -> Ints:
    """A bit of its own for each physical card of a `[card]` deck of counts."""
    copies = [(card, copy) for card, count in enumerate(deck.tolist()) for copy in range(count)]
    return np.array([1 << (card + _STRIDE * copy) for card, copy in copies])


def tidy(bits: Ints) -> Ints:
    """Hands from sums of `deck_bits`."""
    return (bits & _NUMBERS) | _FILLED[bits >> WIZARD]


def pack(counts: Ints) -> Ints:
    """[..., card] counts -> [...] hands."""
    numbers = (counts[..., :WIZARD].astype(np.int64) << np.arange(WIZARD)).sum(-1)
    wizards = np.array([_bits(WIZARD, copies) for copies in range(MAX_COPIES + 1)])
    return numbers | wizards[counts[..., WIZARD]] | (wizards[counts[..., JESTER]] << 1)


def unpack(hands: Ints) -> Ints:
    """[...] hands -> [..., card] int8 counts."""
    bits = np.unpackbits(np.ascontiguousarray(hands, "<i8").view(np.uint8), bitorder="little")
    counts = bits.view(np.int8).reshape(*hands.shape, 64)
    specials = hands >> WIZARD
    counts[..., WIZARD], counts[..., JESTER] = _WIZARDS[specials], _JESTERS[specials]
    return counts[..., :CARDS]


def without(hands: Ints, cards: Ints) -> Ints:
    """Each hand less one copy of its card."""
    slots = _ALL_COPIES[cards]
    copies = hands & slots
    return hands ^ copies ^ (copies >> _STRIDE & slots)


def playable(hands: Ints, follow: Ints) -> Ints:
    """`Tricks.playable` for bit sets: a bit for each legal card."""
    return hands & _ALLOWED[(follow + 1) * (hands & _IN_SUIT[follow] != 0)]


class BitSetHands(HandFormat):
    """The engine's way into the functions above."""

    def __init__(self, deck: Ints) -> None:
        super().__init__(deck)
        self._bits = deck_bits(deck)

    def empty(self, tables: int, seats: int) -> Ints:
        return np.zeros((tables, seats), np.int64)

    def gather(self, piles: Ints, taken: Bools) -> Ints:
        return tidy(np.einsum("tsc,tc->ts", self._bits.take(piles), taken.astype(np.int64)))

    def pack(self, counts: Ints) -> Ints:
        return pack(counts)

    def unpack(self, held: Ints) -> Ints:
        return unpack(held)


class BaseState(State):
    layout, hand_format = LAYOUT, BitSetHands
    score_unit, max_score = 10, 100_000
