"""The report of a training run, or of each run in a folder of seeds."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd
import tomli_w

from wizard_agents.arena.stats.tallies import columns_of
from wizard_cli.output import result_tables
from wizard_cli.output.output_table import format_column
from wizard_cli.output.terminal import command_line
from wizard_cli.report import plots
from wizard_cli.report.layout import Page, Part
from wizard_env import WizardError
from wizard_train.runs.curves import curve_points, draw_curves, evaluation_games, opponents_in
from wizard_train.runs.folder import NASH_CONV, Run


def of_runs(folder: Path, runs: Sequence[Run]) -> Page:
    """The report of the training `runs` in `folder`, one for each seed."""
    part, logs = Part("Learning"), dict[Run, pd.DataFrame]()
    for run in runs:
        with part.attempt(f"a report of {run.folder.resolve().name}"):
            if not (log := run.metrics()).empty:
                logs[run] = log
    if not logs:
        raise WizardError("\n".join(part.failures) or f"{folder} has not finished an update yet")
    with part.attempt("the exploiter's gain"):
        part.text += [gain for run in logs if (gain := result_tables.gain(run.manifest()))]
    with part.attempt("the learning curves"):
        plot = plots.Plot(draw_curves(list(logs)), curve_points(list(logs)))
        part.draw("learning", "Learning curves", plot)
    with part.attempt("the table of evaluations"):
        if lines := [line for run, log in logs.items() for line in _last_evaluations(run, log)]:
            table = pd.DataFrame(lines).set_index(["run", "update", "opponent"])
            rules = [run.config().rules for run in logs]
            part.tables.append(result_tables.evaluations(table, rules))
        else:
            part.text.append("No evaluation has been played.")

    first, page = next(iter(logs)), Page(f"Training run {folder.resolve().name}", "", [part])
    with part.attempt("the summary of the settings"):
        config, ends = first.config(), pd.DataFrame([log.iloc[-1] for log in logs.values()])
        page.settings = tomli_w.dumps(config.model_dump())
        page.subtitle = (
            f"{first.manifest()['learner_class']}; {config.rules}; "
            f"{ends['decisions'].sum():,.0f} decisions in {ends['seconds'].sum():,.0f} s "
            "of training."
        )
    with part.attempt("the answer"):
        if len(runs) == 1:
            page.answer = is_it_learning(logs[first])
        done = [int(logs[run]["update"].iloc[-1]) if run in logs else 0 for run in runs]
        if sum(done) < (planned := len(runs) * first.config().updates):
            place = f"update {sum(done):,} of {planned:,}" + " over all seeds" * (len(runs) > 1)
            page.warnings.append(f"The training is unfinished, at {place}.")
            command = command_line("train", "--resume", folder)
            part.text.append(f"If it was stopped, continue it with: {command}")
    return page


def is_it_learning(log: pd.DataFrame) -> list[str]:
    """What a run's evaluations show: a finding for each opponent, and one for its NashConv."""
    log, lines = log.set_index("update"), []
    for opponent in opponents_in(log):
        margins = log.reindex(columns=columns_of(f"{opponent}/margin"))
        margins = margins.set_axis(columns_of("margin"), axis=1).dropna(subset="margin")
        lines.append(_progress(margins, opponent))
    if NASH_CONV in log:
        exact = log[NASH_CONV].dropna()
        values = [f"{value:.3f} at update {update:,}" for update, value in exact.items()]
        course = f"went from {values[0]} to {values[-1]}" if len(values) > 1 else f"is {values[0]}"
        lines.append(f"Its exact NashConv, of which less is better, {course}.")
    return lines or ["It has not been evaluated, so nothing shows whether it is learning."]


def _progress(margins: pd.DataFrame, opponent: str) -> str:
    """A change is clear if two 95% intervals do not overlap, which is a cautious test."""
    shown, low, high = (
        format_column(margins, "margin"),
        margins["margin_low"],
        margins["margin_high"],
    )
    at = {update: f"{text} at update {update:,}" for update, text in shown.items()}
    first, best, last = margins.index[0], margins["margin"].idxmax(), margins.index[-1]
    subject = f"against {opponent}, its margin a game"
    if first == last:
        return f"One evaluation cannot show whether it is learning: {subject} is {at[last]}."
    if high[last] < low[first]:
        return f"It is getting worse: {subject} fell from {at[first]} to {at[last]}."
    if high[last] < low[best]:
        return f"It has fallen back: {subject} went from {at[first]} to {at[best]} and {at[last]}."
    if not low[last] > high[first]:
        return f"It shows no clear progress: {subject} went from {at[first]} to {at[last]}."
    rise = f"{subject} rose from {at[first]} to {at[last]}"
    halfway = margins.index[(len(margins) - 1) // 2]
    if low[last] > high[halfway]:
        return f"It is learning: {rise}."
    return f"It has learnt: {rise}, with no clear gain since update {halfway:,}."


def _last_evaluations(run: Run, log: pd.DataFrame) -> Iterator[dict[str, object]]:
    """A row for each opponent, with the run's last evaluation against it."""
    config = run.config()
    for opponent in opponents_in(log):
        last = log.dropna(subset=f"{opponent}/margin").iloc[-1].dropna()
        games = evaluation_games(log, opponent, config)
        sample = {"games": games, "deals": games // config.rules.players}
        labels = {"run": run.folder.resolve().name, "update": int(last["update"])}
        measures = {
            column.removeprefix(f"{opponent}/"): last[column]
            for column in last.index
            if column.rpartition("/")[0] == opponent
        }
        yield labels | {"opponent": opponent} | measures | sample
