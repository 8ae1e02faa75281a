from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from helpers import SAMPLES, SHORT
from wizard_agents.arena import Results, intervals, match, tallies, tournament
from wizard_agents.arena.ratings import ratings
from wizard_agents.arena.schedule import Schedule
from wizard_env import Rules


@pytest.fixture(scope="module")
def results():
    return tournament(
        ["random", "rule", "heuristic"], play=["random", "rule"], games=3000, rules=SHORT
    )


@pytest.mark.parametrize("players", [3, 4, 5, 6])
def test_an_agent_against_itself_has_no_margin_at_all(players):
    summary = match(
        "rule", "rule", games=61, rules=Rules(players=players, schedule=(1, 2))
    ).summary()
    assert summary["margin"] == {"mean": 0, "low": 0, "high": 0}
    assert set(summary["win_share"].values()) == {1 / players}
    assert summary["games"] == -(-61 // players) * players


def test_a_summary_is_what_its_rows_say():
    results = match("heuristic", "random", games=200, rules=SHORT)
    rows, summary = results.rows(), results.summary()
    scores = rows.pivot_table("points", ["deal", "game"], "seat", "sum")
    alone = rows[rows["role"] == "alone"]
    own = alone.groupby(["deal", "game"])["points"].sum()
    margin = (own - (scores.sum(axis=1) - own) / 3).groupby("deal").mean()
    expected = [margin.mean(), *stats.ttest_1samp(margin, 0).confidence_interval()]
    assert list(summary["margin"].values()) == pytest.approx(expected)
    ties = scores.eq(scores.max(axis=1), axis=0).sum(axis=1)
    assert summary["win_share"]["mean"] == pytest.approx(
        ((own == scores.max(axis=1)) / ties).mean()
    )
    made = (alone["bid"] == alone["tricks"]).groupby(alone["hand_size"]).mean()
    assert summary["accuracy_by_hand_size"] == pytest.approx(made.to_dict())
    assert (alone.groupby("deal")["seat"].nunique() == 4).all()


def test_intervals_cover_the_long_run_mean():
    results = match("rule", "naive(careless=0.3)", games=60_000, rules=Rules(schedule=(2, 4)))
    deals = results._by_deal[results._by_deal["role"] == "alone"]
    for sums, counts, interval in tallies.OF_GAMES.values():
        truth = deals[sums].sum() / deals[counts].sum()
        small = zip(
            *(deals[c].to_numpy(float).reshape(-1, 25) for c in (sums, counts)), strict=True
        )
        covered = [low <= truth <= high for _, low, high in (interval(*pair) for pair in small)]
        assert 0.92 <= np.mean(covered) <= 0.98


def test_deals_that_agree_but_for_round_off_still_have_an_interval():
    share = intervals.share_interval(np.array([1.0, 1 - 2**-53]), np.array([4.0, 4.0]))
    assert share.low < 0.05 < 0.9 < share.high


def test_a_clean_sweep_still_has_an_interval():
    assert 0.7 < intervals.share_interval(np.full(25, 4.0), np.full(25, 4.0)).low < 0.9


def test_a_sweep_by_an_entrant_in_two_seats_has_an_interval():
    best = tournament(["heuristic", "random"], games=48).standings().iloc[0]
    assert best["win_share_low"] < best["win_share"] == 0.5


def test_one_deal_gives_no_interval():
    assert match("rule", "random", games=1, rules=SHORT).summary()["score"]["low"] is None


def test_holm():
    assert intervals.holm(np.array([0.04, 0.01, 0.03])) == pytest.approx([0.06, 0.03, 0.06])


def test_the_deals_needed_give_the_stated_power():
    rng = np.random.default_rng(0)
    pilot = stats.zscore(rng.normal(size=20), ddof=1) + 0.2
    trials = rng.normal(0.2, 1, (1000, int(intervals.deals_needed(pilot, 1))))
    assert np.mean([intervals.p_value(trial) < 0.05 for trial in trials]) == pytest.approx(
        0.8, abs=0.04
    )


@pytest.mark.parametrize(
    ("entrants", "players", "games", "enumerated"),
    [
        (2, 4, 400, True),
        (3, 4, 500, True),
        (2, 5, 333, True),
        (4, 4, 99, True),
        (6, 3, 3000, True),
        (40, 6, 5000, False),
    ],
)
def test_line_ups_are_balanced(entrants, players, games, enumerated):
    schedule = Schedule(entrants, players, games, 0, False)
    deals, lineups, duels = schedule.lineups(0, len(schedule))
    assert 0 <= len(schedule) * players - games < players
    assert not set(deals[duels]) & set(deals[~duels])
    for deal in set(deals[~duels]):
        tables = lineups[deals == deal]
        assert len(set(np.bincount(tables.ravel(), minlength=entrants))) == 1
        meetings = Counter(pair for table in tables for pair in combinations(sorted(set(table)), 2))
        assert not enumerated or len(set(meetings.values())) == 1
    assert np.ptp(np.bincount(lineups[duels, 0])) <= 1
    assert (lineups[duels, 1:] != lineups[duels, :1]).all()
    assert (schedule.lineups(7, 20).entrants == lineups[7:20]).all()


def test_standings_duels_and_ratings_agree_on_the_worst(results):
    worst = "random-v1+random-v1"
    assert results.standings().index[-1] == results.ratings().index[-1] == worst
    duels = results.head_to_head()
    assert len(duels) == 30
    assert duels.loc[("rule-v1+rule-v1", worst), "margin_low"] > 0
    assert duels.loc[(worst, "rule-v1+rule-v1"), "margin_high"] < 0
    table = results.pairings()["margin"].unstack()
    assert (table["rule-v1"] > table["random-v1"]).all()


def test_ratings_ignore_the_order_of_games_and_entrants(results):
    rows, names = results.rows(), results.settings["entrants"]
    seats = tallies.seats_of(rows[rows["role"] == "mixed"], Rules())
    games = np.random.default_rng(0).permutation(len(seats) // 4)
    shuffled = seats.iloc[(games[:, None] * 4 + [2, 0, 3, 1]).ravel()]
    pd.testing.assert_frame_equal(
        ratings([shuffled], names[::-1], 4), results.ratings(), check_exact=True
    )


def test_rating_intervals_cover_with_few_deals(monkeypatch):
    monkeypatch.setattr("wizard_agents.arena.ratings.RESAMPLES", 40)
    rng, names, covered = np.random.default_rng(0), list("abcd"), []
    seats = pd.DataFrame({"deal": np.arange(80) // 16, "entrant": pd.Categorical(names * 20)})
    for _ in range(50):
        fit = ratings([seats.assign(score=rng.normal(size=80))], names, 4)
        covered += list((fit["rating_low"] <= 0) & (fit["rating_high"] >= 0))
    assert 0.91 <= np.mean(covered) <= 0.99


def test_ratings_are_on_the_elo_scale():
    wins = np.arange(11_000) % 11 > 0
    scores = np.stack([wins, ~wins], 1).ravel() * 10
    seats = {"deal": np.arange(22_000) // 200, "entrant": pd.Categorical(["a", "b"] * 11_000)}
    fit = ratings([pd.DataFrame(seats | {"score": scores})], ["a", "b"], 2)["rating"]
    assert fit.tolist() == pytest.approx([200, -200], abs=0.2)


def test_close_entrants_are_not_significant_and_equal_ones_have_nothing_to_settle():
    entrants = ["rule", "rule", "naive(careless=0.01)", "random"]
    table = tournament(entrants, games=400, rules=SHORT).differences().reset_index()
    easy = table["second"] == "random-v1"
    assert (table["significant"] == easy).all()
    assert (table["games_needed"].dropna() > 400).all()
    same = tournament(["rule", "rule"], games=64, rules=SHORT).differences().iloc[0]
    assert (same["difference"], same["p"], np.isnan(same["games_needed"])) == (0, 1, True)


def test_round_off_is_no_lead():
    tie = np.array([0.1, 0.2, -0.3])
    assert tie.sum() != 0
    assert intervals.mean_interval(tie, np.ones(3)).mean == 0
    assert intervals.p_value(tie) == 1
    assert np.isnan(intervals.deals_needed(tie, 1770))


def test_a_tiny_lead_needs_more_deals_than_an_integer_holds():
    needed = np.array([intervals.deals_needed(np.array([1, -1 + 1e-10]), 1770)])
    assert needed.dtype == float
    assert needed[0] > 2**64


def test_a_results_folder_may_be_under_the_home_folder(monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(SAMPLES))
    assert Results("~/results-v1").games == 24


def test_the_bidding_lab_shows_bias():
    results = tournament(["zero", "fair"], play="rule", games=400, rules=Rules(schedule=(4, 8)))
    zero = results.bidding("hand_size").loc["zero-v1+rule-v1"]
    assert (zero["bias"] == -zero["mean_tricks"]).all()
    assert (zero["accuracy"] + zero["under"]).tolist() == pytest.approx([1, 1])
    assert results.bidding("hand_size").loc["fair-v1+rule-v1", "mean_bid"].tolist() == [1, 2]
    assert results.bidding("position").loc["fair-v1+rule-v1"].index.tolist() == [1, 2, 3, 4]
    assert results.bidding(["trump", "bid"])["rounds"].sum() == 200 * 4 * 2


def test_the_version_1_sample_opens():
    results = Results(SAMPLES / "results-v1")
    assert results.games == 24
    assert results.standings()["score"].to_dict() == pytest.approx(
        {"rule-v1": 31.666667, "random-v1": -4.583333}
    )
    assert pd.read_parquet(results.folder / "rows").attrs["seed"] == 3
