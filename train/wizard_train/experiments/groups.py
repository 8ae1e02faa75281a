"""Reading folders as groups of runs. A group is one method, with one run for each seed."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from wizard_agents.specs import versions
from wizard_agents.specs.syntax import shown_names
from wizard_env import Rules, WizardError
from wizard_env.support.files import user_path
from wizard_train.config import Config, with_specs
from wizard_train.experiments.sweeping import Sweep
from wizard_train.runs.curves import evaluation_games
from wizard_train.runs.folder import (
    MANIFEST,
    SEEDS_PLAN,
    Run,
    facts_of,
    is_sweep,
    opponents_in,
    renamed_metric,
)

# Runs of one method may differ in these.
_BOOKKEEPING = {"version", "seed", "device", "checkpoint_interval", "tensorboard", "processes"}
# A folder that has any of these holds a contest, or runs that are nested deeper or not set up.
_OTHER_RESULTS = (
    *("results.json", "*/results.json", SEEDS_PLAN),
    *(f"{'*/' * depth}{MANIFEST}" for depth in range(1, 5)),
)


class NamedFolder(NamedTuple):
    """A folder that a user has given, and what it is called in tables and figures."""

    name: str
    folder: Path
    is_named: bool  # whether the user chose the name


def name_folders(arguments: Iterable[str | Path]) -> list[NamedFolder]:
    """Reads each `DIR` or `NAME=DIR`. A folder is called by its path if its name is not unique.

    A folder that merely holds runs, folders of seeds and sweeps stands for all of them.
    """
    sources = []
    for text in map(str, arguments):
        name, folder = _name_and_folder(text)
        for each in _held_in(folder) or [folder]:
            sources.append(NamedFolder(name or each.resolve().name, each, bool(name)))
    uses = Counter(name for name, _ in {(s.name, s.folder.resolve()) for s in sources})
    return [
        s if s.is_named or uses[s.name] == 1 else NamedFolder(str(s.folder), s.folder, False)
        for s in sources
    ]


def left_out(arguments: Iterable[str | Path]) -> list[str]:
    """A sentence for each folder with results that stands beside those of `name_folders`."""
    lines = []
    for _, folder in map(_name_and_folder, map(str, arguments)):
        held = _held_in(folder)
        for other in sorted(set(folder.glob("[!.]*/")) - set(held)) if held else ():
            if any(any(other.glob(pattern)) for pattern in _OTHER_RESULTS):
                lines.append(f"{other} is left out: it is no run, folder of seeds or sweep.")
    return lines


def _name_and_folder(text: str) -> tuple[str, Path]:
    name, _, rest = text.partition("=")
    is_named = bool(name and rest) and not user_path(text).exists()
    if not (folder := user_path(rest if is_named else text)).is_dir():
        raise WizardError(f"{folder}: no such folder")
    return name * is_named, folder


def _held_in(folder: Path) -> list[Path]:
    """The runs, folders of seeds and sweeps in a folder that is not itself one of these."""
    if (folder / MANIFEST).exists() or is_sweep(folder):
        return []
    found = [
        inner
        for inner in sorted(folder.glob("*/"))
        if (inner / MANIFEST).exists() or is_sweep(inner) or any(inner.glob(f"seed-*/{MANIFEST}"))
    ]
    are_seeds = (it.name.startswith("seed-") and (it / MANIFEST).exists() for it in found)
    return [] if all(are_seeds) else found


@dataclass(frozen=True, eq=False)
class LoggedRun:
    """A run that has logged at least one update, read once."""

    run: Run
    config: Config
    facts: dict[str, Any]
    log: pd.DataFrame
    exact: str | None  # the kind of NashConv that it is judged by, or None for games

    @property
    def update(self) -> int:
        return int(self.log["update"].iloc[-1])

    @property
    def is_finished(self) -> bool:
        return self.update >= self.config.updates

    @cached_property
    def opponents(self) -> list[str]:
        """Whom it played in its last evaluation. NashConv is against a best response."""
        if self.exact:
            unit = self.config.evaluation.exploitability
            is_logged = unit != "off" and self.exact in self.log
            return [f"a best response for {unit}"] if is_logged else []
        evaluated = self.log[[f"{name}/margin" for name in opponents_in(self.log)]]
        return opponents_in(evaluated.dropna(how="all").tail(1).dropna(axis=1))

    @property
    def games(self) -> int:
        """The games against each opponent in its last evaluation. NashConv needs none."""
        return 0 if self.exact else evaluation_games(self.log, self.opponents[0], self.config)

    @cached_property
    def method(self) -> dict[str, Any]:
        """All that decides what it learns, but for the seed, by names such as "ppo.clip"."""
        # A user's code is known by its file's name and its hash, wherever it lay.
        code = self.facts.get("code", {})
        config = with_specs(self.config, {role: copy["spec"] for role, copy in code.items()})
        settings = config.model_dump(mode="json") | {"rules": str(config.rules)} | self.facts
        settings.pop(versions.FIELD, None)  # The hashes tell whether the opponents differ.
        settings["code"] = {role: copy["sha256"][:12] for role, copy in code.items()}
        flat: dict[str, Any] = {}
        for name, value in settings.items():
            if isinstance(value, dict) and name != "opponents":
                flat |= {f"{name}.{inner}": item for inner, item in value.items()}
            elif name not in _BOOKKEEPING:
                flat[name] = value
        return flat


@dataclass
class Group:
    """The runs of one method. No two have the same seed."""

    name: str
    runs: list[LoggedRun] = field(default_factory=list)

    @cached_property
    def counted(self) -> list[LoggedRun]:
        """The runs that its figures rest on: the finished ones or, until there is one, all."""
        evaluated = [run for run in self.runs if run.opponents]
        return [run for run in evaluated if run.is_finished] or evaluated

    @cached_property
    def is_provisional(self) -> bool:
        return not any(run.is_finished for run in self.counted)

    @property
    def rules(self) -> Rules:
        return self.runs[0].config.rules

    @cached_property
    def opponents(self) -> list[str]:
        """The opponents that all of its counted runs were evaluated against."""
        return shared([run.opponents for run in self.counted])

    def lacks(self, new: LoggedRun) -> bool:
        """Whether `new` is a run of the same method, with a further seed."""
        seeds = {run.config.seed for run in self.runs}
        return new.config.seed not in seeds and not differing([*self.runs, new])

    def add(self, new: LoggedRun) -> None:
        for old in self.runs:
            if old.config.seed == new.config.seed:
                raise WizardError(f"it has the same seed as {old.run.folder}; a seed counts once")
            if old.config.rules != new.config.rules:
                raise WizardError(f"it has other rules than {old.run.folder}")
        self.runs.append(new)


def shared(lists: Sequence[Sequence[str]]) -> list[str]:
    """The names that are in all of the `lists`, in alphabetical order."""
    return sorted(set.intersection(*map(set, lists))) if lists else []


def differing(runs: Sequence[LoggedRun]) -> list[str]:
    """The settings in which these runs differ. One that a run does not record is passed over."""
    values: dict[str, list[Any]] = {}
    for run in runs:
        for name, value in run.method.items():
            values.setdefault(name, []).append(value)
    return [name for name, found in values.items() if any(v != found[0] for v in found)]


def read_groups(
    sources: Sequence[NamedFolder], exact: str | None = None
) -> tuple[list[Group], list[str]]:
    """The groups in these folders, and a sentence for each run that had to be left out."""
    groups, warnings, seen, waiting = dict[str, Group](), list[str](), set[Path](), list[Path]()
    of_single_runs: list[Group] = []  # the groups that are made of runs given one by one
    labels: dict[str, str] = {}
    for source in sources:
        if is_sweep(source.folder):
            prefix = "" if len(sources) == 1 and not source.is_named else f"{source.name}: "
            failures, held = Sweep(source.folder).failures(), Sweep(source.folder).groups()
            runs = [(prefix + name, run) for name, seeds in held.items() for run in seeds]
        else:
            failures, runs = {}, [(source.name, run) for run in Run(source.folder).seeds()]
        for name, run in runs:
            if is_single := run.folder == source.folder:
                run.manifest()  # A folder that is no run at all is refused, and not just left out.
            try:
                if run.folder.resolve() in seen:
                    raise WizardError("it was given twice")
                seen.add(run.folder.resolve())
                if not (logged := _read(run, failures.get(run.folder), exact, labels)):
                    waiting.append(run.folder)
                elif not is_single or source.is_named:
                    groups.setdefault(name, Group(name)).add(logged)
                elif alike := [group for group in of_single_runs if group.lacks(logged)]:
                    alike[0].add(logged)
                else:
                    of_single_runs.append(groups.setdefault(name, Group(name)))
                    groups[name].add(logged)
            except WizardError as error:
                warnings.append(f"{run.folder} is left out: {error}.")
    if waiting:
        others = f", nor have {len(waiting) - 1:,} more" * (len(waiting) > 1)
        warnings.append(f"{waiting[0]} has not finished an update yet{others}.")
    for group in of_single_runs:
        group.name += f" and {len(group.runs) - 1} more" * (len(group.runs) > 1)
    return list(groups.values()), warnings


def _read(
    run: Run, failure: str | None, exact: str | None, labels: dict[str, str]
) -> LoggedRun | None:
    """None if the run has not finished an update yet. `labels` gathers each label's first spec."""
    log = run.metrics() if run.folder.exists() else pd.DataFrame()
    if failure and (log.empty or log["update"].iloc[-1] < run.config().updates):
        raise WizardError(f"it failed ({failure}), so its group may look better than it is")
    if log.empty:
        return None
    if missing := {"decisions", "seconds"} - set(log):
        raise WizardError(f"its metrics lack {' and '.join(sorted(missing))}")
    config = run.config()
    # An opponent must not pass for another one that has its label in an earlier run.
    names = shown_names(config.evaluated_against)
    others = {name: spec for spec, name in names.items() if labels.setdefault(name, spec) != spec}
    log = log.rename(columns=lambda metric: renamed_metric(metric, others))
    return LoggedRun(run, config, facts_of(run), log, exact)
