"""Elo-scale ratings from one fit to all games at once, so that their order cannot matter.

The model is that of Bradley and Terry (1952), fitted by choix's iterative Luce spectral ranking
(Maystre and Grossglauser, 2015). Standard errors come from a bootstrap (Efron, 1979) of the deals.
"""

from collections.abc import Callable, Iterable
from itertools import permutations

import numpy as np
import pandas as pd

from wizard_agents.arena.stats.intervals import student
from wizard_agents.arena.stats.tallies import columns_of, total
from wizard_env.support.arrays import Floats, Ints

RESAMPLES = 400
ELO = 400 / np.log(10)
PRIOR_WINS = 0.5  # for each ordered pair, so that every resample has finite ratings


def ratings(seats: Iterable[pd.DataFrame], names: list[str], players: int) -> pd.DataFrame:
    """Rates the entrants in `seats`, which are tables from `tallies.seats_of`.

    Every two seats of a game are one comparison, which the higher score wins. The games cannot
    say how far ahead or behind an entrant is that always wins or always loses, so its rating is
    infinite, and it has no part in the others'. Where whole groups always beat one
    another, the largest is rated, and the rest get NaN.
    """
    names = sorted(names)
    count, index = len(names), pd.Index(names, name="entrant")
    if not names:
        return pd.DataFrame(index=index, columns=columns_of("rating"), dtype=float)
    wins = total((_comparisons(part, names, players) for part in seats), ["deal", "pair"], ["wins"])
    deals, deal = np.unique(wins["deal"], return_inverse=True)
    pair, won = wins["pair"].to_numpy(), wins["wins"].to_numpy()

    def wins_matrix(weights: Floats) -> Floats:
        """[entrant, entrant] how often the first finished ahead of the second."""
        matrix = np.bincount(pair, won * weights[deal], count**2).reshape(count, count)
        return matrix * (1 - np.eye(count))

    def fit(weights: Floats) -> Floats:
        import choix  # it loads most of scipy

        matrix = wins_matrix(weights)[np.ix_(rated, rated)] + PRIOR_WINS * (1 - np.eye(len(rated)))
        return ELO * choix.ilsr_pairwise_dense(matrix, max_iter=10_000)

    seen, table = wins_matrix(np.ones(len(deals))), np.full((count, 3), np.nan)
    table[~seen.any(0), 0], table[~seen.any(1), 0] = np.inf, -np.inf
    if len(rated := _comparable(seen)) > 1:
        table[rated] = _with_interval(fit, len(deals))
    frame = pd.DataFrame(table, index, columns_of("rating"))
    return frame.sort_values("rating", ascending=False, kind="stable")


def _comparable(wins: Floats) -> Ints:
    """The largest set of entrants in which a chain of wins leads from each to each other."""
    from scipy.sparse.csgraph import connected_components

    _, components = connected_components(wins, connection="strong")
    return np.flatnonzero(components == np.bincount(components).argmax())


def _with_interval(fit: Callable[[Floats], Floats], size: int) -> Floats:
    """[entrant, 3] each rating and its bounds. `fit` takes a weight for each of `size` deals."""
    # With few deals the bootstrap's own quantiles are too narrow, so it only gives the error.
    rng, rating = np.random.default_rng(0), fit(np.ones(size))
    draws = (rng.integers(size, size=size) for _ in range(RESAMPLES))
    error = np.std([fit(np.bincount(draw, minlength=size)) for draw in draws], axis=0)
    reach = student(size) * error * np.sqrt(size / max(size - 1, 1))
    return np.stack([rating, rating - reach, rating + reach], axis=1)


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
