"""Reading a run folder. `writer.py` writes one."""

from pathlib import Path
from typing import Any

import pandas as pd

from wizard_agents.specs.trained import WEIGHTS_FILE
from wizard_env import WizardError
from wizard_env.support import folders
from wizard_env.support.files import parse_json, read_text, user_path
from wizard_train.config import Config, load_config

FORMAT, VERSION = "wizard-run", 2  # Version 2 adds `precision` and `code` to the manifest.
MANIFEST, CONFIG, METRICS = "run.json", "config.toml", "metrics.jsonl"
SEEDS_PLAN = "pending-seeds.json"  # in a folder of seeds, until each seed has its run folder
NASH_CONV = "nash_conv"  # the metric that `evaluation.exploitability` adds
_MAX_METRICS = 1 << 31


class Run:
    """Reads a run folder, finished or not.

    Args:
        folder: The folder that `train` wrote, or a folder of seeds.

    Attributes:
        folder: That folder, as a path.
        weights: The path of the agent's weights, as of the last checkpoint.
        checkpoint: The path of the checkpoint that `resume` continues from.
        curve: The path of the learning curve's picture.
    """

    def __init__(self, folder: str | Path) -> None:
        self.folder = user_path(folder)
        self.weights = self.folder / WEIGHTS_FILE
        self.checkpoint = self.folder / "checkpoint.pt"
        self.curve = self.folder / "curve.png"

    def manifest(self) -> dict[str, Any]:
        """The format, library versions, the number of processes, and an exploiter's gain."""
        if not (self.folder / MANIFEST).exists():
            raise WizardError(f"{self.folder} is not a run folder: it has no {MANIFEST}")
        return folders.read_manifest(self.folder / MANIFEST, FORMAT, VERSION)

    def seeds(self) -> list["Run"]:
        """The runs in a folder of seeds. For a single run, the list holds only that run."""
        if (self.folder / SEEDS_PLAN).exists():
            raise WizardError(
                f"{self.folder} was stopped while its seeds were being set up; "
                "continue it with wizard train --resume"
            )
        found = sorted(self.folder.glob(f"seed-*/{MANIFEST}"), key=lambda p: (len(str(p)), p))
        return [Run(path.parent) for path in found] or [self]

    def config(self) -> Config:
        """The run's settings, with every default filled in."""
        self.manifest()
        if is_unused(self):
            raise WizardError(f"{self.folder} was stopped before it began; train into it again")
        return load_config(self.folder / CONFIG)

    def metrics(self) -> pd.DataFrame:
        """One row an update. Evaluations are the columns `OPPONENT/win_share` and so on."""
        return pd.DataFrame(read_metrics(self))


def read_metrics(run: Run) -> list[dict[str, Any]]:
    """The metrics of each update, as they were logged."""
    run.manifest()  # refuses a folder that is not a run
    path = run.folder / METRICS
    text = read_text(path, _MAX_METRICS) if path.exists() else ""
    try:  # what follows the last line end is a line that a kill cut short
        lines = [parse_json(line) for line in text.split("\n")[:-1] if line.strip()]
    except WizardError as error:
        raise WizardError(f"{path} is damaged: {error}") from None
    if not all(isinstance(line, dict) and type(line.get("update")) is int for line in lines):
        raise WizardError(f"{path} is damaged: a line has no update number")
    return lines


def is_set_up(run: Run) -> bool:
    """Whether the folder has its manifest and config, and so can be resumed."""
    return (run.folder / MANIFEST).exists() and (run.folder / CONFIG).exists()


def is_unused(run: Run) -> bool:
    """Whether the folder is empty, but for the manifest that a kill during set-up may have left."""
    if [path.name for path in run.folder.glob("[!.]*")] != [MANIFEST]:
        return folders.is_unused(run.folder)
    try:
        run.manifest()
    except WizardError:  # somebody else's file of that name
        return False
    return True
