"""Comparing groups of seeds: the tables, what they allow one to claim, and the warnings."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from wizard_agents.arena.intervals import ALPHA
from wizard_agents.arena.tallies import columns_of
from wizard_agents.measures import PERFORMANCE, format_column, format_p, listed, who_has_which
from wizard_agents.specs.syntax import shown_names
from wizard_env import WizardError
from wizard_env.support.arrays import Floats
from wizard_env.support.errors import check_choice
from wizard_train.experiments import groups, statistics
from wizard_train.experiments.groups import Group, LoggedRun, differing
from wizard_train.experiments.statistics import MIN_SEEDS
from wizard_train.experiments.sweeping import Sweep
from wizard_train.runs.folder import NASH_CONV, SAMPLED_NASH_CONV, Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure

OF_GAMES = ("margin", "win_share")  # the measures that come from games against each opponent
_BOUNDS = {"margin": (-inf, inf), "win_share": (0, 1), NASH_CONV: (0, inf)}
_BOUNDS[SAMPLED_NASH_CONV] = _BOUNDS[NASH_CONV]
_AVERAGES = [*columns_of("mean"), *columns_of("iqm")]
_COSTS = ["decisions", "seconds"]
_MAX_GROUPS = 50  # more have too many pairs to read, or for any to pass Holm's correction
_ENOUGH_SEEDS = 5  # a verdict from fewer is called rough
_SPELT_OUT = 3  # up to this many pairs get a sentence each
_LONGER = 1.1  # a group that learnt from this many times another's decisions had an advantage


class Comparison:
    """Compares methods, with the seed as the unit.

    A run's **performance** is its last evaluation, averaged over the opponents. In every table,
    `X_low` and `X_high` bound the 95% interval of `X`; they are NaN with fewer than three seeds.

    Args:
        *folders: Sweeps, folders of seeds and runs, each as a `Sweep`, a `Run`, "DIR" or
            "NAME=DIR". Single runs that differ only in their seeds form one group, and so do
            folders with the same NAME.
        measure: What performance is measured in: "margin" (a game), "win_share", or for runs
            that logged their exploitability "nash_conv" or "sampled_nash_conv". Of those two, less
            is better.
        against: The evaluation opponents that count, by label or as the config gives them. By
            default, those that all groups have.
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
        check_choice("measure", measure, PERFORMANCE)
        if any(isinstance(folder, list | tuple) for folder in folders):
            raise WizardError("give each folder as an argument, as in Comparison(*folders)")
        paths = [f.folder if isinstance(f, Run | Sweep) else f for f in folders]
        sources, exact = groups.name_folders(paths), None if measure in OF_GAMES else measure
        self.measure, self._baseline, self._sign = measure, baseline, -1 if exact else 1
        self.folders = [source.folder for source in sources]
        self._groups, self.warnings = groups.read_groups(sources, exact)
        self.warnings += groups.left_out(paths)
        if not self._groups:
            raise WizardError("\n".join(self.warnings) or "name at least one folder to compare")
        self._evaluated = [group for group in self._groups if group.opponents]
        if exact and not self._evaluated:
            raise WizardError("no run has logged its NashConv; set evaluation.exploitability")
        if baseline is not None:
            check_choice("baseline", baseline, [group.name for group in self._evaluated])
        self._opponents = self._choose_opponents([against] if isinstance(against, str) else against)
        self._curves = {g.name: [self._curve(g, run) for run in g.counted] for g in self._evaluated}
        self._performances: dict[str, Floats] = {
            name: np.array([curve["performance"].iloc[-1] for curve in curves])
            for name, curves in self._curves.items()
        }
        self._ranked = sorted(
            self._evaluated, key=lambda g: -self._sign * self._performances[g.name].mean()
        )
        self._has_too_many_pairs = baseline is None and len(self._ranked) > _MAX_GROUPS
        self.warnings += self._warnings_within_groups()
        if len(self._evaluated) > 1:
            self.warnings += self._warnings_between_groups()

    def runs(self) -> pd.DataFrame:
        """A row for each run that counts.

        It has the run's `group`, `seed` and `folder`, and its last evaluation's `update`,
        `decisions`, `seconds` and `performance`.
        """
        rows = [
            [group.name, run.config.seed, str(run.run.folder), *next(curve.tail(1).itertuples())]
            for group in self._ranked
            for run, curve in zip(group.counted, self._curves[group.name], strict=True)
        ]
        columns = ["group", "seed", "folder", "update", *_COSTS, "performance"]
        return pd.DataFrame(rows, columns=columns)

    def summary(self) -> pd.DataFrame:
        """A row for each group, with the best interquartile mean first.

        It has the number of `seeds`, the `mean` and the interquartile mean (`iqm`) of their
        performance, a run's mean `decisions` and `seconds`, and the evaluations' `rules`,
        `opponents` and `games` against each opponent. Quote `iqm`: a few seeds often hold no failed
        run, and where runs can fail, the interval of `mean` is then too short.
        """
        rows, costs = [], self.runs().groupby("group")[_COSTS].mean()
        for group in self._ranked:
            averages = _averages(self._performances[group.name], self.measure)
            row = [group.name, len(group.counted), *averages, *costs.loc[group.name]]
            opponents = " and ".join(self._opponents[group.name])
            rows.append([*row, str(group.rules), opponents, min(r.games for r in group.counted)])
        columns = ["group", "seeds", *_AVERAGES, *_COSTS, "rules", "opponents", "games"]
        table = pd.DataFrame(rows, columns=columns).set_index("group")
        return table.sort_values("iqm", ascending=self._sign < 0, kind="stable")

    def by_opponent(self) -> pd.DataFrame:
        """A row for each group and opponent: the mean `margin` and `win_share` over its `seeds`.

        `iqm_margin` and `iqm_win_share` are their interquartile means.
        """
        rows = []
        for group in self._ranked if self.measure in OF_GAMES else ():
            for opponent in group.opponents:
                rows.append([group.name, opponent, len(group.counted)])
                for measure in OF_GAMES:
                    last = [r.log[f"{opponent}/{measure}"].dropna().iloc[-1] for r in group.counted]
                    rows[-1] += _averages(np.array(last), measure)
        names = [name for it in OF_GAMES for name in (*columns_of(it), *columns_of(f"iqm_{it}"))]
        table = pd.DataFrame(rows, columns=["group", "opponent", "seeds", *names])
        return table.set_index(["group", "opponent"])

    def differences(self) -> pd.DataFrame:
        """A row for each two groups that can be compared, with the better mean `first`.

        `difference` is that between their means, and `probability` is that of a run of the first
        beating a run of the second. `p` is Welch's, adjusted for all rows (Holm), and is
        `significant` under 0.05. With too few seeds, `probability` and `p` are NaN.
        """
        return self._differences.copy()

    def curves(self) -> pd.DataFrame:
        """A row for each `group` and `update` at which all its `seeds` were evaluated.

        It has the `mean` and `iqm` of their performance, and their mean `decisions` and `seconds`.
        """
        rows = [
            [name, update, len(at), *at[_COSTS].mean(), *_averages(at["performance"], self.measure)]
            for name, curves in self._curves.items()
            for update, at in pd.concat(curves).groupby("update")
            if len(at) == len(curves)  # or the curve would jump wherever a seed drops out
        ]
        return pd.DataFrame(rows, columns=["group", "update", "seeds", *_COSTS, *_AVERAGES])

    def settings(self) -> pd.DataFrame:
        """A row for each group, and a column for each setting in which the groups differ."""
        names = differing([group.runs[0] for group in self._groups])
        rows = [[group.runs[0].method.get(name, "") for name in names] for group in self._groups]
        index = pd.Index([group.name for group in self._groups], name="group")
        return pd.DataFrame(rows, index, names, dtype=object)

    def verdict(self) -> list[str]:
        """Sentences on what can be claimed. Read them with the `warnings`."""
        summary, tested = self.summary(), self._differences.dropna(subset="p").reset_index()
        if summary.empty:
            return ["No evaluation has been played."]
        summary["typical"] = format_column(summary, "iqm", like=self.measure)
        lines = list[str]()
        if len(summary) > 1 and self._differences.empty:
            lines.append("No two of these groups were compared, so nothing can be claimed.")
        elif len(summary) > 1:
            claims = self._claims_on_best if len(tested) > _SPELT_OUT else self._claims_on_pairs
            lines += claims(summary, tested)
        elif (only := summary.iloc[0])["seeds"] >= MIN_SEEDS:
            lines.append(
                f"Over {only['seeds']} seeds, the interquartile mean {PERFORMANCE[self.measure]} "
                f"of {only.name} against {only['opponents']} is {only['typical']}."
            )
        if len(tested) > 1:
            lines.append(
                f"Of the {len(tested):,} comparisons, {tested['significant'].sum():,} "
                "showed a difference at the 5% level, after allowing for their number."
            )
        if not tested["significant"].all():
            lines.append("Groups that cannot be told apart may still differ: see the intervals.")
        return [*lines, *few_seeds(summary["seeds"])]

    def plot_curves(self) -> "Figure":
        """The interquartile means of the ten best groups, against decisions and against time."""
        from wizard_train.figures import group_curves

        return group_curves(self.curves(), self.summary(), self._colours(), self.measure)

    def plot_performance(self) -> "Figure":
        """The interquartile mean and mean of the fifty best groups, with each seed as a dot."""
        from wizard_train.figures import performance

        best = self.summary().head(_MAX_GROUPS)
        return performance(best, self.runs(), self._colours(), self.measure)

    def plot_improvement(self) -> "Figure":
        """The probability of improvement in the first rows of `differences`, twenty at most."""
        from wizard_train.figures import improvement

        return improvement(self.differences())

    def _colours(self) -> dict[str, int]:
        """Numbers the ten best groups in the order given, so that no colour depends on a rank."""
        best = self.summary().index[:10]
        names = [group.name for group in self._evaluated if group.name in best]
        return {name: number for number, name in enumerate(names)}

    def _choose_opponents(self, wanted: Sequence[str]) -> dict[str, list[str]]:
        """The opponents that each group's performance is measured against."""
        shared, chosen = groups.shared([it.opponents for it in self._evaluated]), {}
        for group in self._evaluated:
            labels = shown_names(group.counted[0].config.evaluated_against)
            names = {it if it in group.opponents else labels.get(it, it) for it in wanted}
            for name in names:
                check_choice(f"evaluation opponent of {group.name}:", name, group.opponents)
            chosen[group.name] = sorted(names) or shared or group.opponents
        return chosen

    def _curve(self, group: Group, run: LoggedRun) -> pd.DataFrame:
        """A run's decisions, seconds and performance at each evaluation, by update."""
        log = run.log.set_index("update")
        columns = [f"{opponent}/{self.measure}" for opponent in self._opponents[group.name]]
        columns = columns if self.measure in OF_GAMES else [self.measure]
        performance = log[columns].mean(axis=1, skipna=False)
        return log[_COSTS].assign(performance=performance).dropna()

    @cached_property
    def _differences(self) -> pd.DataFrame:
        pairs = [
            (first.name, second.name)
            for first, second in combinations([] if self._has_too_many_pairs else self._ranked, 2)
            if self._baseline in (None, first.name, second.name)
            and first.rules == second.rules
            and self._opponents[first.name] == self._opponents[second.name]
            and not (first.is_provisional or second.is_provisional)
        ]
        values = [(self._performances[a], self._performances[b]) for a, b in pairs]
        rows = []
        for pair, (a, b), test in zip(pairs, values, statistics.differences(values), strict=True):
            better = statistics.probability_of_improvement(self._sign * a, self._sign * b)
            rows.append([*pair, *test.estimate, *better, test.p])
        columns = ["first", "second", *columns_of("difference"), *columns_of("probability"), "p"]
        table = pd.DataFrame(rows, columns=columns).set_index(["first", "second"])
        return table.assign(significant=table["p"] < ALPHA)

    def _claims_on_pairs(self, summary: pd.DataFrame, tested: pd.DataFrame) -> Iterator[str]:
        """A sentence for each pair, with its evidence."""
        gaps, words = format_column(tested, "difference", self.measure), PERFORMANCE[self.measure]
        for pair, gap in zip(tested.itertuples(), gaps, strict=True):
            first, second = summary.loc[pair.first], summary.loc[pair.second]
            claim = "{} is better than {}" if pair.significant else "{} and {} cannot be told apart"
            yield (
                f"{claim.format(pair.first, pair.second)}: against {first['opponents']}, their "
                f"interquartile means are {first['typical']} and {second['typical']}, and the "
                f"difference in mean {words} is {gap} ({format_p(pair.p)})."
            )

    def _claims_on_best(self, summary: pd.DataFrame, tested: pd.DataFrame) -> Iterator[str]:
        """How the baseline fares, or else the best group under each set of rules and opponents."""
        best = (
            f"has the {'highest' if self._sign > 0 else 'lowest'} mean {PERFORMANCE[self.measure]}"
        )
        alike = tested.join(summary[["rules", "opponents"]], on="first")
        for (rules, opponents), pairs in alike.groupby(["rules", "opponents"], sort=False):
            name = self._baseline or pairs["first"].iloc[0]  # The best mean comes first.
            yield (
                f"Against {opponents}, with {rules}, {name} has an interquartile mean of "
                f"{summary['typical'][name]}, and {'is the baseline' if self._baseline else best}."
            )
            pairs = pairs[(pairs["first"] == name) | (pairs["second"] == name)]
            leads, is_clear = pairs["first"] == name, pairs["significant"]
            rivals = pairs["second"].where(leads, pairs["first"])
            relations = {
                "is better than": rivals[is_clear & leads],
                "is worse than": rivals[is_clear & ~leads],
                "cannot be told apart from": rivals[~is_clear],
            }
            yield from (f"It {how} {listed(whom)}." for how, whom in relations.items() if len(whom))

    def _warnings_within_groups(self) -> Iterator[str]:
        for group in self._groups:
            for run in group.runs:
                if not run.is_finished:
                    fate = "" if run in group.counted else ", and does not count"
                    place = f"update {run.update:,} of {run.config.updates:,}"
                    yield f"{run.run.folder} is unfinished, at {place}{fate}."
                elif not run.opponents and group.opponents:
                    yield f"{run.run.folder} has no evaluation, and does not count."
            name, has_rivals = group.name, len(self._groups) > 1
            if settings := listed(differing(group.runs)):
                yield f"The runs of {name} differ in more than their seeds: in {settings}."
            if has_rivals and not group.opponents:
                yield f"{name} is not compared: it has no evaluation that all its runs share."
            elif has_rivals and group.is_provisional:
                yield f"{name} has no finished run, so it is shown as it stands and is not tested."

    def _warnings_between_groups(self) -> Iterator[str]:
        evaluated, tested = self._evaluated, "only those with the same are tested"
        if rules := who_has_which({group.name: str(group.rules) for group in evaluated}):
            yield f"The groups have different rules, and {tested}. {rules}"
        if played := who_has_which({it.name: " and ".join(it.opponents) for it in evaluated}):
            used = {" and ".join(names) for names in self._opponents.values()}
            effect = tested if len(used) > 1 else f"performance is against {used.pop()} only"
            yield f"The groups were evaluated against different opponents, so {effect}. {played}"
        settings = differing([group.runs[0] for group in evaluated])
        if "opponents" in settings:
            yield (
                "The groups trained against different opponents. An evaluation favours a group "
                "that trained against the agents that it is evaluated with."
            )
        if changed := [it.removeprefix("hashes.") for it in settings if it.startswith("hashes.")]:
            yield f"The code or weights of {listed(changed)} differ between the groups."
        lengths = pd.Series(
            {g.name: np.mean([r.log["decisions"].iloc[-1] for r in g.counted]) for g in evaluated}
        )
        if lengths.max() > _LONGER * lengths.min():
            yield (
                f"The groups trained for different lengths, from {lengths.min():,.0f} decisions "
                f"({lengths.idxmin()}) to {lengths.max():,.0f} ({lengths.idxmax()}). Each is "
                "judged at its end; the curves compare them at equal cost."
            )
        results = pd.Series({name: it.tobytes() for name, it in self._performances.items()})
        for _, twins in results[results.duplicated(keep=False)].groupby(results, sort=False):
            yield (
                "These groups had the same result in every seed, so perhaps they are copies, or "
                f"differ in a setting that has no effect: {listed(twins.index)}."
            )
        if self._has_too_many_pairs:
            yield f"More than {_MAX_GROUPS} groups are tested only against a baseline."


