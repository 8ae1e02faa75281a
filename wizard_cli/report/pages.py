"""What the report of a contest says, and in which order."""

import json
import math

import pandas as pd
from matplotlib import rc_context

from wizard_agents import Agent, advice
from wizard_agents.arena import Conditions, Results, SequentialResults
from wizard_cli.output import advice_tables, cautions, overview_tables, result_tables
from wizard_cli.output.contests import verdicts
from wizard_cli.output.contests.names import short_names
from wizard_cli.output.terminal import command_line
from wizard_cli.report import plots
from wizard_cli.report.layout import Page, Part
from wizard_env import WizardError
from wizard_env.support.text import counted
from wizard_train.runs.figures import STYLE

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
    with parts[0].attempt("the warnings"):
        page.warnings = result_tables.reservations(results)
    return page


@rc_context(STYLE)
def of_conditions(group: Conditions) -> Page:
    """The report of one contest under several conditions."""
    if not group.results:
        raise WizardError(f"{group.folder} has no finished games yet")
    first, fields = next(iter(group.results.values())), overview_tables.fields(group)
    command = command_line("report", first.folder)
    text = f"Each condition has a full report of its own, as from: {command}"
    parts = [Part("Across the conditions", [text], cautions.about(*group.results.values()))]
    for ending, field in fields.items():
        if len(fields) > 1:
            parts.append(Part(f"With {'; '.join(field)}"))
        part, names = parts[-1], short_names(next(iter(field.values())))
        with part.attempt("the plot of the standings"):
            standings = overview_tables.standings_of(field).reset_index()
            plot = plots.standings(standings, ["condition", "entrant"], names)
            part.draw(f"conditions{ending}", _STANDINGS, plot)
        with part.attempt("the standings"):
            part.tables += overview_tables.of_field(group, field, ending)
    title = f"A {first.settings['kind']} under {counted(len(group.conditions), 'condition')}"
    page = Page(title, result_tables.about_agents(first).strip(), parts)
    with parts[0].attempt("the answers"):
        page.answer = overview_tables.answers(group)
        page.warnings = overview_tables.reservations(group, group.results)
    return page


def _standings(results: Results, is_match: bool) -> Part:
    part = Part("Standings")
    with part.attempt("the verdict"):
        part.warnings = cautions.about(results)
        part.text += [line for line in verdicts.verdict(results) if line not in part.warnings]
        part.text += verdicts.how_to_grow(results)
    if isinstance(results, SequentialResults):
        with part.attempt("the result of the comparison"):
            part.tables.append(result_tables.comparison(results))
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
