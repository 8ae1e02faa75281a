"""All line-ups of a contest, which may have grown in several stages, and their chunks."""

from bisect import bisect_right
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import accumulate, takewhile
from math import ceil
from typing import Literal, NamedTuple

import numpy as np
from pydantic import PositiveInt

from wizard_agents.arena.running.catching_up import Design, catch_up
from wizard_agents.arena.running.schedule import LineUps, PairedSchedule, Schedule
from wizard_env.support.arrays import Bools, Ints
from wizard_env.support.settings import Section

Kind = Literal["match", "tournament", "comparison"]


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
    """One stage, worked out."""

    start: int  # the number of its first line-up
    stop: int
    first_chunk: int  # the number of its first chunk
    starts: list[int]  # where its growing chunks start, and then its first chunk of full size
    size: int  # line-ups in a chunk of full size
    lineups: Callable[[int, int], LineUps]  # from one number up to another
    design: Design | None  # what the standings count, in a tournament that has grown

    @property
    def chunks(self) -> int:
        return len(self.starts) - 1 + ceil((self.stop - self.starts[-1]) / self.size)

    def chunk_start(self, chunk: int) -> int:
        """The number of a chunk's first line-up. After the last chunk, that is `stop`."""
        place = min(chunk - self.first_chunk, len(self.starts) - 1)
        return min(self.starts[place] + (chunk - self.first_chunk - place) * self.size, self.stop)


@dataclass(frozen=True)
class Plan:
    """Line-ups and chunks are numbered through all stages. Its length is the number of chunks."""

    stages: tuple[Stage, ...]
    players: int
    seed: int

    def __len__(self) -> int:
        last = _parts(self)[-1]
        return last.first_chunk + last.chunks

    @property
    def games(self) -> int:
        """The games of all stages together."""
        return _parts(self)[-1].stop * self.players

    def span(self, chunk: int) -> range:
        """The numbers of a chunk's line-ups."""
        part = next(part for part in _parts(self) if chunk < part.first_chunk + part.chunks)
        return range(part.chunk_start(chunk), part.chunk_start(chunk + 1))

    def begins_a_stage(self, chunk: int) -> bool:
        return any(part.first_chunk == chunk for part in _parts(self))

    def chunk_of(self, game: int) -> int:
        """The number of the chunk that holds this game."""
        lineup = game // self.players
        return bisect_right(range(len(self)), lineup, key=lambda chunk: self.span(chunk).start) - 1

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
        if len(self.stages) == 1 or self.stages[-1].kind != "tournament":
            return None
        parts = _parts(self)
        played, superseded = np.zeros(parts[-1].stop, np.bool_), np.ones(parts[-1].stop, np.bool_)
        for span in map(self.span, finished):
            played[span.start : span.stop] = True
        for design in (part.design for part in reversed(parts) if part.design):
            if (complete := played[design.counted].all(1)).any():
                superseded[design.counted[complete]] = False
                break
        return superseded


@lru_cache(4)
def _parts(plan: Plan) -> list[_Part]:
    parts: list[_Part] = []
    players = plan.players
    for stage in plan.stages:
        start = parts[-1].stop if parts else 0
        is_tournament, design = stage.kind == "tournament", None
        schedule = Schedule(
            stage.entrants, players, stage.games, plan.seed, not is_tournament, stage.duels
        )
        lineups: Callable[[int, int], LineUps] = schedule.lineups
        stop = len(schedule)  # A longer match begins with the line-ups of a shorter one.
        if stage.kind == "comparison" and stage.entrants == 3:
            paired = PairedSchedule(players, stage.games)
            lineups, stop = paired.lineups, len(paired)
        elif is_tournament and parts:
            added, design = catch_up(_first_lineups(parts, start), parts[-1].design, schedule)
            lineups, stop = partial(_among, added, start), start + len(added.deals)
        elif is_tournament and len(plan.stages) > 1:
            design = Design.of(schedule)

        size, first = stage.chunk // players, (stage.first_chunk or stage.chunk) // players
        starts = accumulate(range(first, size, first), initial=start)
        within = list(takewhile(max(stop, start + 1).__gt__, starts))
        number = parts[-1].first_chunk + parts[-1].chunks if parts else 0
        parts.append(_Part(start, stop, number, within, size, lineups, design))
    return parts


def _among(lineups: LineUps, first: int, start: int, stop: int) -> LineUps:
    return lineups.select(slice(start - first, stop - first))


def _first_lineups(parts: list[_Part], count: int) -> LineUps:
    begun = (part for part in parts if part.start < count)
    return LineUps.join(*(part.lineups(part.start, min(part.stop, count)) for part in begun))
