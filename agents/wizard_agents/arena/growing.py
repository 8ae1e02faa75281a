"""Going on with a results folder: as it was planned, or with more games or more entrants."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from wizard_agents.arena.jobs import settings_of, usual_chunk
from wizard_agents.arena.options import GAMES, MAX_GAMES, Options
from wizard_agents.arena.running.chunks import Job
from wizard_agents.arena.running.plan import Stage
from wizard_agents.arena.store import StaleError, Store, changed_code, plan_of
from wizard_env import WizardError
from wizard_env.support import folders

MAX_GROWN = 10_000_000  # games of a grown tournament, whose line-ups are all held in memory
_FIXED = ("rules", "seed", "effect", "records", "sealed", "illegal", "retries", "skip_forced")


def continued(job: Job, store: Store, options: Options, effect: float | None) -> Job:
    """`job`, which was planned from nothing, as the continuation of what `store` holds.

    Raises:
        WizardError: They differ in more than further games and entrants.
    """
    stored = store.manifest()
    plan, old, (wanted,) = plan_of(stored), stored["entrants"], job.plan.stages
    last = plan.stages[-1]
    names = [name for name in old if name in job.names]
    names += [name for name in job.names if name not in old]
    ordered = replace(
        job, agents=tuple(job.agents[job.names.index(name)] for name in names), names=tuple(names)
    )
    grows = len(names) > len(old) or wanted.games > last.games
    differences = [
        *_other_entrants(job, old, last, wanted),
        *changed_code(stored, ordered.agents),
        *_other_settings(stored, settings_of(ordered, options, effect).model_dump()),
    ]
    if wanted.games < last.games:
        was = "unlimited" if last.games + 2 * job.rules.players > MAX_GAMES else last.games
        differences.append(
            f"games was {was}, and is now {options.get('games', GAMES)}, which is fewer"
        )
    elif not grows:
        asked = ["duels", *["chunk"] * (options.get("chunk") is not None)]
        differences += folders.differences(stored, wanted.model_dump(include=set(asked)))
    if differences:
        advice = "Choose another folder to start anew"
        if wanted.duels != last.duels and not grows:
            advice += ", or raise the games to change the duels"
        if len(plan.stages) > 1 and last.kind != "comparison":
            advice += ". To take back its latest growth, use wizard tournament --resume DIR --undo"
        raise StaleError(
            f"{store.folder} was started with other settings: {'; '.join(differences)}. {advice}"
        )
    if not grows:
        return replace(ordered, plan=plan)

    if wanted.kind == "tournament" and wanted.games > MAX_GROWN:
        raise WizardError(f"a tournament can grow to {MAX_GROWN:,} games, not {wanted.games:,}")
    if options.get("chunk") is None and _is_chosen(last, job, options):
        wanted = wanted.model_copy(update={"chunk": last.chunk, "first_chunk": None})
    return replace(ordered, plan=replace(plan, stages=(*plan.stages, wanted)))


def _other_entrants(job: Job, old: list[str], last: Stage, wanted: Stage) -> Iterator[str]:
    """Entrants can join a tournament, or a match, which then becomes one."""
    can_join = wanted.kind == "tournament" and last.kind != "comparison"
    if wanted.kind != last.kind and not (can_join and len(job.names) > len(old)):
        yield f"kind was {last.kind}, and is now {wanted.kind}"
    if not (set(old) <= set(job.names) if can_join else tuple(old) == job.names):
        yield f"entrants was {old}, and is now {list(job.names)}"


def _other_settings(stored: dict[str, Any], now: dict[str, Any]) -> Iterator[str]:
    known = {*stored["labels"], *stored["entrants"]}
    labels = {label: spec for label, spec in now["labels"].items() if label in known}
    fixed = {name: now[name] for name in _FIXED}
    if stored["illegal"] == "stop":  # Its games have no illegal answer, so they suit any choice.
        del fixed["illegal"]
    if "illegal" not in fixed or now["illegal"] != "retry":
        del fixed["retries"]
    return folders.differences(stored, fixed | {"labels": labels})


def _is_chosen(stage: Stage, job: Job, options: Options) -> bool:
    """Whether the user chose this stage's chunk, as for a slow bot, so that it should stay."""
    usual = usual_chunk(job.agents, stage.games, job.rules.players, options)
    return stage.first_chunk is None and stage.chunk != usual
