"""What search gains, and what it costs. Matches are kept in DIR, and a second run continues them.

python benchmarks/search.py DIR [newest] [strangers] [older] [rollout] [speed] [effort]
"""

import resource
import sys
import time
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from wizard_agents import load
from wizard_agents.arena import match
from wizard_agents.arena.intervals import Estimate, mean_interval
from wizard_agents.seating import Seating
from wizard_env import NO_BID, Tables
from wizard_env.engine import scoring

SEED, PLAYERS = 2030, 4
EFFORTS = {4: 720, 16: 720, 64: 1200, 128: 960}  # the games of search-v1, by its worlds


def measure(folder: Path, agent: str, policy: str, opponent: str, games: int) -> Estimate:
    """Returns the agent's margin, and also prints its gain over `policy` on the same deals.

    For that, `policy` plays each round again, from the same totals and score sheet.
    """
    name = f"{agent} against {Path(opponent).stem}"
    out = folder / name
    rows = match(agent, opponent, games=games, chunk=40, seed=SEED, records=True, out=out).rows()
    bids, tricks, points = (
        rows[column].to_numpy(np.int64).reshape(games, -1, PLAYERS)
        for column in ("bid", "tricks", "points")
    )
    totals = (points.cumsum(1) - points).reshape(-1, PLAYERS)
    alone = (rows["role"] == "alone").to_numpy().reshape(-1, PLAYERS)
    deals, rounds = (rows[column].to_numpy(np.int64)[::PLAYERS] for column in ("deal", "round"))
    again = Tables(len(deals), seed=SEED, games=deals, rounds=rounds, scores=totals)
    length = points.shape[1]
    earlier = (np.arange(1, length + 1) < rounds[:, None])[..., None]  # [table, round, 1]
    lines = zip((bids, tricks, points), (NO_BID, 0, 0), strict=True)
    again.fill_sheet(*(np.where(earlier, line.repeat(length, 0), blank) for line, blank in lines))
    Seating([load(opponent), load(policy)], alone.astype(np.int64)).play(again)

    margins = scoring.margins(points.reshape(-1, PLAYERS))[alone]
    gains = margins - scoring.margins(again.scores - totals)[alone]
    for label, by_round in ((f"gain over {policy}", gains), ("margin", margins)):
        by_deal = pd.Series(by_round).groupby(deals).sum().to_numpy() / PLAYERS
        found = mean_interval(by_deal, np.ones(len(by_deal)))
        print(f"{name}, {games} games: {label}", "{:+.1f} [{:+.1f}, {:+.1f}]".format(*found))
    return found


def newest(folder: Path) -> None:
    measure(folder, "search-v3", "champion-v2", "champion-v2", 880)


def strangers(folder: Path) -> None:
    for opponent in ("heuristic", str(Path(__file__).with_name("self_play.safetensors"))):
        measure(folder, "search-v3", "champion-v2", opponent, 280)


def older(folder: Path) -> None:
    measure(folder, "search-v2", "champion-v2", "champion-v2", 400)
    for opponent in ("rule", "heuristic"):
        measure(folder, "search-v1", "champion-v1", opponent, 240)


def rollout(folder: Path) -> None:
    measure(folder, "rollout", "heuristic", "heuristic", 80)


def speed(folder: Path) -> None:
    """One table at a time, as in a user's own loop, over the choices of one game, in CPU time."""
    agents = {spec: load(spec) for spec in ("champion", "search-v3", "search-v2", "rollout")}
    tables, seconds, choices = Tables(1, seed=SEED), dict.fromkeys(agents, 0.0), 0
    for agent in agents.values():  # The first calls load the compiled code.
        Seating([agent], np.zeros((1, PLAYERS), np.int64)).play(Tables(1, hand_sizes=3))
    while not tables.done[0]:
        view, noise = tables.view(), tables.noise()
        choices += view.legal.sum() > 1
        for spec, agent in agents.items():
            started = time.process_time()
            agent.act(view, noise)
            seconds[spec] += time.process_time() - started
        tables.step(agents["champion"].act(view, noise))
    for spec, spent in seconds.items():
        print(
            f"{spec}: {1000 * spent / choices:.1f} ms a choice, {spent / seconds['champion']:.0f}x"
        )
    print(f"{choices} choices, {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000:,.0f} MB")


def effort(folder: Path) -> None:
    efforts = list(EFFORTS)
    found = [
        measure(folder, f"search-v1(worlds={worlds})", "champion-v1", "champion-v1", games)
        for worlds, games in EFFORTS.items()
    ]
    means, lows, _ = np.transpose(found)
    figure, axes = plt.subplots(figsize=(5.5, 3.2), layout="constrained")
    axes.errorbar(efforts, means, means - lows, marker="o", capsize=4)
    axes.axhline(0, color="grey", linestyle=":")
    axes.set(xscale="log", xlabel="Worlds", ylabel="Margin a game, with its 95% interval")
    axes.set_title("search-v1 against three champion-v1")
    axes.set_xticks(efforts, map(str, efforts))
    axes.minorticks_off()
    figure.savefig(folder / "effort.png", dpi=130)


if __name__ == "__main__":
    for part in (newest, strangers, older, rollout, speed, effort):
        if part.__name__ in sys.argv[2:] or len(sys.argv) == 2:
            part(Path(sys.argv[1]))
