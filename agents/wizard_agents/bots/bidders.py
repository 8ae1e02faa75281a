"""Bidding policies to compare. On their own, they play their cards as `heuristic-v1` does."""

import numpy as np

from wizard_agents.bots.base import nearest_bid
from wizard_agents.bots.heuristic import HeuristicBot
from wizard_env import View
from wizard_env.support.arrays import Floats, Ints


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
