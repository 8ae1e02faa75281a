"""Writing the report of a results folder or a training run: its page and its exports."""

import sys
from contextlib import redirect_stdout
from pathlib import Path

from wizard_agents import load
from wizard_agents.arena import Results, store
from wizard_cli.output.terminal import say
from wizard_env import WizardError
from wizard_env.rules import require_feature
from wizard_env.support.checks import check_int
from wizard_env.support.files import user_path, write_whole
from wizard_train.runs.folder import Run

REGRET_AGENT = "heuristic"  # it is quick, and plays with any deck


def write_report(
    folder: Path, regret_bids: int | None = None, regret_agent: str = REGRET_AGENT
) -> Path:
    """Writes report.html, tables/ and figures/ in `folder`, and returns the page's path.

    The regret of `regret_bids` bids is estimated, with `regret_agent` making all later moves.
    A part that fails is left out, and is named on the page and on stderr.
    """
    from wizard_cli.report import exports, layout, pages  # late, as matplotlib loads slowly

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
    if failures := exports.write(folder, page):
        page.parts.append(layout.Part("Exports", failures=failures))
    for part in page.parts:
        for failure in part.failures:
            say(failure)
    write_whole(folder / "report.html", page.html())
    return folder / "report.html"
