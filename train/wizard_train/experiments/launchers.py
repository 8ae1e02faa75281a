"""Training many runs at once. `sweeping.py` is to call `run_tasks` itself."""  # MOVED

from collections.abc import Generator, Mapping, Sequence
from pathlib import Path

from wizard_agents.workers import Failure, run_tasks
from wizard_train.config import Config
from wizard_train.runs.folder import Run

Endings = Generator[tuple[Path, Failure | None], None, None]


def in_processes(folders: Sequence[Path], parallel: int) -> Endings:
    return run_tasks(_train, folders, parallel)


def on_ray(configs: Mapping[Path, Config], parallel: int, address: str) -> Endings:
    def needs(folder: Path) -> tuple[int, int]:
        config = configs[folder]
        return config.workers + config.actors, int(config.device == "cuda")

    return run_tasks(_train, configs, parallel, address, needs=needs)


def _train(folder: Path) -> None:
    from wizard_train.parts import Given  # these two load torch
    from wizard_train.trainer import resume_with

    # The user may go on editing their files while a sweep is running.
    resume_with(Given(as_begun=True), Run(folder))
