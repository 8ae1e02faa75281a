"""Running a match or a tournament to its end."""

import copy
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import replace
from math import ceil
from pathlib import Path
from typing import Any, Unpack

from wizard_agents.agent import Agent, BotError, Pair, all_hashes, roles
from wizard_agents.arena.running.chunks import Job
from wizard_agents.arena.running.cluster import on_ray
from wizard_agents.arena.running.schedule import Schedule
from wizard_agents.arena.running.workers import TRIES, in_processes, in_this_process
from wizard_agents.arena.stats.results import Results
from wizard_agents.arena.store import MANIFEST, ContestSettings, Store
from wizard_agents.identity import all_labels, is_labelled, set_label
from wizard_agents.loading import versions
from wizard_agents.loading.specs import Spec, is_trained, load
from wizard_agents.loading.users.agent import user_agents
from wizard_agents.loading.users.options import BotKeywords, BotOptions
from wizard_env import Rules, WizardError, save_records
from wizard_env.rules import checked_rules
from wizard_env.support import folders
from wizard_env.support.checks import check_choice, check_flag, check_int
from wizard_env.support.files import user_path

MAX_GAMES = 100_000_000
MAX_ENTRANTS = 500
MAX_CHUNK = 65_536
SPOT_CHECKS = 256
# Every seat of a chunk has its `Player` at once, so small chunks bound the memory that they take.
_CHUNK, _PLAYERS_CHUNK = 4096, 256
FAILURE = "failure.jsonl"


class Options(BotKeywords, total=False):
    """The keywords of `match` and `tournament`. `match` explains each."""

    rules: Rules
    games: int
    seed: int
    out: str | Path | None
    workers: int
    ray: str | None
    spot_checks: int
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
        sealed: Whether each game has a deal of its own, and no process of a user's bot holds two
            seats of one game. Then a bot cannot learn a hidden card, whatever it keeps.
        spot_checks: Otherwise, about how many decisions of a plain or batched bot are put to a
            fresh copy of it, to see that it keeps nothing; at most 256 by default.
        illegal, retries, skip_forced, concurrency, time_limit, in_process: How users' bots are
            run, as for `wizard_agents.load`.
        chunk: Games that are played and saved together; by default up to about 4,096, or 256
            with a `Player`.
        records: Whether to keep every game as a record too. It needs `out`.
        progress: Called with the games finished and the games in all, at the start and after
            each chunk.

    Returns:
        The results. Their `summary()` describes the match from `agent`'s side.

    Raises:
        BotError: A user's bot raised, crashed, ran out of time or chose an illegal action.
    """
    agents = _load_all([agent, opponent], options)
    return _contest(agents, _note_on_training(agents), True, options)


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
        **options: `rules`, `games`, `seed`, `out` and the other keywords of `match`.

    Returns:
        The results. Begin with their `standings()`.
    """
    if isinstance(entrants, str):
        raise WizardError(f"entrants are a list of agents, not the text {entrants!r}")
    players: list[Any] = list(play) if isinstance(play, list | tuple) else [play]
    check_int("the number of entrants", len(entrants) * max(len(players), 1), 2, MAX_ENTRANTS)
    agents, card_players = _load_all(entrants, options), _load_all(players, options)
    notes = _note_on_training([*agents, *card_players])
    if players:
        bidders, card_players = [_half(a, 0) for a in agents], [_half(a, 1) for a in card_players]
        agents = [Pair(bidder, player) for bidder in bidders for player in card_players]
    if all(isinstance(spec, str | Path) for spec in (*entrants, *players)):
        notes["specs"] = {"entrants": list(map(str, entrants)), "play": list(map(str, players))}
    # Sorted, so that the order of the entrants changes nothing.
    return _contest(sorted(agents, key=lambda agent: agent.name), notes, False, options)


def _bot_keywords(options: Options) -> BotKeywords:
    for name in options:
        check_choice("option", name, list(Options.__annotations__))
    keywords: Any = {key: it for key, it in options.items() if key in BotKeywords.__annotations__}
    return keywords


def _load_all(specs: Sequence[Spec], options: Options) -> list[Agent]:
    """The agents. Since an option is always given, no bot shares a process with the caller's."""
    keywords: BotKeywords = {"sealed": False, **_bot_keywords(options)}
    with _versions_of(options):
        return [load(spec, **keywords) for spec in specs]


