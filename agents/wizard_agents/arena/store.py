"""The results folder: a manifest, and one Parquet file of rows for each finished chunk."""

import json
import logging
import shutil
import tempfile
import weakref
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import count, product
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow
from pydantic import ConfigDict, Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from wizard_agents import folders
from wizard_agents.agent import Agent, all_hashes
from wizard_agents.arena import journal
from wizard_agents.arena.chunks import Chunk
from wizard_agents.arena.contest import Contest
from wizard_agents.arena.schedule import Kind, Plan, Stage
from wizard_agents.hosting.agent import user_agents
from wizard_agents.hosting.options import RETRIES, Illegal
from wizard_agents.naming import all_labels
from wizard_agents.report_files import outdating_reports
from wizard_agents.specs import versions
from wizard_agents.transfer import transferred
from wizard_env import Rules, WizardError
from wizard_env.support.files import read_text, user_path, write_whole
from wizard_env.support.settings import Section, validate

FORMAT, VERSION = "wizard-results", 4  # Version 4 adds to `Answers`, and has journals and line-ups.
MANIFEST = "results.json"
FAILURE = "failure.jsonl"  # the game in which a bot failed
_FILES = {"rows": "parquet", "records": "jsonl", "answers": "json"}  # of a chunk, by their folder
_MAX_ANSWERS = 1 << 30  # bytes in a chunk's file about users' bots


class _Settings(Section):
    """All that decides a contest's rows. A manifest holds these beside its format and notes."""

    model_config = ConfigDict(extra="ignore", strict=True)

    kind: Kind
    entrants: list[str]  # in a match, clockwise from the one alone; later entrants come last
    hashes: dict[str, str] = Field(default_factory=dict)  # SHA-256 of weights and code, by name
    rules: dict[str, Any]
    games: PositiveInt  # `games_asked` in whole rotations, and any that were superseded
    games_asked: PositiveInt
    seed: NonNegativeInt
    chunk: PositiveInt  # This and the next two are those of the latest `Stage`.
    first_chunk: PositiveInt | None = None
    duels: bool = True
    earlier_stages: list[Stage] = Field(default_factory=list)
    effect: NonNegativeFloat | None = None  # the smallest difference that matters to a comparison
    records: bool
    labels: dict[str, str] = Field(default_factory=dict)  # the real spec behind each label
    transferred: dict[str, str] = Field(default_factory=dict)  # see `transfer.py`
    sealed: bool = False  # This and the rest are `BotOptions`.
    illegal: Illegal = "stop"
    retries: PositiveInt = RETRIES
    skip_forced: bool = False


def manifest_of(contest: Contest) -> dict[str, Any]:
    """What a results folder notes about the contest."""
    options, (*earlier, stage) = contest.options, contest.plan.stages
    settings = _Settings(
        **stage.model_dump(exclude={"entrants", "games"}),
        **options.model_dump(include={"seed", "records", "sealed", "skip_forced"}),
        entrants=contest.names,
        hashes=all_hashes(contest.agents),
        rules=options.rules.to_dict(),
        games=contest.plan.games,
        games_asked=stage.games,
        earlier_stages=earlier,
        labels=all_labels(contest.agents),
        transferred=transferred(contest.agents, options.rules),
        illegal=options.on_illegal,
        retries=options.retries or RETRIES,
    )
    return {"format": FORMAT, "version": VERSION} | settings.model_dump() | contest.notes


def plan_of(manifest: Mapping[str, Any]) -> Plan:
    """The line-ups and chunks of the contest with this manifest."""
    latest = {name: manifest[name] for name in ("kind", "chunk", "first_chunk", "duels")}
    latest |= {"entrants": len(manifest["entrants"]), "games": manifest["games_asked"]}
    stages = tuple(Stage(**stage) for stage in (*manifest["earlier_stages"], latest))
    return Plan(stages, Rules.from_dict(manifest["rules"]).players, manifest["seed"])


def changed_code(manifest: dict[str, Any], agents: Sequence[Agent]) -> list[str]:
    """In words, which of the agents have other code or weights than the manifest notes."""
    hashes = all_hashes(agents)
    if manifest["version"] == 1:  # It hashed users' code in another way.
        digests = {bot.digest: bot.digest_v1 for bot in user_agents(agents)}
        hashes = {name: digests.get(sha, sha) for name, sha in hashes.items()}
    return list(folders.differences(manifest, {"hashes": hashes}))


class Answers(Section):
    """What a chunk keeps about users' bots."""

    bots: dict[str, dict[str, NonNegativeInt]] = Field(default_factory=dict)
    """The counts of each, by the names of `Results.answers`."""
    rejected: list[dict[str, Any]] = Field(default_factory=list)
    """Illegal answers, with the columns of `Results.rejected`."""
    moves: dict[NonNegativeInt, list[NonNegativeInt]] = Field(default_factory=dict)
    """By number, all actions of a few of their games."""


