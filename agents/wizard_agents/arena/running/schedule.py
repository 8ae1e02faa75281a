"""Who sits with whom on which deal, in a contest that is played in one go.

A schedule is a numbered list of line-ups, each on one deal. A line-up is the entrants in their
order around the table. It plays its deal once in every rotation of the seats, as in duplicate
bridge, so that each of its entrants holds each hand.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import ceil, comb
from typing import NamedTuple, Self

import numpy as np

from wizard_env.engine import rng
from wizard_env.support.arrays import Bools, Ints

MIN_DEALS = 20  # with fewer, an interval's own width is too uncertain


class LineUps(NamedTuple):
    deals: Ints  # [line-up] the number of the deal that it plays
    entrants: Ints  # [line-up, place] who sits there, clockwise
    duels: Bools  # [line-up] whether place 0 is alone against a table of one other entrant

    def select(self, rows: slice | Ints | Bools) -> "LineUps":
        return LineUps(*(column[rows] for column in self))

    @classmethod
    def join(cls, *parts: "LineUps") -> Self:
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))


@dataclass(frozen=True)
class Schedule:
    """A match is all duels. A tournament is mixed tables and then, with `duels`, as many duels.

    Its length is its number of line-ups. Any part of it can be computed without the rest.
    """

    entrants: int  # how many there are
    players: int  # seats at a table
    games: int  # as asked for, before rounding up
    seed: int
    is_match: bool
    duels: bool = True

    def __len__(self) -> int:
        return max(ceil(self.games / self.players) * self.duels, self._mixed)

    @property
    def _mixed_games(self) -> float:
        return self.games / 2 if self.duels else self.games

    @cached_property
    def block(self) -> Ints:
        """[line-up, place] the mixed tables of one deal."""
        return balanced_block(self.entrants, self.players, self._mixed_games)

    @cached_property
    def _mixed(self) -> int:
        """The number of line-ups at mixed tables. They come first, and fill whole deals."""
        if self.is_match:
            return 0
        return len(self.block) * deals_for(self._mixed_games, self.block, self.duels)

    def lineups(self, start: int, stop: int) -> LineUps:
        """The line-ups with numbers from `start` up to, but not including, `stop`."""
        numbers = np.arange(start, min(stop, len(self)))
        mixed, later = numbers[numbers < self._mixed], numbers[numbers >= self._mixed]
        duels = duels_of(later - self._mixed, self.entrants, self.players, self.is_match)
        return LineUps.join(
            mixed_tables(mixed, mixed // len(self.block), self.block, self.seed),
            duels._replace(deals=duels.deals + self._mixed // len(self.block)),
        )

    sittings = lineups


@dataclass(frozen=True)
class PairedSchedule:
    """Entrants 0 and 1 each play every deal alone against a table of entrant 2."""

    players: int
    games: int

    def __len__(self) -> int:
        return 2 * ceil(self.games / self.players / 2)

    def lineups(self, start: int, stop: int) -> LineUps:
        """As in `Schedule`."""
        deals, alone = np.divmod(np.arange(start, min(stop, len(self))), 2)
        return _alone(deals, alone, np.full_like(alone, 2), self.players)


def balanced_block(entrants: int, players: int, games: float, deals: int = 0) -> Ints:
    """[line-up, place] mixed tables at which all entrants sit equally often.

    It has every combination of them, if `games` still make `deals` and `MIN_DEALS` deals then.
    """
    copies, extra = divmod(players, entrants)
    if comb(entrants, extra) <= max(games / players / max(deals, MIN_DEALS), entrants):
        extras = list(combinations(range(entrants), extra))
    else:  # All combinations would leave too few deals, so take neighbours on a circle.
        extras = [tuple((i + k) % entrants for k in range(extra)) for i in range(entrants)]
    return np.array([[*range(entrants)] * copies + list(more) for more in extras])


def deals_for(games: float, block: Ints, duels: bool) -> int:
    """The deals on which `block` makes about `games`. Without duels to fill up with, no fewer."""
    return max(1, round(games / block.size) if duels else ceil(games / block.size))


def mixed_tables(numbers: Ints, deals: Ints, block: Ints, seed: int) -> LineUps:
    """The line-ups with these `numbers`, which take the `block`'s tables in turn, on `deals`."""
    # Each deal shuffles the entrants, and each line-up draws its order around the table. A further
    # entrant leaves the shuffled order of the others as it is, which a grown tournament relies on.
    key, entrants = rng.stream_key("line-ups", seed), np.arange(block.max() + 1)
    shuffled = rng.draw(key, deals[:, None], entrants).argsort(1)
    order = rng.permutations(rng.draw(rng.stream_key("places", seed), numbers), block.shape[1])
    seated = np.take_along_axis(shuffled, block[numbers[:, None] % len(block), order], 1)
    return LineUps(deals, seated, np.zeros(len(numbers), np.bool_))


def duels_of(numbers: Ints, entrants: int, players: int, is_match: bool = False) -> LineUps:
    """Every ordered pair plays each deal from 0 on, in an order that stays even if cut short."""
    deals, pair = np.divmod(numbers, 1 if is_match else entrants * (entrants - 1))
    gap, alone = np.divmod(pair, entrants)
    return _alone(deals, alone, (alone + gap + 1) % entrants, players)


def _alone(deals: Ints, alone: Ints, rivals: Ints, players: int) -> LineUps:
    seated = np.where(np.arange(players) == 0, alone[:, None], rivals[:, None])
    return LineUps(deals, seated, np.ones(len(deals), np.bool_))
