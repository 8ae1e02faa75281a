"""Who sits with whom on which deal.

A schedule is a numbered list of line-ups, each on one deal. A line-up is the entrants in their
order around the table. It plays its deal once in every rotation of the seats, as in duplicate
bridge, so that each of its entrants holds each hand.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import ceil, comb
from typing import NamedTuple

import numpy as np

from wizard_env.engine import rng
from wizard_env.support.arrays import Bools, Ints

MIN_DEALS = 20  # with fewer, an interval's own width is too uncertain


class LineUps(NamedTuple):
    deals: Ints  # [line-up] the number of the deal that it plays
    entrants: Ints  # [line-up, place] who sits there, clockwise
    duels: Bools  # [line-up] whether place 0 is alone against a table of one other entrant


@dataclass(frozen=True)
class Schedule:
    """A match is all duels. A tournament is half mixed tables, and then half duels.

    Its length is its number of line-ups. Any part of it can be computed without the rest.
    """

    entrants: int  # how many there are
    players: int  # seats at a table
    games: int  # as asked for, before rounding up
    seed: int
    is_match: bool

    def __len__(self) -> int:
        return max(ceil(self.games / self.players), self._mixed)

    @cached_property
    def _combinations(self) -> Ints:
        """[line-up, place] the mixed tables of one deal. All entrants sit equally often."""
        entrants, (copies, extra) = self.entrants, divmod(self.players, self.entrants)
        affordable = self.games / 2 / self.players / MIN_DEALS
        if comb(entrants, extra) <= max(affordable, entrants):
            extras = list(combinations(range(entrants), extra))
        else:  # All combinations would leave too few deals, so take neighbours on a circle.
            extras = [tuple((i + k) % entrants for k in range(extra)) for i in range(entrants)]
        return np.array([[*range(entrants)] * copies + list(more) for more in extras])

    @cached_property
    def _mixed(self) -> int:
        """The number of line-ups at mixed tables. They come first, and fill whole deals."""
        if self.is_match:
            return 0
        block = len(self._combinations)
        return block * max(1, round(self.games / 2 / self.players / block))

    @property
    def balanced_games(self) -> int:
        """At mixed tables, each run of this many games seats all entrants equally often."""
        return self.players * len(self._combinations)

    def lineups(self, start: int, stop: int) -> LineUps:
        """The line-ups with numbers from `start` up to, but not including, `stop`."""
        numbers = np.arange(start, min(stop, len(self)))
        duels = numbers >= self._mixed
        deals = np.zeros_like(numbers)
        lineups = np.zeros((len(numbers), self.players), np.int64)
        deals[~duels], lineups[~duels] = self._mixed_tables(numbers[~duels])
        deals[duels], lineups[duels] = self._duels(numbers[duels] - self._mixed)
        return LineUps(deals, lineups, duels)

    sittings = lineups

    def _mixed_tables(self, numbers: Ints) -> tuple[Ints, Ints]:
        deals, which = np.divmod(numbers, len(self._combinations))
        key = rng.stream_key("line-ups", self.seed)
        # Each deal shuffles the entrants, and each line-up draws its order around the table.
        names = rng.draw(key, deals[:, None], np.arange(self.entrants)).argsort(1)
        order = rng.permutations(
            rng.draw(rng.stream_key("places", self.seed), numbers), self.players
        )
        return deals, np.take_along_axis(names, self._combinations[which[:, None], order], 1)

    def _duels(self, numbers: Ints) -> tuple[Ints, Ints]:
        """Every ordered pair plays each deal, in an order that stays even if cut short."""
        pairs = 1 if self.is_match else self.entrants * (self.entrants - 1)
        deals, pair = np.divmod(numbers, pairs)
        gap, alone = np.divmod(pair, self.entrants)
        lineups = ((alone + gap + 1) % self.entrants)[:, None].repeat(self.players, axis=1)
        lineups[:, 0] = alone
        return self._mixed // len(self._combinations) + deals, lineups
