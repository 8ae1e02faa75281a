"""`wizard report DIR`"""

import sys
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import tyro

from wizard_agents import load
from wizard_agents.arena import Results, store
from wizard_cli.output.terminal import printable, say
from wizard_env import WizardError
from wizard_env.rules import require_feature
from wizard_env.support.checks import check_int
from wizard_env.support.files import user_path, write_whole
from wizard_train.runs.folder import Run

REGRET_AGENT = "heuristic"  # it is quick, and plays with any deck


@dataclass
class Report:
    """Writes a self-contained DIR/report.html, and its tables as CSV, Markdown and LaTeX."""

    folder: Annotated[tyro.conf.Positional[Path], tyro.conf.arg(metavar="DIR")]
    """A tournament, a match, a training run or a folder of seeds."""
    regret_bids: Annotated[int | None, tyro.conf.arg(metavar="N")] = None
    """Bids to play out for their regret, in all; by default one every ten games, up to 300."""
    regret_agent: str = REGRET_AGENT
    """Who is assumed to make all later moves there."""


def main(arguments: list[str]) -> None:
    flags = tyro.cli(Report, args=arguments, prog="wizard report")
    print(printable(str(write_report(flags.folder, flags.regret_bids, flags.regret_agent))))


def write_report(
    folder: Path, regret_bids: int | None = None, regret_agent: str = REGRET_AGENT
) -> Path:
    """Writes the page and its tables. What fails is named there and on stderr, and left out."""
    from wizard_cli.report import exports, pages  # they load matplotlib

    folder = user_path(folder)
    if regret_bids is not None:
        check_int("--regret-bids", regret_bids, 0)
    if (folder / store.MANIFEST).exists():
        results = Results(folder)
        usual = min(results.games // 10, 300) * ("determinization" in results.rules.spec.supports)
        bids = usual if regret_bids is None else regret_bids
        # Bad arguments are refused here, before they could pass for a part that failed.
        if bids:
            require_feature(results.rules, "determinization", "regret")
        with redirect_stdout(sys.stderr):  # a user's bot may print
            agent = load(regret_agent, results.rules if bids else None)
            page = pages.of_results(results, bids, agent)
    elif not folder.is_dir():
        raise WizardError(f"{folder}: no such folder")
    else:
        page = pages.of_runs(folder, Run(folder).seeds())
    if failures := exports.write_tables(folder / "tables", page.sheets):
        page.parts.append(pages.Part("Exports", failures=failures))
    for part in page.parts:
        for failure in part.failures:
            say(failure)
    write_whole(folder / "report.html", page.html())
    return folder / "report.html"
