"""Who sits with whom on which deal, and how those games are cut into chunks.

A line-up is the entrants in their order around the table. It plays one deal, once in every rotation
of the seats, as in duplicate bridge. A `Schedule` numbers the line-ups of a contest that is played
in one go. A `Plan` also has those that were added whenever the contest grew.
"""

from bisect import bisect_right
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations
from math import ceil, comb
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import PositiveInt

from wizard_agents.arena.intervals import MIN_DEALS
from wizard_env.engine import rng
from wizard_env.support.arrays import Array, Bools, Ints
from wizard_env.support.settings import Section

Kind = Literal["match", "tournament", "comparison"]


def is_one_lineup(kind: Kind, entrants: int) -> bool:
    """Whether it is a match with an entrant for each seat, in a fixed order around the table."""
    return kind == "match" and entrants > 2


class LineUps(NamedTuple):
    deals: Ints  # [line-up] the number of the deal that it plays
    entrants: Ints  # [line-up, place] who sits there, clockwise
    duels: Bools  # [line-up] whether place 0 is alone against a table of one other entrant

    def select(self, rows: slice | Bools) -> "LineUps":
        return LineUps(*(column[rows] for column in self))

    def hashes(self) -> Array:
        """[line-up] a hash of its deal and of who takes part, in whatever order they sit."""
        return rng.draw(0, self.deals, *np.sort(self.entrants).T)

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
    is_match: bool  # whether each entrant in turn sits alone against the last one
    duels: bool = True
    is_lineup: bool = False  # whether that match seats all entrants instead, in their order

    def __len__(self) -> int:
        return max(ceil(self.games / self.players) * self.duels, self.mixed)

    @cached_property
    def block(self) -> Ints:
        """[line-up, place] the mixed tables of one deal."""
        return self.balanced_block(self.games / (1 + self.duels))

    @cached_property
    def mixed(self) -> int:
        """The number of line-ups at mixed tables. They come first, and fill whole deals."""
        deals = self.deals_for(self.games / (1 + self.duels), self.block)
        return 0 if self.is_match else deals * len(self.block)

    def lineups(self, start: int, stop: int) -> LineUps:
        """The line-ups with numbers from `start` up to, but not including, `stop`."""
        numbers = np.arange(start, min(stop, len(self)))
        if self.is_lineup:
            seated = np.tile(np.arange(self.players), (len(numbers), 1))
            return LineUps(numbers, seated, np.zeros(len(numbers), np.bool_))
        mixed, later = numbers[numbers < self.mixed], numbers[numbers >= self.mixed]
        duels = self.duel_tables(later - self.mixed)
        return LineUps.join(
            self.mixed_tables(mixed, mixed // len(self.block), self.block),
            duels._replace(deals=duels.deals + self.mixed // len(self.block)),
        )

    def balanced_block(self, games: float, deals: int = 0) -> Ints:
        """[line-up, place] mixed tables at which all entrants sit equally often.

        It has every combination of them, if `games` still make `deals` and `MIN_DEALS` deals then.
        """
        count, (copies, extra) = self.entrants, divmod(self.players, self.entrants)
        if comb(count, extra) <= max(games / self.players / max(deals, MIN_DEALS), count):
            extras = list(combinations(range(count), extra))
        else:  # All combinations would leave too few deals, so take neighbours on a circle.
            extras = [tuple((i + k) % count for k in range(extra)) for i in range(count)]
        return np.array([[*range(count)] * copies + list(more) for more in extras])

    def deals_for(self, games: float, block: Ints) -> int:
        """The deals on which `block` makes about `games`. Without duels to fill up, no fewer."""
        return max(1, round(games / block.size) if self.duels else ceil(games / block.size))

    def mixed_tables(self, numbers: Ints, deals: Ints, block: Ints) -> LineUps:
        """The line-ups with these `numbers`, which take the `block`'s tables in turn."""
        # Each deal shuffles the entrants, and each line-up draws its order around the table. A
        # further entrant leaves the shuffled order of the others as it is, which growing relies on.
        by_deal, by_table = (rng.stream_key(name, self.seed) for name in ("line-ups", "places"))
        shuffled = rng.draw(by_deal, deals[:, None], np.arange(self.entrants)).argsort(1)
        order = rng.permutations(rng.draw(by_table, numbers), self.players)
        seated = np.take_along_axis(shuffled, block[numbers[:, None] % len(block), order], 1)
        return LineUps(deals, seated, np.zeros(len(numbers), np.bool_))

    def duel_tables(self, numbers: Ints) -> LineUps:
        """Every pair plays each deal from 0 on, in an order that stays even if it is cut short."""
        last = self.entrants - 1
        deals, pair = np.divmod(numbers, last if self.is_match else last * self.entrants)
        gap, alone = np.divmod(pair[:, None], self.entrants)
        rival = last if self.is_match else (alone + gap + 1) % self.entrants
        seated = np.where(np.arange(self.players) == 0, alone, rival)
        return LineUps(deals, seated, np.ones(len(deals), np.bool_))


class Stage(Section):
    """What a contest was to become when it was begun, or when it was grown."""

    kind: Kind
    entrants: PositiveInt
    """How many take part. Later entrants come after the earlier ones."""
    games: PositiveInt
    """The size of the whole contest, as asked for."""
    chunk: PositiveInt
    """The games in each of this stage's chunks."""
    first_chunk: PositiveInt | None = None
    """If set, the chunks begin at this size, and grow by it up to `chunk`."""
    duels: bool = True


class _Part(NamedTuple):
    """The line-ups of one stage."""

    start: int  # the number of the first
    stop: int
    source: Schedule | LineUps  # the latter for those that were added to a tournament
    # The mixed tables that the standings count, in a tournament that has grown or will grow:
    block: Ints | None = None  # [line-up, place] those of one deal
    counted: Ints | None = None  # [deal, line-up] their numbers among all of the contest's

    def lineups(self, start: int, stop: int) -> LineUps:
        if isinstance(self.source, Schedule):
            return self.source.lineups(start, stop)
        return self.source.select(slice(start - self.start, stop - self.start))


@dataclass(frozen=True)
class Plan:
    """Line-ups and chunks are numbered through all stages. Its length is the number of chunks."""

    stages: tuple[Stage, ...]
    players: int
    seed: int

    def __len__(self) -> int:
        return sum(map(len, self._chunk_starts))

    @property
    def games(self) -> int:
        """The games of all stages together."""
        return _parts(self)[-1].stop * self.players

    @cached_property
    def _chunk_starts(self) -> list[range]:
        """The first line-up of each chunk, as a range for each run of chunks of one size."""
        runs = []
        for stage, (start, stop, *_) in zip(self.stages, _parts(self), strict=True):
            first = (stage.first_chunk or stage.chunk) // self.players
            for size in range(first, stage.chunk // self.players, first):
                runs.append(range(start, min(start + size, stop), size))
                start += size
            runs.append(range(start, stop, stage.chunk // self.players))
        return runs

    def span(self, chunk: int) -> range:
        """The numbers of a chunk's line-ups."""
        for starts in self._chunk_starts:
            if chunk < len(starts):
                return range(starts[chunk], min(starts[chunk] + starts.step, starts.stop))
            chunk -= len(starts)
        raise IndexError("there is no such chunk")

    def games_in(self, *chunks: int) -> int:
        return sum(len(self.span(chunk)) for chunk in chunks) * self.players

    def begins_a_stage(self, chunk: int) -> bool:
        return any(part.start == self.span(chunk).start for part in _parts(self))

    def chunk_of(self, game: int) -> int:
        """The number of the chunk that holds this game."""
        lineup = game // self.players
        return bisect_right(range(len(self)), lineup, key=lambda chunk: self.span(chunk).stop)

    def lineups(self, chunk: int) -> LineUps:
        """The line-ups of a chunk."""
        span = self.span(chunk)
        part = next(part for part in _parts(self) if span.start < part.stop)
        return part.lineups(span.start, span.stop)

    def planned_deals(self, games: Ints) -> Ints:
        """[game] the deals of these games in the plan, which sealed games do not keep to."""
        lineups = games // self.players
        return _first_lineups(_parts(self), lineups.max(initial=0) + 1).deals[lineups]

    def superseded(self, finished: Collection[int]) -> Bools | None:
        """[line-up] whether the standings leave it out, or None unless a tournament has grown.

        They count the deals that the `finished` chunks have completed for the latest entrants. If
        there are none yet, they count those of the stage before.
        """
        if (parts := _parts(self))[-1].counted is None:
            return None
        played, superseded = np.zeros(parts[-1].stop, np.bool_), np.ones(parts[-1].stop, np.bool_)
        for span in map(self.span, finished):
            played[span.start : span.stop] = True
        for counted in (part.counted for part in reversed(parts) if part.counted is not None):
            if (complete := played[counted].all(1)).any():
                superseded[counted[complete]] = False
                break
        return superseded


@lru_cache(4)  # This is not kept in the plan, which is sent to the workers with every chunk.
def _parts(plan: Plan) -> list[_Part]:
    parts: list[_Part] = []
    for stage in plan.stages:
        is_match, is_lineup = stage.kind != "tournament", is_one_lineup(stage.kind, stage.entrants)
        whole = Schedule(
            stage.entrants, plan.players, stage.games, plan.seed, is_match, stage.duels, is_lineup
        )
        if is_match or len(plan.stages) == 1:
            # A longer match begins with the line-ups of a shorter one.
            parts.append(_Part(parts[-1].stop if parts else 0, len(whole), whole))
        elif parts:
            parts.append(_growth(parts, whole))
        else:
            counted = np.arange(whole.mixed).reshape(-1, len(whole.block))
            parts.append(_Part(0, len(whole), whole, whole.block, counted))
    return parts


def _first_lineups(parts: list[_Part], count: int) -> LineUps:
    begun = (part for part in parts if part.start < count)
    return LineUps.join(*(part.lineups(part.start, min(part.stop, count)) for part in begun))


def _growth(earlier: list[_Part], target: Schedule) -> _Part:
    """The line-ups that turn the `earlier` stages into the larger tournament `target`.

    It is planned as if all entrants had been there from the start, on the deals that it already
    has. Line-ups of that plan which were played before are kept, and only the others are added.
    """
    last, games, players = earlier[-1], target.games, target.players
    played = _first_lineups(earlier, last.stop)
    # Without duels, the games that are added all go to the mixed tables.
    mixed_games = max(games / 2, 0 if target.duels else games - players * played.duels.sum())
    block, fewest = last.block, 0 if last.counted is None else len(last.counted)
    if block is None or block.max() + 1 != target.entrants:
        # Fewer deals than before would widen everyone's intervals.
        block, fewest = target.balanced_block(mixed_games, fewest), 1
    count = max(fewest, target.deals_for(mixed_games, block))

    unused = int(played.deals.max()) + 1
    deals = _deals(played.deals[~played.duels], count, unused).repeat(len(block))
    mixed = target.mixed_tables(np.arange(len(deals)), deals, block)
    duels = target.duel_tables(np.arange((ceil(games / players) - len(deals)) * target.duels))
    unused = max(unused, deals.max() + 1)
    deals = _deals(played.deals[played.duels], duels.deals.max(initial=0) + 1, unused)
    wanted = LineUps.join(mixed, duels._replace(deals=deals[duels.deals]))

    added = wanted.select(~np.isin(wanted.hashes(), played.hashes()))
    keys = np.concatenate([played.hashes(), added.hashes()])
    order = keys.argsort()
    counted = order[np.searchsorted(keys, mixed.hashes(), sorter=order)].reshape(count, len(block))
    return _Part(last.stop, len(keys), added, block, counted)


def _deals(used: Ints, count: int, unused: int) -> Ints:
    """`count` deals: first those `used`, and then new ones from `unused` on."""
    return np.concatenate([np.unique(used), unused + np.arange(count)])[:count]
