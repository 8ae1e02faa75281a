"""What a report says, and in which order."""

import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd
import tomli_w
from matplotlib import rc_context

from wizard_agents import Agent, advice
from wizard_agents.arena import Conditions, Results
from wizard_cli.output import advice_tables, cautions, overview_tables, result_tables
from wizard_cli.output.contests import verdicts
from wizard_cli.output.contests.names import short_names
from wizard_cli.output.terminal import command_line
from wizard_cli.report import plots
from wizard_cli.report.layout import Page, Part
from wizard_env import WizardError
from wizard_env.support.text import counted
from wizard_train.runs.curves import curve_points, draw_curves, evaluation_games, opponents_in
from wizard_train.runs.figures import STYLE
from wizard_train.runs.folder import Run

_STANDINGS = "Margins and win shares with 95% intervals, as defined under the table below"
_SPLITS = ("hand_size", "position", "trump", "bid")


@rc_context(STYLE)
def of_results(results: Results, regret_bids: int, regret_agent: Agent) -> Page:
    """The report of a match or tournament, with the regret of about `regret_bids` bids."""
    entrants, is_match = short_names(results), results.settings["kind"] != "tournament"
    duels = [] if is_match else [_head_to_head(results)]
    if not is_match and results.standings().empty:
        parts = [Part("Standings", [result_tables.NO_MIXED_TABLES]), *duels]
    else:
        parts = [_standings(results, is_match), *duels, _bidding(results)]
        if regret_bids:
            parts.append(_regret(results, math.ceil(regret_bids / len(entrants)), regret_agent))
    title = f"A tournament of {len(entrants)}"
    if is_match:
        title = " against ".join(list(entrants.values())[:2])
    page = Page(
        title, result_tables.describe(results), parts, json.dumps(results.settings, indent=2)
    )
    with parts[0].attempt("the answer"):
        page.answer = [verdicts.answer(results)]
    return page


@rc_context(STYLE)
def of_conditions(group: Conditions) -> Page:
    """The report of one contest under several conditions."""
    standings, first = group.standings().reset_index(), next(iter(group.results.values()))
    part = Part("Across the conditions", warnings=cautions.about(*group.results.values()))
    command = command_line("report", first.folder)
    part.text.append(f"Each condition has a full report of its own, as from: {command}")
    with part.attempt("the plot of the standings"):
        plot = plots.standings(standings, ["condition", "entrant"], short_names(first))
        part.draw("conditions", _STANDINGS, plot)
    with part.attempt("the standings"):
        part.tables += overview_tables.conditions(group)
    title = f"A {first.settings['kind']} under {counted(len(group.conditions), 'condition')}"
    page = Page(title, result_tables.about_agents(first).strip(), [part])
    with part.attempt("the answers"):
        page.answer = overview_tables.answers(group)
    return page


def _standings(results: Results, is_match: bool) -> Part:
    part = Part("Standings")
    with part.attempt("the verdict"):
        part.text += verdicts.verdict(results) + verdicts.how_to_grow(results)
    with part.attempt("the plot of the standings"):
        plot = plots.standings(results.standings().reset_index(), names=short_names(results))
        part.draw("standings", _STANDINGS, plot)
    with part.attempt("the standings"):
        part.tables.append(result_tables.standings(results))
    with part.attempt("the pairings"):
        part.tables += result_tables.pairings(results)
    if not is_match:
        with part.attempt("the differences"):
            part.folded.append(result_tables.differences(results))
    return part


def _head_to_head(results: Results) -> Part:
    part = Part("Head to head")
    with part.attempt("the head-to-head tables"):
        part.tables += result_tables.head_to_head(results)
        if not part.tables:
            part.text.append("No duel has been played.")
    return part


def _bidding(results: Results) -> Part:
    text = (
        "Accuracy is not strength: an agent that spoils bids lowers everyone's. "
        "Read it beside the points."
    )
    part, split = Part("Bidding", [text]), dict[str, pd.DataFrame]()
    with part.attempt("the bidding table"):
        part.tables.append(result_tables.bidding(results))
    for by in _SPLITS:
        with part.attempt(f"the bidding by {by.replace('_', ' ')}"):
            part.folded.append(result_tables.bidding(results, by))
            split[by] = part.folded[-1].numbers
    short = short_names(results)
    # The plots use the tables that could be made. The others have been reported as failures.
    if "hand_size" in split and "bid" in split:
        with part.attempt("the plot of accuracy"):
            names = list(split["bid"]["entrant"].unique())
            plot = plots.calibration(split["hand_size"], split["bid"], {n: short[n] for n in names})
            part.draw("accuracy", "Accuracy by hand size, and tricks against bids", plot)
    if biases := {by: table for by, table in split.items() if by != "bid"}:
        with part.attempt("the plot of bias"):
            plot = plots.bias(biases, {n: short[n] for n in results.standings().index})
            part.draw("bias", "Bias by hand size, bidding position and trump", plot)
    return part


def _regret(results: Results, bids: int, agent: Agent) -> Part:
    text = (
        "Regret judges a bid by what its seat knew, over many deals of the unseen cards, so one "
        "bid says more than its score does. A bid that suits another style of play can look costly."
    )
    part = Part("Regret", [text])
    with part.attempt("the estimates of regret"):
        table = advice.bid_regret(results, agent, bids=bids)
        with part.attempt("the regret of bids"):
            part.tables.append(advice_tables.regret_by_entrant(table).renamed(short_names(results)))
        with part.attempt("the costliest decisions"):
            worst = advice_tables.worst_bids(table, 10, results)
            (part.tables if worst.cells.empty else part.folded).append(worst)
    return part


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
            part.tables.append(result_tables.evaluations(table))
        else:
            part.text.append("No evaluation has been played.")

    first, subtitle, settings = next(iter(logs)), "", ""
    with part.attempt("the summary of the settings"):
        config, ends = first.config(), pd.DataFrame([log.iloc[-1] for log in logs.values()])
        settings = tomli_w.dumps(config.model_dump())
        subtitle = (
            f"{first.manifest()['learner_class']}; {config.rules}; "
            f"{ends['decisions'].sum():,.0f} decisions in {ends['seconds'].sum():,.0f} s "
            "of training."
        )
    return Page(f"Training run {folder.resolve().name}", subtitle, [part], settings)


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
