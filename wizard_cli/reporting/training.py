"""What training shows: whether a run is learning, and the tables that compare groups of seeds."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from wizard_agents.arena import tallies
from wizard_agents.measures import PERFORMANCE, definitions, format_column, format_estimate
from wizard_cli.reporting.overviews import of_matches
from wizard_cli.reporting.tables import INTERVALS, OutputTable, cells_of
from wizard_train.experiments.comparison import OF_GAMES, Comparison
from wizard_train.experiments.statistics import MIN_SEEDS
from wizard_train.runs.curves import evaluation_games
from wizard_train.runs.folder import (
    CLONE,
    CLONE_SETTINGS,
    NASH_CONV,
    SAMPLED_NASH_CONV,
    Run,
    opponents_in,
)

_EXACT = {
    NASH_CONV: "Its exact NashConv, of which less is better,",
    SAMPLED_NASH_CONV: "When it samples from its policy, its NashConv",
}

_IQM = "Interquartile mean"
_OVER_SEEDS = (
    f"{INTERVALS} The seed is the unit. Where runs can fail, the interval of a mean is too short."
)


def gain(manifest: Mapping[str, Any]) -> str:
    """An exploiter's result as a sentence, from its run's manifest. Other runs give ""."""
    if not (result := manifest.get("gain")):
        return ""
    margin = pd.Series(result["margin_a_round"], ["mean", "low", "high"], dtype=float)
    return (
        f"It gains {format_estimate('margin_a_round', *margin)} points of margin a round against "
        f"{result['against']}, over {result['games']:,} games: a lower bound on how exploitable "
        "that agent is."
    )


def used_settings(run: Run) -> dict[str, Any]:
    """A run's config. For a clone it is the part that has an effect, and where its games are."""
    if not (source := run.manifest().get(CLONE)):
        return run.config().model_dump()
    games = {
        name: source[name] for name in ("records", "of", "held_out") if source[name] is not None
    }
    used = run.config().model_dump(include={*CLONE_SETTINGS, "rules", "updates", "episodes"})
    return used | {CLONE: games}


def _against(log: pd.DataFrame, opponent: str) -> pd.DataFrame:
    """A run's evaluations against one opponent, by update."""
    columns = {name: name.rpartition("/")[2] for name in log if name.rpartition("/")[0] == opponent}
    return log.set_index("update")[list(columns)].rename(columns=columns).dropna(subset="margin")


def is_it_learning(log: pd.DataFrame) -> list[str]:
    """What a run's evaluations show: a finding for each opponent, and one for its NashConv."""
    lines = [_progress(_against(log, opponent), opponent) for opponent in opponents_in(log)]
    for column in log.columns.intersection(list(_EXACT)):
        exact = log.set_index("update")[column].dropna()
        values = [f"{value:.3f} at update {update:,}" for update, value in exact.items()]
        course = f"went from {values[0]} to {values[-1]}" if len(values) > 1 else f"is {values[0]}"
        lines.append(f"{_EXACT[column]} {course}.")
    return lines or ["It has not been evaluated, so nothing shows whether it is learning."]