def _versions_of(options: Options) -> AbstractContextManager[None]:
    """A contest that is resumed keeps the versions that its agents' bare names had."""
    if (out := options.get("out")) is None or not (user_path(out) / MANIFEST).exists():
        return versions.as_in(None)
    return versions.as_in(Store(user_path(out)).manifest())


def _half(agent: Agent, role: int) -> Agent:
    """Who bids (0) or plays the cards (1) for `agent`, under the label of a pair that has one."""
    half = roles(agent)[role]
    if half is not agent and is_labelled(agent):
        half = copy.copy(half)
        set_label(half, agent.name)
    return half


def _note_on_training(agents: Sequence[Agent]) -> dict[str, Any]:
    """For the manifest, the names of the agents that come from a run folder or a weights file."""
    return {"trained": [agent.name for agent in agents if any(map(is_trained, roles(agent)))]}


def make_job(
    agents: Sequence[Agent], is_match: bool, options: Options, stream: str = "play"
) -> Job:
    """Checks the options and plans the games. Jobs on different `stream`s share no deals."""
    sealed = BotOptions(**_bot_keywords(options)).sealed
    rules = checked_rules(options.get("rules"))
    for agent in agents:
        agent.check(rules)
    games = check_int("games", options.get("games", 2000), 1, MAX_GAMES)
    seed = check_int("the seed", options.get("seed", 0), 0)
    # Large batches are fastest, but even a short contest should keep a few workers busy.
    usual = _PLAYERS_CHUNK if any(bot.kind == "player" for bot in user_agents(agents)) else _CHUNK
    pieces = max(ceil(games / usual), min(4, ceil(games / 512)))
    chunk = options.get("chunk")
    largest = ceil(MAX_CHUNK / rules.players) * rules.players  # a folder stores it rounded up
    chunk = ceil(games / pieces) if chunk is None else check_int("chunk", chunk, 1, largest)

    seen = Counter[str]()
    names = []
    for agent in agents:
        seen[agent.name] += 1
        names.append(agent.name + (f" #{seen[agent.name]}" if seen[agent.name] > 1 else ""))
    schedule = Schedule(len(agents), rules.players, games, seed, is_match)
    records = check_flag("records", options.get("records", False))
    lineups = ceil(chunk / rules.players)
    return Job(tuple(agents), tuple(names), rules, schedule, lineups, stream, records, sealed)


def _settings(job: Job, bots: BotOptions) -> ContestSettings:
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
        labels=all_labels(job.agents),
        sealed=job.sealed,
        illegal=bots.illegal,
        retries=bots.retries,
        skip_forced=bots.skip_forced,
    )


def _contest(
    agents: list[Agent], notes: dict[str, Any], is_match: bool, options: Options
) -> Results:
    job, out = make_job(agents, is_match, options), options.get("out")
    workers = check_int("workers", options.get("workers", 1), 1, 1024)
    spot_checks = check_int("spot checks", options.get("spot_checks", SPOT_CHECKS), 0, 1 << 20)
    # A worker's memory may run out, and the system may then end a bot's process in its place.
    tries = TRIES if workers > 1 or options.get("ray") else 1
    job = replace(job, spot_checks=spot_checks, tries=tries)
    settings = _settings(job, BotOptions(**_bot_keywords(options)))
    if job.records and out is None:
        raise WizardError("records need a folder to be kept in; give one as out")
    store = Store.temporary() if out is None else Store(user_path(out))
    with closing(job), folders.locked(store.folder):
        notes = notes | {versions.FIELD: versions.current()}
        store.begin(settings, notes, {bot.digest: bot.digest_v1 for bot in job.bots})
        try:
            _play(job, store, options)
        except BotError as error:
            if out is not None:
                save_failure(error, store.folder / FAILURE)
            raise
        (store.folder / FAILURE).unlink(missing_ok=True)
    return Results(store)


def save_failure(error: BotError, path: Path) -> None:
    """Saves the game in which a bot failed, if there was one, and says so in the error."""
    if error.record:
        path.parent.mkdir(exist_ok=True)
        save_records([error.record], path)
        error.args = (f"{error}\nThe game is saved in {path}",)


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
    address, workers = options.get("ray"), options.get("workers", 1)
    if address or workers > 1:
        job.close()  # Each worker starts bots of its own.
    if address:
        chunks = on_ray(job, missing, address)
    elif workers > 1:
        chunks = in_processes(job, missing, min(int(workers), len(job) - len(finished)))
    else:
        chunks = in_this_process(job, missing)
    with closing(chunks):
        for chunk in chunks:
            store.add(chunk)
            done += job.games_in(chunk.number)
            report(done, total)
