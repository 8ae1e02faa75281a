"""Bidding policies to compare. On their own, they play their cards as `heuristic-v1` does."""

import numpy as np

from wizard_agents.bots.base import BIDS, nearest_bid
from wizard_agents.bots.heuristic import HeuristicBot
from wizard_agents.identity import name_by_settings
from wizard_agents.search.rollouts import Lookahead, best_few
from wizard_env import View
from wizard_env.cards import FIRST_BID
from wizard_env.support.arrays import Floats, Ints
from wizard_env.support.checks import check_int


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


class SimulatingBidder(HeuristicBot):
    """Plays the round out for each likely bid, and takes the one of highest mean score.

    The unseen cards are dealt `worlds` times at random, the same for every bid, and
    `heuristic-v1` plays all seats. The `bids` that it rates highest are tried.
    """

    name = "simulate-v1"

    def __init__(self, worlds: int = 24, bids: int = 3) -> None:
        self._lookahead = Lookahead(HeuristicBot(), worlds)
        self._bids = check_int("bids", bids, 1, len(BIDS))
        name_by_settings(self, locals())

    def bid(self, view: View, noise: Floats) -> Ints:
        trials = self._lookahead.trials(view, noise, best_few(self.values(view), self._bids))
        points = np.full(view.legal.shape, -np.inf)
        points[trials.rows, trials.actions] = trials.points.mean(1)
        return points.argmax(1) - FIRST_BID
