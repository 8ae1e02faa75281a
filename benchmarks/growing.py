"""Is a grown tournament fair, do its intervals cover, and can growing manufacture a winner?

    python benchmarks/growing.py [looks]

Each of many small tournaments begins with five entrants, gains two, and then gains games. One of
the two is a twin of an earlier entrant. The truth is one long tournament of all seven. Games have
one round, so that this takes minutes. With `looks`, only the last question is answered.
"""

import sys
import tempfile
from typing import Any

import numpy as np
import pandas as pd

from wizard_agents.arena import intervals, tournament
from wizard_env import Rules

RUNS = 300
FIRST = ["Early=naive(careless=0.2)", "rule", "fair", "zero", "heuristic"]
ALL = [*FIRST, "Late=naive(careless=0.2)", "random"]
SETTINGS: Any = {"rules": Rules(schedule=(3,)), "duels": False}


def grown(seed: int) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as out:
        # Even seeds stay small enough for the circle of neighbours; odd ones get every combination.
        sizes = (800, 1120, 1680) if seed % 2 == 0 else (400, 2800, 4200)
        for entrants, games in zip((FIRST, ALL, ALL), sizes, strict=True):
            results = tournament(entrants, games=games, chunk=games, seed=seed, out=out, **SETTINGS)
        return results.standings().assign(rank=np.arange(len(ALL)) + 1)


def false_winners(runs: int = 1000, growths: int = 5, most_deals: int = 200_000) -> None:
    """Two equal players' real differences are resampled, and grown as a tournament suggests."""
    rows = tournament(["A=random", "B=naive(careless=1)"], games=40_000, **SETTINGS).rows()
    points = rows.pivot_table("points", "deal", "entrant", "mean", observed=True)
    gaps = (points["A"] - points["B"]).to_numpy()
    gaps, rng = np.concatenate([gaps, -gaps]), np.random.default_rng(0)  # Now their mean is 0.
    for title, share in (("plain", lambda look: 1), ("corrected", intervals.share_of_alpha)):
        winners = 0
        for _ in range(runs):
            seen = rng.choice(gaps, 50)
            for look in range(1, growths + 2):
                if intervals.p_value(seen) < intervals.ALPHA * share(look):
                    winners += 1
                    break
                needed = intervals.deals_needed(seen, 1, intervals.ALPHA * share(look + 1))
                size = int(np.nanmax([min(needed, most_deals), 1.5 * len(seen)]))
                seen = np.append(seen, rng.choice(gaps, size - len(seen)))
        print(f"With {title} tests, {winners} of {runs:,} contests found a winner")


def main() -> None:
    false_winners()
    if sys.argv[1:] == ["looks"]:
        return
    truth = tournament(ALL, games=1_400_000, seed=RUNS, **SETTINGS).standings()
    runs = pd.concat({seed: grown(seed) for seed in range(RUNS)}, names=["seed"])
    for name in ("margin", "win_share", "score"):
        true = truth[name].reindex(runs.index, level="entrant")
        covered = (runs[f"{name}_low"] <= true) & (true <= runs[f"{name}_high"])
        late = covered[runs.index.isin(["Late", "random-v1"], level="entrant")]
        print(f"{name} covered {covered.mean():.1%}; {late.mean():.1%} for those who joined later")
    for name in ("margin", "rank"):
        by_seed = runs[name].unstack()
        gaps = (by_seed["Late"] - by_seed["Early"]).to_numpy(float)
        print(f"{name}, Late less Early: {intervals.mean_interval(gaps, np.ones(RUNS))}")


if __name__ == "__main__":
    main()
