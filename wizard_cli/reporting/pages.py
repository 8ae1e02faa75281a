"""What each kind of report shows, and in which order; and the figures of contests."""

import json
import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import redirect_stdout
from pathlib import Path

import pandas as pd
import tomli_w
from matplotlib import rc_context
from matplotlib.ticker import MaxNLocator

from wizard_agents import load
from wizard_agents.advice.judged import judge_of
from wizard_agents.advice.regrets import usual_agent
from wizard_agents.arena import Conditions, Results, SequentialResults, conditions, store
from wizard_agents.arena.results import open_results
from wizard_agents.arena.schedule import is_one_lineup
from wizard_agents.arena.tallies import columns_of
from wizard_agents.transfer import about_transfer, transferred
from wizard_cli.recorded_games import refuse_several_contests
from wizard_cli.reporting import contests, decisions, overviews, training
from wizard_cli.reporting.page import Page, Part, Picture
from wizard_cli.reporting.tables import joined
from wizard_cli.reporting.terminal import command_line, progress
from wizard_env import WizardError
from wizard_env.rules import require_feature
from wizard_env.support.errors import check_int
from wizard_env.support.text import counted
from wizard_train import figures
from wizard_train.experiments.comparison import Comparison, few_seeds
from wizard_train.runs.curves import curve_points, draw_curves
from wizard_train.runs.folder import MANIFEST, Run, is_sweep

_MIN_ROUNDS = 30  # a bid made less often is too noisy to draw
_SPLITS = ("hand_size", "position", "trump", "bid")


def of_folder(folder: Path, regret_bids: int | None, regret_agent: str | None) -> Page:
    """A contest with or without conditions, a sweep, or a run or its seeds."""
    if regret_bids is not None:
        check_int("--regret-bids", regret_bids, 0)
    if (folder / store.MANIFEST).exists():
        with redirect_stdout(sys.stderr):  # a user's bot may print
            return of_results(open_results(folder), regret_bids, regret_agent)
    if (folder / conditions.MANIFEST).exists():
        return of_conditions(Conditions(folder))
    if is_sweep(folder):
        return of_groups(Comparison(folder))
    if not [*folder.glob(MANIFEST), *folder.glob(f"*/{MANIFEST}")]:
        refuse_several_contests(folder)
    return of_runs(folder, Run(folder).seeds())


def of_results(results: Results, regret_bids: int | None, regret_agent: str | None) -> Page:
    """A match, tournament or comparison."""
    regret = _regret(results, regret_bids, regret_agent)
    names, is_tournament = contests.short_names(results), results.settings["kind"] == "tournament"
    title, part = " against ".join(list(names.values())[:2]), Part("Standings")
    page = Page(title, contests.describe(results), [part], json.dumps(results.settings, indent=2))
    if is_one_lineup(results.settings["kind"], len(names)):
        page.title = contests.who_played(results)
    if is_tournament:
        page.title, none = f"A tournament of {len(names)}", "No duel has been played."
        page.parts.append(duels := Part("Head to head"))
        duels.add("the head-to-head tables", lambda: contests.head_to_head(results) or none)
    with part.attempt("the answer"):
        page.warnings += contests.reservations(results)
        page.answer.append(contests.answer(results))
    if is_tournament and results.standings().empty:
        part.text.append(contests.NO_MIXED_TABLES)
        return page
    with part.attempt("the verdict"):
        part.warnings += contests.cautions(results)
        part.text += contests.significance(results) + contests.how_to_grow(results)
    if isinstance(results, SequentialResults):
        part.add("the result of the comparison", contests.comparison, results)
    part.add("the plot of the standings", plot_standings, "standings", results.standings(), names)
    part.add("the standings", contests.standings, results)
    part.add("the pairings", contests.pairings, results)
    if is_tournament:
        part.add("the differences", contests.differences, results, fold=True)
    page.parts += [_bidding(results), *regret]
    return page


def _bidding(results: Results) -> Part:
    text = "Accuracy is not strength: an agent that spoils bids lowers everyone's."
    part = Part("Bidding", [f"{text} Read it beside the points."])
    part.add("the bidding table", contests.bidding, results)
    for by in _SPLITS:
        part.add(f"the bidding by {by.replace('_', ' ')}", contests.bidding, results, by, fold=True)
    tables = {table.name.removeprefix("bidding_by_"): table.numbers for table in part.folded}
    short = contests.short_names(results)
    names = {name: short[name] for name in results.standings().index}
    part.add("the plot of accuracy", plot_accuracy, tables, names)
    part.add("the plot of bias", plot_bias, tables, names)
    return part


