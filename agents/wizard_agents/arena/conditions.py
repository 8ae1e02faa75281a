"""One match or tournament under several conditions, such as table sizes or rule options."""

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from wizard_agents import folders
from wizard_agents.arena.playing import match, opponents_at
from wizard_agents.arena.results import Results
from wizard_agents.arena.store import Store, check_unused
from wizard_agents.hosting.agent import close_bots
from wizard_agents.hosting.options import BotOptions
from wizard_agents.specs.loading import load
from wizard_env import Rules, WizardError
from wizard_env.points import name_of
from wizard_env.rules import checked_rules
from wizard_env.support.errors import check_int
from wizard_env.support.files import user_path
from wizard_env.support.settings import Section, validate

FORMAT, VERSION = "wizard-conditions", 1
MANIFEST = "conditions.json"
MAX_CONDITIONS = 100
_LONGEST_FOLDER = 60
Changes = Mapping[str, Any]


class _Manifest(Section):
    format: str = FORMAT
    version: int = VERSION
    rules: Rules
    conditions: list[dict[str, Any]]
    """The changes to those rules."""


class Conditions:
    """The results of one contest under several conditions.

    Args:
        folder: The folder that was given as `out` to `across`.

    Attributes:
        folder: That folder.
        rules: The rules that each condition changes.
        conditions: Each condition's changes, by its name, such as "players=3".
        folders: Each condition's results folder, by that name.
        results: The `Results` of each condition that has finished games, by that name.
    """

    def __init__(self, folder: str | Path | Store) -> None:
        self._store = folder if isinstance(folder, Store) else Store(user_path(folder))
        self.folder, manifest = self._store.folder, _read(self._store.folder)
        self.rules = manifest.rules
        self.conditions = {_name(changes): changes for changes in manifest.conditions}
        self.folders = {name: self.folder / _folder_name(name) for name in self.conditions}
        begun = (name for name, place in self.folders.items() if Store(place).finished())
        self.results = {name: Results(self.folders[name]) for name in begun}

    def standings(self) -> pd.DataFrame:
        """The columns of `Results.standings`, for each `condition` and `entrant`."""
        if not self.results:
            raise WizardError(f"{self.folder} has no finished games yet")
        tables = {name: results.standings() for name, results in self.results.items()}
        return pd.concat(tables, names=["condition"])


def across(
    conditions: Sequence[Changes], contest: Callable[..., Results], *agents: Any, **options: Any
) -> Conditions:
    """Plays a contest under each of the conditions, as in `across(sizes, match, "a", "b")`.

    Args:
        conditions: Changes to the rules, such as `[{"players": 3}, {"bids": "hidden"}]`.
        contest: `match` or `tournament`.
        *agents: Its first arguments.
        **options: Its keywords. `games` are for each condition. `out` gets a results folder for
            each; they are resumed and grow as usual, and further conditions can be added.

    Returns:
        The results. Begin with their `standings()`.
    """
    base = checked_rules(options.pop("rules", None))
    report = options.pop("progress", None) or (lambda done, total: None)
    store = Store(options.pop("out", None), options.get("records", False))
    stored = _as_stored(base, conditions)
    wanted = {name: replace(base, **changes) for name, changes in stored.items()}
    for rules in wanted.values() if contest is match and len(agents) == 2 else ():
        opponents_at(rules, agents[1])
    _check_agents([*agents, options.get("play", ())], list(wanted.values()), options)
    manifest = _extended(store.folder, base, stored)
    played, left = 0, len(wanted)

    def progress(done: int, total: int) -> None:
        # The contest has now been accepted, so a refused command leaves the folder as it was.
        if not played:
            folders.write_manifest(store.folder / MANIFEST, manifest.model_dump())
        report(played + done, played + left * total)

    for name in (name for name in map(_name, manifest.conditions) if name in wanted):
        where = store.folder / _folder_name(name)
        with store.keeping_slow_work():
            results = contest(*agents, rules=wanted[name], out=where, progress=progress, **options)
        played, left = played + results.settings["games"], left - 1
    return Conditions(store)


def _as_stored(base: Rules, conditions: Sequence[Changes]) -> dict[str, dict[str, Any]]:
    """The checked conditions by name, with values that come back from JSON as they are."""
    if not isinstance(conditions, Sequence) or not all(isinstance(c, Mapping) for c in conditions):
        raise WizardError(f"conditions are a list such as [{{'players': 3}}], not {conditions!r}")
    check_int("the number of conditions", len(conditions), 1, MAX_CONDITIONS)
    found = dict[Rules, dict[str, Any]]()
    for changes in conditions:
        try:
            rules = Rules.from_dict(base.to_dict() | dict(changes))
        except WizardError as error:
            raise WizardError(f"the condition {_name(changes)}: {error}") from None
        # An array or a function is stored as the rules have read it.
        plain = {
            key: value
            if isinstance(value, str | int | list | tuple) and key != "scoring"
            else getattr(rules, key)
            for key, value in changes.items()
        }
        if rules in found:
            raise WizardError(
                f"the conditions {_name(found[rules])} and {_name(plain)} are the same"
            )
        found[rules] = plain
    return {_name(plain): plain for plain in found.values()}


def _check_agents(arguments: list[Any], all_rules: list[Rules], options: dict[str, Any]) -> None:
    """Refuses an agent that cannot play one of the conditions, before any of them is played."""
    keywords: Any = {"sealed": False}
    keywords |= {name: it for name, it in options.items() if name in BotOptions.model_fields}
    for argument in arguments:
        for spec in argument if isinstance(argument, list | tuple) else [argument]:
            agent = load(spec, **keywords)
            for rules in all_rules:
                agent.check(rules)
            close_bots([agent])


def _extended(folder: Path, base: Rules, changes: dict[str, dict[str, Any]]) -> _Manifest:
    """The folder's manifest with these conditions too, after any that it has."""
    if (folder / MANIFEST).exists():
        stored = _read(folder)
        if differences := list(folders.other_rules(stored.rules.to_dict(), base.to_dict())):
            raise WizardError(f"{folder} was started with other rules: {'; '.join(differences)}")
        changes = {_name(old): old for old in stored.conditions} | changes
    elif not (folder / _folder_name(next(iter(changes)))).is_dir():  # It precedes the manifest.
        check_unused(folder)
    return _Manifest(rules=base, conditions=list(changes.values()))


def _read(folder: Path) -> _Manifest:
    if not (path := folder / MANIFEST).exists():
        raise WizardError(f"{folder} holds no conditions: it has no {MANIFEST}")
    return validate(_Manifest, folders.read_manifest(path, FORMAT, VERSION), str(path))


def _name(changes: Changes) -> str:
    def shown(key: str, value: Any) -> str:
        if key == "scoring":
            return name_of(value)
        return " ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)

    return ", ".join(f"{key}={shown(key, value)}" for key, value in changes.items()) or "no change"


def _folder_name(name: str) -> str:
    short = re.sub(r"\W+", "-", name)
    if len(short) > _LONGEST_FOLDER:
        return f"{short[:_LONGEST_FOLDER]}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
    return short
