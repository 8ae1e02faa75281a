import shutil
from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import SAMPLES
from wizard_agents.arena import Conditions, Results, across, match, tournament
from wizard_agents.arena.schedule import LineUps, Plan, Stage
from wizard_env import Rules, WizardError

TINY = {"rules": Rules(schedule=(2,)), "out": "t"}
FIVE = ["zero", "fair", "rule", "random", "counter"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def plan_of(players, *stages):
    fields = ("kind", "entrants", "games", "duels")
    made = (Stage(**dict(zip(fields, stage, strict=False)), chunk=600) for stage in stages)
    return Plan(tuple(made), players, seed=1)


def all_of(plan):
    return LineUps.join(*map(plan.lineups, range(len(plan))))


def files(folder):
    return {path.name: path.read_bytes() for path in (folder / "rows").iterdir()}


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.integers(3, 6),
    st.booleans(),
    st.integers(2, 9),
    st.lists(
        st.tuples(st.integers(0, 3), st.integers(1, 1500), st.booleans()), min_size=2, max_size=4
    ),
)
def test_every_counted_deal_seats_all_entrants_equally_and_nothing_is_played_twice(
    players, from_a_match, entrants, steps
):
    stages, games = [("match", 2, 50)] * from_a_match, 50
    for more_entrants, more_games, duels in steps:
        entrants, games = entrants + more_entrants, games + more_games
        stages.append(("tournament", entrants, games, duels))
    plan = plan_of(players, *stages)
    lineups = all_of(plan)
    assert len(lineups.deals) * players == plan.games
    assert len({(deal, *sorted(who)) for deal, who, _ in zip(*lineups, strict=True)}) == len(
        lineups.deals
    )
    assert not set(lineups.deals[lineups.duels]) & set(lineups.deals[~lineups.duels])
    counted = lineups.select(~plan.superseded(range(len(plan))))
    assert not counted.duels.any()
    seats = Counter((deal, who) for deal, table, _ in zip(*counted, strict=True) for who in table)
    assert len(set(seats.values())) == 1
    assert len(seats) == entrants * len(set(counted.deals))


def test_a_newcomer_to_a_large_field_plays_only_its_own_tables_and_meets_everyone_alike():
    plan = plan_of(4, ("tournament", 12, 24_000, False), ("tournament", 13, 26_000, False))
    lineups = all_of(plan)
    assert (lineups.entrants[6000:] == 12).any(1).all()
    assert plan.games - 24_000 == 4 * 4 * 500
    counted = lineups.entrants[~plan.superseded(range(len(plan)))]
    meetings = Counter(pair for table in counted for pair in combinations(sorted(table), 2))
    assert np.array(list(meetings.values())) == pytest.approx(500, rel=0.25)
    assert np.mean([meetings[old, 12] for old in range(12)]) == 500


def test_a_newcomer_leaves_the_standings_as_many_deals():
    plan = plan_of(4, ("tournament", 6, 6000, False), ("tournament", 7, 7000, False))
    assert len(set(all_of(plan).deals[~plan.superseded(range(len(plan)))])) >= 100


def test_a_grown_match_has_the_rows_of_one_played_at_once(folder):
    match("rule", "random", games=20, **TINY)
    before = files(folder / "t")
    grown = match("rule", "random", games=60, **TINY)
    assert before.items() < files(folder / "t").items()
    whole = match("rule", "random", games=60, rules=TINY["rules"])
    pd.testing.assert_frame_equal(grown.rows(), whole.rows())
    assert grown.summary() == whole.summary()


def test_an_entrant_joins_and_all_are_judged_on_the_same_tables(folder):
    first = tournament(FIVE, games=200, **TINY)
    before, old = files(folder / "t"), first.standings()
    grown = tournament(["sharer", *FIVE], games=240, **TINY)
    assert before.items() < files(folder / "t").items()
    assert grown.is_finished
    assert grown.standings()["games"].tolist() == [80] * 6
    assert (
        grown.rows(ranked=True)["game"].nunique()
        == 120
        < (grown.rows()["role"] == "mixed").sum() / 4
    )
    assert len(grown.differences()) == 15
    assert len(grown.head_to_head()) == 30
    assert len(grown.ratings()) == len(grown.bidding()) == 6
    assert len(pd.read_parquet("t/rows")) == len(grown.rows())
    pd.testing.assert_frame_equal(first.standings(), old)


