"""The results folder: a manifest, and one Parquet file of rows for each finished chunk."""

import json
import logging
import shutil
import tempfile
import weakref
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import count, product
from pathlib import Path
from typing import Any, Self

import pandas as pd
import pyarrow
from pydantic import ConfigDict, Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from wizard_agents.agent import Agent, all_hashes
from wizard_agents.arena.running import journal
from wizard_agents.arena.running.chunks import Chunk
from wizard_agents.arena.running.plan import Kind, Plan, Stage
from wizard_agents.hosting.agent import user_agents
from wizard_agents.hosting.options import BotOptions, Illegal
from wizard_agents.report_files import outdating_reports
from wizard_agents.specs import versions
from wizard_env import Record, Rules, WizardError
from wizard_env.records.files import find_game
from wizard_env.support import folders
from wizard_env.support.files import read_text, write_whole
from wizard_env.support.settings import Section, validate

FORMAT, VERSION = "wizard-results", 4  # Version 4 adds to `Answers`, and has journals.
MANIFEST = "results.json"
_FILES = {"rows": "parquet", "records": "jsonl", "answers": "json"}  # of a chunk, by their folder
_MAX_ANSWERS = 1 << 30  # bytes in a chunk's file about users' bots


class StaleError(WizardError):
    """The games in a folder may not be those of the agents that are to go on with it."""


class ContestSettings(Section):
    """All that decides a contest's rows. A manifest holds these beside its format and notes."""

    model_config = ConfigDict(extra="ignore", strict=True)

    kind: Kind
    entrants: list[str]
    """The agents' full names. In a match, the one that sits alone is first. Entrants who joined
    later come after the others."""
    hashes: dict[str, str] = Field(default_factory=dict)
    """The SHA-256 of the agents' weights and code, by name."""
    rules: dict[str, Any]
    """As `Rules.to_dict` gives them."""
    games: PositiveInt
    """The games of all stages: `games_asked` in whole rotations, and any that were superseded."""
    games_asked: PositiveInt
    seed: NonNegativeInt
    chunk: PositiveInt
    """The games in each file of rows. Like the next two, it is the latest `Stage`'s."""
    first_chunk: PositiveInt | None = None
    duels: bool = True
    earlier_stages: list[Stage] = Field(default_factory=list)
    """What the contest was to be before each time that it grew."""
    effect: NonNegativeFloat | None = None
    """The smallest difference that matters to a comparison."""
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


def plan_of(manifest: Mapping[str, Any]) -> Plan:
    """The line-ups and chunks of the contest with this manifest."""
    latest = {name: manifest[name] for name in ("kind", "chunk", "first_chunk", "duels")}
    latest |= {"entrants": len(manifest["entrants"]), "games": manifest["games_asked"]}
    stages = tuple(Stage(**stage) for stage in (*manifest["earlier_stages"], latest))
    return Plan(stages, Rules.from_dict(manifest["rules"]).players, manifest["seed"])


def changed_code(manifest: Mapping[str, Any], agents: Sequence[Agent]) -> list[str]:
    """In words, which of the agents have other code or weights than the manifest notes."""
    hashes = all_hashes(agents)
    if manifest["version"] == 1:  # It hashed users' code in another way.
        digests = {bot.digest: bot.digest_v1 for bot in user_agents(agents)}
        hashes = {name: digests.get(sha, sha) for name, sha in hashes.items()}
    return list(folders.differences(dict(manifest), {"hashes": hashes}))


class Answers(Section):
    """What a chunk keeps about users' bots."""

    bots: dict[str, dict[str, NonNegativeInt]] = Field(default_factory=dict)
    """The counts of each, by the names of `Results.answers`."""
    rejected: list[dict[str, Any]] = Field(default_factory=list)
    """Illegal answers, with the columns of `Results.rejected`."""
    moves: dict[NonNegativeInt, list[NonNegativeInt]] = Field(default_factory=dict)
    """By number, all actions of a few of their games."""


