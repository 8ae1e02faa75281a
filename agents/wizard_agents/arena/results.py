"""Every table of a match, tournament or comparison, derived from its rows."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wizard_agents.arena import intervals, tallies
from wizard_agents.arena.intervals import ALPHA, Estimate, Verdict
from wizard_agents.arena.ratings import ratings
from wizard_agents.arena.replaying import game_of, spec_of, views_at_bids
from wizard_agents.arena.store import Store, plan_of
from wizard_agents.specs.loading import Spec
from wizard_agents.specs.syntax import split_label, split_pair
from wizard_env import Record, Rules, View, WizardError
from wizard_env.cards import FIRST_BID
from wizard_env.engine import rng
from wizard_env.support.arrays import Ints
from wizard_env.support.errors import check_choice
from wizard_env.support.files import user_path

BIDDING_KEYS = ("hand_size", "position", "trump", "bid", "round")
_COUNTS = ("decisions", "illegal", "retried", "replaced", "rechecked", "differed", "unchecked")
_REJECTED = ("bot", "game", "round", "seat", "answer", "legal")
_GAMES_AT_ONCE = 64  # whose bids are rebuilt together


class Results:
    """The tables of a match or tournament, read from its results folder, finished or not.

    A measure `name` comes with its 95% confidence interval, as `name_low` and `name_high`. Each
    table's `attrs` hold the distinct `games` and `deals` that it rests on. Unless a method says
    otherwise, those are a tournament's mixed tables, or all games of a match. Where entrants have
    joined later, they leave out the earlier tables that would tilt the mix of opponents.

    Args:
        folder: The folder that was given as `out`.

    Attributes:
        settings: The manifest: kind, entrants, hashes, rules, games, seed, versions and more.
        rules: The `Rules` that the games were played under.
    """

    def __init__(self, folder: str | Path | Store) -> None:
        # A contest passes its own store, which keeps a temporary folder alive.
        self._store = folder if isinstance(folder, Store) else Store(user_path(folder))
        self.settings: dict[str, Any] = self._store.manifest()
        self.rules = Rules.from_dict(self.settings["rules"])
        self._plan = plan_of(self.settings)

    @property
    def folder(self) -> Path:
        """The results folder."""
        return self._store.folder

    @property
    def games(self) -> int:
        """The number of finished games, duels included."""
        return self._sample(self._by_deal)["games"]

    @property
    def is_finished(self) -> bool:
        """Whether no game remains to be played."""
        return self.games >= self.settings["games"]

    def rows(self, ranked: bool = False) -> pd.DataFrame:
        """One row for each game, round and seat, duels included.

        Args:
            ranked: Whether to give only the rows that the standings count.

        Columns:
            game, deal, round, seat: Numbers. The rotations of a deal share its number.
            entrant, bidder, player: Who held the seat, who bid for it, and who played its cards.
            role, rival: "mixed"; or, in a duel, "alone" or "table" and the other entrant.
            hand_size, trump: The round's cards in each hand, and its suit letter or "none".
            position: The seat's place in the bidding, from 1. The dealer is last.
            bid, tricks, points: The seat's bid, tricks taken and points in that round.
        """
        parts = map(self._ranked, self._parts()) if ranked else self._stored_parts()
        rows = pd.concat(parts, ignore_index=True)
        return rows.astype({"bidder": "category", "player": "category"})

    def record(self, game: int, agents: Sequence[Spec] = (), trust_code: bool = False) -> Record:
        """The game with this number. If no records were kept, its agents play it again.

        Args:
            game: Its number in the rows.
            agents: Any of them that were given as functions or objects, and not as specs.
            trust_code: Whether to run code that the folder names and that is new to you, without
                asking.
        """
        return game_of(self._store, game, agents, trust_code)

    def standings(self) -> pd.DataFrame:
        """One row for each entrant, best margin first.

        Columns:
            games: The seats that the entrant held. A game in which it had two counts twice.
            deals: The distinct deals that it played.
            win_share: The share of games won. Each of k tied leaders gets 1/k of a win.
            score: Points a game.
            margin: The score less the mean score of the other seats.
            accuracy: The share of rounds in which it made its bid.
        """
        table = self._measure(self._ranked(self._by_deal), ["entrant"])
        return self._with_sample(table.sort_values("margin", ascending=False, kind="stable"))

    def head_to_head(self) -> pd.DataFrame:
        """The columns of `standings` for the duels: each `entrant` alone against each `rival`."""
        duels = self._by_deal[self._by_deal["role"].isin(["alone", "table"])]
        table = self._measure(duels[duels["role"] == "alone"], ["entrant", "rival"])
        return self._with_sample(table, duels)

    def differences(self) -> pd.DataFrame:
        """For each pair of entrants, `first` and `second`, a paired t-test of their margins.

        In a contest that has grown, all columns allow for the earlier looks at it. Their number,
        this one included, is in `attrs["looks"]`.

        Columns:
            difference: The first's margin less the second's, on the same deals.
            p: The p-value, with Holm's correction for the number of pairs.
            significant: Whether `p` is below 0.05.
            games_needed: About how large this contest must grow to detect a true difference
                of the size seen, with 80% power. NaN if it is significant, or an exact tie.
        """
        deals = self._ranked(self._by_deal).astype({"entrant": str})
        blocks = deals["deal"].to_numpy()
        if self.settings["sealed"] and len(self.settings["entrants"]) > self.rules.players:
            # No one deal seats everyone, so games are paired as their deals would have been.
            blocks = self._plan.planned_deals(blocks)
        sums = deals.groupby([blocks, "entrant"])[["margin", "units"]].sum()
        means = (sums["margin"] / sums["units"]).unstack().dropna()
        paired = deals[np.isin(blocks, means.index)]  # An unfinished deal may lack an entrant.
        pairs = list(combinations(self.standings().index, 2)) if len(means) else []
        gaps = [(means[first] - means[second]).to_numpy() for first, second in pairs]

        stages, undone = len(self._plan.stages), self._store.growths_undone()
        looks = stages + undone if stages > 1 else 1
        share = intervals.share_of_alpha(looks)
        estimates = [intervals.mean_interval(it, np.ones(len(it)), share * ALPHA) for it in gaps]
        index = pd.MultiIndex.from_tuples(pairs, names=["first", "second"])
        table = pd.DataFrame(estimates, index, tallies.columns_of("difference"), dtype=float)
        table["p"] = intervals.holm(np.array([intervals.p_value(gap) / share for gap in gaps]))
        table["significant"] = table["p"] < ALPHA

        next_alpha = ALPHA * intervals.share_of_alpha(stages + undone + 1)
        needed = np.array([intervals.deals_needed(gap, len(gaps), next_alpha) for gap in gaps])
        size = self.games
        if self.settings["kind"] == "tournament" and (stages > 1 or not self.is_finished):
            # A tournament's size counts its duels too, which are as many again.
            size = (1 + self.settings["duels"]) * self._sample(paired)["games"]
        games = np.ceil(needed * size / max(len(means), 1))
        table["games_needed"] = np.where(table["significant"], np.nan, games)
        self._with_sample(table, paired).attrs["looks"] = looks
        return table

    def ratings(self) -> pd.DataFrame:
        """Each entrant's Bradley-Terry `rating`, best first.

        Ratings are on the Elo scale, with mean 0: a lead of 400 points means odds of ten to one
        of finishing a game ahead of the other entrant.
        """
        seats = (self._ranked(part) for part in self._seats())
        played = list(self._ranked(self._by_deal)["entrant"].unique())
        return self._with_sample(ratings(seats, played, self.rules.players))

    def bidding(self, by: str | Sequence[str] = ()) -> pd.DataFrame:
        """How well each entrant bids.

        Args:
            by: Any of "hand_size", "position", "trump", "bid" and "round", to split the rows by.

        Columns:
            deals, rounds: How many of each the row rests on.
            accuracy: The share of rounds in which the bid was made.
            bias: The mean of the bid less the tricks taken.
            points: Points a round.
            mean_bid, mean_tricks: The mean bid, and the mean number of tricks taken.
            over, under: The shares of rounds with a bid above, and below, the tricks taken.
        """
        keys = ["entrant", *([by] if isinstance(by, str) else by)]
        for key in keys[1:]:
            check_choice("way to split the bidding", key, BIDDING_KEYS)
        means = ["mean_bid", "mean_tricks", "over", "under"]  # These have no intervals.
        parts = (tallies.rounds_of(self._ranked(rows), self.rules) for rows in self._parts())
        by_deal = tallies.total(parts, [*keys, "deal"], [*tallies.BID_SUMS, *means])
        table = tallies.estimates(by_deal, keys, tallies.OF_BIDS)
        totals = by_deal.groupby(keys, observed=True)[["rounds", *means]].sum()
        table["rounds"] = totals["rounds"].to_numpy()
        table[means] = totals[means].to_numpy() / totals[["rounds"]].to_numpy()
        return self._with_sample(table)

    def pairings(self) -> pd.DataFrame:
        """The standings, indexed by who bid (`bidder`) and who played the cards (`player`)."""
        columns = ["entrant", "bidder", "player"]
        parts = pd.concat(rows.drop_duplicates() for rows in self._stored_parts(columns))
        who = parts.drop_duplicates().astype(str).set_index("entrant")
        table = self.standings().join(who).reset_index().set_index(["bidder", "player"])
        return self._with_sample(table)

    def answers(self) -> pd.DataFrame:
        """One row for each user's `bot`, with counts over all games, duels included.

        A bot goes by its entrant's name, unless it is in a mixture or several entrants share it.

        Columns:
            decisions: The moves that it was asked for.
            illegal: Its illegal answers, those to a second or later try included.
            retried, replaced: How many of those it was asked again for, and how many gave way to
                a random legal move.
            rechecked, differed: The decisions that the spot check put to a fresh copy of the bot,
                and how many of them the copy answered differently.
            unchecked: The decisions that it could not put, because the copy failed.
            in_process: The decisions that it made in our process, where it saw several hands.
        """
        counts = self._store.counts()
        columns = [*_COUNTS, "in_process"]
        lines = [[bot[column] for column in columns] for bot in counts.values()]
        table = pd.DataFrame(lines, pd.Index(list(counts), name="bot"), columns, dtype=int)
        return self._with_sample(table, self._by_deal)

    def rejected(self) -> pd.DataFrame:
        """The illegal answers of users' bots, up to 1,000 of each from a chunk of games.

        Columns:
            bot, game, round, seat: Who gave it, and where.
            answer: The answer as Python would write it, cut to 2,000 characters.
            legal: The moves that were legal.
        """
        chunks = map(self._store.answers, self._store.finished(self._plan))
        return pd.DataFrame([it for chunk in chunks for it in chunk.rejected], columns=_REJECTED)

    def summary(self) -> dict[str, Any]:
        """A match from the first agent's side, as `wizard match --json` prints it.

        Returns:
            `games`; each of `win_share`, `score`, `margin` and `accuracy` (see `standings`) as a
            dict of `mean`, `low` and `high`; and `accuracy_by_hand_size`. A bound that a single
            deal cannot give is None. If a user's bot gave an illegal answer, or did not pass the
            spot check, there is also `answers`: that bot's row of `answers()`, by its name. If a
            network plays under a scoring that it did not train on, `transferred` has the one that
            it did train on, by the network's name.
        """
        if (kind := self.settings["kind"]) != "match":
            other = "has standings()" if kind == "tournament" else "opens as SequentialResults"
            raise WizardError(f"summary() is for a match; a {kind} {other}")
        name = self.settings["entrants"][0]
        line = self.standings().loc[name]
        summary: dict[str, Any] = {"games": self.games}
        for measure in tallies.OF_GAMES:
            summary[measure] = _as_json(Estimate(*line[list(tallies.columns_of(measure))]))
        accuracy = self.bidding("hand_size").loc[name, "accuracy"]
        summary["accuracy_by_hand_size"] = {int(n): float(v) for n, v in accuracy.items()}
        return summary | self._cautions()

    def _cautions(self) -> dict[str, Any]:
        answers = self.answers()
        notable = answers.loc[answers[["illegal", "differed", "unchecked"]].any(axis=1), _COUNTS]
        found = {"answers": notable.to_dict("index"), "transferred": self.settings["transferred"]}
        return {name: entries for name, entries in found.items() if entries}

    def _stored_parts(self, columns: Sequence[str] | None = None) -> Iterator[pd.DataFrame]:
        """The rows by chunk, but for any that were added by growing after this was opened."""
        if not (finished := self._store.finished(self._plan)):
            raise WizardError(f"{self.folder} has no finished games yet")
        for chunk in finished:
            rows = self._store.rows(chunk, columns)
            for column in rows.columns.intersection(["entrant", "rival"]):
                # The rows of an earlier stage do not know the later entrants.
                rows[column] = rows[column].cat.set_categories(self.settings["entrants"])
            yield rows

    def _parts(self) -> Iterator[pd.DataFrame]:
        """The rows by chunk. Mixed tables that the standings leave out have a role of their own."""
        superseded = self._plan.superseded(self._store.finished(self._plan))
        for rows in self._stored_parts():
            if superseded is not None:
                left_out = superseded[rows["game"] // self.rules.players]
                roles = rows["role"].cat.add_categories("superseded")
                rows["role"] = roles.mask(left_out & (roles == "mixed"), "superseded")
            yield rows

    def _seats(self) -> Iterator[pd.DataFrame]:
        return (tallies.seats_of(rows, self.rules) for rows in self._parts())

    @cached_property
    def _by_deal(self) -> pd.DataFrame:
        return tallies.total(self._seats(), ["entrant", "role", "rival", "deal"], tallies.GAME_SUMS)

    def _ranked(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The rows that the standings count: a tournament's mixed tables, or else all."""
        return frame[frame["role"] == "mixed"] if self.settings["kind"] == "tournament" else frame

    def _sample(self, by_deal: pd.DataFrame) -> dict[str, int]:
        """Counts the distinct games and deals in `by_deal`, which must have all their seats."""
        games = int(by_deal["games"].sum()) // self.rules.players
        return {"games": games, "deals": int(by_deal["deal"].nunique())}

    def _with_sample(
        self, table: pd.DataFrame, by_deal: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """Notes in `attrs` what `table` rests on: by default, what the standings count."""
        table.attrs = self._sample(self._ranked(self._by_deal) if by_deal is None else by_deal)
        return table

    def _measure(self, by_deal: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
        table = tallies.estimates(by_deal, keys, tallies.OF_GAMES)
        table.insert(0, "games", by_deal.groupby(keys, observed=True)["games"].sum().to_numpy())
        return table


class SequentialTest:
    """Tests A's margin less B's on each deal of the comparison in `store`, as its chunks come."""

    def __init__(self, store: Store) -> None:
        settings = store.manifest()
        self._names, self._effect = settings["entrants"][:2], settings["effect"]
        self._rules = Rules.from_dict(settings["rules"])
        self._games_a_deal = self._rules.players * (len(settings["entrants"]) - 1)
        self._by_deal, self._chunks = np.zeros(0), list[int]()
        for chunk in store.finished(plan_of(settings)):
            self.add(chunk, store.rows(chunk))

    def add(self, chunk: int, rows: pd.DataFrame) -> None:
        seats = tallies.seats_of(rows, self._rules)
        # Sealed games share no deal, but are grouped in the same way.
        deals = seats["game"] // self._games_a_deal
        sums = seats.groupby(["entrant", deals], observed=True)[["margin", "units"]].sum()
        a, b = ((sums["margin"] / sums["units"])[name] for name in self._names)
        self._by_deal = np.append(self._by_deal, a - b)
        self._chunks.append(chunk)

    @property
    def is_settled(self) -> bool:
        """A chunk that was deleted is played again first, since the verdict may rest on it."""
        is_whole = max(self._chunks, default=-1) + 1 == len(self._chunks)
        return is_whole and self.summary()["verdict"] != "undecided"

    def interval(self) -> Estimate:
        swing = self._rules.reward_scale  # about what a missed bid costs
        return intervals.confidence_sequence(self._by_deal, self._effect, swing)

    def summary(self) -> dict[str, Any]:
        if not (deals := len(self._by_deal)):
            return {"verdict": "undecided", "games": 0}
        interval = self.interval()
        return {
            "verdict": intervals.verdict(interval, self._effect, deals),
            "games": deals * self._games_a_deal,
            "difference": _as_json(interval),
        }


class SequentialResults(Results):
    """What `compare` found. It opens a comparison's folder as `Results` opens any.

    Only `difference` allows for the stop having been chosen by the data. The tables of `Results`
    do not, so their intervals are a little too narrow.

    Args:
        folder: The folder that was given as `out`.
    """

    def __init__(self, folder: str | Path | Store) -> None:
        super().__init__(folder)
        if self.settings["kind"] != "comparison":
            raise WizardError(f"{self.folder} holds a {self.settings['kind']}, not a comparison")

    @property
    def verdict(self) -> Verdict:
        """The better agent, "a" or "b"; "equal" within the effect; or "undecided"."""
        return self.summary()["verdict"]

    @property
    def difference(self) -> Estimate:
        """A's margin a game less B's: its `mean`, and the `low` and `high` of its 95% interval."""
        return self._test.interval()

    @property
    def is_finished(self) -> bool:
        """Whether there is a verdict, or no game remains to be played."""
        return self.verdict != "undecided" or super().is_finished

    def summary(self) -> dict[str, Any]:
        """The `verdict`, `games` and `difference`, as `wizard compare --json` prints them.

        A bound that so few deals cannot give is None. `answers` and `transferred` are as in a
        match's summary.
        """
        return self._test.summary() | self._cautions()

    @cached_property
    def _test(self) -> SequentialTest:
        if not self._store.finished():
            raise WizardError(f"{self.folder} has no finished games yet")
        return SequentialTest(self._store)


def open_results(folder: str | Path) -> Results:
    """The results of any kind of contest."""
    results = Results(folder)
    return SequentialResults(folder) if results.settings["kind"] == "comparison" else results


def marked_parts(results: Results) -> Iterator[pd.DataFrame]:
    """The rows by chunk. Mixed tables that the standings leave out have a role of their own."""
    return results._parts()


def card_players(results: Results) -> set[str]:
    """The specs of the agents that played the cards, without their labels."""
    specs = (spec_of(name, results.settings["labels"]) for name in results.settings["entrants"])
    return {split_label(split_pair(split_label(spec)[1])[-1])[1] for spec in specs}


def all_bids(results: Results) -> Iterator[tuple[pd.DataFrame, View, Ints]]:
    """As `sample_bids`, but for all rows that the standings count, a few games at a time."""
    _require_standings(results)
    step = _GAMES_AT_ONCE * len(results.rules.hand_sizes) * results.rules.players
    for rows in map(results._ranked, results._parts()):
        for start in range(0, len(rows), step):
            games = rows.iloc[start : start + step].reset_index(drop=True)
            yield _with_views(results, games, games)


def sample_bids(results: Results, count: int) -> tuple[pd.DataFrame, View, Ints]:
    """Up to `count` rows of each entrant, drawn at random; their bidders' views; their actions."""
    _require_standings(results)
    kept = games = pd.DataFrame()
    for rows in results._parts():
        # Each row has a fixed random priority, so the sample does not depend on the chunks.
        rows["priority"] = rng.draw(0, *rows[["game", "round", "seat"]].to_numpy(np.int64).T)
        drawn = pd.concat([kept, results._ranked(rows)]).sort_values("priority")
        kept = drawn.groupby("entrant", observed=True).head(count)
        games = pd.concat([games, rows[rows["game"].isin(kept["game"])]])
        games = games[games["game"].isin(kept["game"])]
    kept = kept.sort_values(["game", "round", "seat"], ignore_index=True)
    return _with_views(results, kept, games)


def _require_standings(results: Results) -> None:
    if results._ranked(results._by_deal).empty:
        raise WizardError(f"{results.folder} has no finished games at mixed tables yet")


def _with_views(
    results: Results, rows: pd.DataFrame, games: pd.DataFrame
) -> tuple[pd.DataFrame, View, Ints]:
    views = views_at_bids(results.rules, results.settings["seed"], rows, games)
    return rows, views, FIRST_BID + rows["bid"].to_numpy(np.int64)


def _as_json(estimate: Estimate) -> dict[str, float | None]:
    return {name: float(it) if isfinite(it) else None for name, it in estimate._asdict().items()}
