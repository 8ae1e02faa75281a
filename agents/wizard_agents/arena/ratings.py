"""Elo-scale ratings from one fit to all games at once, so that their order cannot matter.

The model is that of Bradley and Terry (1952), fitted by choix's iterative Luce spectral ranking
(Maystre and Grossglauser, 2015). Standard errors come from a bootstrap (Efron, 1979) of the deals.
"""

from collections.abc import Iterable
from itertools import permutations

import numpy as np
import pandas as pd
import scipy

from wizard_agents.arena.intervals import student
from wizard_agents.arena.tallies import columns_of, total
from wizard_env.support.arrays import Floats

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
    # This is the largest set of entrants in which a chain of wins leads from each to each other.
    _, components = scipy.sparse.csgraph.connected_components(seen, connection="strong")
    if len(rated := np.flatnonzero(components == np.bincount(components).argmax())) > 1:
        # With few deals the bootstrap's own quantiles are too narrow, so it only gives the error.
        size, rng = len(deals), np.random.default_rng(0)
        draws = (rng.integers(size, size=size) for _ in range(RESAMPLES))
        error = np.std([fit(np.bincount(draw, minlength=size)) for draw in draws], axis=0)
        reach = student(size) * error * np.sqrt(size / max(size - 1, 1))
        rating = fit(np.ones(size))
        table[rated] = np.stack([rating, rating - reach, rating + reach], axis=1)
    frame = pd.DataFrame(table, index, columns_of("rating"))
    return frame.sort_values("rating", ascending=False, kind="stable")


def _comparisons(seats: pd.DataFrame, names: list[str], players: int) -> pd.DataFrame:
    codes = seats["entrant"].cat.set_categories(names).cat.codes.astype(np.int64)
    columns = codes, seats["score"], seats["deal"]
    who, scores, deals = (column.to_numpy().reshape(-1, players) for column in columns)
    one, other = np.array(list(permutations(range(players), 2))).T
    pair = who[:, one] * len(names) + who[:, other]
    won = (np.sign(scores[:, one] - scores[:, other]) + 1) / 2
    return pd.DataFrame({"deal": deals[:, one].ravel(), "pair": pair.ravel(), "wins": won.ravel()})
