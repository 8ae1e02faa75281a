"""Do the 95% intervals cover, and how many games do duplicate deals save?

    python benchmarks/intervals.py

Coverage: 2,000 small matches, each on deals of its own, against one long match on other deals.
The games are short ones, so that the 400,000 of them take minutes.
"""

import numpy as np
import pandas as pd

from wizard_agents.arena import Results, match, tallies
from wizard_env import Rules

MATCHES, DEALS = 2000, 25
SHORT = Rules(schedule=(1, 3, 5))
PAIRS = {
    "similar bidders": ("naive(scale=0.95)+heuristic", "rule+heuristic"),
    "dissimilar bidders": ("fair+heuristic", "rule+heuristic"),
    "different card play too": ("heuristic", "rule"),
}


def games_alone(results: Results) -> pd.DataFrame:
    seats = tallies.seats_of(results.rows(), results.rules)
    return seats[seats["role"] == "alone"]


def coverage(agent: str, opponent: str) -> None:
    games = MATCHES * DEALS * SHORT.players
    truth = match(agent, opponent, rules=SHORT, games=games, seed=1).summary()
    # Deals are independent, so each run of 25 in a long match is a small match of its own.
    alone = games_alone(match(agent, opponent, rules=SHORT, games=games, seed=2))
    by_deal = tallies.total([alone], ["deal"], tallies.GAME_SUMS)
    small = tallies.estimates(
        by_deal.assign(match=by_deal["deal"] // DEALS), ["match"], tallies.OF_GAMES
    )
    print(f"{agent} against {opponent}, {len(small):,} matches of {DEALS * SHORT.players} games:")
    for name in tallies.OF_GAMES:
        mean = truth[name]["mean"]
        covered = (small[f"{name}_low"] <= mean) & (mean <= small[f"{name}_high"])
        print(f"  {name:10} {mean:8.3f} covered {covered.mean():.1%}")


def saving(agent: str, opponent: str) -> str:
    """Independent games that give the margin the variance that one duplicate game does."""
    margins = games_alone(match(agent, opponent, games=4000))["margin"].to_numpy().reshape(-1, 4)

    def factor(deals: np.ndarray) -> float:
        return deals.var(ddof=1) / (4 * deals.mean(1).var(ddof=1))

    rng = np.random.default_rng(0)
    low, high = np.quantile(
        [factor(rng.choice(margins, len(margins))) for _ in range(1000)], [0.025, 0.975]
    )
    return f"{factor(margins):.1f}x [{low:.1f}, {high:.1f}]"


if __name__ == "__main__":
    coverage("rule", "naive(careless=0.3)")
    coverage("rule", "random")
    for label, pair in PAIRS.items():
        print(f"Duplicate deals, {label} ({' against '.join(pair)}): {saving(*pair)}")
