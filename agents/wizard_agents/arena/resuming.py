"""Going on with a results folder: as it was planned, or with more games or more entrants.

No hash covers all that a user's bot depends on, such as its settings file or an environment
variable. So new copies of it first sit through a few stored games, and must make the same moves.
"""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from wizard_agents import folders
from wizard_agents.agent import BotError
from wizard_agents.arena.chunks import ask_again, deal_again, goes_as_in
from wizard_agents.arena.contest import MAX_GAMES, Contest, Game
from wizard_agents.arena.journal import Journal
from wizard_agents.arena.schedule import is_one_lineup
from wizard_agents.arena.store import Store, changed_code, manifest_of, plan_of
from wizard_agents.hosting.agent import UserAgent
from wizard_env import WizardError
from wizard_env.support.text import counted

MAX_GROWN = 10_000_000  # games of a grown tournament, whose line-ups are all held in memory
_FIXED = ("rules", "seed", "effect", "records", "sealed", "illegal", "retries", "skip_forced")
_SHARE, _FEWEST, _MOST = 0.05, 2, 16  # of the stored games to play again, within these bounds
_DIFFERENCES = 8  # after which a replay stops, since a bot's calls may be dear
_CUTS = 8  # the moments at which a program is tried without its earlier turns
_log = logging.getLogger(__name__)


class StaleError(WizardError):
    """The games in a folder may not be those of the contest that is to go on with it."""


def resumed(new: Contest, store: Store) -> Contest:
    """The contest `new`, which was planned from nothing, as the continuation of `store`.

    Raises:
        StaleError: They differ in more than further games and entrants, or a bot has changed.
    """
    if store.added_by_growth() == []:  # as when a new entrant failed in its first games
        store.undo_growth()
    contest = _with_stored_plan(new, store)
    games, begun = contest.plan.games_in(*store.finished(contest.plan)), list[Game]()
    for chunk in store.unfinished(contest.plan):
        planned, journal = contest.games_of(chunk), Journal(contest, chunk)
        begun += [planned.game(table, moves) for table, moves in journal.moves.items()]
    if contest.bots:
        contest = _with_checked_bots(contest, store, games, begun)
    if games or begun:
        moves = f", and the saved moves of {counted(len(begun), 'unfinished game')}," * bool(begun)
        _log.warning("Reused %s%s from %s.", counted(games, "stored game"), moves, store.folder)
    return contest


def _with_stored_plan(new: Contest, store: Store) -> Contest:
    """`new` with the stored order of entrants and the stored stages, and its own if it grows."""
    stored, options = store.manifest(), new.options
    agents = dict(zip(new.names, new.agents, strict=True))
    plan, old = plan_of(stored), stored["entrants"]
    last, (wanted,) = plan.stages[-1], new.plan.stages
    order = dict.fromkeys(name for name in (*old, *agents) if name in agents)
    contest = replace(new, agents=tuple(agents[name] for name in order), plan=plan)
    if is_one_lineup(stored["kind"], len(old)) and len(agents) > len(old):
        raise StaleError(
            f"{store.folder} is a line-up, whose seats are all taken, so nobody can join it. "
            "Choose another folder to start anew"
        )
    grows = len(agents) > len(old) or wanted.games > last.games
    if differences := list(_differences(stored, new, grows)):
        advice = "Choose another folder to start anew"
        if wanted.duels != last.duels and not grows:
            advice += ", or raise the games to change the duels"
        if len(plan.stages) > 1 and last.kind != "comparison":
            advice += ". To take back its latest growth, use wizard tournament --resume DIR --undo"
        raise StaleError(
            f"{store.folder} was started with other settings: {'; '.join(differences)}. {advice}"
        )
    if not grows:
        return contest
    if wanted.kind == "tournament" and wanted.games > MAX_GROWN:
        raise WizardError(f"a tournament can grow to {MAX_GROWN:,} games, not {wanted.games:,}")
    # A chunk that the user has chosen, as for a slow bot, stays unless they choose another.
    is_usual = last.first_chunk or last.chunk == options.usual_chunk(new.agents, last.games)
    if not is_usual and options.chunk is None:
        wanted = wanted.model_copy(update={"chunk": last.chunk, "first_chunk": None})
    return replace(contest, plan=replace(plan, stages=(*plan.stages, wanted)))


