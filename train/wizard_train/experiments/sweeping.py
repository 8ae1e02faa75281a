"""Sweeps: a grid of settings, each point of which is a group with a run for each seed.

The plan is checked whole and stored first, and then every run's folder is made. Starting and
resuming take the same steps, so a sweep may be stopped at any moment. A folder of seeds is set up
as a sweep of one group. What needs torch is imported on use, so that reading a sweep does not.
"""

import json
import math
import re
from collections.abc import Callable, Collection, Mapping
from contextlib import closing
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal

import loky
from pydantic import Field

from wizard_agents import folders
from wizard_agents.hosting import trust
from wizard_agents.workers import Failure, run_tasks
from wizard_env import WizardError
from wizard_env.support.errors import check_int, require
from wizard_env.support.files import user_path, write_whole
from wizard_env.support.settings import Section, validate
from wizard_train.config import PAST, SELF, Config, as_stored, changed, opponent_shares, with_specs
from wizard_train.runs import folder as files
from wizard_train.runs.folder import SEEDS_PLAN, SWEEP_PLAN, Run, is_set_up, is_sweep
from wizard_train.runs.resuming import check_code, code_behind, find_code

Progress = Callable[[int, int, str], None]
DEFAULT_SEEDS, MAX_RUNS = 5, 1000
_ERROR_LOG = "error.txt"  # in the folder of a run that failed
_NAME_LENGTH = 60  # of a group's folder, so that its paths stay within what Windows allows
_ONLY_OBSERVING = {"evaluation", "exploit_games", "checkpoint_interval", "tensorboard"}


class _Group(Section):
    name: str  # the varied settings and their values, as the user gave them
    folder: Annotated[str, Field(pattern=r"^(\w[\w.-]*|\.)$")]
    config: Config  # of its first seed


class _Plan(Section):
    """What `sweep.json` holds. A run is named by its path in the sweep, as "GROUP/seed-0"."""

    format: Literal["wizard-sweep"] = "wizard-sweep"
    version: int = 1
    seeds: Annotated[int, Field(ge=1, le=MAX_RUNS)]
    groups: Annotated[tuple[_Group, ...], Field(min_length=1)]
    finished: tuple[str, ...] = ()
    failed: dict[str, str] = {}  # noqa: RUF012 (pydantic copies it)

    def runs(self, group: _Group) -> dict[int, str]:
        """The names of a group's runs, by seed."""
        first = group.config.seed
        return {seed: f"{group.folder}/seed-{seed}" for seed in range(first, first + self.seeds)}

    def stored(self, folder: Path, **changes: Any) -> "_Plan":
        """Writes the plan with these `changes`, and returns that."""
        plan = self.model_copy(update=changes)
        folders.write_manifest(folder / SWEEP_PLAN, plan.model_dump(mode="json"))
        return plan


def _read_plan(folder: Path) -> _Plan:
    if not (path := folder / SWEEP_PLAN).exists():
        raise WizardError(f"{folder} is not a sweep: it has no {SWEEP_PLAN}")
    return validate(_Plan, folders.read_manifest(path, "wizard-sweep", 1), str(path))


class Sweep:
    """Reads a sweep's folder, finished or not.

    Args:
        folder: The folder that `sweep` wrote.

    Attributes:
        folder: That folder, as a path.
    """

    def __init__(self, folder: str | Path) -> None:
        self.folder = user_path(folder)

    def __repr__(self) -> str:
        return f"Sweep({str(self.folder)!r})"

    def groups(self) -> dict[str, list[Run]]:
        """The runs of each group, one for each seed, by the group's name."""
        plan = _read_plan(self.folder)
        return {
            group.name: [Run(self.folder / name) for name in plan.runs(group).values()]
            for group in plan.groups
        }

    def failures(self) -> dict[Path, str]:
        """Why each run that failed did so, by its folder."""
        failed = _read_plan(self.folder).failed
        return {self.folder / name: cause for name, cause in failed.items()}


