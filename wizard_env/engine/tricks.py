"""Who wins a trick, and which cards may be played to it. All games share these rules.

A game gives each of its cards a `Face`. The rules are stated for single faces, and then tabulated.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wizard_env.cards import UNDECIDED
from wizard_env.names.vocabulary import Suits
from wizard_env.support.arrays import Bools, Ints


class Face(NamedTuple):
    """What a card counts as in a trick."""

    suit: int | None
    height: float  # of two cards that compete, the higher one wins


WIZARD_FACE, JESTER_FACE = Face(None, 100), Face(None, 0)


def number_faces(suits: Suits, ranks: int) -> list[Face]:
    """The faces of the number cards, suit by suit."""
    return [Face(suit, rank + 1) for suit in range(len(suits.letters)) for rank in range(ranks)]


def _overtakes(trump: int, best: Face | None, card: Face) -> bool:
    """The first Wizard wins, or else the highest trump, or else the highest of the suit led."""
    if best is None:
        return True
    if best.suit is None or card.suit in (None, best.suit):
        return card.height > best.height
    return card.suit == trump


class Tricks:
    """The rules of a trick as look-up tables, for the cards with these `faces`."""

    def __init__(self, suits: Suits, faces: Sequence[Face]) -> None:
        states = range(max(suits.none, UNDECIDED) + 1)  # of trump, or of the suit to follow
        self._cards, self._states = len(faces), len(states)

        def follow_after(follow: int, card: Face) -> int:
            """The first card above a Jester decides what to follow; a Wizard makes it nothing."""
            if follow != UNDECIDED or card.height <= JESTER_FACE.height:
                return follow
            return suits.none if card.suit is None else card.suit

        def shows_void(follow: int, card: Face) -> bool:
            """Whoever holds the suit to follow must play it, or a card without a suit."""
            return follow < len(suits.letters) and card.suit not in (None, follow)

        self.takes_lead = np.array(
            [[[_overtakes(t, b, c) for c in faces] for t in states] for b in (*faces, None)]
        )
        """[best, trump, card] the table behind `overtakes`. NO_CARD indexes its last block."""
        self.follow_after = np.array([[follow_after(f, card) for card in faces] for f in states])
        """[follow, card] the suit to follow once the card is played."""
        self.follows = np.array([[card.suit == f for card in faces] for f in states])
        """[follow, card] whether the card is of the suit to follow."""
        self.shows_void = np.array([[shows_void(f, card) for card in faces] for f in states])
        """[follow, card] whether playing the card proves that its player lacks that suit."""

    def overtakes(self, trump: Ints, best: Ints, cards: Ints) -> Bools:
        """Whether each card takes the trick from `best`, for int64 arrays that broadcast."""
        return self.takes_lead.ravel()[(best * self._states + trump) * self._cards + cards]

    def playable(self, held: Bools, follow: Ints) -> Bools:
        """[row, card] the `held` cards that may be played when `[row]` `follow` is to follow."""
        cards = held.shape[1]
        in_suit = held & self.follows[:, :cards].take(follow, axis=0)
        must = np.einsum("rc->r", in_suit.view(np.int8))  # several times as fast as `any`
        return held > self.shows_void[:, :cards].take(np.where(must, follow, UNDECIDED), axis=0)
