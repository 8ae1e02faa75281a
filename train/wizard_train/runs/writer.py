"""Writing a run folder's manifest, config and metrics."""

import json
from typing import Any

import tomli_w

from wizard_env import WizardError
from wizard_env.support import folders
from wizard_env.support.files import write_whole
from wizard_train.config import Config
from wizard_train.runs.folder import (
    CONFIG,
    FORMAT,
    MANIFEST,
    METRICS,
    VERSION,
    Run,
    is_unused,
    read_metrics,
)


class RunWriter:
    """Writes the files that `run` reads. The caller holds the folder's lock while it writes."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._manifest = run.folder / MANIFEST
        self._config = run.folder / CONFIG
        self._metrics = run.folder / METRICS

    def check_unused(self) -> None:
        """Refuses a folder that holds anything which a new run would overwrite."""
        if not is_unused(self._run):
            raise WizardError(
                f"{self._run.folder} is not empty, and a run never overwrites anything"
            )

    def create(self, config: Config, facts: dict[str, Any]) -> None:
        """Sets up a new run. Wherever this is stopped, the folder can be resumed or used again."""
        self.check_unused()
        header = {"format": FORMAT, "version": VERSION, "versions": folders.versions()}
        folders.write_manifest(self._manifest, header | facts)
        try:
            self.write_config(config)
        except BaseException:
            self._config.unlink(missing_ok=True)
            self._manifest.unlink()
            raise

    def write_config(self, config: Config) -> None:
        write_whole(self._config, tomli_w.dumps(config.model_dump()))

    def update_manifest(self, **facts: Any) -> None:
        """Adds `facts` to the manifest, and removes those given as None."""
        merged = self._run.manifest() | facts
        folders.write_manifest(self._manifest, {k: v for k, v in merged.items() if v is not None})

    def log(self, metrics: dict[str, Any]) -> None:
        """Appends one update's metrics."""
        try:
            with self._metrics.open("a", encoding="utf-8") as file:
                file.write(json.dumps(metrics) + "\n")
        except OSError as error:
            raise WizardError(f"cannot write {self._metrics}: {error.strerror}") from None

    def rewind(self, update: int) -> None:
        """Drops the metrics after `update`, because those updates will be played again."""
        kept = (line for line in read_metrics(self._run) if line["update"] <= update)
        write_whole(self._metrics, "".join(json.dumps(line) + "\n" for line in kept))
