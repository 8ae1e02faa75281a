"""`wizard regret FILE`"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import tyro

from wizard_agents import advice
from wizard_agents.arena import Results, store
from wizard_cli import advice_sheets, terminal
from wizard_cli.replay import load_game
from wizard_env import WizardError
from wizard_env.errors import check_int


@dataclass
class Regret:
    """Estimates the points that decisions gave away, and lists the worst."""

    file: Annotated[tyro.conf.Positional[Path], tyro.conf.arg(metavar="FILE")]
    """A file of records, for one game; or a results folder, for a sample of its bids."""
    game: Annotated[int | None, tyro.conf.arg(metavar="N")] = None
    """Which recorded game, from 0."""
    seat: Annotated[int | None, tyro.conf.arg(metavar="N")] = None
    """Judge only this seat of the game."""
    bids: int = 200
    """How many of each entrant's bids to judge, in a results folder."""
    agent: str = "champion"
    """Who is assumed to make all later moves; heuristic is about ten times as fast."""
    worlds: int = 32
    """Deals to play out for each decision."""
    worst: int = 10
    """How many decisions to list."""
    seed: int = 0
    """Decides those deals."""


def main(arguments: list[str]) -> None:
    flags = tyro.cli(Regret, args=arguments, prog="wizard regret")
    check_int("--worst", flags.worst, 1)
    agent, worlds, seed = flags.agent, flags.worlds, flags.seed
    terminal.say("Playing the decisions out; this can take minutes.")
    with terminal.progress("decisions"):
        if flags.game is None and (flags.file / store.MANIFEST).exists():
            if flags.seat is not None:
                raise WizardError("--seat is for one recorded game; name it with --game")
            results = Results(flags.file)
            table = advice.bid_regret(results, agent, bids=flags.bids, worlds=worlds, seed=seed)
            summary = advice_sheets.regret_by_entrant(table)
        else:
            game = load_game(flags.file, flags.game or 0)[0]
            table = advice.regret(game, agent, seat=flags.seat, worlds=worlds, seed=seed)
            summary = advice_sheets.regret_by_seat(table, game.names)
    terminal.show(summary)
    terminal.show(advice_sheets.worst(table, flags.worst))
