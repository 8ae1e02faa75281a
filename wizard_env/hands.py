"""Hands as bit sets, one int64 each.

Bit c says "holds card c", so the low bits are an action mask as they stand. Further Wizards
and Jesters take every second bit above their first, filled from below: equal hands have equal
bits, whichever copies were dealt.
"""

import numpy as np

from wizard_env._types import Ints
from wizard_env.cards import CARDS, JESTER, MAX_COPIES, SUIT_OF, SUITS, WIZARD

_STRIDE = 2
_NUMBERS = (1 << WIZARD) - 1


def _bits(card: int, copies: int) -> int:
    return sum(1 << (card + _STRIDE * copy) for copy in range(copies))


# [card] the bits of all its copies
_ALL_COPIES = np.array([_bits(c, MAX_COPIES if c >= WIZARD else 1) for c in range(CARDS)])
# [follow] the bits of the suit to follow; none where there is no such suit
_SUIT = np.array([*(_ALL_COPIES[s == SUIT_OF[:CARDS]].sum() for s in range(len(SUITS))), 0, 0])
# What a hand may play: first if it need not follow, then if it must, by suit
_FOLLOWING = np.array([_NUMBERS, *_SUIT[: len(SUITS)]]) | 1 << WIZARD | 1 << JESTER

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
    """A bit for each legal card. Whoever can follow must, or play a Wizard or Jester."""
    return hands & _FOLLOWING[(follow + 1) * (hands & _SUIT[follow]).astype(np.bool_)]
