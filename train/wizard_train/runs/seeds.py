"""Setting up a folder of seeds: one run folder for each, to be trained in turn by `resume`.

The whole plan is written first, as one file, so no seed is lost wherever the set-up is stopped.
"""

from pathlib import Path
from typing import Any

from wizard_env import WizardError
from wizard_env.support import folders
from wizard_env.support.checks import check_int
from wizard_env.support.settings import validate
from wizard_train.config import Config
from wizard_train.runs.folder import SEEDS_PLAN, Run

FORMAT, VERSION = "wizard-seeds", 1
MAX_SEEDS = 1000


def plan_seeds(config: Config, count: int, folder: Path) -> None:
    """Notes in the new `folder` that it is to hold `count` seeds, from the config's own."""
    from wizard_train.trainer import check_config  # loads torch

    _with_seed(config, config.seed + count - 1)  # refuses a last seed that is too large
    config, facts = check_config(config, folder)
    plan = {"seeds": count, "config": config.model_dump(mode="json"), "facts": facts}
    with folders.locked(folder):
        Run(folder)._check_unused()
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
            for seed in range(config.seed, config.seed + count):
                if not (run := Run(folder / f"seed-{seed}"))._is_made():
                    with folders.locked(run.folder):
                        run._create(_with_seed(config, seed), plan["facts"])
            path.unlink()
    return Run(folder).seeds()


def can_resume(folder: Path) -> bool:
    """Whether `folder` holds a run, seeds or a plan for them."""
    return (folder / SEEDS_PLAN).exists() or all(run._is_made() for run in Run(folder).seeds())


def _with_seed(config: Config, seed: int) -> Config:
    settings: dict[str, Any] = dict(config, seed=seed)
    return Config(**settings)
