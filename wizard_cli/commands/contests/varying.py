"""The flags that repeat a match or tournament under several conditions."""

from itertools import product
from math import prod
from typing import Annotated, Any

import tyro

from wizard_agents.arena.conditions import MAX_CONDITIONS
from wizard_cli.commands.options import Contest
from wizard_cli.grid import read_grid
from wizard_env.support.checks import check_int


class VariedContest(Contest):
    """The flags of a contest that may have conditions."""

    vary: Annotated[
        tyro.conf.UseAppendAction[tuple[str, ...]], tyro.conf.arg(metavar="OPTION=A,B")
    ] = ()
    """Play once for each value of a rule option, as in players=3,4,5. Given for several options,
    it plays every combination."""
    conditions: tyro.conf.Suppress[tuple[dict[str, Any], ...]] = ()

    def all_conditions(self) -> list[dict[str, Any]]:
        """The changes to the rules: those of --vary, or else those of a config, if any."""
        grid = {
            option.removeprefix("rules."): list(values.values())
            for option, values in read_grid(self.vary, "players=3,4,5").items()
        }
        if "schedule" in grid:  # A single hand size needs no brackets, as a list of them does.
            grid["schedule"] = [[it] if isinstance(it, int) else it for it in grid["schedule"]]
        if not grid:
            return list(self.conditions)
        check_int("the number of conditions", prod(map(len, grid.values())), 1, MAX_CONDITIONS)
        return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
