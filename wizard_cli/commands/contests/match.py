"""`wizard match A B`"""

import json
import sys
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Annotated

import tyro

from wizard_agents import BotError, arena
from wizard_agents.arena.playing import save_failure
from wizard_cli.commands.contests.varying import VariedContest
from wizard_cli.commands.options import parse
from wizard_cli.output import cautions, overview_tables, result_tables, terminal
from wizard_env import WizardError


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
    agents = flags.agent, flags.opponent
    conditions = flags.all_conditions()
    with terminal.progress("games in all" if conditions else "games") as report:
        options = flags.options()
        options["progress"] = report
        try:
            if conditions:
                group = arena.across(conditions, arena.match, *agents, **options)
            else:
                results = arena.match(*agents, **options)
        except KeyboardInterrupt:
            if flags.out is None:
                raise
            again = terminal.command_line("match", *arguments)
            raise KeyboardInterrupt(f"Continue with: {again}") from None
        except BotError as error:
            if flags.out is None:  # There is no results folder to keep the game in.
                paths = (Path("results", f"failure-{number}.jsonl") for number in count(1))
                with suppress(OSError, WizardError):  # The bot's failure is the news to report.
                    save_failure(error, next(path for path in paths if not path.exists()))
            raise
    if conditions:
        summaries = {name: results.summary() for name, results in group.results.items()}
        summary, (table,) = {"conditions": summaries}, overview_tables.conditions(group)
        lines = cautions.about(*group.results.values())
    else:
        summary, table = results.summary(), result_tables.standings(results)
        lines = cautions.about(results)
    if flags.as_json:
        print(json.dumps(summary))
    else:
        table.show()
    for line in lines:
        print(terminal.printable(line), file=sys.stderr if flags.as_json else sys.stdout)
