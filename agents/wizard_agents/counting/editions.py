"""Card counting in the editions. Features use it, so a changed value needs a new encoder.

With special cards, the most similar base card stands in for each of them. A card's *meaning* is
what it counts as in a trick, such as the Juggler declared as red. Extreme has a count of its own.
"""

from functools import cached_property

import numpy as np

from wizard_agents.counting.base import Seats, count_cards
from wizard_env import NO_CARD, NO_SEAT, NO_SUIT, UNDECIDED
from wizard_env import cards as base
from wizard_env.cards import DECLARE, JESTER, PLAY, WIZARD
from wizard_env.games.anniversary.game import (
    CARD_OF,
    CARDS,
    CLOUD,
    DECLARATIONS,
    DRAGON,
    JUGGLER,
    MEANING_NAMES,
    SHAPESHIFTER,
    VAMPIRE,
    WEREWOLF,
    top_turn,
)
from wizard_env.games.anniversary.observation import AnniversaryView
from wizard_env.games.extreme.game import BLACK, RANKS, RED, SUITS, TRICKS, fitting
from wizard_env.games.extreme.observation import ExtremeView
from wizard_env.support.arrays import Bools, Floats, Ints


def _stand_ins(juggler: int, cloud: int) -> Ints:
    """[meaning] the base card that stands in, given a rank for the Juggler and one for the Cloud.

    The extra last entry is NO_CARD, so that indexing with NO_CARD gives NO_CARD.
    """
    cards = np.append(np.minimum(range(len(MEANING_NAMES)), JESTER), NO_CARD)
    cards[DRAGON] = WIZARD
    for card, rank in ((JUGGLER, juggler), (CLOUD, cloud)):
        cards[_in_suit(card)] = np.arange(NO_SUIT) * base.RANKS + rank - 1
    return cards


def _in_suit(card: int) -> Ints:
    """[suit] the meanings of the Juggler or the Cloud."""
    return DECLARATIONS[card][DECLARATIONS[card] != NO_CARD]


# The Juggler (7.5) and the Cloud (9.75) lie between two ranks. Rounding up for a card to be played,
# and down for the card on top of the trick, keeps every comparison with a number card right.
STAND_IN, _STAND_IN_ON_TOP = _stand_ins(8, 10), _stand_ins(7, 9)
# [card, suit] the card's meaning if it is declared as that suit
_MEANING_IN_SUIT = np.arange(CARDS).repeat(NO_SUIT).reshape(CARDS, -1)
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
        clouds, shifts = self.view.clouds[:, None], self.view.shifts[:, None]
        return ((clouds == self.seats[..., None]) & (shifts == 0)).sum(-1) == 1

    def meanings(self, rows: Ints, actions: Ints) -> Ints:
        """[low or high, choice] the weakest and the strongest that a card or declaration can be.

        Other actions count as a Jester.
        """
        view = self.view
        declaring = (view.phase[rows] == DECLARE) & (actions >= CARDS)
        last = view.history[rows, np.minimum(view.plays[rows], view.history.shape[1] - 1)]
        cards = np.where(declaring, last, np.where(actions < CARDS, actions, JESTER))
        cards = np.where(cards == VAMPIRE, view.turned[rows], cards)

        trump, follow = self.stand_ins["trump"][rows], self.stand_ins["follow"][rows]
        strong = np.where(trump != NO_SUIT, trump, follow % NO_SUIT)
        weak = (strong + 1 + ((strong + 1) % NO_SUIT == follow)) % NO_SUIT
        suits = np.stack([np.where(cards == WEREWOLF, strong, weak), strong])
        options = _MEANING_IN_SUIT[cards, suits]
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


class SealCount(Seats):
    """What a seat of Extreme can work out from its view, and its estimates of winning tricks."""

    view: ExtremeView

    def __init__(self, view: ExtremeView) -> None:
        super().__init__(view)
        # [table, suit, rank] each
        self.own, self.unseen = (a.reshape(-1, len(SUITS), RANKS) for a in (view.hand, view.unseen))
        self.above, self.below = _around(self.unseen)
        self.own_above, self.own_below = _around(self.own)
        self.seals = self.clockwise(view.seals)  # [table, me and others, seal]
        self.voids = self.clockwise(view.voids)[:, 1:]  # [table, other, suit]
        self.black_wizard = self.clockwise(view.black_wizard)  # [table, me and others]

    @cached_property
    def later(self) -> Floats:
        """[table, suit, rank] each held card's rough chance to take a later trick."""
        above, deeper, guards = np.array([self.above, self.own_above, self.own_below], np.float32)
        trumped = (self.voids & ~self.voids[..., [RED]]).any(1) & self.unseen[:, [RED]].any(2)
        side = 0.85 * np.exp(-0.7 * above - 0.45 * deeper)
        side[trumped] *= 0.4
        red = np.exp(-0.4 * np.maximum(above - 0.7 * guards, 0))
        return self.own * np.where(np.arange(len(SUITS))[:, None] == RED, red, side)

    def led(self, rows: Ints, cards: Ints) -> Ints:
        """The trick's suit once each card is played."""
        follow = self.view.follow[rows]
        return np.where(follow == UNDECIDED, cards // RANKS, follow)

    def fits(self, rows: Ints, cards: Ints) -> Bools:
        """[card, seal but black] the seat's seals that fit, if the card takes this trick."""
        return fitting(self.led(rows, cards), cards) & (self.seals[rows, 0, :BLACK] > 0)

    def ahead(self, rows: Ints, cards: Ints) -> Bools:
        """Whether each card, played now at its table, would beat the trick so far."""
        return TRICKS.overtakes(self.view.trump[rows], self.view.best[rows], cards)

    def wins_now(self, rows: Ints, cards: Ints) -> Floats:
        """The rough chance that each card, played now, takes the trick."""
        (suit, rank), led = np.divmod(cards, RANKS), self.led(rows, cards)
        lengths, misses = self.unseen.sum(2, dtype=np.int8), 1 - 1 / (self.players - 1)

        def holds(suits: Ints | int, copies: Ints) -> Floats:
            """[card, other] the chance of having any of `copies` unseen cards of the suit."""
            return ~self.voids[rows, :, suits] * (1 - misses**copies)[:, None]

        higher, lower = (holds(suit, side[rows, suit, rank]) for side in (self.above, self.below))
        free = 1 - holds(led, lengths[rows, led])
        wants = (self.seals[rows, 1:, led] + self.seals[rows, 1:, BLACK - 1]) > 0
        keen, keen_red = np.where([wants, wants | (self.seals[rows, 1:, RED] > 0)], 0.8, 0.1)
        trumps = holds(RED, lengths[rows, RED] * (suit != RED))
        beaten = np.where(
            (suit == led)[:, None],
            higher * (1 - lower * (1 - keen)) + free * trumps * keen_red,
            free * higher * keen_red,
        )
        return self.ahead(rows, cards) * np.where(self.behind[rows], 1 - beaten, 1).prod(1)


def _around(cards: Ints) -> tuple[Ints, Ints]:
    """[table, suit, rank] how many of `cards` are above and below, in the suit."""
    up_to = cards.cumsum(2, dtype=np.int8)
    return up_to[..., -1:] - up_to, up_to - cards
