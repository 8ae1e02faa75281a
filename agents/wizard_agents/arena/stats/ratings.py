"""Elo-scale ratings from one fit to all games at once, so that their order cannot matter.

The model is that of Bradley and Terry (1952), fitted by choix's iterative Luce spectral ranking
(Maystre and Grossglauser, 2015). Standard errors come from a bootstrap (Efron, 1979) of the deals.
"""

from collections.abc import Iterable
from itertools import permutations

import numpy as np
import pandas as pd

from wizard_agents.arena.stats.intervals import student
from wizard_agents.arena.stats.tallies import columns_of, total
from wizard_env.support.arrays import Floats

RESAMPLES = 400
ELO = 400 / np.log(10)
PRIOR_WINS = 0.5  # for each ordered pair, so that an entrant who never loses has a finite rating


def ratings(seats: Iterable[pd.DataFrame], names: list[str], players: int) -> pd.DataFrame:
    """Rates the entrants in `seats`, which are tables from `tallies.seats_of`.

    Every two seats of a game are one comparison, which the higher score wins.
    """
    names = sorted(names)
    count, index = len(names), pd.Index(names, name="entrant")
    if not names:
        return pd.DataFrame(index=index, columns=columns_of("rating"), dtype=float)
    wins = total((_comparisons(part, names, players) for part in seats), ["deal", "pair"], ["wins"])
    deals, deal = np.unique(wins["deal"], return_inverse=True)
    pair, won = wins["pair"].to_numpy(), wins["wins"].to_numpy()

    def fit(weights: Floats) -> Floats:
        import choix  # it loads most of scipy

        matrix = np.bincount(pair, won * weights[deal], count**2).reshape(count, count) + PRIOR_WINS
        np.fill_diagonal(matrix, 0)
        return ELO * choix.ilsr_pairwise_dense(matrix, max_iter=10_000)

    # With few deals the bootstrap's own quantiles are too narrow, so it only gives the error.
    rng, rating, size = np.random.default_rng(0), fit(np.ones(len(deals))), len(deals)
    draws = (rng.integers(size, size=size) for _ in range(RESAMPLES))
    error = np.std([fit(np.bincount(draw, minlength=size)) for draw in draws], axis=0)
    reach = student(size) * error * np.sqrt(size / max(size - 1, 1))
    frame = {"rating": rating, "rating_low": rating - reach, "rating_high": rating + reach}
    return pd.DataFrame(frame, index).sort_values("rating", ascending=False, kind="stable")


def _comparisons(seats: pd.DataFrame, names: list[str], players: int) -> pd.DataFrame:
    who = (
        seats["entrant"].cat.set_categories(names).cat.codes.to_numpy(np.int64).reshape(-1, players)
    )
    scores, deals = (seats[column].to_numpy().reshape(-1, players) for column in ("score", "deal"))
    one, other = np.array(list(permutations(range(players), 2))).T
    return pd.DataFrame(
        {
            "deal": deals[:, one].ravel(),
            "pair": (who[:, one] * len(names) + who[:, other]).ravel(),
            "wins": (np.sign(scores[:, one] - scores[:, other]).ravel() + 1) / 2,
        }
    )
