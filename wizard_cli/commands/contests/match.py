"""`wizard match A B`"""

import json
import sys
from typing import Annotated, Any

import tyro

from wizard_agents import arena
from wizard_cli.commands.contests.folders import kept_until_finished
from wizard_cli.commands.contests.varying import VariedContest
from wizard_cli.commands.options import parse
from wizard_cli.output import cautions, overview_tables, result_tables, terminal
from wizard_cli.output.output_table import OutputTable
from wizard_cli.report.refreshing import refresh_reports


class Match(VariedContest):
    """Plays A alone against a table of B. Every deal is played with A in each seat."""

    agent: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="A")]
    """An agent: a built-in name, a run folder, a weights file, bot.py:name,
    program(command='...'), X+Y, or Label=AGENT."""
    opponent: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="B")]
    """The agent in the other seats."""
    as_json: Annotated[bool, tyro.conf.arg(name="json")] = False
    """Print one JSON object."""


def main(arguments: list[str]) -> None:
    flags = parse(Match, "match", arguments)
    agents, conditions = (flags.agent, flags.opponent), flags.all_conditions()

    def play(folder: Any) -> tuple[dict[str, Any], list[OutputTable], list[str]]:
        with terminal.progress("games in all" if conditions else "games") as report:
            options = flags.options() | folder | {"progress": report}
            if conditions:
                group = arena.across(conditions, arena.match, *agents, **options)
            else:
                results = arena.match(*agents, **options)
        if conditions:
            summaries = {name: results.summary() for name, results in group.results.items()}
            summary, tables = {"conditions": summaries}, overview_tables.conditions(group)
            lines = cautions.about(*group.results.values())
        else:
            summary, tables = results.summary(), [result_tables.standings(results)]
            lines = cautions.about(results)
        return summary, tables, lines

    # Records are refused without --out, as they would be removed at the end.
    specs = () if flags.records else agents
    summary, tables, lines = kept_until_finished(["match", *arguments], flags.out, specs, play)
    if flags.as_json:
        print(json.dumps(summary))
    else:
        for table in tables:
            table.show()
    for line in lines:
        print(terminal.printable(line), file=sys.stderr if flags.as_json else sys.stdout)
    if flags.out:
        refresh_reports(flags.out)
