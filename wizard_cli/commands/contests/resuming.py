"""The flags that a stored match or tournament stands for, so that it can go on or grow."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from math import ceil
from pathlib import Path
from typing import Any

from wizard_agents import load
from wizard_agents.arena import Conditions, conditions, store
from wizard_agents.arena.replaying import can_be_loaded, spec_of
from wizard_agents.hosting.options import BotKeywords, stored_keywords
from wizard_agents.identity import all_labels
from wizard_agents.specs import versions
from wizard_cli.output.terminal import say
from wizard_cli.report.refreshing import refresh_reports
from wizard_env import WizardError
from wizard_env.support import folders
from wizard_env.support.settings import Section, validate

_STORED = ("rules", "seed", "duels", "records")


class _Specs(Section):
    """The agents of a stored contest, as they were typed."""

    entrants: tuple[str, ...]
    play: tuple[str, ...] = ()


class Stored:
    """What a folder holds: one contest, or one for each of several conditions.

    Attributes:
        manifest: That of the contest, or of the first condition, which is the first to grow.
        specs: Its agents.
    """

    def __init__(self, folder: Path) -> None:
        self._changes: dict[str, Any] = {}
        if (folder / conditions.MANIFEST).exists():
            group = Conditions(folder)
            self._changes = {"rules": group.rules, "conditions": list(group.conditions.values())}
            folder = next(iter(group.folders.values()))
        self.manifest = manifest = store.Store(folder).manifest()
        if manifest["kind"] == "comparison":
            raise WizardError(f"{folder} is a comparison; give it to wizard compare as --out")
        if not isinstance(specs := manifest.get("specs"), dict):
            named = [spec_of(name, manifest["labels"]) for name in manifest["entrants"]]
            if not all(map(can_be_loaded, named)):
                raise WizardError(
                    f"{folder} has agents that only Python can name; call tournament() or match() "
                    "with them again, and with this folder as out"
                )
            specs = {"entrants": named}
        self.specs = validate(_Specs, specs, str(folder))

    def flags(self, added: Sequence[str]) -> dict[str, Any]:
        """Its settings, with these entrants `added` and as many games for each as before."""
        entrants = (*self.specs.entrants, *added)
        games = ceil(self.manifest["games_asked"] * len(entrants) / len(self.specs.entrants))
        settings = {name: self.manifest[name] for name in _STORED} | self._changes
        settings |= stored_keywords(self.manifest)
        return settings | {"entrants": entrants, "play": self.specs.play, "games": games}

    def newcomers(self, specs: Sequence[str], keywords: BotKeywords) -> list[str]:
        """Those of `specs` that have not joined yet, so that a stopped command can be repeated."""
        new = []
        for spec in specs:
            with redirect_stdout(sys.stderr):  # loading a bot may print
                agent = load(spec, **keywords)
            pair = f"{agent.name}+" if self.specs.play else "\0"
            if any(it == agent.name or it.startswith(pair) for it in self.manifest["entrants"]):
                say(f"{agent.name} takes part already. To enter it twice, give it a label.")
            elif self.manifest.get(versions.FIELD, {}) == versions.current():
                new.append(spec)
            else:  # In this folder, a bare name would mean an older version.
                new.append(spec_of(agent.name, all_labels([agent])))
        return new


def undo_growth(folder: Path) -> None:
    """Takes back the latest growth of a contest, or of each of its conditions that it reached."""
    has_conditions = (folder / conditions.MANIFEST).exists()
    places = Conditions(folder).folders.values() if has_conditions else [folder]
    first, *others = (store.Store(it) for it in places if it == folder or it.exists())

    def size(contest: store.Store) -> tuple[object, ...]:
        return contest.manifest()["entrants"], contest.manifest()["games_asked"]

    reached = [it for it in others if size(it) == size(first) and it.added_by_growth() is not None]
    for contest in (first, *reached):
        with folders.locked(contest.folder):
            contest.undo_growth()
    games = first.manifest()["games_asked"]
    say(f"{folder} is back at {games:,} games. Any that were played since are in undone/.")
    refresh_reports(folder)
