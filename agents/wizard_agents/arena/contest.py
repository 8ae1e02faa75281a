"""A contest: its options, its agents, and the games that they are to play."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import ceil
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import AfterValidator, Field, PlainValidator, StrictBool

from wizard_agents.agent import Agent, roles
from wizard_agents.arena.schedule import Kind, Plan, Stage
from wizard_agents.hosting.agent import UserAgent, close_bots, user_agents
from wizard_agents.hosting.options import BotOptions
from wizard_agents.mixture import Population, is_mixed, parts
from wizard_env import Rules, Tables
from wizard_env.engine import rng
from wizard_env.rules import checked_rules
from wizard_env.support.arrays import Bools, Ints
from wizard_env.support.files import user_path

MAX_GAMES = 100_000_000
TRIES = 4  # for a chunk whose worker dies, the first included
# Every seat of a chunk has its `Player` at once, so small chunks bound the memory that they take.
_CHUNK, _PLAYERS_CHUNK = 4096, 256
_FIRST_LOOK = 256  # the games after which a comparison first tests, unless it is given a chunk
_SAMPLE = 16  # games of each user's bot whose moves a chunk keeps, to check the bot against later


class Options(BotOptions):
    """The keywords of `match`, `tournament` and `compare`, and the flags of their commands."""

    games: int = Field(default=2000, ge=1, le=MAX_GAMES, strict=True)
    """Games in all, rounded up to whole rotations of a deal."""
    seed: int = Field(default=0, ge=0, strict=True)
    """Decides the deals."""
    out: Annotated[Path, AfterValidator(user_path)] | None = None
    """The results folder. The same command continues one that was stopped, and a larger --games
    grows it."""
    out_is_named: bool = True
    """False where a command has chosen `out` for its user."""
    records: StrictBool = False
    """Also keep every game there, for `wizard replay` and offline learning."""
    workers: int = Field(default=1, ge=1, le=1024, strict=True)
    """Local processes."""
    ray: str | None = None
    """Play on Ray instead: a cluster's address, auto, or local."""
    spot_checks: int = Field(default=256, ge=0, le=1 << 20, strict=True)
    """The most decisions of a user's bot to put to a new copy, to see that it repeats them."""
    chunk: int | None = Field(default=None, ge=1, le=65_536, strict=True)
    """Games played and saved together; by default up to 4,096."""
    rules: Annotated[Rules, PlainValidator(checked_rules)] = Rules()

    @property
    def is_parallel(self) -> bool:
        return self.workers > 1 or bool(self.ray)

    def usual_chunk(self, agents: Sequence[Agent], games: int) -> int:
        """Large batches are fastest, but even a short contest should keep a few workers busy.

        A user's bot has many processes, each with a small part of a batch. So its games are divided
        only among the workers that there are.
        """
        busy = min(self.workers, 4) if user_agents(agents) and not self.ray else 4
        pieces = max(ceil(games / _largest_chunk(agents)), min(busy, ceil(games / 512)))
        return _round_up(ceil(games / pieces), self.rules.players)


class Game(NamedTuple):
    """One game of a contest, finished or not."""

    number: int
    deal: int
    seats: Ints  # [seat] the entrant that sits there
    moves: Sequence[int] = ()


class Games(NamedTuple):
    """The games of a chunk, as they are planned."""

    numbers: Ints  # [game]
    deals: Ints  # [game]
    seats: Ints  # [game, seat] the entrant that sits there
    roles: Ints  # [game, seat] 0 at a mixed table; in a duel, 1 for the one alone and else 2
    rivals: Ints  # [game, seat] the duel's other entrant, or -1

    def game(self, table: int, moves: Sequence[int] = ()) -> Game:
        return Game(int(self.numbers[table]), int(self.deals[table]), self.seats[table], moves)