def _progress(evaluations: pd.DataFrame, opponent: str) -> str:
    """A change is clear if two 95% intervals do not overlap, which is a cautious test."""
    estimates = evaluations.reindex(columns=tallies.columns_of("margin"))
    margin, low, high = (column for _, column in estimates.items())
    at = {n: f"{text} at update {n:,}" for n, text in format_column(evaluations, "margin").items()}
    first, halfway, last = margin.index[[0, (len(margin) - 1) // 2, -1]]
    subject, best = f"against {opponent}, its margin a game", margin.idxmax()
    if first == last:
        return f"One evaluation cannot show whether it is learning: {subject} is {at[last]}."
    if high[last] < low[first]:
        return f"It is getting worse: {subject} fell from {at[first]} to {at[last]}."
    if high[last] < low[best]:
        return f"It has fallen back: {subject} went from {at[first]} to {at[best]} and {at[last]}."
    if not low[last] > high[first]:
        return f"It shows no clear progress: {subject} went from {at[first]} to {at[last]}."
    rise = f"{subject} rose from {at[first]} to {at[last]}"
    if low[last] > high[halfway]:
        return f"It is learning: {rise}."
    return f"It has learnt: {rise}, with no clear gain since update {halfway:,}."


def last_evaluations(logs: Mapping[Run, pd.DataFrame]) -> OutputTable | str:
    """The last evaluation of each run against each opponent."""
    rows, configs = [], {run: run.config() for run in logs}
    for run, log in logs.items():
        for opponent in opponents_in(log):
            last = _against(log, opponent).iloc[-1]
            labels = {"run": run.folder.resolve().name, "update": last.name, "opponent": opponent}
            games = evaluation_games(log, opponent, configs[run])
            sample = {"games": games, "deals": games // configs[run].rules.players}
            rows.append(labels | last.dropna().to_dict() | sample)
    if not rows:
        return "No evaluation has been played."
    defined = definitions(tallies.OF_GAMES, *(config.rules for config in configs.values()))
    note = (
        "No checkpoint is chosen by these games. If you choose a run or its settings by them, "
        f"confirm it with a match. {INTERVALS} {defined}"
    )
    table = pd.DataFrame(rows).set_index(["run", "update", "opponent"])
    return of_matches("evaluation", "The last evaluation", note, table, "run")


def _averages(table: pd.DataFrame, measure: str, **columns: str) -> dict[str, pd.Series]:
    """These `columns`, which hold the `measure`, each under its heading and the measure's words."""
    words = PERFORMANCE[measure]
    return {f"{title} {words}": format_column(table, it, measure) for it, title in columns.items()}


def groups(comparison: Comparison) -> OutputTable:
    """Each group's interquartile mean and mean, with what they cost and were measured on."""
    table, measure = comparison.summary(), comparison.measure
    cells = cells_of(table, "seeds") | _averages(table, measure, iqm=_IQM, mean="Mean")
    cells |= cells_of(table, "decisions", "seconds")
    how = "alone against a table of each opponent" if measure in OF_GAMES else "which is exact"
    note = f"From each run's last evaluation, {how}."
    games = {"Games against each": format_column(table, "games")} if measure in OF_GAMES else {}
    conditions = {"Opponents": table["opponents"], **games, "Rules": table["rules"]}
    for heading, values in conditions.items():
        if values.nunique() == 1:  # What all groups share is said once, and needs no column.
            note += f" {heading}: {values.iloc[0]}."
        else:
            cells[heading] = values
    title, note = f"The {PERFORMANCE[measure]} at the end of training", f"{note} {_OVER_SEEDS}"
    return OutputTable("groups", title, note, table.assign(measure=measure), cells)


def group_differences(comparison: Comparison) -> OutputTable:
    """For each pair of groups, the difference of their means and the probability of improvement."""
    table, measure = comparison.differences().assign(measure=comparison.measure), comparison.measure
    gaps = _averages(table, measure, difference="Difference in mean")
    cells = cells_of(table, "probability") | gaps | cells_of(table, "p")
    note = (
        "The probability is that of a run of the first group beating a run of the second. "
        f"{_OVER_SEEDS} Each interval is for its own pair; p is Welch's, adjusted for all pairs "
        "(Holm), and is significant under 0.05."
    )
    if table["p"].isna().any():
        note += f" A probability or a test needs {MIN_SEEDS} seeds in each group."
    return OutputTable("group_differences", "Differences", note, table, cells)


def group_details(comparison: Comparison) -> Iterator[OutputTable]:
    """The groups against each opponent, their runs, and the settings in which they differ."""
    if not (table := comparison.by_opponent()).empty:
        cells = cells_of(table, "seeds")
        for it in OF_GAMES:
            cells |= _averages(table, it, **{f"iqm_{it}": _IQM, it: "Mean"})
        note = f"Of the runs' last evaluations. {_OVER_SEEDS} {definitions(OF_GAMES)}"
        yield OutputTable("group_opponents", "Against each opponent", note, table, cells)

    measure = comparison.measure
    table = comparison.runs().set_index(["group", "seed", "folder"]).assign(measure=measure)
    cells = _averages(table, measure, performance="Final") | cells_of(table, "decisions", "seconds")
    yield OutputTable("group_runs", "Each run", "At its last evaluation.", table, cells)

    if not (table := comparison.settings()).empty:
        note, text = "All other recorded settings are the same.", table.map(str).replace("", None)
        yield OutputTable("group_settings", "Settings that differ", note, table, text)
