"""Playing a chunk, the piece of a schedule that is played as one batch and saved as one file."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd

from wizard_agents.agent import Agent, BotError, roles
from wizard_agents.arena.running.plan import Plan
from wizard_agents.arena.running.sharing import SharingSeating, share_a_card_player
from wizard_agents.loading.users.agent import CrashError, UserAgent, close_bots, user_agents
from wizard_agents.seating import Seating
from wizard_env import Record, Rules, Tables, record
from wizard_env.cards import SUITS
from wizard_env.records.files import dump_records
from wizard_env.support.arrays import Ints

ROLES = ("mixed", "alone", "table")
TRUMPS = (*SUITS, "none")


class Chunk(NamedTuple):
    number: int
    rows: pd.DataFrame  # one for each game, round and seat
    records: str  # its games as JSON lines, or empty if none are kept
    counts: dict[str, Counter[str]]  # of each user's bot, as `Results.answers` names them


@dataclass(frozen=True)
class Job:
    """All that a worker needs to play any chunk."""

    agents: tuple[Agent, ...]
    names: tuple[str, ...]
    rules: Rules
    plan: Plan
    stream: str = "play"
    records: bool = False
    sealed: bool = False  # whether each game has a deal of its own
    spot_checks: int = 0  # the most decisions of each user's bot to ask again, in all chunks
    tries: int = 1  # for a chunk in which a bot's process ends

    def games_in(self, number: int) -> int:
        return len(self.plan.span(number)) * self.rules.players

    @property
    def bots(self) -> list[UserAgent]:
        """The users' bots among the agents."""
        return user_agents(self.agents)

    def play(self, number: int) -> Chunk:
        """The chunk with this number. After a failure, no process of a bot is left running."""
        for _ in range(self.tries - 1):
            with suppress(CrashError):
                return self._try(number)
        return self._try(number)

    def close(self) -> None:
        """Ends the processes of users' bots."""
        close_bots(self.agents)

    @property
    def _is_comparison(self) -> bool:
        return self.plan.stages[-1].kind == "comparison"

    def _try(self, number: int) -> Chunk:
        # A comparison may stop after any chunk, so its early ones get most of the spot checks.
        shares = (number + 1) * (number + 2) if self._is_comparison else len(self.plan)
        try:
            for bot in self.bots:
                bot.begin_chunk(ceil(self.spot_checks / shares))
            return self._play(number)
        except BaseException:
            self.close()
            raise

    def _play(self, number: int) -> Chunk:
        players, start = self.rules.players, self.plan.span(number).start
        planned = self.plan.lineups(number)
        deals, lineups, duels = (column.repeat(players, axis=0) for column in planned)
        games = start * players + np.arange(len(deals))
        deals = games if self.sealed else deals
        # [game, seat] its place in the line-up
        places = (np.arange(players) - games[:, None]) % players
        seats = np.take_along_axis(lineups, places, 1)

        tables = Tables(len(games), self.rules, self.plan.seed, games=deals, stream=self.stream)
        may_repeat = share_a_card_player(self.agents) or (
            self._is_comparison and len(self.agents) > 2
        )
        try:
            if may_repeat and not self.sealed:
                SharingSeating(self.agents, seats, tables).play(tables)
            else:
                Seating(self.agents, seats).play(tables)
        except BotError as error:
            row = error.row
            seat = tables.seat[row] if error.seat is None else error.seat
            failure = type(error)(f"game {games[row]}, seat {seat}: {error}")
            failure.record = self._label(record(tables, [row])[0], seats[row], str(failure))
            raise failure from error.__cause__

        # Roles are indices into ROLES. In a duel, the entrant in place 0 is the one alone.
        role = np.where(duels[:, None], np.where(places == 0, 1, 2), 0)
        rival = np.where(places == 0, lineups[:, 1:2], lineups[:, :1])
        rows = self._rows(tables, games, seats, role, np.where(duels[:, None], rival, -1))
        kept = record(tables) if self.records else []
        labelled = (self._label(game, seats[i], f"game {games[i]}") for i, game in enumerate(kept))
        return Chunk(number, rows, dump_records(labelled), self._counts())

    def _counts(self) -> dict[str, Counter[str]]:
        """By entrant; or by its own name, for a bot that is a half of several entrants."""
        counts: dict[str, Counter[str]] = {}
        for bot in self.bots:
            entrants = zip(self.names, self.agents, strict=True)
            names = [name for name, agent in entrants if any(bot is it for it in roles(agent))]
            name = names[0] if len(names) == 1 else bot.name
            counts[name] = counts.get(name, Counter()) + bot.end_chunk()
        return counts

    def _label(self, game: Record, seats: Ints, note: str) -> Record:
        return replace(game, names=tuple(self.names[entrant] for entrant in seats), note=note)

    def _rows(
        self, tables: Tables, games: Ints, seats: Ints, role: Ints, rival: Ints
    ) -> pd.DataFrame:
        sheet, players = tables.sheet(), self.rules.players

        def spread(values: Ints, dtype: type = np.int16) -> Ints:
            """Anything that broadcasts to [game, round, seat], as one column."""
            return np.broadcast_to(values, sheet.bids.shape).astype(dtype).ravel()

        def named(codes: Ints, names: tuple[str, ...]) -> pd.Categorical:
            return pd.Categorical.from_codes(spread(codes), names)

        def part(index: int) -> pd.Categorical:
            names = pd.Categorical([roles(agent)[index].name for agent in self.agents])
            return named(names.codes[seats][:, None], tuple(names.categories))

        return pd.DataFrame(
            {
                "game": spread(games[:, None, None], np.int64),
                "deal": spread(tables.games[:, None, None], np.int64),
                "round": spread(np.arange(sheet.bids.shape[1])[:, None] + 1),
                "seat": spread(np.arange(players)),
                "entrant": named(seats[:, None], self.names),
                "bidder": part(0),
                "player": part(1),
                "role": named(role[:, None], ROLES),
                "rival": named(rival[:, None], self.names),
                "hand_size": spread(np.array(self.rules.hand_sizes)[:, None]),
                "position": spread(
                    (np.arange(players) - sheet.dealers[..., None] - 1) % players + 1
                ),
                "trump": named(sheet.trumps[..., None], TRUMPS),
                "bid": spread(sheet.bids),
                "tricks": spread(sheet.tricks),
                "points": spread(sheet.points),
            }
        )
