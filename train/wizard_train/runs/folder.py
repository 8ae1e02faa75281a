"""The files of a run."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
import tomli_w

from wizard_agents.loading.specs import WEIGHTS_FILE
from wizard_env import WizardError
from wizard_env.support import folders
from wizard_env.support.files import parse_json, read_text, user_path, write_whole
from wizard_train.config import Config, load_config

FORMAT, VERSION = "wizard-run", 1
MANIFEST = "run.json"
SEEDS_PLAN = "pending-seeds.json"  # in a folder of seeds, until each seed has its run folder
_MAX_METRICS = 1 << 31


class Run:
    """A run folder, finished or not."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = user_path(folder)
        self.weights = self.folder / WEIGHTS_FILE
        self.checkpoint = self.folder / "checkpoint.pt"
        self.curve = self.folder / "curve.png"
        self._config = self.folder / "config.toml"
        self._metrics = self.folder / "metrics.jsonl"

    def manifest(self) -> dict[str, Any]:
        """The format, library versions, the number of processes, and an exploiter's gain."""
        if not (self.folder / MANIFEST).exists():
            raise WizardError(f"{self.folder} is not a run folder: it has no {MANIFEST}")
        return folders.read_manifest(self.folder / MANIFEST, FORMAT, VERSION)

    def seeds(self) -> list["Run"]:
        """The runs of a folder of seeds; of a single run, itself."""
        if (self.folder / SEEDS_PLAN).exists():
            raise WizardError(
                f"{self.folder} was stopped while its seeds were being set up; "
                "continue it with wizard train --resume"
            )
        found = sorted(self.folder.glob(f"seed-*/{MANIFEST}"), key=lambda p: (len(str(p)), p))
        return [Run(path.parent) for path in found] or [self]

    def config(self) -> Config:
        self.manifest()
        if self._is_unused():
            raise WizardError(f"{self.folder} was stopped before it began; train into it again")
        return load_config(self._config)

    def metrics(self) -> pd.DataFrame:
        """One row an update. Evaluations are the columns `OPPONENT/win_share` and so on."""
        return pd.DataFrame(self._lines())

    def _lines(self) -> list[dict[str, Any]]:
        self.manifest()
        text = read_text(self._metrics, _MAX_METRICS) if self._metrics.exists() else ""
        try:  # what follows the last line end is a line that a kill cut short
            lines = [parse_json(line) for line in text.split("\n")[:-1] if line.strip()]
        except WizardError as error:
            raise WizardError(f"{self._metrics} is damaged: {error}") from None
        if not all(isinstance(line, dict) and type(line.get("update")) is int for line in lines):
            raise WizardError(f"{self._metrics} is damaged: a line has no update number")
        return lines

    def _is_made(self) -> bool:
        return (self.folder / MANIFEST).exists() and self._config.exists()

    def _is_unused(self) -> bool:
        """Whether it is empty, but for the manifest that a kill in `_create` may have left."""
        if [path.name for path in self.folder.glob("[!.]*")] != [MANIFEST]:
            return folders.is_unused(self.folder)
        try:
            self.manifest()
        except WizardError:  # somebody else's file of that name
            return False
        return True

    def _check_unused(self) -> None:
        if not self._is_unused():
            raise WizardError(f"{self.folder} is not empty, and a run never overwrites anything")

    def _create(self, config: Config, facts: dict[str, Any]) -> None:
        """Wherever this is stopped, the folder can be either resumed or used again."""
        self._check_unused()
        header = {"format": FORMAT, "version": VERSION, "versions": folders.versions()}
        folders.write_manifest(self.folder / MANIFEST, header | facts)
        try:
            self._write_config(config)
        except BaseException:
            self._config.unlink(missing_ok=True)
            (self.folder / MANIFEST).unlink()
            raise

    def _write_config(self, config: Config) -> None:
        write_whole(self._config, tomli_w.dumps(config.model_dump()))

    def _note(self, **facts: Any) -> None:
        """Adds `facts` to the manifest, and removes those given as None."""
        kept = {key: fact for key, fact in (self.manifest() | facts).items() if fact is not None}
        folders.write_manifest(self.folder / MANIFEST, kept)

    def _log(self, metrics: dict[str, Any]) -> None:
        try:
            with self._metrics.open("a", encoding="utf-8") as file:
                file.write(json.dumps(metrics) + "\n")
        except OSError as error:
            raise WizardError(f"cannot write {self._metrics}: {error.strerror}") from None

    def _rewind(self, update: int) -> None:
        """Drops the metrics of updates that will be played again."""
        kept = (line for line in self._lines() if line["update"] <= update)
        write_whole(self._metrics, "".join(json.dumps(line) + "\n" for line in kept))
