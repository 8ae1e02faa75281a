"""Finding the player to rate in a records file, a results folder or a saved game."""

from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import NamedTuple

from wizard_agents import advice, folders
from wizard_agents.advice.judged import require_judge
from wizard_agents.advice.rating import finished_rounds
from wizard_agents.arena.recorded import games_in, survey
from wizard_agents.arena.store import Store, plan_of
from wizard_agents.measures import listed
from wizard_agents.specs.registry import with_version
from wizard_cli.recorded_games import refuse_several_contests
from wizard_cli.reporting import terminal
from wizard_cli.table import session
from wizard_env import Record, WizardError
from wizard_env.support.errors import check_int, unknown
from wizard_env.support.files import user_path
from wizard_env.support.settings import validate


class Rated(NamedTuple):
    name: str
    rating: advice.Rating
    notes: list[str]  # sentences on the player or its games


def rate_recorded(
    path: Path, seat: int | None, player: str | None, agent: str, trust_code: bool
) -> Rated:
    """Rates the `seat`, or the `player` of that name, or else the obvious one."""
    if seat is not None and player is not None:
        raise WizardError("give either --seat or --player")
    if not any((path := user_path(path)).glob("*.jsonl")):
        refuse_several_contests(path)
    by_rules, known_as = survey(path)
    if not by_rules.total():
        raise WizardError(f"{path} holds no finished game yet")
    rules, *others = by_rules
    if others:
        raise WizardError(f"{path} has games with different rules: {rules}; and {others[0]}")
    judging = require_judge(agent, rules).agent.name
    if seat is not None:
        name = f"seat {check_int('--seat', seat, 0, rules.players - 1)}"
    elif seats := _saved_seats(path):
        # People may change their names between the games of one table, but not their seats.
        people = [it.name for it in seats if it.agent is None]
        name = _chosen(player, {it.name: {it.name} for it in seats}, people)
        seat = [it.name for it in seats].index(name)
    elif (store := Store(path)).has_begun() and store.manifest()["kind"] == "match":
        name = _chosen(player, known_as, store.manifest()["entrants"][:1])
    else:
        name = _chosen(player, known_as, [it for it in known_as if judging not in known_as[it]])

    numbers, unfinished, total = list[int](), list[str](), by_rules.total()

    def games() -> Iterator[tuple[Record, int]]:
        for number, game in zip(_game_numbers(path), games_in(path, trust_code), strict=False):
            held = [at for at, it in enumerate(game.names) if it == name]
            if held := held if seat is None else [seat]:
                numbers.append(number)
                if not game.finished:
                    unfinished.append(_rounds_that_count(game, number))
                yield game, held[number % len(held)]  # Of several seats, each has its turn.
            if (done := number + 1) % 256 == 0 and done < total:
                report(done, total)

    with terminal.progress("games") as report:
        rating = advice.rate_games(games(), agent=agent)
    rating.costliest["game"] = [numbers[it] for it in rating.costliest["game"]]
    note = f"Of an unfinished game only the finished rounds count: {listed(unfinished)}."
    return Rated(name, rating, [note] if unfinished else [])


def _rounds_that_count(game: Record, number: int) -> str:
    rounds = len(finished_rounds(game))
    which = {0: "none", 1: "round 1"}.get(rounds, f"rounds 1 to {rounds}")
    return f"{which} of game {number}"


def _saved_seats(path: Path) -> tuple[session.Seat, ...]:
    """The seats of a saved game, which is named by its folder or its record. This runs no code."""
    file = (path.parent if path.name == session.RECORD else path) / session.MANIFEST
    if not file.is_file():
        return ()
    stored = folders.read_manifest(file, session.FORMAT, session.VERSION)
    return validate(session.Manifest, stored, f"{file} is damaged").seats


def _chosen(player: str | None, known_as: dict[str, set[str]], obvious: list[str]) -> str:
    """The name in the records of the `player`, who may be given by a spec, or the obvious one."""
    if not known_as:
        raise WizardError("these records do not name their players; say whom to rate with --seat N")
    if player is None:
        if len(obvious) == 1:
            return obvious[0]
        names = listed(sorted(obvious or known_as))
        raise WizardError(f"say whom to rate, with --seat N or with --player and one of: {names}")
    spellings = {player, with_version(str(Path(player)))}
    for name in sorted(known_as, key=lambda it: (it != player, it)):
        if spellings & known_as[name]:
            return name
    raise unknown("player in the records", player, sorted(known_as))


def _game_numbers(path: Path) -> Iterable[int]:
    """Those that `wizard replay --game` takes. A contest that was stopped may have gaps."""
    if not (store := Store(path)).has_begun():
        return count()
    plan = plan_of(store.manifest())
    spans = (plan.span(chunk) for chunk in store.finished())
    return (n for it in spans for n in range(it.start * plan.players, it.stop * plan.players))
