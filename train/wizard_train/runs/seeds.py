"""Setting up a folder of seeds: one run folder for each, to be trained in turn by `resume`.

The whole plan is written first, as one file, so no seed is lost wherever the set-up is stopped.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from wizard_agents.specs.parts import Part
from wizard_env import WizardError
from wizard_env.support import folders
from wizard_env.support.checks import check_int
from wizard_env.support.settings import validate
from wizard_train.config import Config, own_specs
from wizard_train.runs.code import find_code
from wizard_train.runs.folder import SEEDS_PLAN, Run, is_set_up
from wizard_train.runs.writer import RunWriter

FORMAT, VERSION = "wizard-seeds", 1
MAX_SEEDS = 1000


def write_plan(config: Config, count: int, folder: Path, facts: dict[str, Any]) -> None:
    """Notes in the new `folder` that it is to hold `count` runs, with `facts` in each manifest."""
    plan = {"seeds": count, "config": config.model_dump(mode="json"), "facts": facts}
    with folders.locked(folder):
        RunWriter(Run(folder)).check_unused()
        folders.write_manifest(folder / SEEDS_PLAN, {"format": FORMAT, "version": VERSION} | plan)


def set_up_seeds(folder: Path) -> list[Run]:
    """Makes the run folders that are planned and still missing, and returns all of its runs."""
    if (path := folder / SEEDS_PLAN).exists():
        with folders.locked(folder):
            plan = folders.read_manifest(path, FORMAT, VERSION)
            if not all(isinstance(plan.get(key), dict) for key in ("config", "facts")):
                raise WizardError(f"{path} is damaged: it needs a config and facts")
            config = validate(Config, plan["config"], str(path))
            count = check_int(f"{path}: seeds", plan.get("seeds"), 1, MAX_SEEDS)
            code = [Part.find(spec) for spec in own_specs(config).values() if Part.exists(spec)]
            _create(folder, range(config.seed, config.seed + count), config, plan["facts"], code)
            path.unlink()
    return Run(folder).seeds()


def add_seeds(folder: Path, seeds: Iterable[int]) -> None:
    """Makes a run folder for each of the `seeds` that has none, on the model of the others.

    The new runs get the users' code as the others began with it.
    """
    model = next(filter(is_set_up, set_up_seeds(folder)))
    config = model.config()
    code = list(find_code(config, model, as_begun=True).values())
    _create(folder, seeds, config, facts_of(model), code)


def _create(
    folder: Path, seeds: Iterable[int], config: Config, facts: dict[str, Any], code: list[Part]
) -> None:
    for seed in seeds:
        if not is_set_up(run := Run(folder / f"seed-{seed}")):
            with folders.locked(run.folder):
                RunWriter(run).create(with_seed(config, seed), facts)
                for part in code:
                    part.copy_into(run.folder)


def facts_of(run: Run) -> dict[str, Any]:
    """What a run's manifest has in common with its other seeds': classes, hashes and so on."""
    own = {"format", "version", "versions", "gain"}
    return {key: value for key, value in run.manifest().items() if key not in own}


def can_resume(folder: Path) -> bool:
    """Whether `folder` holds a run, seeds or a plan for them."""
    return (folder / SEEDS_PLAN).exists() or any(is_set_up(run) for run in Run(folder).seeds())


def with_seed(config: Config, seed: int) -> Config:
    settings: dict[str, Any] = dict(config, seed=seed)
    return Config(**settings)
