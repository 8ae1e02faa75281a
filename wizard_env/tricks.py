"""The rules of one trick, each written for single cards and then tabulated for look-up."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wizard_env._types import Bools, Ints
from wizard_env.cards import NO_SUIT, RANKS, SUITS, UNDECIDED


class Face(NamedTuple):
    """What a card counts as in a trick."""

    suit: int | None
    height: float


WIZARD_FACE, JESTER_FACE = Face(None, 100), Face(None, 0)
_SUIT_STATES = range(UNDECIDED + 1)


def number_faces(suits: int, ranks: int) -> list[Face]:
    return [Face(suit, rank + 1) for suit in range(suits) for rank in range(ranks)]


def _overtakes(trump: int, best: Face | None, card: Face) -> bool:
    """Does `card` take the trick from `best`, the card that is winning so far?"""
    if best is None:
        return True
    if best.suit is None or card.suit in (None, best.suit):
        return card.height > best.height
    return card.suit == trump


def _follow_after(follow: int, card: Face) -> int:
    """The suit to follow once `card` is played. The first card above a Jester decides."""
    if follow != UNDECIDED or card.height <= JESTER_FACE.height:
        return follow
    return NO_SUIT if card.suit is None else card.suit


class Tricks:
    """Look-up tables for one game's cards."""

    def __init__(self, faces: Sequence[Face]) -> None:
        self._cards = len(faces)
        # [best, trump, card]; NO_CARD is negative, and so indexes the last block.
        self._overtakes = np.array(
            [[[_overtakes(t, b, c) for c in faces] for t in _SUIT_STATES] for b in (*faces, None)]
        )
        # [follow, card] each
        self.follow_after = np.array([[_follow_after(f, c) for c in faces] for f in _SUIT_STATES])
        self.follows = np.array([[card.suit == f for card in faces] for f in _SUIT_STATES])
        suited = np.array([card.suit is not None for card in faces])
        self.shows_void = suited & ~self.follows & self.follows.any(1, keepdims=True)
        """Whether playing the card proves that its player lacks the suit to follow."""

    def overtakes(self, trump: Ints, best: Ints, cards: Ints) -> Bools:
        """Whether each card takes the trick from `best`, for int64 arrays that broadcast."""
        return self._overtakes.take((best * len(_SUIT_STATES) + trump) * self._cards + cards)

    def playable(self, held: Bools, follow: Ints) -> Bools:
        """[row, card] of the `held` cards. Whoever can follow plays nothing that shows a void."""
        cards = held.shape[1]
        in_suit = held & self.follows[:, :cards].take(follow, axis=0)
        must = np.einsum("rc->r", in_suit.view(np.int8))  # several times as fast as `any`
        return held > self.shows_void[:, :cards].take(np.where(must, follow, UNDECIDED), axis=0)


FACES = (*number_faces(len(SUITS), RANKS), WIZARD_FACE, JESTER_FACE)
TRICKS = Tricks(FACES)
FOLLOW_AFTER, overtakes = TRICKS.follow_after, TRICKS.overtakes
