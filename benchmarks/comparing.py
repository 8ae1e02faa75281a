"""How often is `wizard compare` wrong?

    python benchmarks/comparing.py

A long comparison of two similar bidders gives real paired differences. They are shifted to a known
mean and resampled, and the test looks where the command would. Then real comparisons are played.
"""

from collections import Counter

import numpy as np

from wizard_agents import load
from wizard_agents.arena import compare, intervals, tallies
from wizard_agents.arena.contest import Contest, Options
from wizard_env import Rules
from wizard_env.support.arrays import Floats

A, B, PLAYER = "rule", "naive(scale=0.96)", "heuristic"
EFFECT, RUNS, PLAYERS = 3.0, 1000, 4
SEEDS = 18  # real comparisons


def paired_differences(games: int) -> Floats:
    """[deal] A's margin less B's."""
    results = compare(A, B, play=PLAYER, effect=0, games=games, chunk=games, seed=2032)
    sums = tallies.seats_of(results.rows(), results.rules).groupby(["role", "deal"], observed=True)
    margins = sums["margin"].sum() / sums["units"].sum()
    return (margins["alone"] - margins["table"]).to_numpy()


def simulate(differences: Floats, truth: float) -> None:
    plan = Contest.planned("comparison", [load(A), load(B)], Options(games=400_000)).plan
    looks, swing = [plan.span(chunk).stop for chunk in range(len(plan))], Rules().reward_scale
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


def main() -> None:
    differences = paired_differences(60_000)
    print(f"{A} less {B}: {intervals.mean_interval(differences, np.ones(len(differences)))}")
    for truth in (0, EFFECT / 2, EFFECT):
        simulate(differences, truth)
    real = [compare(A, B, play=PLAYER, seed=seed).summary()["verdict"] for seed in range(SEEDS)]
    print(f"{real.count('a')} of {SEEDS} comparisons found the better bidder")


if __name__ == "__main__":
    main()
