"""Comparing groups of seeds: the tables, from which the sentences and figures are made."""

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from wizard_agents.arena.stats.intervals import ALPHA, Estimate
from wizard_agents.arena.stats.tallies import columns_of
from wizard_env import WizardError
from wizard_env.support.arrays import Floats
from wizard_env.support.checks import check_choice
from wizard_train.experiments import claims, plots, statistics
from wizard_train.experiments.groups import (
    Group,
    LoggedRun,
    differing,
    left_out,
    name_folders,
    read_groups,
    shared,
)
from wizard_train.experiments.measures import MEASURES, OF_GAMES
from wizard_train.experiments.sweep_folder import Sweep
from wizard_train.runs.folder import Run

MAX_GROUPS = 50  # the pairs of more would be too many to read, or for any to pass Holm's correction


class Comparison:
    """Compares methods, with the seed as the unit.

    A run's **performance** is its last evaluation, averaged over the opponents. In every table,
    `X_low` and `X_high` bound the 95% interval of `X`; they are NaN with fewer than three seeds.

    Args:
        *folders: Sweeps, folders of seeds and runs, each as a `Sweep`, a `Run`, "DIR" or
            "NAME=DIR". Single runs that differ only in their seeds form one group, and so do
            folders with the same NAME.
        measure: What performance is measured in: "margin" (a game), "win_share", or "nash_conv"
            for runs that logged their exploitability. Of that, less is better.
        against: The evaluation opponents that count. By default, those that all groups have.
        baseline: A group's name. If given, the others are tested only against this group.

    Attributes:
        measure: The measure of performance.
        folders: The runs, folders of seeds and sweeps that were read.
        warnings: Sentences on what was left out, and on what makes the groups hard to compare.
    """

    def __init__(
        self,
        *folders: str | Path | Run | Sweep,
        measure: str = "margin",
        against: str | Sequence[str] = (),
        baseline: str | None = None,
    ) -> None:
        check_choice("measure", measure, MEASURES)
        self.measure, self._baseline = measure, baseline
        if any(isinstance(folder, list | tuple) for folder in folders):
            raise WizardError("give each folder as an argument, as in Comparison(*folders)")
        paths = [f.folder if isinstance(f, Run | Sweep) else f for f in folders]
        sources = name_folders(paths)
        self.folders = [source.folder for source in sources]
        self._groups, self.warnings = read_groups(sources, measure not in OF_GAMES)
        self.warnings += left_out(paths)
        if not self._groups:
            raise WizardError("\n".join(self.warnings) or "name at least one folder to compare")
        self._evaluated = [group for group in self._groups if group.opponents]
        if measure not in OF_GAMES and not self._evaluated:
            raise WizardError("no run has logged its NashConv; set evaluation.exploitability")
        if baseline is not None:
            check_choice("baseline", baseline, [group.name for group in self._evaluated])
        self._opponents = self._choose_opponents([against] if isinstance(against, str) else against)
        self._curves = {g.name: [self._curve(g, run) for run in g.counted] for g in self._evaluated}
        self._performances: dict[str, Floats] = {
            name: np.array([curve["performance"].iloc[-1] for curve in curves])
            for name, curves in self._curves.items()
        }
        self._sign = MEASURES[measure].sign
        self._ranked = sorted(
            self._evaluated, key=lambda g: -self._sign * self._performances[g.name].mean()
        )
        self.warnings += claims.warnings(self._groups, self._opponents, self._performances)
        self._has_too_many_pairs = baseline is None and len(self._ranked) > MAX_GROUPS
        if self._has_too_many_pairs:
            self.warnings.append(
                f"More than {MAX_GROUPS} groups are tested only against a baseline."
            )

    def runs(self) -> pd.DataFrame:
        """A row for each run that counts.

        It has the run's `group`, `seed` and `folder`, and its last evaluation's `update`,
        `decisions`, `seconds` and `performance`.
        """
        rows = [
            {"group": group.name, "seed": run.config.seed, "folder": str(run.run.folder)}
            | curve.tail(1).reset_index().to_dict("records")[0]
            for group in self._ranked
            for run, curve in zip(group.counted, self._curves[group.name], strict=True)
        ]
        columns = ["group", "seed", "folder", "update", "decisions", "seconds", "performance"]
        return pd.DataFrame(rows, columns=columns)

    def summary(self) -> pd.DataFrame:
        """A row for each group, with the best interquartile mean first.

        It has the number of `seeds`, the `mean` and the interquartile mean (`iqm`) of their
        performance, a run's mean `decisions` and `seconds`, and the evaluations' `rules`,
        `opponents` and `games` against each opponent. Quote `iqm`: a few seeds often hold no failed
        run, and where runs can fail, the interval of `mean` is then too short.
        """
        rows, costs = [], self.runs().groupby("group")[["decisions", "seconds"]].mean()
        for group in self._ranked:
            values, opponents = self._performances[group.name], self._opponents[group.name]
            mean, iqm = statistics.mean(values), statistics.interquartile_mean(values)
            estimates = *self._possible(mean), *self._possible(iqm)
            conditions = str(group.rules), " and ".join(opponents)
            games = min(run.games for run in group.counted)
            cost = costs.loc[group.name]
            rows.append([group.name, len(values), *estimates, *cost, *conditions, games])
        columns = ["group", "seeds", *columns_of("mean"), *columns_of("iqm"), *costs]
        columns += ["rules", "opponents", "games"]
        table = pd.DataFrame(rows, columns=columns).set_index("group")
        return table.sort_values("iqm", ascending=self._sign < 0, kind="stable")

    def by_opponent(self) -> pd.DataFrame:
        """A row for each group and opponent: the mean `margin` and `win_share` over its `seeds`.

        `iqm_margin` and `iqm_win_share` are their interquartile means.
        """
        rows = []
        for group in self._ranked:
            for opponent in group.opponents if self.measure in OF_GAMES else ():
                rows.append([group.name, opponent, len(group.counted)])
                for measure in OF_GAMES:
                    last = [r.log[f"{opponent}/{measure}"].dropna().iloc[-1] for r in group.counted]
                    for average in (statistics.mean, statistics.interquartile_mean):
                        rows[-1] += self._possible(average(np.array(last)), measure)
        names = [name for measure in OF_GAMES for name in (measure, f"iqm_{measure}")]
        estimates = [column for name in names for column in columns_of(name)]
        table = pd.DataFrame(rows, columns=["group", "opponent", "seeds", *estimates])
        return table.set_index(["group", "opponent"])

    def differences(self) -> pd.DataFrame:
        """A row for each two groups that can be compared, with the better mean `first`.

        `difference` is that between their means, and `probability` is that of a run of the first
        beating a run of the second. `p` is Welch's, adjusted for all rows (Holm), and is
        `significant` under 0.05. With too few seeds, `probability` and `p` are NaN.
        """
        return self._differences.copy()

    @cached_property
    def _differences(self) -> pd.DataFrame:
        pairs = [pair for pair in combinations(self._ranked, 2) if self._is_compared(*pair)]
        values = [(self._performances[a.name], self._performances[b.name]) for a, b in pairs]
        sign = self._sign
        better = [statistics.probability_of_improvement(sign * a, sign * b) for a, b in values]
        rows = [
            [a.name, b.name, *test.estimate, *odds, test.p]
            for (a, b), odds, test in zip(
                pairs, better, statistics.differences(values), strict=True
            )
        ]
        columns = ["first", "second", *columns_of("difference"), *columns_of("probability"), "p"]
        table = pd.DataFrame(rows, columns=columns).set_index(["first", "second"])
        return table.assign(significant=table["p"] < ALPHA)

    def curves(self) -> pd.DataFrame:
        """A row for each `group` and `update` at which all its `seeds` were evaluated.

        It has the `mean` and `iqm` of their performance, and their mean `decisions` and `seconds`.
        """
        rows = []
        for group in self._evaluated:
            seeds = len(group.counted)
            for update, at in pd.concat(self._curves[group.name]).groupby("update"):
                if len(at) == seeds:  # or the curve would jump wherever a seed drops out
                    values = at["performance"].to_numpy()
                    mean, iqm = statistics.mean(values), statistics.interquartile_mean(values)
                    estimates = *self._possible(mean), *self._possible(iqm)
                    costs = at["decisions"].mean(), at["seconds"].mean()
                    rows.append([group.name, update, seeds, *costs, *estimates])
        columns = ["group", "update", "seeds", "decisions", "seconds"]
        return pd.DataFrame(rows, columns=[*columns, *columns_of("mean"), *columns_of("iqm")])

    def settings(self) -> pd.DataFrame:
        """A row for each group, and a column for each setting in which the groups differ."""
        firsts = [group.runs[0] for group in self._groups]
        names = differing(firsts)
        rows = [[run.method.get(name, "") for name in names] for run in firsts]
        index = pd.Index([group.name for group in self._groups], name="group")
        return pd.DataFrame(rows, index, names, dtype=object)

    def verdict(self) -> list[str]:
        """Sentences on what can be claimed. Read them with the `warnings`."""
        return claims.verdict(self.summary(), self.differences(), self.measure, self._baseline)

    def plot_curves(self) -> Figure:
        """The interquartile means of the ten best groups, against decisions and against time."""
        return plots.curves(self.curves(), self.summary(), self._colours(), self.measure)

    def plot_performance(self) -> Figure:
        """The interquartile mean and mean of the fifty best groups, with each seed as a dot."""
        best = self.summary().head(MAX_GROUPS)
        return plots.performance(best, self.runs(), self._colours(), self.measure)

    def plot_improvement(self) -> Figure:
        """The probability of improvement in the first rows of `differences`, twenty at most."""
        return plots.improvement(self.differences())

    def _colours(self) -> dict[str, int]:
        """Numbers the best groups in the order given, so that no colour depends on a rank."""
        best = self.summary().index[: plots.MAX_CURVES]
        names = [group.name for group in self._evaluated if group.name in best]
        return {name: number for number, name in enumerate(names)}

    def _choose_opponents(self, wanted: Sequence[str]) -> dict[str, list[str]]:
        """The opponents that each group's performance is measured against."""
        for group in self._evaluated:
            for opponent in wanted:
                check_choice(f"evaluation opponent of {group.name}:", opponent, group.opponents)
        chosen = sorted(set(wanted)) or shared([group.opponents for group in self._evaluated])
        return {group.name: chosen or group.opponents for group in self._evaluated}

    def _curve(self, group: Group, run: LoggedRun) -> pd.DataFrame:
        """A run's decisions, seconds and performance at each evaluation, by update."""
        log = run.log.set_index("update")
        columns = [f"{opponent}/{self.measure}" for opponent in self._opponents[group.name]]
        columns = columns if self.measure in OF_GAMES else [self.measure]
        performance = log[columns].mean(axis=1, skipna=False)
        return log[["decisions", "seconds"]].assign(performance=performance).dropna()

    def _is_compared(self, first: Group, second: Group) -> bool:
        return (
            self._baseline in (None, first.name, second.name)
            and not self._has_too_many_pairs
            and first.rules == second.rules
            and self._opponents[first.name] == self._opponents[second.name]
            and not (first.is_provisional or second.is_provisional)
        )

    def _possible(self, estimate: Estimate, measure: str | None = None) -> Estimate:
        """`estimate`, with its interval cut to the values that the measure can take."""
        return Estimate(*np.clip(estimate, *MEASURES[measure or self.measure].bounds))
