"""From a contest's agents and options to the job that plays it."""

from collections import Counter
from collections.abc import Sequence
from math import ceil

from wizard_agents.agent import Agent, all_hashes
from wizard_agents.arena.options import (
    GAMES,
    MAX_CHUNK,
    MAX_GAMES,
    MAX_WORKERS,
    Options,
    bot_keywords,
)
from wizard_agents.arena.running.chunks import Job
from wizard_agents.arena.running.plan import Kind, Plan, Stage
from wizard_agents.arena.store import ContestSettings
from wizard_agents.hosting.agent import user_agents
from wizard_agents.hosting.options import BotOptions
from wizard_agents.identity import all_labels
from wizard_env.rules import checked_rules
from wizard_env.support.checks import check_flag, check_int

# Every seat of a chunk has its `Player` at once, so small chunks bound the memory that they take.
_CHUNK, _PLAYERS_CHUNK = 4096, 256
_FIRST_LOOK = 256  # the games after which a comparison first tests, unless it is given a chunk


def make_job(
    agents: Sequence[Agent], kind: Kind, options: Options, stream: str = "play", duels: bool = True
) -> Job:
    """Checks the options and plans the games. Jobs on different `stream`s share no deals."""
    sealed = BotOptions().updated(bot_keywords(options)).sealed
    rules = checked_rules(options.get("rules"))
    for agent in agents:
        agent.check(rules)
    games = check_int("games", options.get("games", GAMES), 1, MAX_GAMES)
    seed = check_int("the seed", options.get("seed", 0), 0)

    # A comparison tests after each chunk, so its chunks hold whole deals.
    is_comparison, first = kind == "comparison", None
    unit = rules.players * (len(agents) - 1 if is_comparison else 1)
    if (chunk := options.get("chunk")) is not None:
        chunk = check_int("chunk", chunk, 1, _round_up(MAX_CHUNK, unit))  # as a folder stores it
    elif is_comparison:
        chunk, first = _largest_chunk(agents), _round_up(_FIRST_LOOK, unit)
    else:
        chunk = usual_chunk(agents, games, unit, options)
    stage = Stage(
        kind=kind,
        entrants=len(agents),
        games=max(games - games % unit, unit) if is_comparison else games,
        chunk=_round_up(chunk, unit),
        first_chunk=first,
        duels=check_flag("duels", duels),
    )
    records = check_flag("records", options.get("records", False))
    plan = Plan((stage,), rules.players, seed)
    return Job(tuple(agents), _names(agents), rules, plan, stream, records, sealed)


def usual_chunk(agents: Sequence[Agent], games: int, players: int, options: Options) -> int:
    """Large batches are fastest, but even a short contest should keep a few workers busy.

    A user's bot has many processes, each with a small part of a batch. So its games are divided
    only among the workers that there are.
    """
    workers = check_int("workers", options.get("workers", 1), 1, MAX_WORKERS)
    busy = min(workers, 4) if user_agents(agents) and not options.get("ray") else 4
    pieces = max(ceil(games / _largest_chunk(agents)), min(busy, ceil(games / 512)))
    return _round_up(ceil(games / pieces), players)


def _largest_chunk(agents: Sequence[Agent]) -> int:
    return _PLAYERS_CHUNK if any(bot.kind == "player" for bot in user_agents(agents)) else _CHUNK


def _round_up(games: int, unit: int) -> int:
    return ceil(games / unit) * unit


def _names(agents: Sequence[Agent]) -> tuple[str, ...]:
    """The agents' names, with a number after each repeat."""
    seen, names = Counter[str](), []
    for agent in agents:
        seen[agent.name] += 1
        names.append(agent.name + (f" #{seen[agent.name]}" if seen[agent.name] > 1 else ""))
    return tuple(names)


def settings_of(job: Job, options: Options, effect: float | None = None) -> ContestSettings:
    """What a results folder notes about the job."""
    bots, (*earlier, stage) = BotOptions().updated(bot_keywords(options)), job.plan.stages
    return ContestSettings(
        kind=stage.kind,
        entrants=list(job.names),
        hashes=all_hashes(job.agents),
        rules=job.rules.to_dict(),
        games=job.plan.games,
        games_asked=stage.games,
        seed=job.plan.seed,
        chunk=stage.chunk,
        first_chunk=stage.first_chunk,
        duels=stage.duels,
        earlier_stages=earlier,
        effect=effect,
        records=job.records,
        labels=all_labels(job.agents),
        sealed=job.sealed,
        illegal=bots.illegal,
        retries=bots.retries,
        skip_forced=bots.skip_forced,
    )
