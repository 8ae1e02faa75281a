"""Running a sweep: check the whole grid, set up every run's folder, and train what is unfinished.

Starting and resuming take the same steps, so a sweep may be stopped at any moment.
"""

from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import loky

from wizard_agents.hosting import trust
from wizard_env import WizardError
from wizard_env.support import folders
from wizard_env.support.checks import check_int
from wizard_env.support.errors import require
from wizard_env.support.files import user_path, write_whole
from wizard_train.config import Config, as_planned
from wizard_train.experiments import grid, launchers
from wizard_train.experiments.sweep_folder import (
    ERROR_LOG,
    Plan,
    Sweep,
    is_sweep,
    read_plan,
    write_plan,
)
from wizard_train.runs.code import changed_code, code_behind, find_code
from wizard_train.runs.folder import Run, is_set_up
from wizard_train.runs.seeds import add_seeds, can_resume, set_up_seeds, with_seed

Progress = Callable[[int, int, str], None]
DEFAULT_SEEDS = 5


def sweep(
    config: Config,
    vary: grid.Vary,
    out: str | Path,
    *,
    seeds: int = DEFAULT_SEEDS,
    parallel: int | None = None,
    ray: str | None = None,
    progress: Progress | None = None,
    trust_code: bool = False,
) -> Sweep:
    """Trains every combination of the varied settings, each with the same seeds.

    A run that fails does not stop the others; `Sweep.failures` lists it afterwards.

    Args:
        config: The settings that the runs share. The seeds count up from its `seed`.
        vary: The values of each varied setting, as `{"ppo.clip": [0.1, 0.2]}`. A dictionary in
            place of the list names the values, as in `{"ppo.clip": {"Tight": 0.1, "Loose": 0.3}}`.
        out: The folder to write. If it holds the same sweep, that is continued, with more seeds
            if more are asked for.
        seeds: The number of runs for each combination.
        parallel: The number of runs at a time, each with its config's `workers`. By default, as
            many as the cores have room for.
        ray: Train on Ray instead of in local processes: a cluster's address, "auto" or "local".
        progress: Called at the start and after each run, with the number of runs that have ended,
            the number of all runs, and a sentence on what has happened.
        trust_code: As for `resume_sweep`, if `out` holds the sweep already.
    """
    from wizard_train.parts import suited_to_start  # loads torch

    # A stored plan cannot tell which settings were the user's, so they are settled first.
    configs = grid.expand(config, vary, seeds)
    plan = Plan.of({name: suited_to_start(each) for name, each in configs.items()}, int(seeds))
    folder = user_path(out)
    if is_sweep(folder):
        if changes := _changes(read_plan(folder), plan):
            raise WizardError(f"{folder} holds another sweep: {'; '.join(changes)}")
        return resume_sweep(
            folder,
            seeds=seeds,
            parallel=parallel,
            ray=ray,
            progress=progress,
            trust_code=trust_code,
        )
    if not folders.is_unused(folder):
        raise WizardError(f"{folder} is not empty, and a sweep never overwrites anything")
    return _run(folder, plan, parallel, ray, progress)


def resume_sweep(
    folder: str | Path,
    *,
    seeds: int | None = None,
    parallel: int | None = None,
    ray: str | None = None,
    progress: Progress | None = None,
    trust_code: bool = False,
) -> Sweep:
    """Continues the unfinished runs of a sweep from their checkpoints, failed ones included.

    Args:
        folder: The sweep's folder.
        seeds: A larger number of seeds for each group, if more are wanted.
        parallel: As for `sweep`.
        ray: As for `sweep`.
        progress: As for `sweep`.
        trust_code: Whether to run code that the folder names and that is new to you, without
            asking.
    """
    plan = read_plan(folder := user_path(folder))
    groups = (it.model_copy(update={"config": as_planned(it.config)}) for it in plan.groups)
    plan = plan.changed(groups=tuple(groups))
    if seeds is not None:
        grid.check_size(len(plan.groups), seeds)
        if seeds < plan.seeds:
            raise WizardError(f"{folder} has {plan.seeds} seeds, and none can be taken away")
        plan = plan.changed(seeds=int(seeds))
    trust.require(_stored_code(folder, plan), folder, trust_code)
    return _run(folder, plan, parallel, ray, progress)


def _stored_code(folder: Path, plan: Plan) -> Iterator[trust.Code]:
    """The code that the unfinished groups would run. Their runs have configs of their own."""
    for group in plan.groups:
        names, home = plan.runs(group).values(), folder / group.folder
        if all(name in plan.finished and is_set_up(Run(folder / name)) for name in names):
            continue
        if not can_resume(home):
            yield from code_behind(group.config, None)
            continue
        for run in filter(is_set_up, set_up_seeds(home)):
            yield from code_behind(run.config(), run, as_begun=True)


