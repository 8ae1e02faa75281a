"""Playing a chunk, the piece of a contest that is played as one batch and saved as one file."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import chdir
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from wizard_agents.agent import BotError, roles
from wizard_agents.arena.contest import TRIES, Contest, Game, Games
from wizard_agents.arena.deduplication import DeduplicatingSeating, share_a_card_player
from wizard_agents.arena.journal import Journal
from wizard_agents.hosting.agent import CrashError, UserAgent, close_bots
from wizard_agents.seating import OPEN, Seating
from wizard_env import Record, Tables, record
from wizard_env.cards import SUITS
from wizard_env.records.files import dump_records
from wizard_env.support.arrays import Bools, Ints

ROLES = ("mixed", "alone", "table")
TRUMPS = (*SUITS, "none")
# A bot's calls may be dear, so a short contest spot-checks only this share of them, or this many.
_SPOT_SHARE, _FEWEST_SPOTS = 0.05, 24


class Chunk(NamedTuple):
    number: int
    rows: pd.DataFrame  # one for each game, round and seat
    records: str  # its games as JSON lines, or empty if none are kept
    answers: dict[str, Any]  # about users' bots, as `store.Answers` has it; empty if there is none


def play_chunk(contest: Contest, number: int, attempt: int = 1) -> Chunk:
    """The chunk with this number. After a failure, no process of a bot is left running."""
    try:
        with chdir(Path.cwd()):  # A bot that runs in this process may change folders.
            return _play(contest, number)
    except BaseException as error:
        close_bots(contest.agents, at_once=True)
        # A worker's memory may run out, and the system may then end a bot's process in its place.
        if not (isinstance(error, CrashError) and contest.options.is_parallel and attempt < TRIES):
            raise
    return play_chunk(contest, number, attempt + 1)


def _play(contest: Contest, number: int) -> Chunk:
    games, journal = contest.games_of(number), Journal(contest, number)
    tables, names = contest.deal(games.deals), contest.names

    def labelled(game: Record, table: int, note: object) -> Record:
        return replace(game, names=tuple(names[it] for it in games.seats[table]), note=str(note))

    for is_due in _waves(contest, games):
        seating = _seating(contest, np.where(is_due[:, None], games.seats, OPEN), tables)
        seating.first_game = int(games.numbers[0])
        for bot in contest.bots:
            bot.prepare_for(games.deals[is_due])
        try:
            journal.play(seating, tables, is_due)
        except BotError as error:
            seat = tables.seat[error.row] if error.seat is None else error.seat
            failure = type(error)(f"game {games.numbers[error.row]}, seat {seat}: {error}")
            failure.record = labelled(record(tables, [error.row])[0], error.row, failure)
            raise failure from error.__cause__
    for bot in contest.bots:
        if bot.kind == "program":
            bot.end_games()  # Only its end shows for certain that it has not answered too much.

    kept = enumerate(record(tables) if contest.options.records else [])
    records = dump_records(labelled(game, it, f"game {games.numbers[it]}") for it, game in kept)
    answers = _answers(contest, games, tables, contest.plan.begins_a_stage(number))
    return Chunk(number, _rows(contest, games, tables), records, answers)


def _waves(contest: Contest, games: Games) -> Iterator[Bools]:
    """[game] those to play together: all, unless users' bots would need too many processes."""
    load = np.zeros(len(games.deals))  # [game] its share of the processes that there may be
    for bot in (bot for bot in contest.bots if bot.has_hosts):
        load += contest.seats_of(bot, games).sum(1) / bot.most_hosts
    waves = np.ceil(pd.Series(load).groupby(games.deals).cumsum().round(9).to_numpy()).clip(1)
    return (waves == wave for wave in np.unique(waves))


def _seating(contest: Contest, seats: Ints, tables: Tables) -> Seating:
    if contest.options.sealed:
        return Seating(contest.agents, seats)
    has_common_rival = contest.plan.stages[-1].kind == "comparison" and len(contest.agents) > 2
    if has_common_rival or share_a_card_player(contest.agents):
        return DeduplicatingSeating(contest.agents, seats, tables)
    return Seating(contest.agents, seats, tables.games)


