"""The files of a run."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
import tomli_w

from wizard_agents import folders
from wizard_agents.specs import WEIGHTS_FILE
from wizard_env import WizardError
from wizard_env.files import read_text, write_whole
from wizard_train.config import Config, load_config

FORMAT, VERSION = "wizard-run", 1
MANIFEST = "run.json"
_MAX_METRICS = 1 << 31


class Run:
    """A run folder, finished or not."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self.weights = self.folder / WEIGHTS_FILE
        self.checkpoint = self.folder / "checkpoint.pt"
        self.curve = self.folder / "curve.png"
        self._metrics = self.folder / "metrics.jsonl"

    def manifest(self) -> dict[str, Any]:
        """The format, library versions, the number of processes, and an exploiter's gain."""
        if not (self.folder / MANIFEST).exists():
            raise WizardError(f"{self.folder} is not a run folder: it has no {MANIFEST}")
        return folders.read_manifest(self.folder / MANIFEST, FORMAT, VERSION)

    def seeds(self) -> list["Run"]:
        """The runs of a folder of seeds; of a single run, itself."""
        found = sorted(self.folder.glob(f"seed-*/{MANIFEST}"), key=lambda p: (len(str(p)), p))
        return [Run(path.parent) for path in found] or [self]

    def config(self) -> Config:
        self.manifest()
        return load_config(self.folder / "config.toml")

    def metrics(self) -> pd.DataFrame:
        """One row an update. Evaluations are the columns `OPPONENT/win_share` and so on."""
        return pd.DataFrame(self._lines())

    def _lines(self) -> list[dict[str, Any]]:
        self.manifest()
        text = read_text(self._metrics, _MAX_METRICS) if self._metrics.exists() else ""
        try:  # what follows the last line end is a line that a kill cut short
            return [json.loads(line) for line in text.split("\n")[:-1] if line.strip()]
        except ValueError as error:
            raise WizardError(f"{self._metrics} is damaged: {error}") from None

    def _create(self, config: Config) -> None:
        if not folders.is_unused(self.folder):
            raise WizardError(f"{self.folder} is not empty, and a run never overwrites anything")
        self._write_config(config)
        header = {"format": FORMAT, "version": VERSION, "versions": folders.versions()}
        folders.write_manifest(self.folder / MANIFEST, header)

    def _write_config(self, config: Config) -> None:
        write_whole(self.folder / "config.toml", tomli_w.dumps(config.model_dump()))

    def _note(self, **facts: Any) -> None:
        folders.write_manifest(self.folder / MANIFEST, self.manifest() | facts)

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
