"""The check, before stored games are reused, that users' bots still play them as they did.

No hash covers all that a bot depends on, such as its settings file or an environment variable. So
new copies of it sit through a few of its stored games, and must make the same moves.
"""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from wizard_agents.agent import BotError
from wizard_agents.arena.running.chunks import Job, goes_as_in
from wizard_agents.arena.running.journal import Journal
from wizard_agents.arena.running.rechecking import Game
from wizard_agents.arena.store import StaleError, Store
from wizard_agents.hosting.agent import UserAgent
from wizard_env.support.text import counted

# This share of the stored games is played again, within these bounds.
_SHARE, _FEWEST, _MOST = 0.05, 2, 16
_DIFFERENCES = 8  # after which a replay stops, since a bot's calls may be dear
_CUTS = 8  # the moments at which a program is tried without its earlier turns


def checked(job: Job, store: Store, is_named: bool) -> Job:
    """`job`, ready to go on with the games in `store`.

    Raises:
        StaleError: A bot has changed; or it does not repeat its moves, so that there is no telling,
            and the user has not named the folder.
    """
    if not job.bots:
        return job
    finished, counts = [n for n in store.finished() if n < len(job.plan)], store.counts()
    size = int(np.clip(_SHARE * sum(map(job.games_in, finished)), _FEWEST, _MOST))
    begun = sorted(_unfinished_games(job, store), key=lambda game: -len(game.moves))
    erratic, other_rows, reminded = list[str](), list[str](), list[int]()
    for index, (bot, name) in enumerate(zip(job.bots, job.bot_names, strict=True)):
        own = [game for game in begun if job.seats_held(bot, game.seats).any()]
        spot_check = counts.get(name, Counter())
        if spot_check["differed"]:
            erratic.append(name)
        elif stored := list(islice(_finished_games(job, store, finished, bot), size)):
            other_rows += [name] * (not all(is_same for _, is_same in stored))
            games = [game for game, _ in stored]
            erratic += [name] * _is_erratic(job, store, bot, games, spot_check["rechecked"])
        elif own:
            erratic += [name] * _is_erratic(job, store, bot, own[:_FEWEST], 0)
        if own and bot.kind == "program" and _needs_its_turns(job, bot, own[0], name in erratic):
            reminded.append(index)
    if other_rows and not erratic:
        raise _changed(store, other_rows[0])
    for name in dict.fromkeys(erratic):
        doubt = f"{name} does not repeat its moves, so it cannot be checked against {store.folder}"
        if not is_named:
            raise StaleError(f"{doubt}. To go on there all the same, name it as --out")
        logging.getLogger(__name__).warning("%s. It is taken to be unchanged.", doubt)
    return replace(job, reminded=tuple(reminded))


def announce(job: Job, store: Store) -> None:
    """Says how many games are reused."""
    games = sum(job.games_in(number) for number in store.finished() if number < len(job.plan))
    begun = sum(1 for _ in _unfinished_games(job, store))
    text = f"Reused {counted(games, 'stored game')}"
    text += f", and the saved moves of {counted(begun, 'unfinished game')}," * bool(begun)
    text += f" from {store.folder}." if games or begun else "."
    logging.getLogger(__name__).log(logging.WARNING if games or begun else logging.INFO, text)


def _changed(store: Store, name: str) -> StaleError:
    return StaleError(
        f"{name} no longer plays as it did in {store.folder}: something that it reads or imports "
        "has changed. Put that back, or choose another folder"
    )


def _is_erratic(job: Job, store: Store, bot: UserAgent, games: list[Game], rechecked: int) -> bool:
    """False if it repeats its moves in `games`, and True if it does not even repeat itself.

    `rechecked` is how many decisions it repeated when they were new.
    """
    asked, again = job.ask_again(bot, games, most_differences=_DIFFERENCES)
    if not again:
        return False
    if not rechecked and job.ask_again(bot, games, most=asked) != (asked, again):
        return True
    raise _changed(store, bot.name)


def _needs_its_turns(job: Job, bot: UserAgent, game: Game, is_erratic: bool) -> bool:
    """Whether a program plays otherwise if it has only heard how the rounds ended."""
    cuts = np.unique(np.linspace(0, len(game.moves), _CUTS + 1, dtype=int)[1:])
    firsts = (cuts - 2 * job.rules.players).clip(0)
    if np.count_nonzero(firsts) < _CUTS // 2:  # Too little is saved to tell, or to matter.
        return True
    parts = [game._replace(moves=game.moves[:cut]) for cut in cuts]
    try:
        return bool(job.ask_again(bot, parts, firsts=firsts)[1]) and not is_erratic
    except BotError:
        return True


def _finished_games(
    job: Job, store: Store, chunks: list[int], bot: UserAgent
) -> Iterator[tuple[Game, bool]]:
    """Games of the bot, each with whether its moves lead to the stored rows."""
    for number in chunks:
        if not (games := job.sample(number, bot)):
            continue
        if kept := store.answers(number).moves:
            games = [
                game._replace(moves=kept[game.number]) for game in games if game.number in kept
            ]
            yield from ((game, True) for game in games)
            continue
        # Before version 4, a folder kept no moves, so the whole table must play again.
        games, (rows,) = games[:_FEWEST], store.parts(chunks=[number])
        tables = job.play_again(games)
        for table, game in enumerate(games):
            is_same = goes_as_in(rows[rows["game"] == game.number], tables, table)
            yield game._replace(moves=tables.moves(table).tolist()), is_same
        return


def _unfinished_games(job: Job, store: Store) -> Iterator[Game]:
    for number in store.begun():
        if number < len(job.plan):
            games = job.games_of(number)
            for table, moves in Journal(job.journal_path(number), job.bots).moves.items():
                yield games.game(table)._replace(moves=moves)
