"""What a report says, and in which order."""

import base64
import io
import json
import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import jinja2
import pandas as pd
import tomli_w
from matplotlib import rc_context
from matplotlib.figure import Figure

from wizard_agents import advice
from wizard_agents.arena import Results
from wizard_cli import advice_sheets, sheets
from wizard_cli.report import plots
from wizard_cli.sheets import Sheet
from wizard_cli.terminal import printable
from wizard_env import WizardError
from wizard_train.curves import STYLE, draw_curves, opponents_in
from wizard_train.run_folder import Run


@dataclass
class Part:
    title: str
    text: Sequence[str] = ()
    figures: dict[str, Figure] = field(default_factory=dict)  # by description
    sheets: Sequence[Sheet] = ()
    folded: Sequence[Sheet] = ()


@dataclass
class Page:
    title: str
    subtitle: str
    parts: list[Part]
    settings: str

    @property
    def sheets(self) -> list[Sheet]:
        return [sheet for part in self.parts for sheet in (*part.sheets, *part.folded)]

    def html(self) -> str:
        loader = jinja2.FileSystemLoader(Path(__file__).parent)
        templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
        templates.filters |= {"inline": _inline, "printable": printable}
        return templates.get_template("page.html").render(page=self)


def _inline(figure: Figure) -> str:
    buffer = io.BytesIO()
    with rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the tables show what the plot's font lacks
        figure.savefig(buffer, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()


@rc_context(STYLE)
def of_results(results: Results, regret_bids: int, regret_agent: str) -> Page:
    standings = sheets.standings(results)
    names = list(standings.numbers["entrant"])
    split = {by: sheets.bidding(results, by) for by in ("hand_size", "position", "trump", "bid")}
    numbers = {by: sheet.numbers for by, sheet in split.items()}
    by_bid = numbers.pop("bid")
    is_match = results.settings["kind"] == "match"
    parts = [
        Part(
            "Standings",
            sheets.verdict(results),
            {"Margins and win shares with 95% intervals": plots.standings(standings.numbers)},
            [standings, *sheets.pairings(results)],
            [] if is_match else [sheets.differences(results)],
        ),
        Part(
            "Bidding",
            [
                "Accuracy is not strength: an agent that spoils bids lowers everyone's. "
                "Read it beside the points."
            ],
            {
                "Accuracy by hand size, and tricks against bids": plots.calibration(
                    numbers["hand_size"], by_bid, names
                ),
                "Bias by hand size, bidding position and trump": plots.bias(numbers, names),
            },
            [sheets.bidding(results)],
            list(split.values()),
        ),
    ]
    if not is_match and (duels := sheets.head_to_head(results)):
        parts.insert(1, Part("Head to head", sheets=duels))
    if regret_bids:
        each = math.ceil(regret_bids / len(names))
        parts.append(_regret(advice.bid_regret(results, regret_agent, bids=each)))
    title = (
        " against ".join(names)
        if is_match
        else f"A tournament of {len(results.settings['entrants'])}"
    )
    return Page(title, sheets.describe(results), parts, json.dumps(results.settings, indent=2))


def _regret(table: pd.DataFrame) -> Part:
    text = (
        "Regret judges a bid by what its seat knew, over many deals of the unseen cards, so one "
        "bid says more than its score does. A bid that suits another style of play can look costly."
    )
    summary, worst = advice_sheets.regret_by_entrant(table), advice_sheets.worst(table, 10)
    return Part("Regret", [text], sheets=[summary], folded=[worst])


def of_runs(folder: Path, runs: Sequence[Run]) -> Page:
    logs = {run: log for run in runs if not (log := run.metrics()).empty}
    if not logs:
        raise WizardError(f"{folder} has not finished an update yet")
    lines = []
    for run, log in logs.items():
        for opponent in opponents_in(log):
            last = log.dropna(subset=f"{opponent}/margin").iloc[-1]
            measures = {
                c.removeprefix(f"{opponent}/"): last[c]
                for c in log
                if c.rpartition("/")[0] == opponent
            }
            lines.append(
                {"run": run.folder.name, "update": int(last["update"]), "opponent": opponent}
                | measures
            )
    tables = (
        [sheets.evaluations(pd.DataFrame(lines).set_index(["run", "update", "opponent"]))]
        if lines
        else []
    )
    gains = [gain for run in logs if (gain := sheets.gain(run.manifest()))]
    curves = {"Learning curves": draw_curves(list(logs))}

    config, ends = runs[0].config(), pd.DataFrame([log.iloc[-1] for log in logs.values()])
    subtitle = (
        f"{runs[0].manifest()['learner_class']}; {config.rules}; "
        f"{ends['decisions'].sum():,.0f} decisions in {ends['seconds'].sum():,.0f} s of training."
    )
    parts = [Part("Learning", gains, curves, tables)]
    return Page(
        f"Training run {folder.resolve().name}", subtitle, parts, tomli_w.dumps(config.model_dump())
    )
