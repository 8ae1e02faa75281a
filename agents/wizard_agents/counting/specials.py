"""Card counting with special cards: the most similar base card stands in for each of them.

A card's *meaning* is what it counts as in a trick, such as the Juggler declared as red.
"""

from functools import cached_property

import numpy as np

from wizard_agents.counting.arrays import Seats
from wizard_agents.counting.base import count_cards
from wizard_env import NO_CARD, NO_SEAT, NO_SUIT, UNDECIDED
from wizard_env import cards as base
from wizard_env.cards import DECLARE, JESTER, PLAY, RANKS, SUITS, WIZARD
from wizard_env.games.anniversary.cards import (
    CARDS,
    CLOUD,
    DRAGON,
    JUGGLER,
    SHAPESHIFTER,
    VAMPIRE,
    WEREWOLF,
)
from wizard_env.games.anniversary.tricks import CARD_OF, DECLARATIONS, MEANING_NAMES, top_turn
from wizard_env.games.anniversary.view import AnniversaryView
from wizard_env.support.arrays import Bools, Ints


def _stand_ins(juggler: int, cloud: int) -> Ints:
    """[meaning] the base card that stands in, given a rank for the Juggler and one for the Cloud.

    The extra last entry is NO_CARD, so that indexing with NO_CARD gives NO_CARD.
    """
    cards = np.append(np.minimum(range(len(MEANING_NAMES)), JESTER), NO_CARD)
    cards[DRAGON] = WIZARD
    for card, rank in ((JUGGLER, juggler), (CLOUD, cloud)):
        cards[_in_suit(card)] = np.arange(len(SUITS)) * RANKS + rank - 1
    return cards


def _in_suit(card: int) -> Ints:
    """[suit] the meanings of the Juggler or the Cloud."""
    return DECLARATIONS[card][DECLARATIONS[card] != NO_CARD]


# The Juggler (7.5) and the Cloud (9.75) lie between two ranks. Rounding up for a card to be played,
# and down for the card on top of the trick, keeps every comparison with a number card right.
STAND_IN, _STAND_IN_ON_TOP = _stand_ins(8, 10), _stand_ins(7, 9)
# [card, suit] the card's meaning if it is declared as that suit
_MEANING_IN_SUIT = np.arange(CARDS).repeat(len(SUITS)).reshape(CARDS, -1)
_MEANING_IN_SUIT[JUGGLER], _MEANING_IN_SUIT[CLOUD] = _in_suit(JUGGLER), _in_suit(CLOUD)
# A Vampire that copies a face-up Werewolf becomes an unknown card, which will be a trump.
_MEANING_IN_SUIT[WEREWOLF] = _MEANING_IN_SUIT[JUGGLER]


class SpecialCount(Seats):
    """What a seat can work out about special cards.

    Attributes:
        stand_ins: [table] counts in which base cards stand in, for the base game's estimates.
        in_trick: [table] whether the decision puts a card into a trick, by playing or declaring it.
    """

    view: AnniversaryView

    def __init__(self, view: AnniversaryView) -> None:
        super().__init__(view)
        self.in_trick = (view.phase == PLAY) | (view.phase == DECLARE)
        self.stand_ins = count_cards(view, _as_base_cards(view.hand), _as_base_cards(view.unseen))
        self.stand_ins["best"] = np.where(self.in_trick, _STAND_IN_ON_TOP[view.best], NO_CARD)
        self.stand_ins["winner"][~self.in_trick] = NO_SEAT
        self.stand_ins["follow"][~self.in_trick] = UNDECIDED

    @cached_property
    def trick(self) -> Ints:
        """[turn, table] the meanings in this trick so far, then NO_CARD."""
        plays = self.view.plays - self.position + np.arange(self.players)[:, None]
        last = self.view.meanings.shape[1] - 1
        meanings = self.view.meanings[self.tables, np.minimum(plays, last)]
        return np.where(plays < self.view.plays, meanings, NO_CARD)

    def trick_has(self, card: int) -> Bools:
        """[table] whether `card` has been played to this trick."""
        return (CARD_OF[self.trick] == card).any(0)

    @cached_property
    def owes_shift(self) -> Bools:
        """[table, me and others] whether the Cloud is yet to move that seat's bid by one."""
        owed = (self.view.clouds[:, None] == self.seats[..., None]) & (self.view.shifts == 0)[
            :, None
        ]
        return owed.sum(-1) == 1

    def meanings(self, rows: Ints, actions: Ints) -> Ints:
        """[low or high, choice] the weakest and the strongest that a card or declaration can be.

        Other actions count as a Jester.
        """
        view = self.view
        declaring = view.phase[rows] == DECLARE
        declaring &= actions >= CARDS
        last = view.history[rows, np.minimum(view.plays[rows], view.history.shape[1] - 1)]
        cards = np.where(declaring, last, np.where(actions < CARDS, actions, JESTER))
        cards = np.where(cards == VAMPIRE, view.turned[rows], cards)

        trump, follow = self.stand_ins["trump"][rows], self.stand_ins["follow"][rows]
        strong = np.where(trump != NO_SUIT, trump, follow % NO_SUIT)
        weak = (strong + 1 + ((strong + 1) % NO_SUIT == follow)) % NO_SUIT
        options = _MEANING_IN_SUIT[
            cards, np.stack([np.where(cards == WEREWOLF, strong, weak), strong])
        ]
        options[:, cards == SHAPESHIFTER] = [[JESTER], [WIZARD]]
        return np.where(declaring, DECLARATIONS[cards, actions], options)

    def ahead(self, rows: Ints, meanings: Ints) -> Bools:
        """Whether each meaning, played now at its table, would be on top of the trick."""
        trick = self.trick[:, rows]
        trick[self.position[rows], np.arange(len(rows))] = meanings
        return top_turn(self.stand_ins["trump"][rows], trick) == self.position[rows]


def _as_base_cards(counts: Ints) -> Ints:
    """[table, card] -> [table, base card]; the Dragon is a Wizard, and other specials Jesters."""
    folded = counts[:, : base.CARDS].copy()
    folded[:, WIZARD] += counts[:, DRAGON]
    folded[:, JESTER] += counts[:, DRAGON + 1 :].sum(1, dtype=np.int8)
    return folded