class Store:
    """Reads and writes one results folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._deletion: weakref.finalize[..., Store] | None = None

    @classmethod
    def temporary(cls) -> Self:
        """A store in a new folder, which is deleted once nothing refers to the store."""
        store = cls(Path(tempfile.mkdtemp(prefix="wizard-")))
        store._deletion = weakref.finalize(store, shutil.rmtree, store.folder, ignore_errors=True)
        return store

    @contextmanager
    def keeping_slow_work(self) -> Iterator[None]:
        """If this block fails, a temporary folder that holds a slow bot's answers is kept."""
        try:
            yield
        except BaseException:
            if self._deletion and any(self.folder.glob(f"**/{journal.FOLDER}")):
                self._deletion.detach()
                logging.getLogger(__name__).warning(
                    "The answers so far are kept. To go on, give out=%r.", str(self.folder)
                )
            raise

    def manifest(self) -> dict[str, Any]:
        """The whole manifest once its settings are checked, with defaults for any it lacks."""
        if not (path := self.folder / MANIFEST).exists():
            raise WizardError(f"{self.folder} holds no results: it has no {MANIFEST}")
        manifest = folders.read_manifest(path, FORMAT, VERSION)
        return manifest | validate(ContestSettings, manifest, str(path)).model_dump()

    def begin(self, contest: ContestSettings, notes: dict[str, Any]) -> None:
        """Writes the manifest of a new contest, or of one that has grown, with these `notes`."""
        manifest = {"format": FORMAT, "version": VERSION} | contest.model_dump() | notes
        if not (path := self.folder / MANIFEST).exists():
            if not folders.is_unused(self.folder):
                raise WizardError(
                    f"{self.folder} is in use for something else; choose a new folder"
                )
            begun = {versions.FIELD: versions.current(), "versions": folders.versions()}
            folders.write_manifest(path, manifest | begun)
        elif len((stored := self.manifest())["earlier_stages"]) < len(contest.earlier_stages):
            (self.folder / "stages").mkdir(exist_ok=True)
            write_whole(self._before(contest.earlier_stages), path.read_bytes())
            stored.pop("specs", None)  # They may lack an entrant now.
            with outdating_reports(self.folder):
                folders.write_manifest(path, stored | manifest)
        elif stored["illegal"] != contest.illegal:
            folders.write_manifest(
                path, stored | contest.model_dump(include={"illegal", "retries"})
            )
        (self.folder / "rows").mkdir(exist_ok=True)

    def added_by_growth(self) -> list[int] | None:
        """The saved chunks of the latest growth, or None if the contest has not grown."""
        plan = plan_of(self.manifest())
        if len(plan.stages) == 1:
            return None
        first = len(replace(plan, stages=plan.stages[:-1]))
        return [number for number in self.finished() if number >= first]

    def undo_growth(self) -> None:
        """Puts the contest back as it was before it last grew. The games since go to `undone/`."""
        if (numbers := self.added_by_growth()) is None:
            raise WizardError(f"{self.folder} has not grown, so there is nothing to undo")
        if not (before := self._before(self.manifest()["earlier_stages"])).exists():
            raise WizardError(f"{self.folder} cannot be put back, because {before} is missing")
        if numbers:
            places = (self.folder / "undone" / str(number) for number in count(1))
            aside = next(folder for folder in places if not folder.exists())
            aside.mkdir(parents=True)
            shutil.copy(self.folder / MANIFEST, aside)
        # The manifest changes last, so that after a kill the growth can be resumed or undone.
        with outdating_reports(self.folder):
            for number, kind in product(numbers, _FILES):
                if (path := self._path(kind, number)).exists():
                    (aside / kind).mkdir(exist_ok=True)
                    path.rename(aside / kind / path.name)
            before.replace(self.folder / MANIFEST)

    def growths_undone(self) -> int:
        """How many growths were taken back after they had played games."""
        return sum(1 for _ in self.folder.glob(f"undone/*/{MANIFEST}"))

    def _before(self, earlier_stages: Sequence[object]) -> Path:
        """Where the manifest is kept as it stood before the growth that followed these stages."""
        return self.folder / "stages" / f"{len(earlier_stages)}.json"

    def finished(self) -> list[int]:
        """The numbers of the chunks that are saved, in order."""
        numbers = (path.stem.removeprefix("part-") for path in self.folder.glob("rows/*.parquet"))
        return sorted(map(int, filter(str.isdecimal, numbers)))

    def begun(self) -> list[int]:
        """The numbers of the unfinished chunks of which a slow bot's answers are saved."""
        paths = self.folder.glob(f"{journal.FOLDER}/part-*-*.jsonl")
        numbers = set(map(int, filter(str.isdecimal, (path.stem.split("-")[1] for path in paths))))
        return sorted(numbers - set(self.finished()))

    def record(self, chunk: int, place: int) -> Record | None:
        """The record of the game at this `place` of a chunk, if it was kept."""
        return find_game(path, place) if (path := self._path("records", chunk)).exists() else None

    def add(self, chunk: Chunk) -> None:
        """Saves a chunk. Its rows are written last, because they mark it as finished."""
        if chunk.records:
            (self.folder / "records").mkdir(exist_ok=True)
            write_whole(self._path("records", chunk.number), chunk.records)
        if chunk.answers:
            (self.folder / "answers").mkdir(exist_ok=True)
            write_whole(self._path("answers", chunk.number), json.dumps(chunk.answers) + "\n")
        chunk.rows.attrs = self.manifest()
        data = chunk.rows.to_parquet(index=False, compression="zstd")
        write_whole(self._path("rows", chunk.number), data)
        for path in self.folder.glob(f"{journal.FOLDER}/part-{chunk.number:07}-*.jsonl"):
            path.unlink()

    def counts(self) -> dict[str, Counter[str]]:
        """The counts of each user's bot, summed over the finished chunks."""
        totals: dict[str, Counter[str]] = {}
        for number in self.finished():
            for name, counts in self.answers(number).bots.items():
                totals.setdefault(name, Counter()).update(counts)
        return totals

    def answers(self, chunk: int) -> Answers:
        if not (path := self._path("answers", chunk)).exists():
            return Answers()
        try:
            return Answers.model_validate_json(read_text(path, _MAX_ANSWERS))
        except ValueError:
            raise WizardError(f"{path} is damaged; delete its rows, and resume") from None

    def parts(
        self, columns: Sequence[str] | None = None, chunks: Iterable[int] | None = None
    ) -> Iterator[pd.DataFrame]:
        """The rows, a chunk at a time: of these `chunks`, or of all that are finished."""
        numbers = self.finished() if chunks is None else chunks
        if not (paths := [self._path("rows", number) for number in numbers]):
            raise WizardError(f"{self.folder} has no finished games yet")
        for path in paths:
            try:
                rows = pd.read_parquet(path, columns=columns)
            except (pyarrow.ArrowException, OSError):
                raise WizardError(f"{path} is damaged; delete it and resume") from None
            rows.attrs = {}  # pandas would copy them at every operation
            yield rows

    def _path(self, kind: str, number: int) -> Path:
        return self.folder / kind / f"part-{number:07}.{_FILES[kind]}"
