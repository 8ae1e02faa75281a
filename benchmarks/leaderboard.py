"""Plays the suites with the built-in agents, and writes the leaderboard that is shipped.

    python benchmarks/leaderboard.py DIR [AGENT ...]

The games are kept in DIR, so that the script can be stopped and run again. If agents are named, the
rows of the others stay as they are. The searching agents take up to half an hour each on one core.
"""

import sys
from pathlib import Path

import pandas as pd

from wizard_agents import load
from wizard_agents.arena import benchmark
from wizard_agents.arena import suite as rankings
from wizard_agents.arena.suite import Size, all_suites
from wizard_agents.specs.registry import BUILT_IN

SLOW = ("rollout", "search", "simulate")  # They play only the small size.


def rows_of(agent: str, folder: Path) -> pd.DataFrame:
    sizes: list[Size] = ["small"] if agent.startswith(SLOW) else ["small", "full"]
    return pd.concat(
        rankings.as_rows(benchmark(agent, suite=suite.name, size=size, out=folder / agent / size))
        for size in sizes
        for suite in all_suites()
    )


def main(folder: str, *agents: str) -> None:
    for agent in [load(spec).name for spec in agents] or BUILT_IN:
        rows = rows_of(agent, Path(folder))
        if rankings.SHIPPED.exists():
            rows = pd.concat([pd.read_csv(rankings.SHIPPED).query("agent != @agent"), rows])
        rows = rows.sort_values(["suite", "size", "agent"], kind="stable")
        rows.round(4).to_csv(rankings.SHIPPED, index=False)
        print(agent, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