def sweep(
    config: Config,
    vary: Mapping[str, Collection[Any]],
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
    configs, groups = expand(config, vary, seeds), []
    for number, (name, varied) in enumerate(configs.items(), 1):
        # The number keeps groups apart whose names differ only in what is left out here.
        words = re.sub(r"[^\w.]+", "-", name, flags=re.ASCII)[:_NAME_LENGTH].strip("-.")
        place = f"{number:0{len(str(len(configs)))}}-{words}".rstrip("-")
        groups.append(_new_group(name, place, varied))
    if is_sweep(folder := user_path(out)):
        _check_same(_read_plan(folder), groups, folder)
        options: Any = {"parallel": parallel, "ray": ray, "progress": progress}
        return resume_sweep(folder, seeds=seeds, trust_code=trust_code, **options)
    if not folders.is_unused(folder):
        raise WizardError(f"{folder} is not empty, and a sweep never overwrites anything")
    return _run(folder, _Plan(seeds=int(seeds), groups=tuple(groups)), parallel, ray, progress)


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
    plan = _read_plan(folder := user_path(folder))
    if seeds is not None:
        _check_size(len(plan.groups), seeds)
        if seeds < plan.seeds:
            raise WizardError(f"{folder} has {plan.seeds} seeds, and none can be taken away")
        plan = plan.model_copy(update={"seeds": int(seeds)})
    return _run(folder, _trusted(folder, plan, trust_code), parallel, ray, progress)


def plan_seeds(config: Config, count: int, folder: Path) -> None:
    """Makes `count` run folders in the new `folder`, with seeds that count up from the config's."""
    plan = _Plan(seeds=count, groups=(_new_group("", ".", config),))
    templates = _check(folder, plan)
    # With absolute paths to the user's code, the set-up can be completed from any folder.
    specs = {role: part.anywhere for role, part in find_code(config, None).items()}
    stored = {"format": "wizard-seeds", "version": 1, "seeds": count}
    stored["config"] = with_specs(plan.groups[0].config, specs).model_dump(mode="json")
    with folders.locked(folder):
        files.check_unused(Run(folder))
        folders.write_manifest(folder / SEEDS_PLAN, stored)
        _set_up(folder, plan, templates)


def complete_seeds(folder: Path, trust_code: bool) -> None:
    """Makes the run folders that are still missing, if `plan_seeds` was stopped."""
    if (path := folder / SEEDS_PLAN).exists():
        stored = folders.read_manifest(path, "wizard-seeds", 1)
        group = {"name": "", "folder": ".", "config": stored.get("config")}
        plan = validate(_Plan, {"seeds": stored.get("seeds"), "groups": [group]}, str(path))
        templates = _check(folder, _trusted(folder, plan, trust_code))
        with folders.locked(folder):
            _set_up(folder, plan, templates)


def _new_group(name: str, folder: str, config: Config) -> _Group:
    from wizard_train.warm_start import read_start

    # A stored plan cannot tell which settings the user chose, so the start has its say first.
    if config.start and (start := read_start(config)):
        config = start.with_training_settings(config)
    return _Group(name=name, folder=folder, config=config)


def _check_same(stored: _Plan, wanted: list[_Group], folder: Path) -> None:
    other, names = f"{folder} holds another sweep", [group.name for group in stored.groups]
    if names != [group.name for group in wanted]:
        raise WizardError(f"{other}: its groups are {' | '.join(names)}")
    for groups in zip(stored.groups, wanted, strict=True):
        old, new = (group.config.model_dump(mode="json") for group in groups)
        if changes := "; ".join(folders.differences(old, new)):
            raise WizardError(f"{other}: {changes}")


def _trusted(folder: Path, plan: _Plan, trust_code: bool) -> _Plan:
    """A stored plan, once the code of its unfinished groups is found unchanged and is trusted."""
    groups = [group.model_copy(update={"config": as_stored(group.config)}) for group in plan.groups]
    code = []
    for group in groups:
        names = set(plan.runs(group).values())
        begun = [run for name in sorted(names) if is_set_up(run := Run(folder / name))]
        if not begun:
            code += code_behind(group.config, None)
        elif len(begun) < len(names) or not names <= set(plan.finished):
            for run in begun:  # Each has a config of its own, which may have been edited.
                try:
                    check_code(run)
                except WizardError as error:
                    raise WizardError(f"{error}. New code needs a new sweep") from None
                code += code_behind(run.config(), run)
    trust.require(code, folder, trust_code)
    return plan.model_copy(update={"groups": tuple(groups)})


def _check(folder: Path, plan: _Plan) -> list[files.Template]:
    """What each group's runs are made from. Refuses all if `train` would refuse one group."""
    from wizard_train.distributed import under_torchrun
    from wizard_train.trainer import check

    if under_torchrun():
        raise WizardError("seeds and sweeps cannot run under torchrun; start each with --seed")
    templates, trained = [], dict[str, str]()  # the groups' names, by their settings in effect
    for group in plan.groups:
        runs = plan.runs(group)
        try:
            changed(group.config, {"seed": max(runs)})  # It may be too large.
            if run := next(filter(is_set_up, (Run(folder / it) for it in runs.values())), None):
                code = find_code(run.config(), run)
                templates.append(files.Template(run.config(), files.facts_of(run), code))
                continue
            templates.append(new := check(group.config))
            precision = {"precision": new.facts["precision"]}
            effect = [_in_effect(variant) | precision for variant in new.config.all_variants]
            twin = trained.setdefault(json.dumps(effect, sort_keys=True), group.name)
            if twin != group.name:
                raise WizardError(
                    f"it would train the same weights as {twin}, because what differs "
                    "between them has no effect on training, given the other settings"
                )
        except WizardError as error:
            raise WizardError(f"{group.name}: {error}" if group.name else str(error)) from None
    return templates


def _set_up(folder: Path, plan: _Plan, templates: list[files.Template]) -> None:
    """Makes all missing run folders at once, so that each has the user's code as it is now."""
    for group, template in zip(plan.groups, templates, strict=True):
        for seed, name in plan.runs(group).items():
            if not is_set_up(run := Run(folder / name)):
                config = changed(template.config, {"seed": seed})
                with folders.locked(run.folder):
                    files.create(run, template._replace(config=config))
        (folder / group.folder / SEEDS_PLAN).unlink(missing_ok=True)


def _run(
    folder: Path, plan: _Plan, parallel: int | None, ray: str | None, progress: Progress | None
) -> Sweep:
    # Everything that can be refused comes before the folder is made.
    if parallel is not None:
        check_int("parallel", parallel, 1)
    if ray:
        require("ray", "ray")
    templates = _check(folder, plan)
    with folders.locked(folder):
        # A finished run whose folder has been deleted is trained again.
        finished = tuple(name for name in plan.finished if is_set_up(Run(folder / name)))
        plan = plan.stored(folder, finished=finished, failed={})
        _set_up(folder, plan, templates)
        _train(folder, plan, parallel, ray, progress or (lambda *_: None))
    return Sweep(folder)


def _train(
    folder: Path, plan: _Plan, parallel: int | None, ray: str | None, progress: Progress
) -> None:
    """Trains the unfinished runs, and notes in the plan how each one ended."""
    from wizard_train.trainer import resume_trusted

    # They go seed by seed, so that the groups of a stopped sweep have about as many runs each.
    runs = [(*run, group.config) for group in plan.groups for run in plan.runs(group).items()]
    needs = {
        folder / name: (config.workers + config.actors, int(config.device == "cuda"))
        for _, name, config in sorted(runs, key=lambda run: run[0])
        if name not in plan.finished
    }
    if not needs:
        return
    for path in needs:
        (path / _ERROR_LOG).unlink(missing_ok=True)
    cores = max(cores for cores, _ in needs.values())
    room = len(needs) if ray else max(loky.cpu_count() // cores, 1)
    parallel = min(parallel or room, len(needs))
    here = f"{parallel} at a time" + f", with up to {cores} workers each" * (cores > 1)
    news = f"Training {len(needs)} of {len(runs)} runs, {'on Ray' if ray else here}."
    progress(len(plan.finished), len(runs), news)
    endings = run_tasks(resume_trusted, needs, parallel, ray, needs=needs.__getitem__)
    with closing(endings):
        for path, outcome in endings:
            name = path.relative_to(folder).as_posix()
            if isinstance(outcome, Failure):
                text = outcome.details or f"{outcome.cause}\n"
                write_whole(path / _ERROR_LOG, text.encode(errors="backslashreplace"))
                plan = plan.stored(folder, failed=plan.failed | {name: outcome.cause})
                news = f"{path} failed: {outcome.cause}"
            else:
                plan = plan.stored(folder, finished=(*plan.finished, name))
                news = f"{path} has finished."
            progress(len(plan.finished) + len(plan.failed), len(runs), news)


def expand(config: Config, vary: Mapping[str, Collection[Any]], seeds: int) -> dict[str, Config]:
    """The config of each point of the grid by its name, such as "ppo.clip=0.1, ppo.epochs=2"."""
    if not isinstance(config, Config):
        raise WizardError(f"a sweep needs a Config, as load_config gives, and not {config!r}")
    axes = []  # for each setting, its values with their labels
    for setting, values in vary.items():
        if setting == "seed":
            raise WizardError("seed cannot be varied: every group gets the same seeds")
        if isinstance(values, str) or not isinstance(values, Collection) or not len(values):
            raise WizardError(f"{setting} needs a list of values, not {values!r}")
        unnamed = ((f"{setting}={value}", value) for value in values)
        axes.append(list(values.items() if isinstance(values, Mapping) else unnamed))
    _check_size(math.prod(map(len, axes)), seeds)

    configs, names = dict[str, Config](), dict[str, str]()
    for point in product(*axes):
        labels = [str(label) for label, _ in point]
        try:
            varied = changed(config, dict(zip(vary, (value for _, value in point), strict=True)))
        except WizardError as error:
            raise WizardError(f"{', '.join(labels)}: {error}") from None
        # A table is too long for a name, and a function's text differs in every process.
        scoring = f"rules.scoring={varied.rules.points.name}"
        labels = [scoring if it.startswith("rules.scoring=") else it for it in labels]
        name = ", ".join(labels) or "base"
        if (key := varied.model_dump_json()) in names:
            raise WizardError(f"{names[key]} and {name} are the same settings")
        if name in configs:
            raise WizardError(f"two groups would both be called {name}")
        configs[name], names[key] = varied, name
    return configs


def _check_size(groups: int, seeds: int) -> None:
    if (runs := groups * check_int("seeds", seeds, 1)) > MAX_RUNS:
        raise WizardError(
            f"the grid has {runs:,} runs ({groups:,} x {seeds:,} seeds); the limit is {MAX_RUNS:,}"
        )


def _in_effect(config: Config) -> dict[str, Any]:
    """The settings that decide a run's weights."""
    shares = opponent_shares(config)
    if config.company == 1 and not config.exploit:
        shares = {SELF: 1.0}  # The learner has every seat.
    shares = {spec: round(it / sum(shares.values()), 12) for spec, it in shares.items()}
    # A learner of the user's own may read either section.
    is_idle = {
        "ppo": config.learner == "dqn",
        "dqn": config.learner == "ppo",
        "partner": config.learn == "both",
        "company": bool(config.exploit) or shares.keys() == {SELF},
        "mixed_tables": len(shares) == 1,
        "past_interval": PAST not in shares,
        "past_size": PAST not in shares,
        "blank_sheets": not config.carry_scores,
    }
    idle = _ONLY_OBSERVING | {name for name, holds in is_idle.items() if holds}
    settings = config.model_dump(mode="json", exclude=idle) | {"opponents": shares}
    # Beyond the run's length, one interval or size is as good as another.
    if PAST in shares:
        settings["past_interval"] = min(config.past_interval, config.updates)
        snapshots = math.ceil(config.updates / config.past_interval)
        settings["past_size"] = min(config.past_size, snapshots)
    ppo, dqn = config.ppo, config.dqn
    if config.learner == "ppo" and (config.learn == "play" or ppo.entropy + ppo.final_entropy == 0):
        del settings["ppo"]["bid_entropy"]
    if config.learner == "dqn":
        for key in ("memory", "target_interval"):
            settings["dqn"][key] = min(getattr(dqn, key), config.updates)
        if dqn.exploration == dqn.final_exploration:
            del settings["dqn"]["exploration_span"]
    return settings
