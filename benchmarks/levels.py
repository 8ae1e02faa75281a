"""Plays the levels and some bots at a table of the champion, and writes the shipped margins.

    python benchmarks/levels.py DIR

The games are kept in DIR, so that the script can be stopped and run again. It takes about nine
minutes on one core. The temperatures were chosen on other deals.
"""

import sys
from pathlib import Path
from typing import Any

import pandas as pd

from wizard_agents import levels, load
from wizard_agents.arena import match
from wizard_env import Rules, WizardError

BOTS = ("random-v1", "rule-v1", "heuristic-v1", "listener-v1", "champion-v1")
# By rules, the games of each row and the seed of their deals
GAMES = {
    Rules(): (2000, 38),
    Rules(edition="extreme"): (2000, 37),
    **{Rules(edition=edition): (400, 37) for edition in ("20", "25", "30")},
    **{Rules(players=players): (400, 37) for players in (3, 5, 6)},
}


def can_play(agent: str, rules: Rules) -> bool:
    try:
        load(agent, rules)
    except WizardError:
        return False
    return True


def row_of(agent: str, rules: Rules, folder: Path) -> dict[str, Any]:
    level, (games, seed) = levels.level_of(agent, rules), GAMES[rules]
    row = {"edition": rules.edition, "players": rules.players, "agent": agent, "level": level}
    if agent == levels.CHAMPION:  # Its margin against itself is 0 by symmetry.
        return row | {"games": 0, "margin": 0, "margin_low": 0, "margin_high": 0}
    out = folder / f"{rules.edition}-{rules.players}" / agent
    results = match(agent, levels.CHAMPION, rules=rules, games=games, seed=seed, out=out)
    margin = results.summary()["margin"]
    interval = {"margin_low": margin["low"], "margin_high": margin["high"]}
    return row | {"games": results.games, "margin": margin["mean"]} | interval


def main(folder: str) -> None:
    rows = []
    for rules in GAMES:
        agents = [levels.level_spec(level, rules) for level in levels.LEVELS]
        for agent in [*agents, *(bot for bot in BOTS if can_play(bot, rules))]:
            rows.append(row_of(agent, rules, Path(folder)))
            print(*rows[-1].values(), flush=True)
    pd.DataFrame(rows).astype({"level": "Int64"}).round(1).to_csv(levels.SHIPPED, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
