"""Finding the player to rate in a records file, a results folder or a saved game."""

from collections import Counter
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
from wizard_agents.specs.syntax import split_pair
from wizard_cli.recorded_games import refuse_several_contests
from wizard_cli.reporting import terminal
from wizard_cli.table import session
from wizard_env import Record, WizardError
from wizard_env.support.errors import check_int, unknown
from wizard_env.support.files import user_path
from wizard_env.support.settings import validate
from wizard_env.support.text import counted

_NAMELESS = "a player without a name"


class Rated(NamedTuple):
    name: str
    rating: advice.Rating
    notes: list[str]  # sentences on the player or its games


def rate_recorded(
    path: Path, seat: int | None, player: str | None, agent: str, trust_code: bool
) -> Rated:
    """Rates the `seat`, or all seats of the `player` of that name, or else of the obvious one."""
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
        check_int("--seat", seat, 0, rules.players - 1)
        name = None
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
    holders = Counter[str]()  # how many of the rated seats each name held

    def games() -> Iterator[tuple[Record, list[int]]]:
        for number, game in zip(_game_numbers(path), games_in(path, trust_code), strict=False):
            held = [at for at, it in enumerate(game.names) if it == name]
            if held := held if seat is None else [seat]:
                numbers.append(number)
                holders.update(game.names[at] if game.names else _NAMELESS for at in held)
                if not game.finished:
                    unfinished.append(_rounds_that_count(game, number))
                yield game, held
            if (done := number + 1) % 256 == 0 and done < total:
                report(done, total)

    with terminal.progress("games") as report:
        rating = advice.rate_games(games(), agent=agent)
    rating.costliest["game"] = [numbers[it] for it in rating.costliest["game"]]

    notes: list[str] = []
    if name is None:
        name, notes = _about_seat(f"seat {seat}", holders)
    elif holders.total() > len(numbers):
        notes.append(
            f"{name} held {holders.total():,} seats in {counted(len(numbers), 'game')}. All count, "
            "and the figures are for one seat."
        )
    if unfinished:
        notes.append(f"Of an unfinished game only the finished rounds count: {listed(unfinished)}.")
    return Rated(name, rating, notes)


def _about_seat(seat: str, holders: Counter[str]) -> tuple[str, list[str]]:
    """What to call whoever held a seat, in so many games each, and notes on that."""
    if len(holders) > 1:
        shares = listed(f"{it} in {counted(games, 'game')}" for it, games in holders.most_common())
        return seat, [f"This blends all who held {seat}: {shares}. --player rates one of them."]
    (name,) = holders
    return (seat, []) if name == _NAMELESS else (name, [f"Only its play in {seat} counts."])


def _rounds_that_count(game: Record, number: int) -> str:
    rounds = len(finished_rounds(game))
    which = {0: "none", 1: "round 1"}.get(rounds, f"rounds 1 to {rounds}")
    return f"{which} of game {number}"


def _saved_seats(path: Path) -> tuple[session.Seat, ...]:
    """The seats of a saved game, which is named by its folder or its record. This runs no code."""
    file = session.manifest_beside(path)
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
    spellings = {player, "+".join(map(with_version, split_pair(str(Path(player)))))}
    for name in sorted(known_as, key=lambda it: (it != player, it)):
        if spellings & known_as[name]:
            return name
    # A pair also goes by its bidder, as in the bidding lab, or else by its card player.
    for half in (0, -1):
        fitting = sorted(
            name
            for name, aliases in known_as.items()
            if spellings & {split_pair(alias)[half] for alias in aliases}
        )
        if len(fitting) > 1:
            raise WizardError(
                f"{player} is half of several players; name one of: {listed(fitting)}"
            )
        if fitting:
            return fitting[0]
    raise unknown("player in the records", player, sorted(known_as))


def _game_numbers(path: Path) -> Iterable[int]:
    """Those that `wizard replay --game` takes. A contest that was stopped may have gaps."""
    if not (store := Store(path)).has_begun():
        return count()
    plan = plan_of(store.manifest())
    spans = (plan.span(chunk) for chunk in store.finished())
    return (n for it in spans for n in range(it.start * plan.players, it.stop * plan.players))
