"""Card counting in the base game. Features use it, so a changed value needs a new encoder."""

from functools import cached_property

import numpy as np

from wizard_env import NO_BID, NO_CARD, NO_SUIT, View
from wizard_env.cards import CARDS, RANK_OF, RANKS, SUIT_OF, SUITS, WIZARD
from wizard_env.games.base.tricks import overtakes
from wizard_env.support.arrays import Bools, Floats, Ints

NUMBERS = WIZARD  # the number cards come first
# [card] bits for the higher and the lower ranks; none for Wizards and Jesters
_ABOVE = np.where(RANK_OF > 0, (1 << RANKS) - (1 << RANK_OF), 0)
_BELOW = (1 << np.maximum(RANK_OF - 1, 0)) - 1


class Ranks:
    """Some number cards at each table, as a set of ranks for each suit."""

    def __init__(self, counts: Ints) -> None:
        flags = np.zeros((len(counts), 64), np.int8)
        flags[:, :NUMBERS] = counts[:, :NUMBERS]
        packed = np.packbits(flags.view(np.bool_), bitorder="little").view("<i8")
        # [table, suit]; the last column, for NO_SUIT, is empty
        self.bits = (packed[:, None] >> RANKS * np.arange(len(SUITS) + 1)) & ((1 << RANKS) - 1)
        self.length = np.bitwise_count(self.bits).astype(np.int64)  # [table, suit]

    def around(self, rows: Ints, cards: Ints) -> tuple[Ints, Ints]:
        """How many of the set are above and below each card, in its suit."""
        bits = pick(self.bits, rows, SUIT_OF[cards])
        higher, lower = np.bitwise_count([bits & _ABOVE[cards], bits & _BELOW[cards]])
        return higher.astype(np.int64), lower.astype(np.int64)


class Seats:
    """The seats in the order of one observer. An `other` axis runs clockwise from its left."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.players = players = view.rules.players
        self.tables = np.arange(len(view))
        tricks_over, self.position = np.divmod(view.plays, players)  # [table] cards in this trick
        self.left = view.hand_size - tricks_over  # [table] tricks to go, this one included
        self.seats = (view.seat[:, None] + np.arange(players)) % players  # [table, me and others]

    def clockwise(self, by_seat: Ints) -> Ints:
        """Reorders `[table, seat, ...]` to `[table, me and others, ...]`, the observer first."""
        flat = by_seat.reshape(-1, *by_seat.shape[2:])
        return flat.take(self.tables[:, None] * self.players + self.seats, axis=0)

    @cached_property
    def behind(self) -> Bools:
        """[table, other] whether the opponent has yet to play to this trick."""
        return np.arange(1, self.players) < self.players - self.position[:, None]


class Count(Seats):
    """What a seat can work out from its view: the cards still out, and the tricks that all need.

    Read `hand`, `unseen`, `best`, `winner` and `follow` here and not from `view`. A game with
    special cards overrides them with base cards that stand in for its own.
    """

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.own_ranks, self.unseen_ranks = Ranks(self.hand), Ranks(self.unseen)
        self.trump = np.minimum(view.trump, NO_SUIT)  # [table]
        undealt = view.rules.deck_size - self.players * view.hand_size - (view.turned != NO_CARD)
        in_hands = (self.players - 1) * self.left - self.position
        self.pool = np.maximum(in_hands + undealt, 1)  # [table] cards in other hands or undealt
        self.dealt_share = in_hands / self.pool  # [table] the chance that such a card is in a hand

        self.bids = self.clockwise(view.bids)  # [table, me and others]
        self.has_bid = self.bids != NO_BID
        # [table, me and others] the bid less the tricks taken, and 0 where no bid is known
        self.needs = (self.bids - self.clockwise(view.tricks)) * self.has_bid

    @cached_property
    def hand(self) -> Ints:
        """[table, base card] the copies that the seat holds."""
        return self.view.hand

    @cached_property
    def unseen(self) -> Ints:
        """[table, base card] the copies that are in other hands or undealt."""
        return self.view.unseen

    @cached_property
    def best(self) -> Ints:
        """[table] the base card that is winning this trick, or NO_CARD."""
        return self.view.best

    @cached_property
    def winner(self) -> Ints:
        """[table] the seat that played `best`, or NO_SEAT."""
        return self.view.winner

    @cached_property
    def follow(self) -> Ints:
        """[table] the suit to follow, NO_SUIT after a Wizard, or UNDECIDED."""
        return self.view.follow

    @cached_property
    def voids(self) -> Bools:
        """[table, other, suit] whether it is known to lack the suit. All lack NO_SUIT."""
        voids = np.ones((len(self.view), self.players - 1, len(SUITS) + 1), np.bool_)
        voids[..., :NO_SUIT] = self.clockwise(self.view.voids)[:, 1:]
        return voids


def wins_blind(view: View) -> Floats:
    """[table] the exact chance that the one card that clairvoyance hides takes the trick."""
    players, tables = view.rules.players, np.arange(len(view))
    best = np.full((len(view), CARDS), NO_CARD)  # [table, the card that it may be]
    mine = np.zeros(best.shape, np.bool_)
    for turn in range(1, players + 1):
        seat = (view.dealer + turn) % players
        own = (seat == view.seat)[:, None]
        card = np.where(own, np.arange(CARDS), view.shown[tables, seat][:, None])
        ahead = overtakes(view.trump[:, None], best, card)
        best, mine = np.where(ahead, card, best), np.where(ahead, own, mine)
    return (mine * view.unseen).sum(1) / view.unseen.sum(1)


def pick(array: Ints, rows: Ints, columns: Ints) -> Ints:
    """`array[rows, columns]`, several times as fast."""
    return array.take(rows * array.shape[1] + columns)


def where(mask: Bools) -> tuple[Ints, Ints]:
    """`mask.nonzero()` for two dimensions, several times as fast."""
    return np.divmod(np.flatnonzero(mask), mask.shape[1])