def _changes(stored: Plan, wanted: Plan) -> list[str]:
    """In words, how the wanted grid differs from the stored one."""
    names = [group.name for group in stored.groups]
    if names != [group.name for group in wanted.groups]:
        return [f"its groups are {' | '.join(names)}"]
    for groups in zip(stored.groups, wanted.groups, strict=True):
        old, new = (group.config.model_dump(mode="json") for group in groups)
        if changes := list(folders.differences(old, new)):
            return changes  # the other groups would only repeat them
    return []


def _run(
    folder: Path, plan: Plan, parallel: int | None, ray: str | None, progress: Progress | None
) -> Sweep:
    # Everything that can be refused comes before the folder is made.
    if parallel is not None:
        check_int("parallel", parallel, 1)
    if ray:
        require("ray", "ray")
    _check(folder, plan)
    with folders.locked(folder):
        # A finished run whose folder has been deleted is trained again.
        finished = tuple(name for name in plan.finished if is_set_up(Run(folder / name)))
        names = {name for group in plan.groups for name in plan.runs(group).values()}
        for name in names & plan.failed.keys():
            (folder / name / ERROR_LOG).unlink(missing_ok=True)
        plan = plan.changed(finished=finished, failed={})
        write_plan(folder, plan)
        if unfinished := _set_up(folder, plan):
            _train(folder, plan, unfinished, parallel, ray, progress or (lambda *_: None))
    return Sweep(folder)


def _check(folder: Path, plan: Plan) -> None:
    """Refuses the whole sweep if `train` would refuse a group, two are alike, or code changed."""
    from wizard_train.distributed import under_torchrun  # these two load torch
    from wizard_train.trainer import check

    if under_torchrun():
        raise WizardError("a sweep starts its own processes, so it cannot run under torchrun")
    trained = dict[str, str]()  # the groups' names, by the settings that their runs would have
    for group in plan.groups:
        try:
            with_seed(group.config, group.config.seed + plan.seeds - 1)  # it may be too large
            names = plan.runs(group).values()
            if not can_resume(folder / group.folder):
                config, facts = check(group.config)
                twin = trained.setdefault(grid.in_effect(config, facts["precision"]), group.name)
                if twin != group.name:
                    raise WizardError(
                        f"it would train the same weights as {twin}, because what differs "
                        "between them has no effect on training, given the other settings"
                    )
            elif not set(names) <= set(plan.finished):
                _check_code([Run(folder / name) for name in names], group.config)
        except WizardError as error:
            raise WizardError(f"{group.name}: {error}") from None


def _check_code(runs: list[Run], config: Config) -> None:
    """A group's runs all began with the same code, so any that is set up can stand for them."""
    run = next(filter(is_set_up, runs), None)
    if run and (changes := changed_code(run, find_code(config, run))):
        raise WizardError(f"{'; '.join(changes)}. New code needs a new sweep")


def _set_up(folder: Path, plan: Plan) -> dict[Path, Config]:
    """Makes the missing run folders, and returns the unfinished ones in the order to train them.

    All are made now, so that each has a copy of the user's code as it is now.
    """
    from wizard_train.trainer import plan_seeds

    unfinished = {}
    for group in plan.groups:
        runs, home = plan.runs(group), folder / group.folder
        if not can_resume(home):
            plan_seeds(group.config, plan.seeds, home)
        add_seeds(home, runs)
        for seed, name in runs.items():
            if name not in plan.finished:
                unfinished[folder / name] = with_seed(group.config, seed)
    # Seed by seed, so that the groups of a stopped sweep have about as many runs each.
    return dict(sorted(unfinished.items(), key=lambda item: item[1].seed))


def _train(
    folder: Path,
    plan: Plan,
    unfinished: dict[Path, Config],
    parallel: int | None,
    ray: str | None,
    progress: Progress,
) -> None:
    """Trains the unfinished runs, and notes in the manifest how each one ended."""
    if ray:
        endings = launchers.on_ray(unfinished, parallel or len(unfinished), ray)
        where = "on Ray"
    else:
        workers = max(config.workers + config.actors for config in unfinished.values())
        parallel = min(parallel or max(loky.cpu_count() // workers, 1), len(unfinished))
        endings = launchers.in_processes(list(unfinished), parallel)
        where = f"{parallel} at a time" + f", with up to {workers} workers each" * (workers > 1)
    total = plan.seeds * len(plan.groups)
    progress(len(plan.finished), total, f"Training {len(unfinished)} of {total} runs, {where}.")
    with closing(endings):
        for path, failure in endings:
            name = path.relative_to(folder).as_posix()
            if failure:
                plan = plan.changed(failed=plan.failed | {name: failure.cause})
                text = failure.details or f"{failure.cause}\n"
                write_whole(path / ERROR_LOG, text.encode(errors="backslashreplace"))
            else:
                plan = plan.changed(finished=(*plan.finished, name))
            write_plan(folder, plan)
            news = f"{path} failed: {failure.cause}" if failure else f"{path} has finished."
            progress(len(plan.finished) + len(plan.failed), total, news)
