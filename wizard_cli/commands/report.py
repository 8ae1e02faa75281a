"""`wizard report DIR [DIR ...]`, and the reports that other commands write when they end.

Every contest's command imports this module, so pages, which are slow to load, are imported on use.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import tyro

from wizard_agents import report_files
from wizard_agents.arena import store
from wizard_agents.arena.results import open_results
from wizard_cli.commands.options import parse
from wizard_cli.reporting.terminal import printable, say
from wizard_env import WizardError
from wizard_env.support.files import user_path
from wizard_env.support.settings import Section

if TYPE_CHECKING:
    from wizard_train.experiments import Comparison

_SIDE_BY_SIDE = Path("report")  # where a report of several folders goes by default


class Report(Section):
    """Writes a self-contained report.html, with its tables and figures as files for a paper."""

    folders: Annotated[tyro.conf.Positional[tuple[str, ...]], tyro.conf.arg(metavar="DIR")]
    """A tournament, a match, a training run, a folder of seeds, a sweep, or a folder that holds
    runs and sweeps. Several are set side by side, and NAME=DIR names one."""
    out: Annotated[Path | None, tyro.conf.arg(metavar="DIR")] = None
    """Where to write; by default the contest's, run's or sweep's own folder. For several, also
    if one folder holds them, it is ./report. A file that the report did not write is never
    replaced."""
    measure: Literal["margin", "win_share", "nash_conv", "sampled_nash_conv"] = "margin"
    """What training runs are compared in."""
    against: Annotated[
        tyro.conf.UseAppendAction[tuple[str, ...]], tyro.conf.arg(metavar="AGENT")
    ] = ()
    """An evaluation opponent that counts; by default, all that the runs share."""
    baseline: Annotated[str | None, tyro.conf.arg(metavar="GROUP")] = None
    """Test the other groups only against this one."""
    regret_bids: Annotated[int | None, tyro.conf.arg(metavar="N")] = None
    """Bids to sample for their regret, in all. By default a judge takes every bid, and rollouts
    one for every ten games, up to 300."""
    regret_agent: Annotated[str | None, tyro.conf.arg(metavar="AGENT")] = None
    """Who is assumed to make all later moves there; by default champion if it played all the
    cards, and else heuristic."""


def main(arguments: list[str]) -> None:
    from wizard_cli.reporting import pages
    from wizard_train.experiments import Comparison
    from wizard_train.experiments.groups import left_out, name_folders

    flags = parse(Report, "report", arguments)
    if not (sources := name_folders(flags.folders)):
        raise WizardError("name a folder, as in: wizard report runs/quick")
    contests = [source for source in sources if (source.folder / store.MANIFEST).exists()]
    first, is_alone = sources[0].folder, len(sources) == 1
    out = user_path(flags.out or (first if is_alone else _SIDE_BY_SIDE))
    chosen = flags.model_dump(include={"measure", "against", "baseline"}, exclude_defaults=True)
    if contests and (chosen or len(contests) < len(sources)):
        raise WizardError(
            f"{contests[0].folder} is a contest, so it cannot be set beside training runs, and "
            "takes no --measure, --against or --baseline"
        )
    wants_regret = flags.regret_bids or flags.regret_agent
    if wants_regret and not (is_alone and contests):
        raise WizardError("--regret-bids and --regret-agent are for one match or tournament")
    if is_alone and not chosen and not left_out(flags.folders):
        page = write_report(first, flags.regret_bids, flags.regret_agent, out)
    elif contests:
        if len(results := {it.name: open_results(it.folder) for it in contests}) < len(contests):
            raise WizardError("two of the contests have the same name")
        page = pages.of_contests(results).write(out, [source.folder for source in contests])
    else:
        is_in_place = is_alone and out.resolve() == first.resolve()
        page = write_comparison(Comparison(*flags.folders, **chosen), out, is_in_place)
    print(printable(str(page)))


def write_report(
    folder: Path,
    regret_bids: int | None = None,
    regret_agent: str | None = None,
    out: Path | None = None,
) -> Path:
    """Reports on one folder of any kind, with the meanings of `Report`. Returns the page's path."""
    from wizard_cli.reporting import pages

    folder, out = user_path(folder), user_path(out or folder)
    page = pages.of_folder(folder, regret_bids, regret_agent)
    return page.write(out, [folder], is_in_place=out.resolve() == folder.resolve())


def write_comparison(comparison: "Comparison", out: Path, is_in_place: bool = False) -> Path:
    """Reports on groups of seeds. It `is_in_place` if they are all in the folder `out`."""
    from wizard_cli.reporting import pages

    return pages.of_groups(comparison).write(out, comparison.folders, is_in_place)


def refresh_reports(folder: Path) -> None:
    """Writes anew the reports in and around `folder` that its changes have put out of date."""
    errors = []
    for place in report_files.withdrawn(user_path(folder)):
        try:
            say(f"Brought up to date: {write_report(place)}")
        except WizardError as error:
            errors.append(str(error))
    if errors:
        raise WizardError("\n".join(errors))
