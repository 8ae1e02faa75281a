"""Look-up tables for tricks. A game states its rules for single cards, and they are tabulated."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from wizard_env.cards import UNDECIDED
from wizard_env.support.arrays import Bools, Ints
from wizard_env.vocabulary import Suits


class Face(NamedTuple):
    """What a card counts as in a trick."""

    suit: int | None
    height: float  # of two cards that compete, the higher one wins


def number_faces(suits: Suits, ranks: int) -> list[Face]:
    """The faces of the number cards, suit by suit."""
    return [Face(suit, rank + 1) for suit in range(len(suits.letters)) for rank in range(ranks)]


class TrickRules(NamedTuple):
    """A game's rules of one trick. A suit may also be `UNDECIDED`, or the game's "no suit"."""

    overtakes: Callable[[int, Face | None, Face], bool]
    """Given trump and the card that is winning so far, whether a card takes the lead."""
    sets_suit: Callable[[Face], bool]
    """Whether a card, played while that is undecided, fixes what the others must follow."""
    breaks_suit: Callable[[int, Face], bool]
    """Given a suit to follow, whether only a player who lacks that suit may play a card."""


class Tricks:
    """`rules` tabulated for the cards with these `faces`."""

    def __init__(self, rules: TrickRules, suits: Suits, faces: Sequence[Face]) -> None:
        states = range(max(suits.none, UNDECIDED) + 1)  # of trump, or of the suit to follow
        self._cards, self._states = len(faces), len(states)

        def follow_after(follow: int, card: Face) -> int:
            if follow != UNDECIDED or not rules.sets_suit(card):
                return follow
            return suits.none if card.suit is None else card.suit

        def shows_void(follow: int, card: Face) -> bool:
            return follow < len(suits.letters) and rules.breaks_suit(follow, card)

        self.takes_lead = np.array(
            [[[rules.overtakes(t, b, c) for c in faces] for t in states] for b in (*faces, None)]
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
