"""Running a match or a tournament to its end."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from math import ceil
from pathlib import Path
from typing import Any, TypedDict, Unpack

from wizard_agents.agent import Agent, BotError, Pair, all_hashes
from wizard_agents.arena.running.chunks import Job
from wizard_agents.arena.running.cluster import on_ray
from wizard_agents.arena.running.schedule import Schedule
from wizard_agents.arena.running.workers import in_processes, in_this_process
from wizard_agents.arena.stats.results import Results
from wizard_agents.arena.store import ContestSettings, Store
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
    """The keywords of `match` and `tournament`. `match` explains each."""

    rules: Rules
    games: int
    seed: int
    out: str | Path | None
    workers: int
    ray: str | None
    time_limit: float | None
    chunk: int | None
    records: bool
    progress: Callable[[int, int], None]


def match(agent: Spec, opponent: Spec, **options: Unpack[Options]) -> Results:
    """Plays `agent` alone against a table of `opponent`, on duplicate deals.

    Each deal is played once for each seat, with the agents rotated, so that most luck cancels.

    Args:
        agent: The agent that sits alone, in any form that `wizard_agents.load` takes.
        opponent: The agent in all other seats.

    Keyword Args:
        rules: The `Rules`; by default the base game for four players.
        games: Games in all, rounded up to whole rotations of a deal; 2,000 by default.
        seed: Fixes the deals and the agents' random choices; 0 by default.
        out: The results folder. One that has the same settings is resumed. Without it, the rows
            are kept in a temporary folder for as long as the `Results` exist.
        workers: The number of processes that play; 1 by default. It does not change the rows.
        ray: Plays on Ray instead: a cluster's address, "auto" for a running cluster, or "local".
        time_limit: Seconds allowed for each call of a user's bot; no limit by default.
        chunk: Games that are played and saved together; by default up to about 4,096.
        records: Whether to keep every game as a record too. It needs `out`.
        progress: Called with the games finished and the games in all, at the start and after
            each chunk.

    Returns:
        The results. Their `summary()` describes the match from `agent`'s side.

    Raises:
        BotError: A user's bot raised, ran out of time or chose an illegal action.
    """
    return _contest([load(agent), load(opponent)], {}, True, options)


def tournament(
    entrants: Sequence[Spec], play: Spec | Sequence[Spec] = (), **options: Unpack[Options]
) -> Results:
    """Plays a tournament on duplicate deals.

    Half the games are at mixed tables, where every entrant holds every hand equally often; they
    give the standings. The other half are duels: one entrant alone against a table of another.

    Args:
        entrants: The agents, each in any form that `wizard_agents.load` takes. Their order does
            not matter.
        play: An agent that plays the cards for all entrants, who then only bid and name trump.
            With several, every pairing of an entrant and a card player enters.
        **options: `rules`, `games`, `seed`, `out`, `workers`, `ray`, `time_limit`, `chunk`,
            `records` and `progress`, as for `match`.

    Returns:
        The results. Begin with their `standings()`.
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
    """Checks the options and plans the games. Jobs on different `stream`s share no deals."""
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
    records = check_flag("records", options.get("records", False))
    lineups = ceil(chunk / rules.players)
    return Job(tuple(agents), tuple(names), rules, schedule, lineups, stream, limit, records)


def _settings(job: Job) -> ContestSettings:
    return ContestSettings(
        kind="match" if job.schedule.is_match else "tournament",
        entrants=list(job.names),
        hashes=all_hashes(job.agents),
        rules=job.rules.to_dict(),
        games=len(job.schedule) * job.rules.players,
        games_asked=job.schedule.games,
        seed=job.schedule.seed,
        chunk=job.chunk * job.rules.players,
        records=job.records,
    )


def _contest(
    agents: list[Agent], notes: dict[str, Any], is_match: bool, options: Options
) -> Results:
    job, out = make_job(agents, is_match, options), options.get("out")
    check_int("workers", options.get("workers", 1), 1, 1024)
    if job.records and out is None:
        raise WizardError("records need a folder to be kept in; give one as out")
    store = Store.temporary() if out is None else Store(user_path(out))
    with folders.locked(store.folder):
        store.begin(_settings(job), notes)
        try:
            _play(job, store, options)
        except BotError as error:
            if error.record and out is not None:
                save_records([error.record], store.folder / FAILURE)
                error.args = (f"{error}\nThe game is saved in {store.folder / FAILURE}",)
            raise
        (store.folder / FAILURE).unlink(missing_ok=True)
    return Results(store)


def _play(job: Job, store: Store, options: Options) -> None:
    """Plays and saves the chunks that the store lacks."""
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
        chunks = in_processes(job, missing, min(int(workers), len(job) - len(finished)))
    else:
        chunks = in_this_process(job, missing)
    with closing(chunks):
        for chunk in chunks:
            store.add(chunk)
            done += job.games_in(chunk.number)
            report(done, total)