def _regret(results: Results, bids: int | None, spec: str | None) -> list[Part]:
    """The part on the regret of about so many `bids` in all, if there are any to judge.

    By default a judge takes all bids, and rollouts take a sample.
    """
    rules = results.rules
    # Bad arguments are refused here, before they could pass for a part that failed.
    if bids:
        require_feature(rules, "determinization", "the regret of a contest's bids")
    if bids == 0 or "determinization" not in rules.spec.supports:
        load(spec or "heuristic")
        return []
    agent = load(spec or usual_agent(results), rules)
    if bids is None and not judge_of(agent, rules):
        bids = min(results.games // 10, 300)
    if bids == 0 or results.standings().empty:
        return []
    text = (
        "Regret judges a bid by what its seat knew, and not by the luck of the deal, so one bid "
        "says more than its score does. A bid that suits another style of play can look costly."
    )
    part = Part("Regret", [text], about_transfer(transferred([agent], rules), rules))
    sample = bids and math.ceil(bids / len(results.settings["entrants"]))
    with part.attempt("the estimates of regret"), progress("bids") as tell:
        ranking, worst = decisions.of_bids(results, agent, 10, sample, progress=tell)
        part.tables.append(ranking)
        (part.tables if worst.cells.empty else part.folded).append(worst)
    return [part]


def of_conditions(group: Conditions) -> Page:
    """One contest under several conditions."""
    if not group.results:
        raise WizardError(f"{group.folder} has no finished games yet")
    first, fields = next(iter(group.results.values())), overviews.fields(group)
    command = command_line("report", first.folder)
    text = f"Each condition has a full report of its own, as from: {command}"
    parts = [Part("Across the conditions", [text], contests.cautions(*group.results.values()))]
    for ending, field in fields.items():
        if len(fields) > 1:
            parts.append(Part(f"With {'; '.join(field)}"))
        table = overviews.standings_of(field, "condition")
        name, names = f"conditions{ending}", contests.short_names(next(iter(field.values())))
        parts[-1].add("the plot of the standings", plot_standings, name, table, names)
        parts[-1].add("the standings", overviews.of_field, group, field, ending)
    title = f"A {first.settings['kind']} under {counted(len(group.conditions), 'condition')}"
    page = Page(title, contests.about_agents(first), parts)
    with parts[0].attempt("the answers"):
        page.answer += overviews.answers(group)
        page.warnings += overviews.reservations(group, group.results)
    return page


def of_contests(named: Mapping[str, Results]) -> Page:
    """Several matches or tournaments side by side, by their names."""
    text = (
        "Each contest has its own intervals, and no test is made between contests. They measure "
        "single agents: to compare training methods, report several seeds of each."
    )
    part = Part("Contests", [text], list(overviews.unlike(named)))
    for name, results in named.items():
        with part.attempt(f"the verdict on {name}"):
            findings = contests.answer(results), contests.describe(results)
            part.text.append(joined(f"{name}:", *findings, *contests.significance(results)))
            warnings = *contests.reservations(results), *contests.cautions(results)
            if doubts := joined(*warnings, contests.about_the_stop(results)):
                part.warnings.append(f"{name}: {doubts}")
    with part.attempt("the standings"):
        part.tables.append(overviews.side_by_side(named))
        table = overviews.standings_of(named, "contest")
        part.add("the plot of the standings", plot_standings, "contests", table, {})
    return Page("Contests side by side", "", [part])


def of_runs(folder: Path, runs: Sequence[Run]) -> Page:
    """The training `runs` in `folder`, one for each seed."""
    part, logs = Part("Learning"), dict[Run, pd.DataFrame]()
    for run in runs:
        with part.attempt(f"a report of {run.folder.resolve().name}"):
            if not (log := run.metrics()).empty:
                logs[run] = log
    if not (begun := list(logs)):
        raise WizardError("\n".join(part.failures) or f"{folder} has not finished an update yet")
    with part.attempt("the exploiter's gain"):
        part.text += filter(None, (training.gain(run.manifest()) for run in begun))
    with part.attempt("the learning curves"):
        curves = Picture("learning", "Learning curves", draw_curves(begun), curve_points(begun))
        part.pictures.append(curves)
    part.add("the table of evaluations", training.last_evaluations, logs)
    page = Page(f"Training run {folder.resolve().name}", "", [part])
    with part.attempt("the summary of the run"):
        config, done = begun[0].config(), pd.concat(log.tail(1) for log in logs.values()).sum()
        page.settings = tomli_w.dumps(training.used_settings(begun[0]))
        page.answer = training.is_it_learning(logs[begun[0]]) if len(runs) == 1 else []
        if (updates := int(done["update"])) < (planned := len(runs) * config.updates):
            place = f"update {updates:,} of {planned:,}" + " over all seeds" * (len(runs) > 1)
            page.warnings.append(f"The training is unfinished, at {place}.")
            command = command_line("train", "--resume", folder)
            part.text.append(f"If it was stopped, continue it with: {command}")
        cost = f"{done['decisions']:,.0f} decisions in {done['seconds']:,.0f} s of training"
        page.subtitle = f"{begun[0].manifest()['learner_class']}; {config.rules}; {cost}."
    if len(runs) > 1:
        with part.attempt("the summary of the seeds"):
            page.parts[:0] = of_groups(Comparison(folder)).parts
    return page


def of_groups(comparison: Comparison) -> Page:
    """What can be claimed about groups of seeds, and the evidence for it."""
    warnings = [*comparison.warnings, *few_seeds(comparison.summary()["seeds"])]
    verdict = [line for line in comparison.verdict() if line not in warnings]
    claims, part = Part("What can be claimed", verdict, warnings), Part("Across seeds")
    subtitle = "Each training run counts once, so all intervals are over seeds."
    if comparison.runs().empty:
        return Page("Methods compared", subtitle, [claims])
    claims.add("the table of groups", training.groups, comparison)
    part.add("the plots of the groups", _plot_groups, comparison)
    if not comparison.differences().empty:
        part.add("the differences", training.group_differences, comparison)
    part.add("the details of the groups", training.group_details, comparison, fold=True)
    return Page("Methods compared", subtitle, [claims, part])


def _plot_groups(comparison: Comparison) -> Iterator[Picture]:
    text = "Learning curves: the interquartile mean, with 95% intervals over seeds"
    data = comparison.curves().assign(measure=comparison.measure)
    yield Picture("curves", text, comparison.plot_curves(), data)

    text = "Performance at the end: bars are 95% intervals, and dots are seeds"
    averages = comparison.summary().filter(regex="^(mean|iqm)").assign(measure=comparison.measure)
    data = comparison.runs()[["group", "seed", "performance"]].join(averages, on="group")
    yield Picture("performance", text, comparison.plot_performance(), data)

    if (data := comparison.differences().filter(like="probability")).notna().any(axis=None):
        text = "The probability of improvement, with 95% intervals"
        yield Picture("improvement", text, comparison.plot_improvement(), data.reset_index())


@rc_context(figures.STYLE)
def plot_standings(name: str, table: pd.DataFrame, names: Mapping[str, str]) -> Picture:
    """Each row's margin and win share. Here and below, entrants are shown under their `names`."""
    titles = {"margin": "Margin a game", "win_share": "Win share"}
    figure, _ = figures.intervals(table.rename(names, level="entrant"), titles)
    figure.axes[0].axvline(0, **figures.DOTTED)
    text = "Margins and win shares with 95% intervals, as defined under the table below"
    data = table[[*columns_of("margin"), *columns_of("win_share")]].reset_index()
    return Picture(name, text, figure, data)


def _by_entrant(
    panels: Sequence[tuple[pd.DataFrame, str, str]], names: Mapping[str, str], share_y: bool
) -> tuple[figures.PaperFigure, pd.DataFrame]:
    """A panel for each table, x and y, with a curve for each entrant; and all the points in it."""
    figure, drawn = figures.PaperFigure(2.2), []
    figure.subplots(1, len(panels), sharey=share_y)
    for axes, (table, x, y) in zip(figure.axes, panels, strict=True):
        points = table[["entrant", x, *columns_of(y)]].astype({x: str if x == "trump" else int})
        for number, name in enumerate(names):
            figures.band(axes, points[points["entrant"] == name].iloc[:, 1:], y, number)
        if x == "trump":
            axes.tick_params("x", labelsize=7)
        else:
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        axes.set_xlabel(x.replace("_", " ").capitalize())
        points.columns = ["entrant", "x", *columns_of("y")]
        drawn.append(points.astype({"x": object}).assign(x_axis=x, y_axis=y))
    figure.legend_below(list(names.values()))
    return figure, pd.concat(drawn)


@rc_context(figures.STYLE)
def plot_accuracy(tables: Mapping[str, pd.DataFrame], names: Mapping[str, str]) -> Picture:
    """The share of bids made, and the tricks after each bid. `tables` has the bidding by split."""
    bids = tables["bid"]
    bids = bids[bids["rounds"] >= min(_MIN_ROUNDS, bids["rounds"].max())]
    low, high = bids["bid"] - bids["bias_high"], bids["bid"] - bids["bias_low"]
    bids = bids.assign(mean_tricks_low=low, mean_tricks_high=high)
    panels = (tables["hand_size"], "hand_size", "accuracy"), (bids, "bid", "mean_tricks")
    figure, data = _by_entrant(panels, names, share_y=False)
    figure.axes[0].set_title("Bids made")
    figure.axes[1].set_title("Mean tricks taken after each bid")
    figure.axes[1].axline((0, 0), slope=1, **figures.DOTTED)
    return Picture("accuracy", "Accuracy by hand size, and tricks against bids", figure, data)


@rc_context(figures.STYLE)
def plot_bias(tables: Mapping[str, pd.DataFrame], names: Mapping[str, str]) -> Picture:
    """The bid less the tricks taken, with a panel for each split but that by the bid."""
    panels = [(table, split, "bias") for split, table in tables.items() if split != "bid"]
    figure, data = _by_entrant(panels, names, share_y=True)
    for axes in figure.axes:
        axes.axhline(0, **figures.DOTTED)
    figure.axes[0].set_ylabel("Bid less tricks taken")
    return Picture("bias", "Bias by hand size, bidding position and trump", figure, data)
