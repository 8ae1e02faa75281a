"""A random sample of a contest's bids, each with the view that its bidder had.

Rows hold no cards, so each position is rebuilt: the seed gives the deal, and the rows give trump,
the earlier bids and the scores.
"""

import numpy as np
import pandas as pd

from wizard_agents.arena.stats.results import Results, marked_parts
from wizard_agents.arena.stats.tallies import ranked
from wizard_env import Phase, Tables, View, WizardError
from wizard_env.cards import FIRST_BID, FIRST_TRUMP
from wizard_env.engine import rng
from wizard_env.support.arrays import Ints


def sample_bids(results: Results, count: int) -> tuple[pd.DataFrame, View, Ints]:
    """Up to `count` rows of each entrant, drawn at random; their views; and their actions."""
    players, kept = results.rules.players, pd.DataFrame()
    for rows in marked_parts(results):
        # Rows run by game, round and seat. Each is given its whole table's bids and totals.
        points = (
            rows["points"].to_numpy(np.int64).reshape(-1, len(results.rules.hand_sizes), players)
        )
        by_seat = {"bid": rows["bid"].to_numpy(np.int64), "total": points.cumsum(1) - points}
        # Each row draws a fixed random lot and the lowest are kept, however the rows are chunked.
        keys = (rows[column].to_numpy(np.int64) for column in ("game", "round", "seat"))
        rows["lot"] = rng.draw(0, *keys)
        rows = _lowest_lots(ranked(rows, results.settings), count)
        for name, values in by_seat.items():
            rows[_by_seat(name, players)] = values.reshape(-1, players)[rows.index // players]
        kept = _lowest_lots(pd.concat([kept, rows]), count)
    if kept.empty:
        raise WizardError(f"{results.folder} has no finished games at mixed tables yet")
    kept = kept.sort_values(["game", "round", "seat"], ignore_index=True)
    return kept, _views(results, kept), FIRST_BID + kept["bid"].to_numpy(np.int64)


def _lowest_lots(rows: pd.DataFrame, count: int) -> pd.DataFrame:
    return rows.sort_values("lot").groupby("entrant", observed=True).head(count).copy()


def _by_seat(name: str, players: int) -> list[str]:
    return [f"{name}_{seat}" for seat in range(players)]


def _views(results: Results, rows: pd.DataFrame) -> View:
    """Deals each row's round again, and plays it up to the row's bid."""
    rules = results.rules
    deals, rounds, seats = (rows[column].to_numpy(np.int64) for column in ("deal", "round", "seat"))
    bids, totals = (rows[_by_seat(name, rules.players)].to_numpy() for name in ("bid", "total"))
    seed = results.settings["seed"]
    tables = Tables(len(rows), rules, seed, games=deals, rounds=rounds, scores=totals)
    naming = tables.phase == Phase.TRUMP
    tables.step(FIRST_TRUMP + rows["trump"].cat.codes.to_numpy(np.int64)[naming], where=naming)
    while (waiting := (tables.seat != seats).nonzero()[0]).size:
        tables.step(FIRST_BID + bids[waiting, tables.seat[waiting]], where=waiting)
    return tables.view()
