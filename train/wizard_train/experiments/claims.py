"""A comparison in plain sentences: what can be claimed, and what a reader must be warned of."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from wizard_agents.arena.stats.tallies import columns_of
from wizard_env.support.arrays import Floats
from wizard_train.experiments.groups import Group, differing
from wizard_train.experiments.measures import MEASURES
from wizard_train.experiments.statistics import MIN_SEEDS

ENOUGH_SEEDS = 5  # a verdict from fewer is called rough
_SPELT_OUT = 3  # up to this many pairs get a sentence each
_NAMED = 6  # a list names this many items, and counts the rest
_LONGER = 1.1  # a group that learnt from this many times another's decisions had an advantage


def verdict(
    summary: pd.DataFrame, differences: pd.DataFrame, measure: str, baseline: str | None
) -> list[str]:
    """What follows from the tables of `Comparison` that have these names."""
    if summary.empty:
        return ["No evaluation has been played."]
    lines, tested = list[str](), differences.dropna(subset="p").reset_index()
    if len(summary) == 1:
        lines += _of_one_group(summary, measure)
    elif differences.empty:
        lines.append("No two of these groups were compared, so nothing can be claimed.")
    elif len(tested) > _SPELT_OUT:
        lines += _of_many_pairs(summary, tested, measure, baseline)
    else:
        lines += (_of_a_pair(row, summary, measure) for _, row in tested.iterrows())
    if len(tested) > 1:
        lines.append(
            f"Of the {len(tested):,} comparisons, {tested['significant'].sum():,} "
            "showed a difference at the 5% level, after allowing for their number."
        )
    if not tested["significant"].all():
        lines.append("Groups that cannot be told apart may still differ: see the intervals.")
    return [*lines, *of_seeds(summary["seeds"])]


def _with_interval(row: pd.Series, column: str, style: str) -> str:
    value, low, high = (format(row[name], style) for name in columns_of(column))
    return value if pd.isna(row[f"{column}_low"]) else f"{value} [{low}, {high}]"


def _of_one_group(summary: pd.DataFrame, measure: str) -> Iterator[str]:
    words, style, *_ = MEASURES[measure]
    if (row := summary.iloc[0])["seeds"] >= MIN_SEEDS:
        yield (
            f"Over {row['seeds']} seeds, the interquartile mean {words} of {row.name} against "
            f"{row['opponents']} is {_with_interval(row, 'iqm', style)}."
        )


def _of_a_pair(row: pd.Series, summary: pd.DataFrame, measure: str) -> str:
    words, style, *_ = MEASURES[measure]
    first, second = row["first"], row["second"]
    p = "p < 0.001" if row["p"] < 0.001 else f"p = {row['p']:.3f}"
    typical = " and ".join(_with_interval(summary.loc[it], "iqm", style) for it in (first, second))
    evidence = (
        f"against {summary['opponents'][first]}, their interquartile means are {typical}, and "
        f"the difference in mean {words} is {_with_interval(row, 'difference', style)} ({p})"
    )
    if row["significant"]:
        return f"{first} is better than {second}: {evidence}."
    return f"{first} and {second} cannot be told apart: {evidence}."


def _of_many_pairs(
    summary: pd.DataFrame, tested: pd.DataFrame, measure: str, baseline: str | None
) -> Iterator[str]:
    """How the baseline fares, or else the best group under each set of rules and opponents."""
    for (rules, opponents), alike in summary.groupby(["rules", "opponents"], sort=False):
        rows = tested[tested["first"].isin(alike.index)]
        if rows.empty:
            continue
        name = baseline or rows["first"].iloc[0]  # the rows are ordered by their first group's mean
        best = "highest" if MEASURES[measure].sign > 0 else "lowest"
        role = "is the baseline" if baseline else f"has the {best} mean {MEASURES[measure].words}"
        typical = _with_interval(summary.loc[name], "iqm", MEASURES[measure].style)
        yield (
            f"Against {opponents}, with {rules}, {name} has an interquartile mean of {typical}, "
            f"and {role}."
        )
        rows = rows[(rows["first"] == name) | (rows["second"] == name)]
        leads, is_clear = rows["first"] == name, rows["significant"]
        rivals = rows["second"].where(leads, rows["first"])
        for relation, names in (
            ("is better than", rivals[is_clear & leads]),
            ("is worse than", rivals[is_clear & ~leads]),
            ("cannot be told apart from", rivals[~is_clear]),
        ):
            if len(names):
                yield f"It {relation} {listed(names)}."


def of_seeds(seeds: pd.Series) -> Iterator[str]:
    """Sentences on the groups that have few `seeds`."""
    if len(few := seeds[seeds < MIN_SEEDS]):
        yield (
            f"Too few seeds to claim anything about {_with_seeds(few, len(seeds))}: an interval or "
            f"a test needs {MIN_SEEDS}, and {ENOUGH_SEEDS} or more are better."
        )
    if len(rough := seeds[seeds.between(MIN_SEEDS, ENOUGH_SEEDS - 1)]):
        yield (
            f"There are few seeds for {_with_seeds(rough, len(seeds))}, so the intervals are rough "
            f"and only a large difference can show. Use {ENOUGH_SEEDS} or more for a paper."
        )
        if (rough == MIN_SEEDS).any():
            yield (
                f"Of {MIN_SEEDS} seeds, the interquartile mean is the mean, and its interval is "
                "too short if runs can fail."
            )


def warnings(
    groups: Sequence[Group], opponents: Mapping[str, list[str]], performances: Mapping[str, Floats]
) -> list[str]:
    """What weakens a comparison. Both mappings are by name, and hold the evaluated groups."""
    lines = [line for group in groups for line in _within(group, alone=len(groups) == 1)]
    evaluated = [group for group in groups if group.name in opponents]
    if len(evaluated) > 1:
        lines += _of_conditions(evaluated, opponents)
        lines += _of_training(evaluated, performances)
    return lines


def _within(group: Group, alone: bool) -> Iterator[str]:
    for run in group.runs:
        if not run.is_finished:
            fate = "" if run in group.counted else ", and does not count"
            place = f"update {run.update:,} of {run.config.updates:,}"
            yield f"{run.run.folder} is unfinished, at {place}{fate}."
        elif not run.opponents and group.opponents:
            yield f"{run.run.folder} has no evaluation, and does not count."
    if settings := differing(group.runs):
        yield f"The runs of {group.name} differ in more than their seeds: in {listed(settings)}."
    if not alone and not group.opponents:
        yield f"{group.name} is not compared: it has no evaluation that all its runs share."
    elif not alone and group.is_provisional:
        yield f"{group.name} has no finished run, so it is shown as it stands and is not tested."


def _of_conditions(groups: Sequence[Group], opponents: Mapping[str, list[str]]) -> Iterator[str]:
    if rules := who_has_which({group.name: str(group.rules) for group in groups}):
        yield f"The groups have different rules, and only those with the same are tested. {rules}"
    if played := who_has_which({group.name: " and ".join(group.opponents) for group in groups}):
        used = {" and ".join(names) for names in opponents.values()}
        effect = (
            f"performance is against {min(used)} only"
            if len(used) == 1
            else "only those with the same are tested"
        )
        yield f"The groups were evaluated against different opponents, so {effect}. {played}"


def _of_training(groups: Sequence[Group], performances: Mapping[str, Floats]) -> Iterator[str]:
    settings = differing([group.runs[0] for group in groups])
    if "opponents" in settings:
        yield (
            "The groups trained against different opponents. An evaluation favours a group that "
            "trained against the agents that it is evaluated with."
        )
    if changed := [name.removeprefix("hashes.") for name in settings if name.startswith("hashes.")]:
        yield f"The code or weights of {listed(changed)} differ between the groups."

    decisions = pd.Series(
        {g.name: np.mean([run.log["decisions"].iloc[-1] for run in g.counted]) for g in groups}
    )
    if decisions.max() > _LONGER * decisions.min():
        yield (
            f"The groups trained for different lengths, from {decisions.min():,.0f} decisions "
            f"({decisions.idxmin()}) to {decisions.max():,.0f} ({decisions.idxmax()}). Each is "
            "judged at its end; the curves compare them at equal cost."
        )
    by_result: dict[bytes, list[str]] = {}
    for name, values in performances.items():
        by_result.setdefault(values.tobytes(), []).append(name)
    for twins in by_result.values():
        if len(twins) > 1:
            yield (
                "These groups had the same result in every seed, so perhaps they are copies, or "
                f"differ in a setting that has no effect: {listed(twins)}."
            )


def who_has_which(values: Mapping[str, str]) -> str:
    """Sentences on which names have which value, or "" if all have the same."""
    names: dict[str, list[str]] = {}
    for name, value in values.items():
        names.setdefault(value, []).append(name)
    if len(names) < 2:
        return ""
    return " ".join(f"For {listed(alike)}: {value}." for value, alike in names.items())


def _with_seeds(seeds: pd.Series, groups: int) -> str:
    if len(seeds) == groups > 1 and seeds.nunique() == 1:
        return f"these groups ({seeds.iloc[0]} each)"
    return listed(f"{name} ({count})" for name, count in seeds.items())


def listed(items: Iterable[str]) -> str:
    """The items with semicolons between them, since a group's name may hold commas."""
    names = list(items)
    more = len(names) - _NAMED
    return "; ".join(names[:_NAMED]) + (f"; and {more:,} more" if more > 0 else "")