def _averages(values: Floats | pd.Series, measure: str) -> list[float]:
    """The `_AVERAGES` of `[seed]` values, with intervals cut to what the measure can be."""
    values = np.asarray(values)
    estimates = *statistics.mean(values), *statistics.interquartile_mean(values)
    return np.clip(estimates, *_BOUNDS[measure]).tolist()


def few_seeds(seeds: pd.Series) -> Iterator[str]:
    """Warnings on the groups that have few `seeds`."""

    def named(some: pd.Series) -> str:
        if len(some) == len(seeds) > 1 and some.nunique() == 1:
            return f"these groups ({some.iloc[0]} each)"
        return listed(f"{name} ({count})" for name, count in some.items())

    if len(few := seeds[seeds < MIN_SEEDS]):
        yield (
            f"Too few seeds to claim anything about {named(few)}: an interval or a test needs "
            f"{MIN_SEEDS}, and {_ENOUGH_SEEDS} or more are better."
        )
    if len(rough := seeds[seeds.between(MIN_SEEDS, _ENOUGH_SEEDS - 1)]):
        yield (
            f"There are few seeds for {named(rough)}, so the intervals are rough and only a large "
            f"difference can show. Use {_ENOUGH_SEEDS} or more for a paper."
        )
    if (seeds == MIN_SEEDS).any():
        yield (
            f"Of {MIN_SEEDS} seeds, the interquartile mean is the mean, and its interval is too "
            "short if runs can fail."
        )
