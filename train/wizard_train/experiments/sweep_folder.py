"""A sweep's folder: a manifest, and a folder of seeds for each point of the grid."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from wizard_env import WizardError
from wizard_env.support import folders
from wizard_env.support.files import user_path
from wizard_env.support.settings import Section, validate
from wizard_train.config import Config
from wizard_train.experiments.grid import MAX_RUNS
from wizard_train.runs.folder import Run

FORMAT, VERSION = "wizard-sweep", 1
MANIFEST = "sweep.json"
ERROR_LOG = "error.txt"  # in the folder of a run that failed
_NAME_LENGTH = 60  # of a group's folder, so that its paths stay within what Windows allows


class PlannedGroup(Section):
    """One point of the grid."""

    name: str
    """The varied settings and their values, as the user gave them."""
    folder: Annotated[str, Field(pattern=r"^\w[\w.-]*$")]
    """The name of its folder of seeds."""
    config: Config
    """The settings of its first seed."""


class Plan(Section):
    """What `sweep.json` holds. A run is named by its path in the sweep, as "GROUP/seed-0"."""

    format: Literal["wizard-sweep"] = "wizard-sweep"
    version: int = VERSION
    seeds: Annotated[int, Field(ge=1, le=MAX_RUNS)]
    """The number of runs in each group."""
    groups: Annotated[tuple[PlannedGroup, ...], Field(min_length=1)]
    """The points of the grid, with the last varied setting changing fastest."""
    finished: tuple[str, ...] = ()
    """The runs that need no more training."""
    failed: dict[str, str] = {}  # noqa: RUF012 (pydantic copies it)
    """Why each run that failed did so."""

    @classmethod
    def of(cls, configs: dict[str, Config], seeds: int) -> "Plan":
        """A new plan for groups with these names and configs."""
        groups = []
        for number, (name, config) in enumerate(configs.items(), 1):
            # The number keeps groups apart whose names differ only in what is left out here.
            words = re.sub(r"[^\w.]+", "-", name, flags=re.ASCII)[:_NAME_LENGTH].strip("-.")
            folder = f"{number:0{len(str(len(configs)))}}-{words}".rstrip("-")
            groups.append(PlannedGroup(name=name, folder=folder, config=config))
        return cls(seeds=seeds, groups=tuple(groups))

    def runs(self, group: PlannedGroup) -> dict[int, str]:
        """The names of a group's runs, by seed."""
        first = group.config.seed
        return {seed: f"{group.folder}/seed-{seed}" for seed in range(first, first + self.seeds)}

    def changed(self, **changes: Any) -> "Plan":
        return self.model_copy(update=changes)


def is_sweep(folder: Path) -> bool:
    return (folder / MANIFEST).exists()


def read_plan(folder: Path) -> Plan:
    if not is_sweep(folder):
        raise WizardError(f"{folder} is not a sweep: it has no {MANIFEST}")
    path = folder / MANIFEST
    return validate(Plan, folders.read_manifest(path, FORMAT, VERSION), str(path))


def write_plan(folder: Path, plan: Plan) -> None:
    folders.write_manifest(folder / MANIFEST, plan.model_dump(mode="json"))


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
        plan = read_plan(self.folder)
        return {
            group.name: [Run(self.folder / name) for name in plan.runs(group).values()]
            for group in plan.groups
        }

    def failures(self) -> dict[Path, str]:
        """Why each run that failed did so, by its folder."""
        return {self.folder / name: cause for name, cause in read_plan(self.folder).failed.items()}