def _rows(contest: Contest, games: Games, tables: Tables) -> pd.DataFrame:
    sheet, seats = tables.sheet(), np.arange(contest.plan.players)

    def spread(values: Ints, dtype: type = np.int16) -> Ints:
        """Anything that broadcasts to [game, round, seat], as one column."""
        return np.broadcast_to(values, sheet.bids.shape).astype(dtype).ravel()

    def named(codes: Ints, names: Sequence[str]) -> pd.Categorical:
        return pd.Categorical.from_codes(spread(codes), names)

    def half(role: int) -> pd.Categorical:
        names = pd.Categorical([roles(agent)[role].name for agent in contest.agents])
        return named(names.codes[games.seats][:, None], tuple(names.categories))

    columns = {
        "game": spread(games.numbers[:, None, None], np.int64),
        "deal": spread(games.deals[:, None, None], np.int64),
        "round": spread(np.arange(sheet.bids.shape[1])[:, None] + 1),
        "seat": spread(seats),
        "entrant": named(games.seats[:, None], contest.names),
        "bidder": half(0),
        "player": half(1),
        "role": named(games.roles[:, None], ROLES),
        "rival": named(games.rivals[:, None], contest.names),
        "hand_size": spread(np.array(tables.rules.hand_sizes)[:, None]),
        "position": spread((seats - sheet.dealers[..., None] - 1) % len(seats) + 1),
        "trump": named(sheet.trumps[..., None], TRUMPS),
        "bid": spread(sheet.bids),
        "tricks": spread(sheet.tricks),
        "points": spread(sheet.points),
    }
    return pd.DataFrame(columns)


def goes_as_in(rows: pd.DataFrame, tables: Tables, table: int) -> bool:
    """Whether the finished game at this `table` has the bids, tricks and points of its `rows`."""
    sheet = tables.sheet()
    outcome = [column[table].ravel() for column in (sheet.bids, sheet.tricks, sheet.points)]
    return np.array_equal(outcome, rows[["bid", "tricks", "points"]].T)


def _answers(contest: Contest, games: Games, tables: Tables, spot_check: bool) -> dict[str, Any]:
    counts, rejected, moves = dict[str, Counter[str]](), [], dict[int, Sequence[int]]()
    for bot in contest.bots:
        name = contest.name_of(bot)
        sample = [games.game(it, tables.moves(it).tolist()) for it in contest.sample(games, bot)]
        moves |= {game.number: game.moves for game in sample}
        rejected += [{"bot": name} | answer for answer in bot.rejected]
        counts[name] = counts.get(name, Counter()) + bot.counts
        if not bot.has_hosts:
            counts[name]["in_process"] += bot.counts["decisions"]
        if sample and spot_check:
            counts[name] += _spot_check(contest, bot, sample)
    return {"bots": counts, "rejected": rejected, "moves": moves} if counts else {}


def _spot_check(contest: Contest, bot: UserAgent, sample: list[Game]) -> Counter[str]:
    """Finds out whether a bot that is meant to have no memory repeats its moves."""
    share = max(_FEWEST_SPOTS, int(_SPOT_SHARE * bot.counts["decisions"]))
    most = min(contest.options.spot_checks, share)
    if bot.remembers or contest.options.sealed or not most:
        return Counter()
    try:
        asked, differences = ask_again(contest, bot, sample, most=most)
    except BotError:
        return Counter(unchecked=most)
    return Counter(rechecked=asked, differed=len(differences))


def deal_again(contest: Contest, games: Sequence[Game]) -> tuple[Seating, Tables]:
    """These games at their start. Users' bots take their seats in new processes."""
    tables = contest.deal([game.deal for game in games])
    for bot in contest.bots:
        bot.prepare_for(tables.games)
    return Seating(contest.agents, np.array([game.seats for game in games]), tables.games), tables


def ask_again(
    contest: Contest,
    bot: UserAgent,
    games: Sequence[Game],
    *,
    most: float = inf,
    most_differences: float = inf,
    firsts: Ints | int = 0,
) -> tuple[int, list[tuple[int, int, int]]]:
    """Makes the moves of the `games` again, and asks a new copy of `bot` before each of its own.

    No other agent is asked. So a slow one costs nothing, and a network's rounding, which depends
    on the size of its batch, cannot be taken for a change of the bot. It is asked from the
    `[table]` steps `firsts` on, up to `most` decisions or `most_differences` that differ.

    Returns:
        How many decisions with a choice it made, and the step, table and action of each new one.
    """
    seating, tables = deal_again(contest, games)
    asked, differences = 0, list[tuple[int, int, int]]()
    with bot.uncounted():
        for step, made in enumerate(seating.follow(tables, [game.moves for game in games])):
            has_choice = tables.forced() < 0
            is_due = seating.is_to_act(bot, tables) & (made >= 0) & (step >= firsts)
            is_asked = is_due & (has_choice | bot.remembers)
            is_asked &= (is_asked & has_choice).cumsum() <= most - asked
            actions = seating.actions(tables, np.where(is_asked, seating.movers(tables), OPEN))
            asked += int((is_asked & has_choice).sum())
            differs = np.flatnonzero(is_asked & (actions != made)).tolist()
            differences += [(step, table, int(actions[table])) for table in differs]
            if asked >= most or len(differences) >= most_differences:
                break
    seating.leave(np.arange(len(games)))
    return asked, differences
