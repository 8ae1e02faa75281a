"""Card counting with special cards: each stands in as the base card that is most like it."""

import copy
from functools import cached_property

import numpy as np

from wizard_agents.counting import Count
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
    """[meaning] with those ranks for the two; the extra last entry answers for NO_CARD."""
    cards = np.append(np.minimum(range(len(MEANING_NAMES)), JESTER), NO_CARD)
    cards[DRAGON] = WIZARD
    for card, rank in ((JUGGLER, juggler), (CLOUD, cloud)):
        cards[_in_suit(card)] = np.arange(len(SUITS)) * RANKS + rank - 1
    return cards


def _in_suit(card: int) -> Ints:
    """[suit] the meanings of the Juggler or the Cloud."""
    return DECLARATIONS[card][DECLARATIONS[card] != NO_CARD]


# A rank between two others is rounded up to beat a card, and down to be beaten.
STAND_IN, _STAND_IN_ON_TOP = _stand_ins(8, 10), _stand_ins(7, 9)
_AS = np.arange(CARDS).repeat(len(SUITS)).reshape(CARDS, -1)  # [card, suit] its meaning
_AS[JUGGLER], _AS[CLOUD] = _in_suit(JUGGLER), _in_suit(CLOUD)
_AS[WEREWOLF] = _AS[JUGGLER]  # for the Vampire, whose unknown card will be a trump


class SpecialCount(Count):
    """`view` is the table as the base game would have it, and `full` the real one."""

    def __init__(self, full: AnniversaryView) -> None:
        self.full = full
        self.in_trick = (full.phase == PLAY) | (full.phase == DECLARE)  # [table] a card is landing
        view = copy.copy(full)
        vars(view).update(
            hand=_folded(full.hand),
            unseen=_folded(full.unseen),
            best=np.where(self.in_trick, _STAND_IN_ON_TOP[full.best], NO_CARD),
            winner=np.where(self.in_trick, full.winner, NO_SEAT),
            follow=np.where(self.in_trick, full.follow, UNDECIDED),
        )
        super().__init__(view)

    @cached_property
    def trick(self) -> Ints:
        """[turn, table] the meanings in this trick so far, then NO_CARD."""
        plays = self.full.plays - self.position + np.arange(self.players)[:, None]
        last = self.full.meanings.shape[1] - 1
        meanings = self.full.meanings[self.tables, np.minimum(plays, last)]
        return np.where(plays < self.full.plays, meanings, NO_CARD)

    def trick_has(self, card: int) -> Bools:
        """[table]"""
        return (CARD_OF[self.trick] == card).any(0)

    @cached_property
    def owes_shift(self) -> Bools:
        """[table, me and others] must end the round one trick off its bid, as far as it knows."""
        owed = (self.full.clouds[:, None] == self.seats[..., None]) & (self.full.shifts == 0)[
            :, None
        ]
        return owed.sum(-1) == 1

    def meanings(self, rows: Ints, actions: Ints) -> Ints:
        """[low or high, choice] the weakest and the strongest that a card or declaration can be.

        Other actions count as a Jester.
        """
        full = self.full
        declaring = full.phase[rows] == DECLARE
        declaring &= actions >= CARDS
        last = full.history[rows, np.minimum(full.plays[rows], full.history.shape[1] - 1)]
        cards = np.where(declaring, last, np.where(actions < CARDS, actions, JESTER))
        cards = np.where(cards == VAMPIRE, full.turned[rows], cards)

        trump, follow = self.trump[rows], self.view.follow[rows]
        strong = np.where(trump != NO_SUIT, trump, follow % NO_SUIT)
        weak = (strong + 1 + ((strong + 1) % NO_SUIT == follow)) % NO_SUIT
        options = _AS[cards, np.stack([np.where(cards == WEREWOLF, strong, weak), strong])]
        options[:, cards == SHAPESHIFTER] = [[JESTER], [WIZARD]]
        return np.where(declaring, DECLARATIONS[cards, actions], options)

    def ahead(self, rows: Ints, meanings: Ints) -> Bools:
        """Whether each meaning, played now at its table, would be on top of the trick."""
        trick = self.trick[:, rows]
        trick[self.position[rows], np.arange(len(rows))] = meanings
        return top_turn(self.trump[rows], trick) == self.position[rows]


def _folded(counts: Ints) -> Ints:
    """[table, card] -> [table, base card]; the Dragon is a Wizard, and other specials Jesters."""
    folded = counts[:, : base.CARDS].copy()
    folded[:, WIZARD] += counts[:, DRAGON]
    folded[:, JESTER] += counts[:, DRAGON + 1 :].sum(1, dtype=np.int8)
    return folded
