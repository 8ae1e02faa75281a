"""A bot for the base game, made of three decisions."""

from abc import abstractmethod

import numpy as np

from wizard_agents.agent import Chooser
from wizard_env import NO_SUIT, Phase, Rules, View, games
from wizard_env.cards import FIRST_BID, FIRST_TRUMP, WIZARD
from wizard_env.rules import require_game
from wizard_env.support.arrays import Floats, Ints


class Bot(Chooser):
    """A subclass says how to bid and to play, and may say how to name trump."""

    _interchangeable = True

    def check(self, rules: Rules) -> None:
        require_game(rules, [games.BASE.name], self.name)

    def choose(self, view: View, noise: Floats) -> Ints:
        self.check(view.rules)
        actions = np.zeros(len(view), np.int64)
        for phase, decide, first in (
            (Phase.TRUMP, self.name_trump, FIRST_TRUMP),
            (Phase.BID, self.bid, FIRST_BID),
            (Phase.PLAY, self.play, 0),
        ):
            (rows,) = (view.phase == phase).nonzero()
            if len(rows) == len(view):
                return first + decide(view, noise)
            if rows.size:
                actions[rows] = first + decide(view.select(rows), noise[rows])
        return actions

    def name_trump(self, view: View, noise: Floats) -> Ints:
        """[table] suits; by default the longest."""
        return view.hand[:, :WIZARD].reshape(len(view), NO_SUIT, -1).sum(2).argmax(1)

    @abstractmethod
    def bid(self, view: View, noise: Floats) -> Ints:
        """[table] numbers of tricks."""

    @abstractmethod
    def play(self, view: View, noise: Floats) -> Ints:
        """[table] cards."""


BIDS = np.arange(FIRST_TRUMP - FIRST_BID)


def best_bid(view: View, values: Floats) -> Ints:
    """[table] the legal bid of highest `[table, bid]` value."""
    return np.where(view.legal[:, FIRST_BID:FIRST_TRUMP], values, -np.inf).argmax(1)


def nearest_bid(view: View, tricks: Floats) -> Ints:
    """[table] the legal bid nearest to `tricks`; of two, the lower."""
    return best_bid(view, -np.abs(BIDS - tricks[:, None]))
