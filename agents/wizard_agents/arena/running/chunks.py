"""Playing a chunk, the piece of a schedule that is played as one batch and saved as one file."""

from dataclasses import dataclass, replace
from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd

from wizard_agents.agent import Agent, BotError, roles
from wizard_agents.arena.running.schedule import Schedule
from wizard_agents.loading import guard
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


@dataclass(frozen=True)
class Job:
    """All that a worker needs to play any chunk. Its length is the number of chunks."""

    agents: tuple[Agent, ...]
    names: tuple[str, ...]
    rules: Rules
    schedule: Schedule
    chunk: int  # line-ups in a chunk
    stream: str = "play"
    time_limit: float | None = None
    records: bool = False

    def __len__(self) -> int:
        return ceil(len(self.schedule) / self.chunk)

    def games_in(self, number: int) -> int:
        return min(self.chunk, len(self.schedule) - number * self.chunk) * self.rules.players

    def play(self, number: int) -> Chunk:
        players, start = self.rules.players, number * self.chunk
        planned = self.schedule.lineups(start, start + self.chunk)
        deals, lineups, duels = (column.repeat(players, axis=0) for column in planned)
        games = start * players + np.arange(len(deals))
        places = (
            np.arange(players) - games[:, None]
        ) % players  # [game, seat] its place in the line-up
        seats = np.take_along_axis(lineups, places, 1)

        tables = Tables(len(games), self.rules, self.schedule.seed, games=deals, stream=self.stream)
        try:
            with guard.time_limit(self.time_limit):
                Seating(self.agents, seats).play(tables)
        except BotError as error:
            row = error.row
            failure = BotError(f"game {games[row]}, seat {tables.seat[row]}: {error}")
            failure.record = self._label(record(tables, [row])[0], seats[row], str(failure))
            raise failure from error.__cause__

        # Roles are indices into ROLES. In a duel, the entrant in place 0 is the one alone.
        role = np.where(duels[:, None], np.where(places == 0, 1, 2), 0)
        rival = np.where(places == 0, lineups[:, 1:2], lineups[:, :1])
        rows = self._rows(tables, games, seats, role, np.where(duels[:, None], rival, -1))
        kept = record(tables) if self.records else []
        labelled = (self._label(game, seats[i], f"game {games[i]}") for i, game in enumerate(kept))
        return Chunk(number, rows, dump_records(labelled))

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
