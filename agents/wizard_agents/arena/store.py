"""The results folder: a manifest, and one Parquet file of rows for each finished chunk."""

import json
import shutil
import tempfile
import weakref
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

import pandas as pd
import pyarrow
from pydantic import ConfigDict, Field, NonNegativeInt, PositiveInt

from wizard_agents.arena.running.chunks import Chunk
from wizard_agents.loading.users.options import BotOptions, Illegal
from wizard_env import Record, WizardError
from wizard_env.records.files import find_game
from wizard_env.support import folders
from wizard_env.support.checks import check_int
from wizard_env.support.files import parse_json, read_text, write_whole
from wizard_env.support.settings import Section, validate

FORMAT, VERSION = "wizard-results", 2
MANIFEST = "results.json"
_MAX_COUNTS = 1 << 22  # bytes in a chunk's file of counts


class ContestSettings(Section):
    """All that decides a contest's rows. A manifest holds these beside its format and notes."""

    model_config = ConfigDict(extra="ignore", strict=True)

    kind: Literal["match", "tournament"]
    entrants: list[str]
    """The agents' full names. In a match, the one that sits alone is first."""
    hashes: dict[str, str] = Field(default_factory=dict)
    """The SHA-256 of the agents' weights and code, by name."""
    rules: dict[str, Any]
    """As `Rules.to_dict` gives them."""
    games: PositiveInt
    """The games in the schedule, which is `games_asked` rounded up to whole rotations."""
    games_asked: PositiveInt
    seed: NonNegativeInt
    chunk: PositiveInt
    """The games in each file of rows."""
    records: bool
    """Whether every game is also kept as a record."""
    labels: dict[str, str] = Field(default_factory=dict)
    """The real spec behind each label."""
    sealed: bool = False
    """Whether no deal is repeated, and no process of a user's bot holds two seats of a game."""
    illegal: Illegal = BotOptions.illegal
    """Like the next two, it is an option of `wizard_agents.load`."""
    retries: PositiveInt = BotOptions.retries
    skip_forced: bool = False


class _Counts(Section):
    bots: dict[str, dict[str, NonNegativeInt]]


class Store:
    """Reads and writes one results folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def temporary(cls) -> Self:
        """A store in a new folder, which is deleted once nothing refers to the store."""
        store = cls(Path(tempfile.mkdtemp(prefix="wizard-")))
        weakref.finalize(store, shutil.rmtree, store.folder, ignore_errors=True)
        return store

    def manifest(self) -> dict[str, Any]:
        """The whole manifest once its settings are checked, with defaults for any it lacks."""
        if not (path := self.folder / MANIFEST).exists():
            raise WizardError(f"{self.folder} holds no results: it has no {MANIFEST}")
        manifest = folders.read_manifest(path, FORMAT, VERSION)
        return manifest | validate(ContestSettings, manifest, str(path)).model_dump()

    def begin(
        self, contest: ContestSettings, notes: dict[str, Any], digests_v1: Mapping[str, str]
    ) -> None:
        """Starts a folder, or checks that the one to resume has the same settings.

        `notes` are stored in the manifest too, but are not compared. `digests_v1` maps the hash of
        a bot to the one that a folder of version 1 has for it.
        """
        settings = contest.model_dump()
        if (self.folder / MANIFEST).exists():
            if (stored := self.manifest())["version"] == 1:
                hashes = contest.hashes.items()
                settings["hashes"] = {name: digests_v1.get(sha, sha) for name, sha in hashes}
            if differences := list(folders.differences(stored, settings)):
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
        """Saves a chunk. Its rows are written last, because they mark it as finished."""
        if chunk.records:
            (self.folder / "records").mkdir(exist_ok=True)
            write_whole(self._path("records", chunk.number, "jsonl"), chunk.records)
        if chunk.counts:
            (self.folder / "answers").mkdir(exist_ok=True)
            text = json.dumps({"bots": chunk.counts}) + "\n"
            write_whole(self._path("answers", chunk.number, "json"), text)
        chunk.rows.attrs = self.manifest()
        data = chunk.rows.to_parquet(index=False, compression="zstd")
        write_whole(self._path("rows", chunk.number, "parquet"), data)

    def counts(self) -> dict[str, Counter[str]]:
        """The counts of each user's bot, summed over the finished chunks."""
        totals: dict[str, Counter[str]] = {}
        paths = (self._path("answers", number, "json") for number in self.finished())
        for path in filter(Path.exists, paths):
            try:
                bots = _Counts(**parse_json(read_text(path, _MAX_COUNTS))).bots
            except (WizardError, TypeError):
                raise WizardError(f"{path} is damaged; delete its rows, and resume") from None
            for name, counts in bots.items():
                totals.setdefault(name, Counter()).update(counts)
        return totals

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
