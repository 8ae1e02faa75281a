"""How often is `wizard compare` wrong, and what does it cost beside the first release?

    git worktree add ../release 6d1eea3
    python benchmarks/comparing.py ../release

A long comparison of two similar bidders gives real paired differences. They are shifted to a known
mean and resampled, and the test looks where the command would. Then whole commands are timed.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from math import ceil
from pathlib import Path

import numpy as np
from scipy.special import ndtri

from wizard_agents import load
from wizard_agents.arena import compare, intervals, tallies, tournament
from wizard_agents.arena.contest import Contest, Options
from wizard_env import Rules
from wizard_env.support.arrays import Floats

A, B, PLAYER = "rule", "naive(scale=0.96)", "heuristic"
EFFECT, RUNS, PLAYERS = 3.0, 1000, 4
REPEATS, SEEDS = 3, 6  # timed tournaments of the release, and comparisons beside each


def paired_differences(games: int) -> Floats:
    """[deal] A's margin less B's."""
    results = compare(A, B, play=PLAYER, effect=0, games=games, chunk=games, seed=2032)
    sums = tallies.seats_of(results.rows(), PLAYERS).groupby(["role", "deal"], observed=True)
    margins = sums["margin"].sum() / sums["units"].sum()
    return (margins["alone"] - margins["table"]).to_numpy()


def simulate(differences: Floats, truth: float) -> None:
    plan = Contest.planned("comparison", [load(A), load(B)], Options(games=400_000)).plan
    looks, swing = [plan.span(chunk).stop for chunk in range(len(plan))], Rules().spec.reward_scale
    rng, verdicts, covered, deals = np.random.default_rng(0), Counter[str](), 0, 0
    for _ in range(RUNS):
        run = rng.choice(differences - differences.mean() + truth, looks[-1])
        for look in looks:
            interval = intervals.confidence_sequence(run[:look], EFFECT, swing)
            if (verdict := intervals.verdict(interval, EFFECT, look)) != "undecided":
                break
        verdicts[verdict] += 1
        covered, deals = covered + (interval.low <= truth <= interval.high), deals + look
    games = deals * PLAYERS / RUNS
    print(f"True difference {truth}: {dict(verdicts)}; covered {covered}; {games:,.0f} games")


def timed(checkout: Path, *words: object) -> tuple[float, str]:
    """The CPU seconds and the output of one command of that checkout."""
    roots = os.pathsep.join(str(checkout.resolve() / root) for root in (".", "agents", "train"))
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    with tempfile.TemporaryDirectory() as folder:
        output = subprocess.check_output(
            [sys.executable, "-m", "wizard_cli", *map(str, words)],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": roots},
            stderr=subprocess.DEVNULL,
            text=True,
        )
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, output


def games_needed(deviation: float) -> int:
    """For 80% power in one test of the effect, if a deal's difference has this deviation."""
    z = ndtri(1 - intervals.ALPHA / 2) + ndtri(intervals.POWER)
    return ceil((z * deviation / EFFECT) ** 2) * PLAYERS


def deviation_at_mixed_tables(games: int) -> float:
    results = tournament([A, B], PLAYER, duels=False, games=games, seed=2032)
    line, deals = results.differences().iloc[0], games // PLAYERS
    return (line["difference_high"] - line["difference"]) / intervals.student(deals) * deals**0.5


def cost(release: Path, tournament_games: int, match_games: int) -> None:
    """Times comparisons beside the release's tournament, and beside its match of the two pairs."""
    here, found = Path(__file__).parents[1], 0
    for repeat in range(REPEATS):
        lab = A, B, "--play", PLAYER
        lab_time, _ = timed(
            release, "tournament", *lab, "--games", tournament_games, "--regret-bids", 0
        )
        match, _ = timed(release, "match", f"{A}+{PLAYER}", f"{B}+{PLAYER}", "--games", match_games)
        seeds = range(repeat * SEEDS, (repeat + 1) * SEEDS)
        runs = [timed(here, "compare", *lab, "--json", "--seed", seed) for seed in seeds]
        found += sum(json.loads(output)["verdict"] == "a" for _, output in runs)
        mean = np.mean([seconds for seconds, _ in runs])
        print(f"compare {mean:.1f} s; {mean / lab_time:.2f} of the tournament's time", end="")
        print(f", and {mean / match:.2f} of the match's", flush=True)
    print(f"{found} of {REPEATS * SEEDS} comparisons found the better bidder")


def main(release: str) -> None:
    differences = paired_differences(60_000)
    estimate = intervals.mean_interval(differences, np.ones(len(differences)))
    # Half of the release's tournament is duels, which its test does not use.
    sizes = 2 * games_needed(deviation_at_mixed_tables(24_000)), games_needed(differences.std())
    print(f"{A} less {B}: {estimate}; a tournament and a match need {sizes} games", flush=True)
    for truth in (0, EFFECT / 2, EFFECT):
        simulate(differences, truth)
    cost(Path(release), *sizes)


if __name__ == "__main__":
    main(*sys.argv[1:])
