"""Playing a chunk, the piece of a schedule that is played as one batch and saved as one file."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from wizard_agents.agent import Agent, BotError, roles
from wizard_agents.arena.running import journal
from wizard_agents.arena.running.plan import Plan
from wizard_agents.arena.running.rechecking import Game, Recheck, ask_again
from wizard_agents.arena.running.sharing import SharingSeating, share_a_card_player
from wizard_agents.hosting.agent import CrashError, UserAgent, close_bots, user_agents
from wizard_agents.seating import OPEN, Seating
from wizard_env import Record, Rules, Tables, record
from wizard_env.cards import SUITS
from wizard_env.engine import rng
from wizard_env.records.files import dump_records
from wizard_env.support.arrays import Bools, Ints

ROLES = ("mixed", "alone", "table")
TRUMPS = (*SUITS, "none")
_SAMPLE = 16  # games of each user's bot whose moves a chunk keeps, to check the bot against later
# A bot's calls may be dear, so a short contest spot-checks only this share of them, or this many.
_SPOT_SHARE, _FEWEST_SPOTS = 0.05, 24
_OUTCOME = {"bid": "bids", "tricks": "tricks", "points": "points"}  # in the rows, and on the sheet


class Chunk(NamedTuple):
    number: int
    rows: pd.DataFrame  # one for each game, round and seat
    records: str  # its games as JSON lines, or empty if none are kept
    answers: dict[str, Any]  # about users' bots, as `store.Answers` has it; empty if there is none


class Games(NamedTuple):
    """The games of a chunk, as they are planned."""

    numbers: Ints  # [game]
    deals: Ints  # [game]
    seats: Ints  # [game, seat] the entrant that sits there
    roles: Ints  # [game, seat] an index into ROLES
    rivals: Ints  # [game, seat] the duel's other entrant, or -1

    def game(self, table: int) -> Game:
        return Game(int(self.numbers[table]), int(self.deals[table]), self.seats[table])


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
    spot_checks: int = 0  # the most decisions of each user's bot to ask again
    tries: int = 1  # for a chunk in which a bot's process ends
    folder: Path | None = None  # of the results, where a slow bot's answers are saved
    reminded: tuple[int, ...] = ()  # the programs among `bots` that must see those turns again

    def games_in(self, number: int) -> int:
        return len(self.plan.span(number)) * self.rules.players

    @property
    def bots(self) -> list[UserAgent]:
        """The users' bots among the agents."""
        return user_agents(self.agents)

    @property
    def bot_names(self) -> list[str]:
        """Each goes by its entrant's name, or by its own if it is a half of several entrants."""
        entrants = [np.array(self.names)[self._entrants_with(bot)] for bot in self.bots]
        return [
            str(names[0]) if len(names) == 1 else bot.name
            for bot, names in zip(self.bots, entrants, strict=True)
        ]

    def seats_held(self, bot: UserAgent, seats: Ints) -> Bools:
        """For these entrants' numbers, in any shape, whether `bot` plays for them."""
        return self._entrants_with(bot)[seats]

    def games_of(self, number: int) -> Games:
        players, start = self.rules.players, self.plan.span(number).start
        planned = self.plan.lineups(number)
        deals, lineups, duels = (column.repeat(players, axis=0) for column in planned)
        games = start * players + np.arange(len(deals))
        # [game, seat] its place in the line-up. In a duel, the entrant in place 0 is the one alone.
        places = (np.arange(players) - games[:, None]) % players
        rivals = np.where(places == 0, lineups[:, 1:2], lineups[:, :1])
        return Games(
            games,
            games if self.sealed else deals,
            np.take_along_axis(lineups, places, 1),
            np.where(duels[:, None], np.where(places == 0, 1, 2), 0),
            np.where(duels[:, None], rivals, -1),
        )

    def sample(self, number: int, bot: UserAgent) -> list[Game]:
        """A few of a chunk's games in which `bot` sits, at random and on different deals."""
        games = self.games_of(number)
        tables = rng.draw(0, games.numbers).argsort()
        tables = tables[self.seats_held(bot, games.seats[tables]).any(1)]
        _, firsts = np.unique(games.deals[tables], return_index=True)
        return [games.game(table) for table in tables[np.sort(firsts)[:_SAMPLE]]]

    def journal_path(self, number: int) -> Path | None:
        """It is named after who plays which deals, as a growth that is replaced changes that."""
        if not (self.folder and self.bots and self.folder.is_dir()):  # A Ray node may lack it.
            return None
        games, hashes = self.games_of(number), [bot.hashes for bot in self.bots]
        plan = games.deals.tolist(), games.seats.tolist(), self.names, hashes
        digest = hashlib.sha256(repr(plan).encode()).hexdigest()[:12]
        return self.folder / journal.FOLDER / f"part-{number:07}-{digest}.jsonl"

    def play(self, number: int) -> Chunk:
        """The chunk with this number. After a failure, no process of a bot is left running."""
        for _ in range(self.tries - 1):
            with suppress(CrashError):
                return self._try(number)
        return self._try(number)

    def play_again(self, games: Sequence[Game]) -> Tables:
        """These games, played to their end by all their agents."""
        tables = self._deal([game.deal for game in games])
        for bot in self.bots:
            bot.prepare_for(tables.games)
        Seating(self.agents, np.array([game.seats for game in games]), tables.games).play(tables)
        return tables

    def ask_again(self, bot: UserAgent, games: Sequence[Game], **limits: Any) -> Recheck:
        """See `rechecking.ask_again`."""
        return ask_again(bot, self.agents, self._deal([it.deal for it in games]), games, **limits)

    def close(self) -> None:
        """Ends the processes of users' bots."""
        close_bots(self.agents)

    def _entrants_with(self, bot: UserAgent) -> Bools:
        return np.array([any(bot is half for half in roles(agent)) for agent in self.agents])

    def _deal(self, deals: Sequence[int] | Ints) -> Tables:
        return Tables(len(deals), self.rules, self.plan.seed, games=deals, stream=self.stream)

    def _try(self, number: int) -> Chunk:
        try:
            return self._play(number)
        except BaseException:
            close_bots(self.agents, at_once=True)
            raise

    def _play(self, number: int) -> Chunk:
        games, saved = self.games_of(number), journal.Journal(self.journal_path(number), self.bots)
        tables = self._deal(games.deals)
        saved.restore_counts()
        for is_due in self._waves(games):
            seating = self._seating(np.where(is_due[:, None], games.seats, OPEN), tables)
            seating.first_game = int(games.numbers[0])
            for bot in self.bots:
                bot.prepare_for(games.deals[is_due])
            try:
                saved.catch_up(seating, tables, is_due, self.reminded)
                saved.keep(seating, tables)
                seating.play(tables)
            except BotError as error:
                row = error.row
                seat = tables.seat[row] if error.seat is None else error.seat
                failure = type(error)(f"game {games.numbers[row]}, seat {seat}: {error}")
                failure.record = self._label(record(tables, [row])[0], games.seats[row], failure)
                raise failure from error.__cause__
        for bot in self.bots:
            if bot.kind == "program":
                bot.end_games()  # Only its end shows for certain that it has not answered too much.

        rows = self._rows(tables, games)
        kept = zip(record(tables) if self.records else [], games.seats, games.numbers, strict=False)
        labelled = (self._label(game, seats, f"game {it}") for game, seats, it in kept)
        return Chunk(number, rows, dump_records(labelled), self._answers(number, games, tables))

    def _waves(self, games: Games) -> Iterator[Bools]:
        """[game] those to play together: all, unless users' bots would need too many processes."""
        load = np.zeros(len(games.deals))  # [game] its share of the processes that there may be
        for bot in (bot for bot in self.bots if bot.has_hosts):
            load += self.seats_held(bot, games.seats).sum(1) / bot.most_hosts
        waves = np.ceil(pd.Series(load).groupby(games.deals).cumsum().round(9).to_numpy()).clip(1)
        return (waves == wave for wave in np.unique(waves))

    def _seating(self, seats: Ints, tables: Tables) -> Seating:
        if self.sealed:
            return Seating(self.agents, seats)
        has_table = self.plan.stages[-1].kind == "comparison" and len(self.agents) > 2
        if has_table or share_a_card_player(self.agents):
            return SharingSeating(self.agents, seats, tables)
        return Seating(self.agents, seats, tables.games)

    def _answers(self, number: int, games: Games, tables: Tables) -> dict[str, Any]:
        counts, rejected, moves = dict[str, Counter[str]](), [], dict[int, Sequence[int]]()
        for bot, name in zip(self.bots, self.bot_names, strict=True):
            sample = [
                game._replace(moves=tables.moves(game.number - games.numbers[0]).tolist())
                for game in self.sample(number, bot)
            ]
            moves |= {game.number: game.moves for game in sample}
            rejected += [{"bot": name} | answer for answer in bot.rejected]
            counts[name] = counts.get(name, Counter()) + bot.counts
            if bot.is_users_code and not bot.has_hosts:
                counts[name]["in_process"] += bot.counts["decisions"]
            if sample and self.plan.begins_a_stage(number):
                counts[name] += self._spot_check(bot, sample)
        return {"bots": counts, "rejected": rejected, "moves": moves} if counts else {}

    def _spot_check(self, bot: UserAgent, sample: list[Game]) -> Counter[str]:
        """Finds out whether a bot that is meant to have no memory repeats its moves."""
        most = min(self.spot_checks, max(_FEWEST_SPOTS, int(_SPOT_SHARE * bot.counts["decisions"])))
        if bot.remembers or self.sealed or not bot.is_users_code or not most:
            return Counter()
        try:
            asked, differences = self.ask_again(bot, sample, most=most)
        except BotError:
            return Counter(unchecked=most)
        return Counter(rechecked=asked, differed=len(differences))

    def _label(self, game: Record, seats: Ints, note: object) -> Record:
        return replace(game, names=tuple(self.names[entrant] for entrant in seats), note=str(note))

    def _rows(self, tables: Tables, planned: Games) -> pd.DataFrame:
        games, _, seats, role, rival = planned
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


def goes_as_in(rows: pd.DataFrame, tables: Tables, table: int) -> bool:
    """Whether the finished game at this `table` has the bids, tricks and points of its `rows`."""
    sheet = tables.sheet()
    return all((getattr(sheet, it)[table].ravel() == rows[c]).all() for c, it in _OUTCOME.items())
