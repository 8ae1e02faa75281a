"""A random sample of a contest's bids, each with the view that its bidder had.

Rows hold no cards, so each position is rebuilt: the seed gives the deal, and the rows give trump,
the earlier bids and the score sheet.
"""

import numpy as np
import pandas as pd

from wizard_agents.arena.stats.results import Results, marked_parts
from wizard_agents.arena.stats.tallies import ranked
from wizard_env import NO_BID, Phase, Tables, View, WizardError
from wizard_env.cards import FIRST_BID, FIRST_TRUMP
from wizard_env.engine import rng
from wizard_env.support.arrays import Ints


def sample_bids(results: Results, count: int) -> tuple[pd.DataFrame, View, Ints]:
    """Up to `count` rows of each entrant, drawn at random; their views; and their actions."""
    kept = games = pd.DataFrame()
    for rows in marked_parts(results):
        # Each row draws a fixed random lot and the lowest are kept, however the rows are chunked.
        keys = (rows[column].to_numpy(np.int64) for column in ("game", "round", "seat"))
        rows["lot"] = rng.draw(0, *keys)
        drawn = _lowest_lots(ranked(rows, results.settings), count)
        kept = _lowest_lots(pd.concat([kept, drawn]), count)
        games = pd.concat([games, rows[rows["game"].isin(kept["game"])]])
        games = games[games["game"].isin(kept["game"])]
    if kept.empty:
        raise WizardError(f"{results.folder} has no finished games at mixed tables yet")
    kept = kept.sort_values(["game", "round", "seat"], ignore_index=True)
    return kept, _views(results, kept, games), FIRST_BID + kept["bid"].to_numpy(np.int64)


def _lowest_lots(rows: pd.DataFrame, count: int) -> pd.DataFrame:
    return rows.sort_values("lot").groupby("entrant", observed=True).head(count)


def _views(results: Results, rows: pd.DataFrame, games: pd.DataFrame) -> View:
    """Deals each row's round again, and plays it up to its bid. `games` has all of their rows."""
    rules, length = results.rules, len(results.rules.hand_sizes)
    deals, rounds, seats = (rows[column].to_numpy(np.int64) for column in ("deal", "round", "seat"))
    places = np.searchsorted(games["game"].unique(), rows["game"])
    bids, tricks, points = (  # [row, round, seat]
        games[column].to_numpy(np.int64).reshape(-1, length, rules.players)[places]
        for column in ("bid", "tricks", "points")
    )
    over = (np.arange(1, length + 1) < rounds[:, None])[..., None]
    seed, totals = results.settings["seed"], (points * over).sum(1)
    tables = Tables(len(rows), rules, seed, games=deals, rounds=rounds, scores=totals)
    tables.fill_sheet(np.where(over, bids, NO_BID), tricks * over, points * over)

    naming = tables.phase == Phase.TRUMP
    tables.step(FIRST_TRUMP + rows["trump"].cat.codes.to_numpy(np.int64)[naming], where=naming)
    while (waiting := (tables.seat != seats).nonzero()[0]).size:
        earlier = bids[waiting, rounds[waiting] - 1, tables.seat[waiting]]
        tables.step(FIRST_BID + earlier, where=waiting)
    return tables.view()
