"""The suites' results for the built-in agents, which `benchmarks/leaderboard.py` makes."""

from pathlib import Path
from typing import Any, get_args

import pandas as pd

from wizard_agents.arena.stats.tallies import columns_of
from wizard_agents.arena.suite import NAME, Size, find_suite
from wizard_env import WizardError
from wizard_env.support.checks import check_choice

SHIPPED = Path(__file__).with_name("leaderboard.csv")
_KEYS = ["agent", "opponent", "players"]


def leaderboard(
    *tables: pd.DataFrame, suite: str | None = None, size: Size | None = None
) -> pd.DataFrame:
    """The built-in agents' results in a suite, with those of your own agents among them.

    Args:
        *tables: What `benchmark` returned for your agents.
        suite, size: As for `benchmark`; by default those of the `tables`.

    Returns:
        A row for each `agent`, `opponent` and number of `players`, with the columns of `benchmark`.
        Each also has its agent's `mean_margin`, by which they are ordered, and its `size`: agents
        that are too slow for the full size have only the small one.
    """
    usual: Any = tables[0].attrs if tables else {"suite": NAME, "size": "full"}
    name, size = find_suite(suite or usual["suite"]).name, size or usual["size"]
    check_choice("size", size, get_args(Size))
    for attrs in (table.attrs for table in tables if table.attrs["suite"] != name):
        raise WizardError(f"{attrs['agent']} played {attrs['suite']}, and not {name}")

    shipped = pd.read_csv(SHIPPED).query("suite == @name")
    has_size = (shipped["size"] == size).groupby(shipped["agent"]).transform("any")
    own = [as_rows(table) for table in tables]
    rows = pd.concat([*own, shipped[(shipped["size"] == size) | ~has_size]]).drop_duplicates(_KEYS)
    board = rows.sort_values("mean_margin", ascending=False, kind="stable").set_index(_KEYS)
    board = board.drop(columns="suite")
    board.attrs = {"suite": name, "size": size}
    return board


def as_rows(table: pd.DataFrame) -> pd.DataFrame:
    """A table from `benchmark` in the columns of the shipped file."""
    labels = {name: table.attrs[name] for name in ("suite", "size", "agent")}
    mean = dict(zip(columns_of("mean_margin"), table.attrs["mean_margin"].values(), strict=True))
    rows = table.reset_index()
    rows.attrs = {}
    return rows.assign(**labels, **mean)[[*labels, *rows.columns, *mean]]