def test_sealed_differences_are_paired_after_growth():
    tournament(FIVE, games=200, sealed=True, **TINY)
    grown = tournament([*FIVE, "sharer"], games=240, sealed=True, **TINY)
    assert grown.differences().attrs["games"] == grown.standings().attrs["games"] == 120


def test_a_stop_while_growing_keeps_the_rows_and_fair_standings(folder):
    old = tournament(FIVE, games=400, **TINY).standings()
    shutil.copytree("t", "unbroken")

    def stop_after(games):
        def progress(done, total):
            if done >= games:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            tournament([*FIVE, "sharer"], games=480, chunk=24, progress=progress, **TINY)
        return Results("t").standings()

    pd.testing.assert_frame_equal(stop_after(400), old)
    assert stop_after(424)["games"].tolist() == [16] * 6
    resumed = tournament([*FIVE, "sharer"], games=480, **TINY)
    unbroken = tournament([*FIVE, "sharer"], games=480, **TINY | {"out": "unbroken"})
    pd.testing.assert_frame_equal(resumed.rows(), unbroken.rows())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"entrants": ["rule", "zero", "fair"]}, r"entrants was \['random-v1', 'rule-v1'\]"),
        ({"games": 20}, "games was 24, and is now 20, which is fewer"),
        ({"games": 48, "rules": Rules(schedule=(3,))}, r"schedule was \[2\], and is now \[3\]"),
        ({"games": 48, "entrants": ["Ours=zero", "rule"]}, "entrants was"),
        ({"duels": False}, "duels was True, and is now False"),
        ({"games": 20_000_000}, "can grow to 10,000,000 games"),
    ],
)
def test_other_changes_are_refused_and_leave_the_folder_alone(folder, change, message):
    usual = {"entrants": ["rule", "random"], "games": 24} | TINY
    tournament(**usual)
    manifest = (folder / "t/results.json").read_text()
    with pytest.raises(WizardError, match=message):
        tournament(**usual | change)
    assert (folder / "t/results.json").read_text() == manifest


def test_without_duels_all_games_count():
    results = tournament(FIVE, games=200, duels=False, **TINY)
    assert results.standings().attrs["games"] == results.games == 200
    assert results.head_to_head().empty


def test_a_tournament_of_the_release_grows(folder):
    shutil.copytree(SAMPLES / "results-v1", "old")
    before, stored = files(folder / "old"), Results("old")
    grown = tournament(["rule", "random", "fair"], games=72, rules=stored.rules, seed=3, out="old")
    assert before.items() < files(folder / "old").items()
    assert grown.standings()["games"].tolist() == [48] * 3
    assert (grown.settings["version"], grown.settings["versions"]) == (
        4,
        stored.settings["versions"],
    )


def test_the_stored_samples_open():
    group = Conditions(SAMPLES / "conditions-v1")
    results = group.results["players=3"]
    assert [stage["kind"] for stage in results.settings["earlier_stages"]] == ["match"]
    assert group.standings()["games"].tolist() == [9] * 3
    assert results.record(results.games - 1).names


def test_conditions_are_contests_of_their_own_and_more_can_be_added():
    options = {"games": 30, "rules": Rules(schedule=(2,)), "out": "c"}
    across([{"players": 3}], match, "rule", "random", **options)
    group = across([{"bids": "hidden"}, {"players": 3}], match, "rule", "random", **options)
    assert list(group.results) == ["players=3", "bids=hidden"]
    alone = match("rule", "random", games=30, rules=Rules(schedule=(2,), bids="hidden"))
    assert group.standings().loc["bids=hidden"].values.tolist() == alone.standings().values.tolist()
    with pytest.raises(WizardError, match="other rules: schedule was"):
        across([{"players": 5}], match, "rule", "random", games=30, out="c")


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        ([{"players": 3}, {"players": 9}], "the condition players=9"),
        ([{"players": 3}, {"edition": "30"}], "rule-v1 is for the base game only"),
        ([{}, {"players": 4}], "no change and players=4 are the same"),
        ({"players": 3}, "conditions are a list"),
        ([], "the number of conditions"),
    ],
)
def test_a_bad_condition_is_refused_before_any_is_played(folder, conditions, message):
    with pytest.raises(WizardError, match=message):
        across(conditions, tournament, ["rule", "random"], out="c")
    assert not (folder / "c").exists()
