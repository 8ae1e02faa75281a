"""`wizard match A B`, and `wizard match A B C D`"""

import json
import sys
from typing import Annotated, Any

import tyro

from wizard_agents import arena
from wizard_cli.commands.contests.folders import in_a_folder
from wizard_cli.commands.options import JsonFlag, VariedFlags, parse
from wizard_cli.commands.report import refresh_reports
from wizard_cli.reporting import contests, overviews, terminal
from wizard_cli.reporting.tables import OutputTable


class Match(VariedFlags):
    """Plays A alone against a table of B, or a line-up such as A B C D, which sits clockwise.

    Every deal is played with A in each seat.
    """

    agent: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="A")]
    """An agent: a built-in name, a run folder, a weights file, bot.py:name,
    program(command='...'), mixture(agents=[...]), X+Y, or Label=AGENT."""
    opponent: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="B")]
    """The agent in the other seats."""
    others: Annotated[tyro.conf.Positional[tuple[str, ...]], tyro.conf.arg(metavar="C ...")] = ()
    """For a line-up, an agent for each seat after B's."""
    as_json: JsonFlag = False


def main(arguments: list[str]) -> None:
    flags = parse(Match, "match", arguments)
    agents = flags.agent, flags.opponent, *flags.others

    def play(**folder: Any) -> tuple[dict[str, Any], list[OutputTable], list[str]]:
        """The summary, the tables and the cautions, which are read before the folder is removed."""
        played = flags.run(arena.match, agents[0], agents[1:], **folder)
        if isinstance(played, arena.Results):
            return played.summary(), [contests.standings(played)], contests.cautions(played)
        summary = {"conditions": {name: it.summary() for name, it in played.results.items()}}
        return summary, overviews.conditions(played), contests.cautions(*played.results.values())

    # Records are refused without --out, as they would be removed at the end.
    specs = () if flags.records else agents
    summary, tables, lines = in_a_folder(["match", *arguments], flags, specs, play, keep=False)
    if flags.as_json:
        print(json.dumps(summary))
    else:
        for table in tables:
            table.show()
    for line in lines:
        print(terminal.printable(line), file=sys.stderr if flags.as_json else sys.stdout)
    if flags.out:
        refresh_reports(flags.out)