def _differences(stored: dict[str, Any], new: Contest, grows: bool) -> Iterator[str]:
    """In words, why the `new` contest cannot go on from the `stored` manifest."""
    now, old = manifest_of(new), stored["entrants"]
    fixed = set(_FIXED)
    # Entrants can join a tournament, or a match of two, which then becomes one.
    can_join = now["kind"] == "tournament" and stored["kind"] != "comparison"
    if not (can_join and len(new.agents) > len(old)):
        fixed.add("kind")
    if not (can_join and set(old) <= set(new.names)):
        fixed.add("entrants")
    if stored["illegal"] == "stop":  # Its games have no illegal answer, so they suit any choice.
        fixed -= {"illegal", "retries"}
    elif now["illegal"] != "retry":
        fixed.remove("retries")
    if (games := stored["games_asked"]) > now["games_asked"]:
        was = "unlimited" if games + 2 * new.plan.players > MAX_GAMES else games
        yield f"games was {was}, and is now {new.options.games}, which is fewer"
    elif not grows:
        fixed |= {"duels", "chunk"} if new.options.chunk else {"duels"}
    known = {*stored["labels"], *old}
    labels = {label: spec for label, spec in now["labels"].items() if label in known}
    wanted = {name: value for name, value in now.items() if name in fixed}
    yield from folders.differences(stored, wanted | {"labels": labels})
    yield from changed_code(stored, new.agents)


def _with_checked_bots(contest: Contest, store: Store, games: int, begun: list[Game]) -> Contest:
    """Tries users' bots on some of the stored `games`, or else on those that are only `begun`."""
    size, counts = int(np.clip(_SHARE * games, _FEWEST, _MOST)), store.counts()
    begun = sorted(begun, key=lambda game: -len(game.moves))
    erratic, other_rows, reminded = list[str](), list[str](), list[int]()
    for index, bot in enumerate(contest.bots):
        name = contest.name_of(bot)
        own = [game for game in begun if contest.entrants_with(bot)[game.seats].any()]
        spot_check = counts.get(name, Counter())
        if spot_check["differed"]:
            erratic.append(name)
        elif (stored := list(islice(_finished_games(contest, store, bot), size))) or own:
            other_rows += [name] * (not all(is_same for _, is_same in stored))
            sample = [game for game, _ in stored] or own[:_FEWEST]
            asked, other = ask_again(contest, bot, sample, most_differences=_DIFFERENCES)
            if other:  # So it has changed, unless it does not even repeat itself.
                was_steady = spot_check["rechecked"]
                if was_steady or ask_again(contest, bot, sample, most=asked) == (asked, other):
                    raise _changed(bot.name, store)
                erratic.append(name)
        is_paused = own and bot.kind == "program"
        if is_paused and _needs_its_turns(contest, bot, own[0], name in erratic):
            reminded.append(index)
    if other_rows and not erratic:
        raise _changed(other_rows[0], store)
    for name in dict.fromkeys(erratic):
        doubt = f"{name} does not repeat its moves, so it cannot be checked against {store.folder}"
        if not contest.options.out_is_named:
            raise StaleError(f"{doubt}. To go on there all the same, name it as --out")
        _log.warning("%s. It is taken to be unchanged.", doubt)
    return replace(contest, reminded=tuple(reminded))


def _changed(name: str, store: Store) -> StaleError:
    return StaleError(
        f"{name} no longer plays as it did in {store.folder}: something that it reads or imports "
        "has changed. Put that back, or choose another folder"
    )


def _finished_games(contest: Contest, store: Store, bot: UserAgent) -> Iterator[tuple[Game, bool]]:
    """Games of the bot, each with whether its moves lead to the stored rows."""
    for chunk in store.finished(contest.plan):
        planned, kept = contest.games_of(chunk), store.answers(chunk).moves
        games = [planned.game(table) for table in contest.sample(planned, bot)]
        for game in (game for game in games if game.number in kept):
            yield game._replace(moves=kept[game.number]), True
        if games and not kept:  # Before version 4, a folder kept no moves, so all seats play again.
            rows, (seating, tables) = store.rows(chunk), deal_again(contest, games[:_FEWEST])
            seating.play(tables)
            for table, game in enumerate(games[:_FEWEST]):
                is_same = goes_as_in(rows[rows["game"] == game.number], tables, table)
                yield game._replace(moves=tables.moves(table).tolist()), is_same
            return


def _needs_its_turns(contest: Contest, bot: UserAgent, game: Game, is_erratic: bool) -> bool:
    """Whether a program plays otherwise if it has only heard how the rounds ended."""
    cuts = np.unique(np.linspace(0, len(game.moves), _CUTS + 1, dtype=int)[1:])
    firsts = (cuts - 2 * contest.plan.players).clip(0)
    if np.count_nonzero(firsts) < _CUTS // 2:  # Too little is saved to tell, or to matter.
        return True
    parts = [game._replace(moves=game.moves[:cut]) for cut in cuts]
    try:
        return bool(ask_again(contest, bot, parts, firsts=firsts)[1]) and not is_erratic
    except BotError:
        return True
