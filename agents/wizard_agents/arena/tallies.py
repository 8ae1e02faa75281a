"""Rows summed by deal, a chunk at a time, so that statistics never need all rows in memory."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from math import lcm

import numpy as np
import pandas as pd

from wizard_agents.arena.intervals import Estimate, mean_interval, share_interval
from wizard_env import Rules
from wizard_env.cards import MAX_PLAYERS
from wizard_env.engine.scoring import margins, win_shares
from wizard_env.support.arrays import Floats

# Win shares and margins are fractions. They are summed as whole sixtieths, so that rounding errors
# cannot separate two entrants that play alike.
UNIT = lcm(*range(1, MAX_PLAYERS + 1))

_OUTCOME = ("bid", "tricks", "points")
GAME_SUMS = ("games", "units", "wins", "score", "margin", "made", "rounds")
BID_SUMS = ("rounds", "made", "error", "points")
# A measure is a ratio: the column of its numerator, that of its denominator, and its interval.
Measure = tuple[str, str, Callable[[Floats, Floats], Estimate]]
OF_GAMES: dict[str, Measure] = {
    "win_share": ("wins", "units", share_interval),
    "score": ("score", "games", mean_interval),
    "margin": ("margin", "units", mean_interval),
    "accuracy": ("made", "rounds", share_interval),
}
OF_BIDS: dict[str, Measure] = {
    "accuracy": ("made", "rounds", share_interval),
    "bias": ("error", "rounds", mean_interval),
    "points": ("points", "rounds", mean_interval),
}


def seats_of(rows: pd.DataFrame, rules: Rules) -> pd.DataFrame:
    """Sums the rounds into one row for each game and seat, with the columns of `GAME_SUMS`."""
    # Rows run by game, round and seat.
    shape = -1, rows["round"].max(), rules.players
    bids, tricks, points = (rows[it].to_numpy(np.int64).reshape(shape) for it in _OUTCOME)
    scores, first = points.sum(1), rows[rows["round"] == 1].reset_index(drop=True)
    return first[["game", "seat", "deal", "entrant", "role", "rival"]].assign(
        score=scores.ravel(),
        made=rules.spec.made(bids, tricks, points).sum(1).ravel(),
        rounds=points.shape[1],
        wins=np.rint(win_shares(scores) * UNIT).astype(np.int64).ravel(),
        margin=np.rint(margins(scores) * UNIT).astype(np.int64).ravel(),
        games=1,
        units=UNIT,
    )


def rounds_of(rows: pd.DataFrame, rules: Rules) -> pd.DataFrame:
    """The rows, with the further columns that the bidding table sums."""
    bids, tricks, points = (rows[it].to_numpy(np.int32) for it in _OUTCOME)
    made = rules.spec.made(bids, tricks, points)
    # In Extreme a bid can be made with more tricks than seals, and is then not too low.
    missed_by = np.where(made, 0, bids - tricks)
    sums = {"rounds": 1, "made": made, "error": bids - tricks, "points": points}
    sums |= {"mean_bid": bids, "mean_tricks": tricks, "over": missed_by > 0, "under": missed_by < 0}
    return rows.assign(**{name: np.int32(values) for name, values in sums.items()})


def total(parts: Iterable[pd.DataFrame], keys: Sequence[str], sums: Sequence[str]) -> pd.DataFrame:
    """Sums by `keys` over all `parts`."""

    def add(frame: pd.DataFrame) -> pd.DataFrame:
        grouped = frame.groupby(list(keys), observed=True, dropna=False, as_index=False)
        return grouped[list(sums)].sum()

    return add(pd.concat(map(add, parts)))


def estimates(
    by_deal: pd.DataFrame, keys: Sequence[str], measures: Mapping[str, Measure]
) -> pd.DataFrame:
    """For each group of `keys`: every measure, as `name`, `name_low` and `name_high`."""
    lines = []
    for group, deals in by_deal.groupby(list(keys), observed=True):
        line = dict(zip(keys, group, strict=True)) | {"deals": len(deals)}
        for name, (sums, counts, interval) in measures.items():
            estimate = interval(deals[sums].to_numpy(float), deals[counts].to_numpy(float))
            if name == "win_share" and _play_alike(deals):
                estimate = Estimate(*[estimate.mean] * 3)
            line |= dict(zip(columns_of(name), estimate, strict=True))
        lines.append(line)
    types = {"deals": int} | {column: float for name in measures for column in columns_of(name)}
    return pd.DataFrame(lines, columns=[*keys, *types]).astype(types).set_index(list(keys))


def _play_alike(deals: pd.DataFrame) -> bool:
    """Whether every deal is an exact tie, as when a deterministic agent plays itself."""
    wins = deals["wins"] / deals["units"]
    return len(deals) > 1 and not deals["margin"].any() and wins.nunique() == 1


def columns_of(name: str) -> tuple[str, str, str]:
    return name, f"{name}_low", f"{name}_high"
