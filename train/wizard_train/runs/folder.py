"""A run's folder: its manifest, config and metrics. Whoever writes to it holds its lock."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import tomli_w

from wizard_agents import folders
from wizard_agents.specs.loading import WEIGHTS_FILE
from wizard_agents.specs.parts import Part
from wizard_agents.specs.syntax import shown_names
from wizard_env import WizardError
from wizard_env.support.files import parse_json, read_text, user_path, write_whole
from wizard_train.config import Config, load_config

if TYPE_CHECKING:
    import pandas as pd

FORMAT, VERSION = "wizard-run", 2  # Version 2 adds `precision` and `code` to the manifest.
MANIFEST, CONFIG, METRICS = "run.json", "config.toml", "metrics.jsonl"
SEEDS_PLAN = "pending-seeds.json"  # in a folder of seeds, until each seed has its run folder
SWEEP_PLAN = "sweep.json"
NASH_CONV = "nash_conv"  # the metric that `evaluation.exploitability` adds
SAMPLED_NASH_CONV = "sampled_nash_conv"  # the same for the policy that samples
CLONE = "clone"  # the entry of a clone's manifest that names its games
CLONE_SETTINGS = ["encoder", "network", "optimizer", "evaluation", "seed", "start", "grow"]
CLONE_SETTINGS += ["device", "precision", "tensorboard"]  # All these can be chosen for a clone.
AGREEMENT = "held_out_agreement"  # a clone's metric: the share of its teacher's moves that it makes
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
        if _is_unused(self):
            raise WizardError(f"{self.folder} was stopped before it began; train into it again")
        return load_config(self.folder / CONFIG)

    def metrics(self) -> "pd.DataFrame":
        """One row an update. Evaluations are the columns `OPPONENT/win_share` and so on."""
        import pandas as pd  # It is slow to load, and actors never need it.

        return pd.DataFrame(map(_under_labels, _read_metrics(self)))


def opponents_in(metrics: Iterable[str]) -> list[str]:
    """The opponents that were evaluated against, given the names of a run's metrics."""
    return [name.removesuffix("/margin") for name in metrics if name.endswith("/margin")]


def renamed_metric(metric: str, opponents: Mapping[str, str]) -> str:
    """Its name, with the opponent's new name in it if `opponents` has one."""
    opponent, slash, measure = metric.rpartition("/")
    return opponents.get(opponent, opponent) + slash + measure


def _under_labels(line: dict[str, Any]) -> dict[str, Any]:
    """Older runs logged an opponent that has a label under its whole spec."""
    names = shown_names(opponents_in(line))
    return {renamed_metric(metric, names): value for metric, value in line.items()}


def _read_metrics(run: Run) -> list[dict[str, Any]]:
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


def log_metrics(run: Run, metrics: dict[str, Any]) -> None:
    """Appends one update's metrics."""
    try:
        with (run.folder / METRICS).open("a", encoding="utf-8") as file:
            file.write(json.dumps(metrics) + "\n")
    except OSError as error:
        raise WizardError(f"cannot write {run.folder / METRICS}: {error.strerror}") from None


def rewind_metrics(run: Run, update: int) -> None:
    """Drops the metrics after `update`, because those updates will be played again."""
    kept = (line for line in _read_metrics(run) if line["update"] <= update)
    write_whole(run.folder / METRICS, "".join(json.dumps(line) + "\n" for line in kept))


class Template(NamedTuple):
    """What a run's folder is made from."""

    config: Config
    facts: dict[str, Any]  # for the manifest
    code: Mapping[str, Part]  # the user's, by role


def create(run: Run, template: Template) -> None:
    """Sets up a new run. Wherever this is stopped, the folder can be resumed or used again."""
    check_unused(run)
    header = {"format": FORMAT, "version": VERSION, "versions": folders.versions()}
    try:
        folders.write_manifest(run.folder / MANIFEST, header | template.facts)
        write_config(run, template.config, template.code)
    finally:
        if not is_set_up(run):
            (run.folder / MANIFEST).unlink(missing_ok=True)


def write_config(run: Run, config: Config, code: Mapping[str, Part]) -> None:
    """Stores the settings, and a copy of the user's `code` that they name."""
    write_whole(run.folder / CONFIG, tomli_w.dumps(config.model_dump()))
    for part in code.values():
        part.copy_into(run.folder)


def update_manifest(run: Run, **facts: Any) -> None:
    """Adds `facts` to the manifest, and removes those given as None."""
    merged = run.manifest() | facts | {"version": VERSION}
    kept = {key: value for key, value in merged.items() if value is not None}
    folders.write_manifest(run.folder / MANIFEST, kept)


def facts_of(run: Run) -> dict[str, Any]:
    """What a run's manifest has in common with its other seeds': classes, hashes and so on."""
    own = {"format", "version", "versions", "gain"}
    return {key: value for key, value in run.manifest().items() if key not in own}


def is_sweep(folder: Path) -> bool:
    return (folder / SWEEP_PLAN).exists()


def is_set_up(run: Run) -> bool:
    """Whether the folder has its manifest and config, and so can be resumed."""
    return (run.folder / MANIFEST).exists() and (run.folder / CONFIG).exists()


def check_unused(run: Run) -> None:
    if not _is_unused(run):
        raise WizardError(f"{run.folder} is not empty, and a run never overwrites anything")


def _is_unused(run: Run) -> bool:
    """Whether the folder is empty, but for the manifest that a kill during set-up may have left."""
    if [path.name for path in run.folder.glob("[!.]*")] != [MANIFEST]:
        return folders.is_unused(run.folder)
    try:
        run.manifest()
    except WizardError:  # somebody else's file of that name
        return False
    return True
