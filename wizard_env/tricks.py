"""The rules of one trick, each written for single cards and then tabulated for look-up."""

import numpy as np

from wizard_env._types import Bools, Ints
from wizard_env.cards import CARDS, JESTER, NO_CARD, NO_SUIT, SUIT_OF, UNDECIDED, WIZARD


def _overtakes(trump: int, best: int, card: int) -> bool:
    """Does `card` take the trick from `best`, the card that is winning so far?"""
    if best == NO_CARD:
        return True
    if best == WIZARD or card == JESTER:
        return False
    if card == WIZARD or best == JESTER:
        return True
    if SUIT_OF[card] == SUIT_OF[best]:
        return card > best
    return SUIT_OF[card] == trump


def _follow_after(follow: int, card: int) -> int:
    """The suit to follow once `card` is played. The first card that is no Jester decides."""
    return SUIT_OF[card] if follow == UNDECIDED and card != JESTER else follow


def _shows_void(follow: int, card: int) -> bool:
    """Does playing `card` prove that its player lacks the suit to follow?"""
    return follow < NO_SUIT and SUIT_OF[card] not in (follow, NO_SUIT)


_SUIT_STATES = range(UNDECIDED + 1)
_CARDS = range(CARDS)

# [best, trump, card]; NO_CARD is negative, and so indexes the last block.
_OVERTAKES = np.array(
    [[[_overtakes(t, b, c) for c in _CARDS] for t in _SUIT_STATES] for b in (*_CARDS, NO_CARD)]
)
# [follow, card]
FOLLOW_AFTER = np.array([[_follow_after(f, c) for c in _CARDS] for f in _SUIT_STATES])
SHOWS_VOID = np.array([[_shows_void(f, c) for c in _CARDS] for f in _SUIT_STATES])


def overtakes(trump: Ints, best: Ints, cards: Ints) -> Bools:
    """Whether each card takes the trick from `best`, for int64 arrays that broadcast."""
    return _OVERTAKES.take((best * len(_SUIT_STATES) + trump) * CARDS + cards)
