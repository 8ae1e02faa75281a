"""The results of a sequential comparison of two agents."""

from collections.abc import Mapping
from functools import cached_property
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wizard_agents.arena.stats import sequential, tallies
from wizard_agents.arena.stats.intervals import Estimate
from wizard_agents.arena.stats.results import Results
from wizard_agents.arena.store import Store
from wizard_env import Rules, WizardError


class Differences:
    """Gathers A's margin less B's on each deal, for the comparison with these `settings`."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._names, self._effect = settings["entrants"][:2], settings["effect"]
        self._rules, self._by_deal = Rules.from_dict(settings["rules"]), np.zeros(0)
        self._games_a_deal = self._rules.players * (len(settings["entrants"]) - 1)

    def add(self, rows: pd.DataFrame) -> None:
        """Takes in the rows of a chunk."""
        seats = tallies.seats_of(rows, self._rules.players)
        # Sealed games share no deal, but are grouped in the same way.
        deals = (seats["game"] - seats["game"].min()).to_numpy() // self._games_a_deal
        a, b = (
            np.bincount(deals, own * seats["margin"]) / np.bincount(deals, own * seats["units"])
            for own in (seats["entrant"] == name for name in self._names)
        )
        self._by_deal = np.append(self._by_deal, a - b)

    def interval(self) -> Estimate:
        swing = self._rules.spec.reward_scale  # about what a missed bid costs
        return sequential.confidence_sequence(self._by_deal, self._effect, swing)

    def summary(self) -> dict[str, Any]:
        if not (deals := len(self._by_deal)):
            return {"verdict": "undecided", "games": 0}
        interval = self.interval()
        return {
            "verdict": sequential.verdict(interval, self._effect, deals),
            "games": deals * self._games_a_deal,
            "difference": {k: v if isfinite(v) else None for k, v in interval._asdict().items()},
        }


class SequentialResults(Results):
    """What `compare` found. It opens a comparison's folder as `Results` opens any.

    Only `difference` allows for the stop having been chosen by the data. The tables of `Results`
    do not, so their intervals are a little too narrow.
    """

    def __init__(self, folder: str | Path | Store) -> None:
        super().__init__(folder)
        if self.settings["kind"] != "comparison":
            raise WizardError(f"{self.folder} holds a {self.settings['kind']}, not a comparison")

    @property
    def verdict(self) -> sequential.Verdict:
        """ "a" or "b" for the better agent, "equal" within the effect, or "undecided"."""
        return self.summary()["verdict"]

    @property
    def difference(self) -> Estimate:
        """A's margin a game less B's: its `mean`, and the `low` and `high` of its 95% interval."""
        return self._differences.interval()

    @property
    def is_finished(self) -> bool:
        return self.verdict != "undecided" or super().is_finished

    def summary(self) -> dict[str, Any]:
        """The `verdict`, `games` and `difference`, as `wizard compare --json` prints them.

        A bound that so few deals cannot give is None. `answers` is as in a match's summary.
        """
        return self._differences.summary() | self._notable_answers()

    @cached_property
    def _differences(self) -> Differences:
        differences = Differences(self.settings)
        for rows in self._parts():
            differences.add(rows)
        return differences


def open_results(folder: str | Path) -> Results:
    """The results of any kind of contest."""
    results = Results(folder)
    return SequentialResults(folder) if results.settings["kind"] == "comparison" else results
