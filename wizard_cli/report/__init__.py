"""`wizard report DIR`"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import tyro

from wizard_agents.arena import Results, store
from wizard_cli.terminal import printable
from wizard_env import WizardError
from wizard_env.errors import check_int
from wizard_env.files import write_whole
from wizard_train.run_folder import Run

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
    from wizard_cli.report import exports, pages  # they load matplotlib

    if (folder / store.MANIFEST).exists():
        results = Results(folder)
        usual = min(results.games // 10, 300) * (results.rules.family == "base")
        bids = usual if regret_bids is None else regret_bids
        page = pages.of_results(results, check_int("--regret-bids", bids, 0), regret_agent)
    elif not folder.is_dir():
        raise WizardError(f"{folder}: no such folder")
    else:
        page = pages.of_runs(folder, Run(folder).seeds())
    (folder / "tables").mkdir(exist_ok=True)
    for sheet in page.sheets:
        for suffix, export in exports.FORMATS.items():
            write_whole(folder / "tables" / f"{sheet.name}.{suffix}", export(sheet))
    write_whole(folder / "report.html", page.html())
    return folder / "report.html"
