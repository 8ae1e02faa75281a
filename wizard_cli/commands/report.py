"""`wizard report DIR`"""

from pathlib import Path
from typing import Annotated

import tyro

from wizard_cli.commands.options import parse
from wizard_cli.output.terminal import printable
from wizard_cli.report.writing import REGRET_AGENT, write_report
from wizard_env.support.settings import Section


class Report(Section):
    """Writes a self-contained DIR/report.html, and its tables as CSV, Markdown and LaTeX."""

    folder: Annotated[tyro.conf.Positional[Path], tyro.conf.arg(metavar="DIR")]
    """A tournament, a match, a training run or a folder of seeds."""
    regret_bids: Annotated[int | None, tyro.conf.arg(metavar="N")] = None
    """Bids to play out for their regret, in all; by default one every ten games, up to 300."""
    regret_agent: str = REGRET_AGENT
    """Who is assumed to make all later moves there."""


def main(arguments: list[str]) -> None:
    flags = parse(Report, "report", arguments)
    print(printable(str(write_report(flags.folder, flags.regret_bids, flags.regret_agent))))
