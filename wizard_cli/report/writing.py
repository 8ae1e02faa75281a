"""Writing a report: its page, and its tables and figures as files.

Each function returns the page's path. A part that fails is left out and named on the page; the rest
is written, and then a `WizardError` names it too.
"""

import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from pathlib import Path

from wizard_agents import load, report_files
from wizard_agents.arena import Conditions, Results, conditions, store
from wizard_agents.arena.stats.comparison import open_results
from wizard_cli.recorded_games import refuse_several_contests
from wizard_cli.report import exports, pages, run_page, side_by_side
from wizard_cli.report.layout import Page, Part
from wizard_env import WizardError
from wizard_env.rules import require_feature
from wizard_env.support.checks import check_int
from wizard_env.support.files import user_path
from wizard_train.experiments import Comparison
from wizard_train.experiments.sweep_folder import is_sweep
from wizard_train.runs.folder import MANIFEST as RUN_MANIFEST
from wizard_train.runs.folder import Run

REGRET_AGENT = "heuristic"  # it is quick, and plays with any deck


def write_report(
    folder: Path,
    regret_bids: int | None = None,
    regret_agent: str = REGRET_AGENT,
    out: Path | None = None,
) -> Path:
    """Of a contest, its conditions, a run, its seeds or a sweep. It goes in `out`, or `folder`.

    The regret of `regret_bids` bids is estimated, with `regret_agent` making all later moves.
    """
    folder = user_path(folder)
    if regret_bids is not None:
        check_int("--regret-bids", regret_bids, 0)
    if (folder / store.MANIFEST).exists():
        results = open_results(folder)
        usual = min(results.games // 10, 300) * ("determinization" in results.rules.spec.supports)
        bids = usual if regret_bids is None else regret_bids
        # Bad arguments are refused here, before they could pass for a part that failed.
        if bids:
            require_feature(results.rules, "determinization", "regret")
        with redirect_stdout(sys.stderr):  # a user's bot may print
            agent = load(regret_agent, results.rules if bids else None)
            page = pages.of_results(results, bids, agent)
    elif (folder / conditions.MANIFEST).exists():
        page = pages.of_conditions(Conditions(folder))
    elif is_sweep(folder):
        page = _of_groups(Comparison(folder))
    elif not folder.is_dir():
        raise WizardError(f"{folder}: no such folder")
    else:
        if not [*folder.glob(RUN_MANIFEST), *folder.glob(f"*/{RUN_MANIFEST}")]:
            refuse_several_contests(folder)
        page = run_page.of_runs(folder, runs := Run(folder).seeds())
        if len(runs) > 1:
            with page.parts[0].attempt("the summary of the seeds"):
                page.parts[:0] = side_by_side.of_groups(Comparison(folder))
    out = out or folder
    return _write(page, out, [folder], is_in_place=out.resolve() == folder.resolve())


def write_comparison(comparison: Comparison, out: Path, is_in_place: bool = False) -> Path:
    """Of groups of seeds, side by side. It `is_in_place` if they are all in the folder `out`."""
    return _write(_of_groups(comparison), out, comparison.folders, is_in_place)


def _of_groups(comparison: Comparison) -> Page:
    subtitle = "Each training run counts once, so all intervals are over seeds."
    return Page("Methods compared", subtitle, side_by_side.of_groups(comparison))


def write_contests(contests: Mapping[str, Results], out: Path) -> Path:
    """Of several contests by name, side by side."""
    page = Page("Contests side by side", "", [side_by_side.of_contests(contests)])
    return _write(page, out, [results.folder for results in contests.values() if results.folder])


def _write(page: Page, folder: Path, covered: list[Path], is_in_place: bool = False) -> Path:
    page.copy_of = [] if is_in_place else covered
    lost, path = Part("Exports"), folder / report_files.PAGE
    files = exports.files(page, lost.failures.append)
    page.parts += [lost] * bool(lost.failures)
    report_files.replace(folder, files | {path.name: page.html().encode()}, is_in_place)
    if failures := [failure for part in page.parts for failure in part.failures]:
        raise WizardError("\n".join([f"the report {path} is incomplete.", *failures]))
    return path
