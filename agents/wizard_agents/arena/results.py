"""Every table of a match or tournament, derived from its rows."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wizard_agents.arena import intervals, tallies
from wizard_agents.arena.ratings import ratings
from wizard_agents.arena.store import Store
from wizard_env import Rules, WizardError
from wizard_env.errors import check_choice

BIDDING_KEYS = ("hand_size", "position", "trump", "bid", "round")


class Results:
    """A results folder, finished or not. Intervals are 95%, as `name_low` and `name_high`."""

    def __init__(self, folder: str | Path) -> None:
        self._store = Store(Path(folder))
        self.settings: dict[str, Any] = self._store.manifest()
        """The manifest: kind, entrants, hashes, rules, games, seed and versions."""
        self.rules = Rules.from_dict(self.settings["rules"])
        self._is_match = self.settings["kind"] == "match"

    @property
    def folder(self) -> Path:
        return self._store.folder

    @property
    def games(self) -> int:
        """Games finished."""
        return int(self._by_deal["games"].sum()) // self.rules.players

    def rows(self) -> pd.DataFrame:
        """One row for each seat and round."""
        return pd.concat(self._store.parts(), ignore_index=True)

    def standings(self) -> pd.DataFrame:
        """Win share, score, margin and bid accuracy of each entrant, best margin first."""
        table = self._measure(self._ranked(self._by_deal), ["entrant"])
        return table.sort_values("margin", ascending=False, kind="stable")

    def head_to_head(self) -> pd.DataFrame:
        """The same for each entrant alone against a table of each rival."""
        return self._measure(self._by_deal[self._by_deal["role"] == "alone"], ["entrant", "rival"])

    def differences(self) -> pd.DataFrame:
        """Each pair's difference in margin, on the same deals, and whether it is significant.

        `p` is adjusted for the number of pairs. Where it is over 0.05, `games_needed` is about
        the size of a contest that would settle a true difference of the size seen.
        """
        deals = self._ranked(self._by_deal)
        deals = deals.assign(
            entrant=deals["entrant"].astype(str), mean=deals["margin"] / deals["units"]
        )
        means = deals.pivot(index="deal", columns="entrant", values="mean").dropna()
        pairs = list(combinations(self.standings().index, 2)) if len(means) else []
        gaps = [(means[first] - means[second]).to_numpy() for first, second in pairs]
        table = pd.DataFrame(
            [intervals.mean_interval(gap, np.ones(len(gap))) for gap in gaps],
            pd.MultiIndex.from_tuples(pairs, names=["first", "second"]),
            tallies.columns_of("difference"),
        )
        p = intervals.holm(np.array([intervals.p_value(gap) for gap in gaps]))
        needed = np.array([intervals.deals_needed(gap, len(gaps)) for gap in gaps])
        significant = p < intervals.ALPHA
        games = np.ceil(needed * self.games / max(len(means), 1))
        return table.assign(
            p=p, significant=significant, games_needed=np.where(significant, np.nan, games)
        )

    def ratings(self) -> pd.DataFrame:
        """On the Elo scale, with mean 0: 400 points are odds of ten to one to finish ahead."""
        seats = (self._ranked(part) for part in self._seats())
        return ratings(seats, self.settings["entrants"], self.rules.players)

    def bidding(self, by: str | Sequence[str] = ()) -> pd.DataFrame:
        """Each entrant's bidding, split `by` hand_size, position, trump, bid or round.

        `bias` is the bid less the tricks taken; `over` and `under` are the shares of rounds
        in which it was above and below them; `points` are for one round.
        """
        keys = ["entrant", *([by] if isinstance(by, str) else by)]
        for key in keys[1:]:
            check_choice("way to split the bidding", key, BIDDING_KEYS)
        sums = ["rounds", "made", "over", "under", "error", "bids", "points"]
        parts = (tallies.rounds_of(self._ranked(rows)) for rows in self._store.parts())
        by_deal = tallies.total(parts, [*keys, "deal"], sums)
        table = tallies.estimates(by_deal, keys, tallies.OF_BIDS)
        totals = by_deal.groupby(keys, observed=True)[sums].sum()
        rounds = totals["rounds"].to_numpy()
        return table.assign(
            rounds=rounds,
            mean_bid=totals["bids"].to_numpy() / rounds,
            mean_tricks=(totals["bids"] - totals["error"]).to_numpy() / rounds,
            over=totals["over"].to_numpy() / rounds,
            under=totals["under"].to_numpy() / rounds,
        )

    def pairings(self) -> pd.DataFrame:
        """The standings, indexed by who bid and who played the cards."""
        columns = ["entrant", "bidder", "player"]
        parts = pd.concat(rows.drop_duplicates() for rows in self._store.parts(columns))
        who = parts.drop_duplicates().astype(str).set_index("entrant")
        return self.standings().join(who).reset_index().set_index(["bidder", "player"])

    def summary(self) -> dict[str, Any]:
        """A match from the first agent's side, as `wizard match --json` prints it."""
        if not self._is_match:
            raise WizardError("summary() is for a match; a tournament has standings()")
        name = self.settings["entrants"][0]
        line = self.standings().loc[name]
        summary: dict[str, Any] = {"games": self.games}
        for measure in tallies.OF_GAMES:
            values = (
                None if np.isnan(v) else float(v) for v in line[list(tallies.columns_of(measure))]
            )
            summary[measure] = dict(zip(intervals.Estimate._fields, values, strict=True))
        accuracy = self.bidding("hand_size").loc[name, "accuracy"]
        return summary | {"accuracy_by_hand_size": {int(n): float(v) for n, v in accuracy.items()}}

    def _seats(self) -> Iterator[pd.DataFrame]:
        return (tallies.seats_of(rows, self.rules.players) for rows in self._store.parts())

    @cached_property
    def _by_deal(self) -> pd.DataFrame:
        return tallies.total(self._seats(), ["entrant", "role", "rival", "deal"], tallies.GAME_SUMS)

    def _ranked(self, frame: pd.DataFrame) -> pd.DataFrame:
        """What the standings count: a tournament's mixed tables, or all of a match."""
        return frame if self._is_match else frame[frame["role"] == "mixed"]

    def _measure(self, by_deal: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
        table = tallies.estimates(by_deal, keys, tallies.OF_GAMES)
        table.insert(0, "games", by_deal.groupby(keys, observed=True)["games"].sum().to_numpy())
        return table
