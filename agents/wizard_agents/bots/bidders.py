"""Bidding policies to compare. On their own, they play their cards as `heuristic-v1` does."""

import numpy as np

from wizard_agents.bots.base import nearest_bid
from wizard_agents.bots.heuristic import HeuristicBot
from wizard_env import NO_BID, NO_SUIT, View
from wizard_env.cards import JESTER, RANK_OF, SUIT_OF, WIZARD
from wizard_env.support.arrays import Floats, Ints

# The constants of `listener` were fitted to single rounds at tables of `heuristic-v1`, and rounded.
# A Wizard takes a trick, and then leads to the next. A Jester is a card that will not take one.
_WIZARD, _JESTER = 1.3, -0.2
_FIRST_LEAD = 0.1
_CAUTION = 0.65  # It is easier to lose a trick on purpose than to win one.


class ZeroBidder(HeuristicBot):
    """Always bids 0, or 1 where 0 is barred."""

    name = "zero-v1"

    def bid(self, view: View, noise: Floats) -> Ints:
        return nearest_bid(view, np.zeros(len(view)))


class FairBidder(HeuristicBot):
    """Bids an even share of the tricks, whatever it holds."""

    name = "fair-v1"

    def bid(self, view: View, noise: Floats) -> Ints:
        return nearest_bid(view, view.hand_size / view.rules.players)


class ListeningBidder(HeuristicBot):
    """Counts the tricks in its hand, and then heeds what the others have bid."""

    name = "listener-v1"

    def bid(self, view: View, noise: Floats) -> Ints:
        tricks = _tricks_in_hand(view)
        bids = nearest_bid(view, tricks - 0.95 * _overbid(view, tricks) / view.rules.players)
        # With one card there is nothing to steer, and `heuristic` knows the odds of that card.
        if (single := (view.hand_size == 1).nonzero()[0]).size:
            bids[single] = super().bid(view.select(single), noise[single])
        return bids


def _tricks_in_hand(view: View) -> Floats:
    """[table] the sum of what its cards are worth."""
    players, trump = view.rules.players, view.trump[:, None]
    # [card] roughly the chance that a number card is higher than one card of each other seat
    tops = np.minimum(RANK_OF[:WIZARD] / view.rules.ranks, 1) ** (players - 1)
    # The fewer cards are dealt, the likelier it is that the higher trumps are not in play.
    undealt = 1 - view.hand_size[:, None] * players / view.rules.deck_size
    as_trump = (0.1 + 1 / players + 0.65 * np.sqrt(tops)) * (1 + 0.45 * undealt)
    as_side_card = np.where(trump == NO_SUIT, 1, 0.35 + 1 / players) * tops  # It may be trumped.
    worth = np.where(SUIT_OF[:WIZARD] == trump, as_trump, as_side_card)  # [table, card]

    leads = view.seat == (view.dealer + 1) % players
    specials = _WIZARD * view.hand[:, WIZARD] + _JESTER * view.hand[:, JESTER]
    return (view.hand[:, :WIZARD] * worth).sum(1) + specials + _FIRST_LEAD * leads - _CAUTION


def _overbid(view: View, own_tricks: Floats) -> Floats:
    """[table] how far the known bids exceed an even share of the tricks that this seat leaves."""
    share = (view.hand_size - own_tricks) / (view.rules.players - 1)
    return np.where(view.bids != NO_BID, view.bids - share[:, None], 0).sum(1)
