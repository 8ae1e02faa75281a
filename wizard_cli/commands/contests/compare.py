"""`wizard compare A B`"""

import json
import sys
from contextlib import redirect_stdout
from typing import Annotated, Any

import tyro

from wizard_agents import arena
from wizard_cli.commands.contests.folders import in_a_folder
from wizard_cli.commands.options import ContestFlags, JsonFlag, parse
from wizard_cli.commands.report import refresh_reports
from wizard_cli.reporting import contests, terminal


class Compare(ContestFlags):
    """Plays paired deals until A or B is better, or they are equal within --effect.

    The test stays valid however often it looks. The same command continues one that was stopped.
    """

    a: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="A")]
    """The new agent: a built-in name, a run folder, a weights file, bot.py:name,
    program(command='...'), X+Y, or Label=AGENT."""
    b: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="B")]
    """The agent to compare it with."""
    effect: Annotated[float | None, tyro.conf.arg(metavar="POINTS")] = None
    """The smallest difference in margin a game that matters; by default 3 under the standard
    scoring. Half of it takes about four times the games."""
    play: Annotated[str | None, tyro.conf.arg(metavar="AGENT")] = None
    """A and B only bid, and this agent plays their cards."""
    against: Annotated[str | None, tyro.conf.arg(metavar="AGENT")] = None
    """Each sits alone against a table of this agent. By default A sits against a table of B."""
    games: Annotated[int | None, tyro.conf.arg(metavar="MOST")] = None  # type: ignore[assignment]
    """Stop undecided after this many games; by default there is no limit."""
    chunk: Annotated[int | None, tyro.conf.arg(metavar="GAMES")] = None
    """Games between two tests; by default 256 at first, and then more. Use few for a slow bot."""
    as_json: JsonFlag = False


def main(arguments: list[str]) -> None:
    flags = parse(Compare, "compare", arguments)
    specs = [spec for spec in (flags.a, flags.b, flags.play, flags.against) if spec is not None]
    options = flags.options() | flags.model_dump(include={"a", "b", "effect", "play", "against"})

    def play(**folder: Any) -> arena.SequentialResults:
        with redirect_stdout(sys.stderr):  # A user's bot may print.
            return arena.compare(watch=_tell, **options | folder)

    results = in_a_folder(["compare", *arguments], flags, specs, play, keep=True)
    lines = [
        contests.answer(results),
        contests.describe(results),
        *contests.cautions(results),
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
    difference = contests.points(*summary["difference"].values())
    terminal.say(f"{summary['games']:,} games: A minus B is {difference}")
