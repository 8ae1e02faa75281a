"""The results folder: a manifest, and one Parquet file of rows for each finished chunk."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow

from wizard_agents.arena.running.chunks import Chunk
from wizard_env import Record, WizardError
from wizard_env.records.files import find_game
from wizard_env.support import folders
from wizard_env.support.checks import check_int
from wizard_env.support.files import write_whole

FORMAT, VERSION = "wizard-results", 1
MANIFEST = "results.json"
_NEEDED = ("kind", "entrants", "rules", "games", "games_asked", "seed", "chunk", "records")


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def manifest(self) -> dict[str, Any]:
        if not (self.folder / MANIFEST).exists():
            raise WizardError(f"{self.folder} holds no results: it has no {MANIFEST}")
        manifest = folders.read_manifest(self.folder / MANIFEST, FORMAT, VERSION)
        if missing := [key for key in _NEEDED if key not in manifest]:
            raise WizardError(f"{self.folder / MANIFEST} lacks {', '.join(missing)}")
        return manifest

    def begin(self, settings: dict[str, Any], notes: dict[str, Any]) -> None:
        """Starts a folder, or checks that the one to resume has the same `settings`."""
        if (self.folder / MANIFEST).exists():
            if differences := list(folders.differences(self.manifest(), settings)):
                raise WizardError(
                    f"{self.folder} was started with other settings: {'; '.join(differences)}. "
                    "Choose another folder to start anew"
                )
        elif folders.is_unused(self.folder):
            header = {"format": FORMAT, "version": VERSION}
            manifest = header | settings | notes | {"versions": folders.versions()}
            folders.write_manifest(self.folder / MANIFEST, manifest)
        else:
            raise WizardError(f"{self.folder} is in use for something else; choose a new folder")
        (self.folder / "rows").mkdir(exist_ok=True)

    def finished(self) -> list[int]:
        """The numbers of the chunks that are saved, in order."""
        numbers = (path.stem.removeprefix("part-") for path in self.folder.glob("rows/*.parquet"))
        return sorted(map(int, filter(str.isdecimal, numbers)))

    def game(self, number: int) -> tuple[Record, int]:
        """The record of one game, read from its own chunk alone, and the games in all."""
        manifest = self.manifest()
        number = check_int("--game", number, 0, manifest["games"] - 1)
        chunk, place = divmod(number, manifest["chunk"])
        if not (path := self._path("records", chunk, "jsonl")).exists():
            raise WizardError(f"{self.folder} lacks game {number}; resume it first")
        return find_game(path, place), manifest["games"]

    def add(self, chunk: Chunk) -> None:
        if chunk.records:  # first, because the rows mark the chunk as done
            (self.folder / "records").mkdir(exist_ok=True)
            write_whole(self._path("records", chunk.number, "jsonl"), chunk.records)
        chunk.rows.attrs = self.manifest()
        data = chunk.rows.to_parquet(index=False, compression="zstd")
        write_whole(self._path("rows", chunk.number, "parquet"), data)

    def parts(self, columns: Sequence[str] | None = None) -> Iterator[pd.DataFrame]:
        """The rows, a chunk at a time."""
        if not (paths := [self._path("rows", number, "parquet") for number in self.finished()]):
            raise WizardError(f"{self.folder} has no finished games yet")
        for path in paths:
            try:
                rows = pd.read_parquet(path, columns=columns)
            except (pyarrow.ArrowException, OSError):
                raise WizardError(f"{path} is damaged; delete it and resume") from None
            rows.attrs = {}  # pandas would copy them at every operation
            yield rows

    def _path(self, kind: str, number: int, suffix: str) -> Path:
        return self.folder / kind / f"part-{number:07}.{suffix}"
