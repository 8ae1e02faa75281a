"""`wizard match A B`"""

import json
from typing import Annotated

import tyro

from wizard_agents import arena
from wizard_cli.commands.options import Contest, parse
from wizard_cli.output import result_tables, terminal


class Match(Contest):
    """Plays A alone against a table of B. Every deal is played with A in each seat."""

    agent: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="A")]
    """An agent: a built-in name, a run folder, a weights file, bot.py:name, or X+Y."""
    opponent: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="B")]
    """The agent in the other seats."""
    as_json: Annotated[bool, tyro.conf.arg(name="json")] = False
    """Print one JSON object."""


def main(arguments: list[str]) -> None:
    flags = parse(Match, "match", arguments)
    with terminal.progress("games") as report:
        options = flags.options()
        options["progress"] = report
        try:
            results = arena.match(flags.agent, flags.opponent, **options)
        except KeyboardInterrupt:
            if flags.out is None:
                raise
            again = terminal.command_line("match", *arguments)
            raise KeyboardInterrupt(f"Continue with: {again}") from None
    if flags.as_json:
        print(json.dumps(results.summary()))
    else:
        result_tables.standings(results).show()
