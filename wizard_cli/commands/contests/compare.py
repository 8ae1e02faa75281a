"""`wizard compare A B`"""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import tyro

from wizard_agents import arena
from wizard_agents.arena.comparing import EFFECT
from wizard_agents.arena.options import Options
from wizard_cli.commands.contests.folders import in_a_folder, telling_how_to_go_on
from wizard_cli.commands.options import Contest, parse
from wizard_cli.output import cautions, result_tables, terminal
from wizard_cli.output.contests import verdicts
from wizard_cli.report.refreshing import refresh_reports


class Compare(Contest):
    """Plays paired deals until A or B is better, or they are equal within --effect.

    The test stays valid however often it looks. The same command continues one that was stopped.
    """

    a: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="A")]
    """The new agent: a built-in name, a run folder, a weights file, bot.py:name,
    program(command='...'), X+Y, or Label=AGENT."""
    b: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="B")]
    """The agent to compare it with."""
    effect: Annotated[float, tyro.conf.arg(metavar="POINTS")] = EFFECT
    """The smallest difference in margin a game that matters. Half of it takes about four times
    the games."""
    play: Annotated[str | None, tyro.conf.arg(metavar="AGENT")] = None
    """A and B only bid, and this agent plays their cards."""
    against: Annotated[str | None, tyro.conf.arg(metavar="AGENT")] = None
    """Each sits alone against a table of this agent. By default A sits against a table of B."""
    games: Annotated[int | None, tyro.conf.arg(metavar="MOST")] = None  # type: ignore[assignment]
    """Stop undecided after this many games; by default there is no limit."""
    chunk: Annotated[int | None, tyro.conf.arg(metavar="GAMES")] = None
    """Games between two tests; by default 256 at first, and then more. Use few for a slow bot."""
    as_json: Annotated[bool, tyro.conf.arg(name="json")] = False
    """Print one JSON object."""


def main(arguments: list[str]) -> None:
    flags = parse(Compare, "compare", arguments)
    specs = [spec for spec in (flags.a, flags.b, flags.play, flags.against) if spec is not None]
    choices: dict[str, Any] = flags.model_dump(include={"effect", "play", "against"})

    def play(out: Path, options: Options) -> arena.SequentialResults:
        again = "compare", *arguments, *(() if flags.out else ("--out", out))
        # A user's bot may print.
        with telling_how_to_go_on(out, *again), redirect_stdout(sys.stderr):
            return arena.compare(flags.a, flags.b, watch=_tell, **choices, **options)

    results = in_a_folder("comparison", flags, specs, play)
    lines = [
        verdicts.answer(results),
        result_tables.describe(results),
        *cautions.about(results),
        f"The games are in {results.folder}",
    ]
    if results.verdict == "undecided":
        lines[-1] += ". To go on, name that folder as --out, and raise --games."
    if flags.as_json:
        print(json.dumps(results.summary()))
    for line in lines:
        print(terminal.printable(line), file=sys.stderr if flags.as_json else sys.stdout)
    refresh_reports(results.folder)


def _tell(summary: dict[str, Any]) -> None:
    difference = verdicts.points(*summary["difference"].values())
    terminal.say(f"{summary['games']:,} games: A minus B is {difference}")