@dataclass(frozen=True)
class Contest:
    """All that a worker needs to play any chunk, and all that the results folder notes."""

    agents: tuple[Agent, ...]
    options: Options
    plan: Plan
    notes: dict[str, Any] = field(default_factory=dict)  # further fields of the manifest
    stream: str = "play"  # Contests on different streams share no deals.
    folder: Path | None = None  # of the results, where a slow bot's answers are saved
    reminded: tuple[int, ...] = ()  # the programs among `bots` that must see saved turns again

    @classmethod
    def planned(
        cls, kind: Kind, agents: Sequence[Agent], options: Options, duels: bool = True, **more: Any
    ) -> Self:
        """A new contest of these agents. `more` are further fields."""
        for agent in agents:
            agent.check(options.rules)
        games, chunk, first, unit = options.games, options.chunk, None, options.rules.players
        if kind == "comparison":  # It tests after each chunk, so its chunks hold whole deals.
            unit *= len(agents) - 1
            games = max(games - games % unit, unit)
            if chunk is None:
                chunk, first = _largest_chunk(agents), _round_up(_FIRST_LOOK, unit)
        chunk = _round_up(chunk or options.usual_chunk(agents, games), unit)
        stage = Stage(
            kind=kind,
            entrants=len(agents),
            games=games,
            chunk=chunk,
            first_chunk=first,
            duels=duels,
        )
        plan = Plan((stage,), options.rules.players, options.seed)
        return cls(tuple(agents), options, plan, **more)

    @property
    def names(self) -> list[str]:
        """The agents' names, with a number after each repeat."""
        seen, names = Counter[str](), []
        for agent in self.agents:
            seen[agent.name] += 1
            names.append(agent.name + (f" #{seen[agent.name]}" if seen[agent.name] > 1 else ""))
        return names

    @property
    def bots(self) -> list[UserAgent]:
        """The users' bots among the agents."""
        return user_agents(self.agents)

    def entrants_with(self, bot: UserAgent) -> Bools:
        """[entrant] whether `bot` may bid or play for it."""
        return np.array([bot in parts(agent) for agent in self.agents])

    def seats_of(self, bot: UserAgent, games: Games) -> Bools:
        """[game, seat] whether `bot` bids or plays there, once mixtures have drawn."""
        population, seats = Population(self.agents), games.seats
        if population.has_draws:
            seats = population.seated(self.deal(games.deals), seats)
        return np.array([bot in roles(member) for member in population.members])[seats]

    def name_of(self, bot: UserAgent) -> str:
        """A bot goes by its entrant's name, unless it is in a mixture or in several entrants."""
        first, *others = np.flatnonzero(self.entrants_with(bot))
        return bot.name if others or is_mixed(self.agents[first]) else self.names[first]

    def games_of(self, chunk: int) -> Games:
        players = self.plan.players
        deals, lineups, duels = (it.repeat(players, axis=0) for it in self.plan.lineups(chunk))
        games = self.plan.span(chunk).start * players + np.arange(len(deals))
        # [game, seat] its place in the line-up. In a duel, the entrant in place 0 is the one alone.
        places = (np.arange(players) - games[:, None]) % players
        rivals = np.where(places == 0, lineups[:, 1:2], lineups[:, :1])
        return Games(
            games,
            games if self.options.sealed else deals,
            np.take_along_axis(lineups, places, 1),
            np.where(duels[:, None], np.where(places == 0, 1, 2), 0),
            np.where(duels[:, None], rivals, -1),
        )

    def sample(self, games: Games, bot: UserAgent) -> list[int]:
        """A few of a chunk's tables at which `bot` sits, at random and on different deals."""
        tables = rng.draw(0, games.numbers).argsort()
        tables = tables[self.seats_of(bot, games)[tables].any(1)]
        _, firsts = np.unique(games.deals[tables], return_index=True)
        return tables[np.sort(firsts)[:_SAMPLE]].tolist()

    def deal(self, deals: Sequence[int] | Ints) -> Tables:
        """A table for each of these deals."""
        rules, seed = self.options.rules, self.options.seed
        return Tables(len(deals), rules, seed, games=deals, stream=self.stream)

    def close(self) -> None:
        """Ends the processes of users' bots."""
        close_bots(self.agents)


def _largest_chunk(agents: Sequence[Agent]) -> int:
    return _PLAYERS_CHUNK if any(bot.kind == "player" for bot in user_agents(agents)) else _CHUNK


def _round_up(games: int, unit: int) -> int:
    return ceil(games / unit) * unit