class Store:
    """Reads and writes one results folder.

    Without a `folder` it makes a temporary one, which is deleted once nothing refers to the store.
    That would lose any `records` that are asked for, so those are refused.
    """

    def __init__(self, folder: str | Path | None, records: bool = False) -> None:
        if folder is None and records:
            raise WizardError("records need a folder to be kept in; give one as out")
        self.folder = user_path(tempfile.mkdtemp(prefix="wizard-") if folder is None else folder)
        self._deletion = None
        if folder is None:
            self._deletion = weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)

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

    def has_begun(self) -> bool:
        return (self.folder / MANIFEST).exists()

    def manifest(self) -> dict[str, Any]:
        """The whole manifest once its settings are checked, with defaults for any it lacks."""
        if not self.has_begun():
            raise WizardError(f"{self.folder} holds no results: it has no {MANIFEST}")
        manifest = folders.read_manifest(self.folder / MANIFEST, FORMAT, VERSION)
        return manifest | validate(_Settings, manifest, str(self.folder / MANIFEST)).model_dump()

    def begin(self, contest: Contest) -> None:
        """Writes the manifest of a contest that is new or has grown."""
        manifest, path = manifest_of(contest), self.folder / MANIFEST
        if not self.has_begun():
            check_unused(self.folder)
            begun = {versions.FIELD: versions.current(), "versions": folders.versions()}
            folders.write_manifest(path, manifest | begun)
        elif (stored := self.manifest())["earlier_stages"] != manifest["earlier_stages"]:
            _write(self._before_growth(manifest), path.read_bytes())
            stored.pop("specs", None)  # They may lack an entrant now.
            with outdating_reports(self.folder):
                folders.write_manifest(path, stored | manifest)
        elif stored["illegal"] != manifest["illegal"]:
            changed = {name: manifest[name] for name in ("illegal", "retries")}
            folders.write_manifest(path, stored | changed)

    def added_by_growth(self) -> list[int] | None:
        """The saved chunks of the latest growth, or None if the contest has not grown."""
        if len((plan := plan_of(self.manifest())).stages) == 1:
            return None
        first = len(replace(plan, stages=plan.stages[:-1]))
        return [number for number in self.finished() if number >= first]

    def undo_growth(self) -> None:
        """Puts the contest back as it was before it last grew. The games since go to `undone/`."""
        if (numbers := self.added_by_growth()) is None:
            raise WizardError(f"{self.folder} has not grown, so there is nothing to undo")
        if not (before := self._before_growth(self.manifest())).exists():
            raise WizardError(f"{self.folder} cannot be put back, because {before} is missing")
        if numbers:
            places = (self.folder / "undone" / str(number) for number in count(1))
            aside = next(folder for folder in places if not folder.exists())
            _write(aside / MANIFEST, (self.folder / MANIFEST).read_bytes())
        # The manifest changes last, so that after a kill the growth can be resumed or undone.
        with outdating_reports(self.folder):
            for number, kind in product(numbers, _FILES):
                if (path := self.path(kind, number)).exists():
                    (aside / kind).mkdir(exist_ok=True)
                    path.rename(aside / kind / path.name)
            before.replace(self.folder / MANIFEST)

    def growths_undone(self) -> int:
        """How many growths were taken back after they had played games."""
        return len(list(self.folder.glob(f"undone/*/{MANIFEST}")))

    def _before_growth(self, manifest: dict[str, Any]) -> Path:
        """Where the manifest is kept as it stood before it grew into this one."""
        return self.folder / "stages" / f"{len(manifest['earlier_stages'])}.json"

    def path(self, kind: str, chunk: int) -> Path:
        """The file of a chunk's "rows", "records" or "answers"."""
        return self.folder / kind / f"part-{chunk:07}.{_FILES[kind]}"

    def finished(self, plan: Plan | None = None) -> list[int]:
        """The numbers of the chunks that are saved, in order: all, or those of this `plan`."""
        return self._numbers("rows/part-*.parquet", plan)

    def unfinished(self, plan: Plan) -> list[int]:
        """The numbers of the other chunks of which a slow bot's answers are saved."""
        begun = self._numbers(f"{journal.FOLDER}/part-*.jsonl", plan)
        return sorted(set(begun) - set(self.finished()))

    def _numbers(self, pattern: str, plan: Plan | None) -> list[int]:
        texts = (path.stem.split("-")[1] for path in self.folder.glob(pattern))
        numbers = sorted(set(map(int, filter(str.isdecimal, texts))))
        return numbers if plan is None else numbers[: bisect_left(numbers, len(plan))]

    def add(self, chunk: Chunk) -> None:
        """Saves a chunk. Its rows are written last, because they mark it as finished."""
        if chunk.records:
            _write(self.path("records", chunk.number), chunk.records)
        if chunk.answers:
            _write(self.path("answers", chunk.number), json.dumps(chunk.answers) + "\n")
        chunk.rows.attrs = self.manifest()
        data = chunk.rows.to_parquet(index=False, compression="zstd")
        _write(self.path("rows", chunk.number), data)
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
        if not (path := self.path("answers", chunk)).exists():
            return Answers()
        try:
            return Answers.model_validate_json(read_text(path, _MAX_ANSWERS))
        except ValueError:
            raise WizardError(f"{path} is damaged; delete its rows, and resume") from None

    def rows(self, chunk: int, columns: Sequence[str] | None = None) -> pd.DataFrame:
        try:
            rows = pd.read_parquet(path := self.path("rows", chunk), columns=columns)
        except (pyarrow.ArrowException, OSError):
            raise WizardError(f"{path} is damaged; delete it and resume") from None
        rows.attrs = {}  # pandas would copy them at every operation
        return rows


def check_unused(folder: Path) -> None:
    if not folders.is_unused(folder):
        raise WizardError(f"{folder} is in use for something else; choose a new folder")


def _write(path: Path, data: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, data)
