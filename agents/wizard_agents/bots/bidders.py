"""Bidding policies to compare. On their own, they play their cards as `heuristic-v1` does."""

import numpy as np

from wizard_agents.bots.base import best_bid, nearest_bid
from wizard_agents.bots.heuristic import HeuristicBot
from wizard_env import NO_BID, Phase, View
from wizard_env._types import Floats, Ints
from wizard_env.cards import FIRST_BID, FIRST_TRUMP
from wizard_env.errors import check_int
from wizard_env.worlds import deal_worlds

_TABLES_AT_ONCE = 8192


class ZeroBidder(HeuristicBot):
    """Always bids 0, or 1 where 0 is barred."""

    def bid(self, view: View, noise: Floats) -> Ints:
        return nearest_bid(view, np.zeros(len(view)))


class FairBidder(HeuristicBot):
    """Bids an even share of the tricks, whatever it holds."""

    def bid(self, view: View, noise: Floats) -> Ints:
        return nearest_bid(view, view.hand_size / view.rules.players)


class SimulatingBidder(HeuristicBot):
    """Plays the round out for each likely bid, and takes the one of highest mean score.

    The unseen cards are dealt `worlds` times at random, the same for every bid, and
    `heuristic-v1` plays all seats. The `bids` that it rates highest are tried.
    """

    def __init__(self, worlds: int = 24, bids: int = 3) -> None:
        self._worlds = check_int("worlds", worlds, 1, 100_000)
        self._bids = check_int("bids", bids, 1, FIRST_TRUMP - FIRST_BID)
        self._player = HeuristicBot()

    def bid(self, view: View, noise: Floats) -> Ints:
        rated = np.where(view.legal[:, FIRST_BID:FIRST_TRUMP], self.bid_values(view), -np.inf)
        likely = (-rated).argsort(1, kind="stable")[:, : self._bids]
        rows, places = np.isfinite(np.take_along_axis(rated, likely, 1)).nonzero()
        bids = likely[rows, places]

        values = np.full(rated.shape, -np.inf)
        step = max(1, _TABLES_AT_ONCE // self._worlds)
        for start in range(0, len(rows), step):
            row, bid = rows[start : start + step], bids[start : start + step]
            values[row, bid] = self._mean_points(view.select(row), noise[row], bid)
        return best_bid(view, values)

    def _mean_points(self, view: View, noise: Floats, bids: Ints) -> Floats:
        tables = deal_worlds(view, noise, self._worlds)
        rows, me = np.arange(len(tables)), view.seat.repeat(self._worlds)
        made = view.bids.copy()  # [table, seat] the bids that every world must have
        made[np.arange(len(view)), view.seat] = bids
        made = made.repeat(self._worlds, axis=0)

        points = np.zeros(len(tables))
        while (live := (~tables.done).nonzero()[0]).size:
            seen = tables.view(live)
            actions = self._player.act(seen, np.zeros(len(live)))
            given = made[live, seen.seat]
            actions = np.where(
                (seen.phase == Phase.BID) & (given != NO_BID), FIRST_BID + given, actions
            )
            points += tables.step(actions, where=live)[rows, me]
        return points.reshape(len(view), self._worlds).mean(1)
