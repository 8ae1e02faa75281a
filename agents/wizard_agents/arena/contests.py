"""Running a match or a tournament to its end."""

import shutil
import tempfile
import weakref
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from math import ceil
from pathlib import Path
from typing import Any, TypedDict, Unpack

from wizard_agents.agent import Agent, BotError, Pair, all_hashes
from wizard_agents.arena.running import workers as ways
from wizard_agents.arena.running.chunks import Job
from wizard_agents.arena.running.cluster import on_ray
from wizard_agents.arena.running.schedule import Schedule
from wizard_agents.arena.stats.results import Results
from wizard_agents.arena.store import Store
from wizard_agents.loading.specs import Spec, load
from wizard_env import Rules, WizardError, save_records
from wizard_env.rules import checked_rules
from wizard_env.support import folders
from wizard_env.support.checks import check_choice, check_flag, check_int, check_number
from wizard_env.support.files import user_path

MAX_GAMES = 100_000_000
MAX_ENTRANTS = 500
MAX_CHUNK = 65_536
FAILURE = "failure.jsonl"


class Options(TypedDict, total=False):
    rules: Rules
    games: int
    """In all; rounded up to whole rotations of a deal. 2,000 by default."""
    seed: int
    out: str | Path | None
    """The results folder. One with the same settings is resumed."""
    workers: int
    ray: str | None
    """The address of a Ray cluster, "auto", or "local"."""
    time_limit: float | None
    """Seconds for each call of a user's bot."""
    chunk: int | None
    """Games that are played and saved together."""
    records: bool
    """Whether to keep every game as a record."""
    progress: Callable[[int, int], None]
    """Told the games finished and the games in all, after each chunk."""


def match(agent: Spec, opponent: Spec, **options: Unpack[Options]) -> Results:
    """`agent` alone against a table of `opponent`, in every seat of each deal."""
    return _contest([load(agent), load(opponent)], {}, True, options)


def tournament(
    entrants: Sequence[Spec], play: Spec | Sequence[Spec] = (), **options: Unpack[Options]
) -> Results:
    """Balanced mixed tables, and each entrant against a table of each other.

    With `play`, entrants only bid and that agent plays the cards; with several, each pairing of
    a bidder and a card player enters.
    """
    if isinstance(entrants, str):
        raise WizardError(f"entrants are a list of agents, not the text {entrants!r}")
    players: list[Any] = list(play) if isinstance(play, list | tuple) else [play]
    check_int("the number of entrants", len(entrants) * max(len(players), 1), 2, MAX_ENTRANTS)
    agents: list[Agent] = [load(spec) for spec in entrants]
    if players:
        card_players = [load(spec) for spec in players]
        agents = [Pair(bidder, player) for bidder in agents for player in card_players]
    notes = {}
    if all(isinstance(spec, str | Path) for spec in (*entrants, *players)):
        notes["specs"] = {"entrants": list(map(str, entrants)), "play": list(map(str, players))}
    # Sorted, so that the order of the entrants changes nothing.
    return _contest(sorted(agents, key=lambda agent: agent.name), notes, False, options)


def make_job(
    agents: Sequence[Agent], is_match: bool, options: Options, stream: str = "play"
) -> Job:
    for name in options:
        check_choice("option", name, list(Options.__annotations__))
    rules = checked_rules(options.get("rules"))
    for agent in agents:
        agent.check(rules)
    games = check_int("games", options.get("games", 2000), 1, MAX_GAMES)
    seed = check_int("the seed", options.get("seed", 0), 0)
    # Large batches are fastest, but even a short contest should keep a few workers busy.
    pieces = max(ceil(games / 4096), min(4, ceil(games / 512)))
    chunk = options.get("chunk")
    largest = ceil(MAX_CHUNK / rules.players) * rules.players  # a folder stores it rounded up
    chunk = ceil(games / pieces) if chunk is None else check_int("chunk", chunk, 1, largest)
    if (limit := options.get("time_limit")) is not None:
        limit = check_number("the time limit", limit, 1e-3, 1e6)

    seen = Counter[str]()
    names = []
    for agent in agents:
        seen[agent.name] += 1
        names.append(agent.name + (f" #{seen[agent.name]}" if seen[agent.name] > 1 else ""))
    schedule = Schedule(len(agents), rules.players, games, seed, is_match)
    sittings, records = (
        ceil(chunk / rules.players),
        check_flag("records", options.get("records", False)),
    )
    return Job(tuple(agents), tuple(names), rules, schedule, sittings, stream, limit, records)


def settings(job: Job) -> dict[str, Any]:
    """All that decides a contest's rows."""
    return {
        "kind": "match" if job.schedule.is_match else "tournament",
        "entrants": list(job.names),
        "hashes": all_hashes(job.agents),
        "rules": job.rules.to_dict(),
        "games": len(job.schedule) * job.rules.players,
        "games_asked": job.schedule.games,
        "seed": job.schedule.seed,
        "chunk": job.chunk * job.rules.players,
        "records": job.records,
    }


def _contest(
    agents: list[Agent], notes: dict[str, Any], is_match: bool, options: Options
) -> Results:
    job, out = make_job(agents, is_match, options), options.get("out")
    check_int("workers", options.get("workers", 1), 1, 1024)
    if job.records and out is None:
        raise WizardError("records need a folder to be kept in; give one as out")
    store = Store(Path(tempfile.mkdtemp(prefix="wizard-")) if out is None else user_path(out))
    if out is None:
        weakref.finalize(store, shutil.rmtree, store.folder, ignore_errors=True)
    with folders.locked(store.folder):
        store.begin(settings(job), notes)
        try:
            _play(job, store, options)
        except BotError as error:
            if error.record and out is not None:
                save_records([error.record], store.folder / FAILURE)
                error.args = (f"{error}\nThe game is saved in {store.folder / FAILURE}",)
            raise
        (store.folder / FAILURE).unlink(missing_ok=True)
    results = Results(store.folder)
    results._store = store  # keeps a temporary folder for as long as its results live
    return results


def _play(job: Job, store: Store, options: Options) -> None:
    finished = {number for number in store.finished() if number < len(job)}
    missing = (number for number in range(len(job)) if number not in finished)  # maybe millions
    total = len(job.schedule) * job.rules.players
    done = sum(map(job.games_in, finished))
    report = options.get("progress", lambda done, total: None)
    report(done, total)
    if done == total:
        return
    if address := options.get("ray"):
        chunks = on_ray(job, missing, address)
    elif (workers := options.get("workers", 1)) > 1:
        chunks = ways.in_processes(job, missing, min(int(workers), len(job) - len(finished)))
    else:
        chunks = ways.in_this_process(job, missing)
    with closing(chunks):
        for chunk in chunks:
            store.add(chunk)
            done += job.games_in(chunk.number)
            report(done, total)
