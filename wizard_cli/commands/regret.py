"""`wizard regret FILE`"""

from pathlib import Path
from typing import Annotated, Any

import tyro

from wizard_agents import advice, load
from wizard_agents.advice.judged import judge_of
from wizard_agents.advice.regrets import REGRET_BIDS, REGRET_WORLDS, usual_agent
from wizard_agents.arena import Results, store
from wizard_cli.commands.options import parse
from wizard_cli.recorded_games import load_game
from wizard_cli.reporting import decisions as advice_tables
from wizard_cli.reporting import terminal
from wizard_cli.reporting.tables import OutputTable
from wizard_env import WizardError
from wizard_env.support.errors import check_int
from wizard_env.support.files import user_path
from wizard_env.support.settings import Section


class Regret(Section):
    """Estimates the points that decisions gave away, and lists the worst."""

    file: Annotated[tyro.conf.Positional[Path], tyro.conf.arg(metavar="FILE")]
    """A file of records, for one game; or a results folder, for its bids."""
    game: Annotated[int | None, tyro.conf.arg(metavar="N")] = None
    """Which recorded game, from 0."""
    seat: Annotated[int | None, tyro.conf.arg(metavar="N")] = None
    """Judge only this seat of the game."""
    bids: Annotated[int | None, tyro.conf.arg(metavar="N")] = None
    """How many of each entrant's bids to sample, in a results folder. By default a judge takes
    them all, and rollouts 200."""
    agent: Annotated[str | None, tyro.conf.arg(metavar="AGENT")] = None
    """Who is assumed to make all later moves; champion by default. Its judge, if it has one,
    gives the values."""
    worlds: Annotated[int | None, tyro.conf.arg(metavar="N")] = None
    """Play out this many deals for each decision, in place of asking a judge; 32 without one."""
    worst: int = 10
    """How many decisions to list."""
    seed: int = 0
    """Decides those deals."""
    trust_code: bool = False
    """Run the programs and modules that a results folder names, to play its --game again."""


def main(arguments: list[str]) -> None:
    flags = parse(Regret, "regret", arguments)
    check_int("--worst", flags.worst, 1)
    path = user_path(flags.file)
    with terminal.progress("decisions") as progress:
        effort: dict[str, Any] = {"worlds": flags.worlds, "seed": flags.seed, "progress": progress}
        if flags.game is None and (path / store.MANIFEST).exists():
            if flags.seat is not None:
                raise WizardError("--seat is for one recorded game; name it with --game")
            summary, worst = _of_bids(Results(path), flags, effort)
        else:
            if flags.bids is not None:
                raise WizardError("--bids is for a results folder, not for one game")
            game = load_game(path, flags.game or 0, flags.trust_code)[0]
            table = advice.regret(game, flags.agent or "champion", seat=flags.seat, **effort)
            summary = advice_tables.regret_by_seat(table, game.names)
            worst = advice_tables.worst(table, flags.worst)
    summary.show()
    if worst.cells.empty:
        print(worst.note)
    else:
        worst.show()


def _of_bids(
    results: Results, flags: Regret, effort: dict[str, Any]
) -> tuple[OutputTable, OutputTable]:
    agent, sample = load(flags.agent or "champion", results.rules), flags.bids
    if flags.worlds is None and not (flags.agent or usual_agent(results) == "champion"):
        effort = effort | {"worlds": REGRET_WORLDS}  # Another agent played the cards.
    if sample is None and (effort["worlds"] is not None or not judge_of(agent, results.rules)):
        sample = REGRET_BIDS
    return advice_tables.of_bids(results, agent, flags.worst, sample, **effort)
