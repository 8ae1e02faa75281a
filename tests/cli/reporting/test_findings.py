"""What pages and tables say must be true of the games and runs behind them."""

import shutil

import numpy as np
import pandas as pd
import pytest

from helpers import SAMPLES
from wizard_agents import arena
from wizard_agents.arena.ratings import ratings
from wizard_agents.arena.results import open_results
from wizard_cli.reporting import contests, overviews, pages, training
from wizard_env import Rules
from wizard_train import Run
from wizard_train.runs.curves import draw_curves

ONE_CARD = Rules(schedule=(1,))


def test_the_shares_of_extremes_bids_add_up_and_have_its_definition():
    rules = Rules(edition="extreme", schedule=(6,))
    results = arena.match("heuristic", "random", rules=rules, games=40)
    table, rows = contests.bidding(results), results.rows()
    shares = table.numbers.set_index("entrant")[["accuracy", "over", "under", "otherwise"]]
    missed, error = rows["points"] < 0, rows["bid"] - rows["tricks"]
    kinds = [~missed, missed & (error > 0), missed & (error < 0), missed & (error == 0)]
    expected = pd.concat(kinds, axis=1).groupby(rows["entrant"].astype(str)).mean()
    assert shares.sort_index().to_numpy() == pytest.approx(expected.to_numpy())
    for note in (table.note, contests.standings(results).note):
        assert "no penalty" in note
        assert "exactly as many tricks" not in note


def rated(scores):
    """The ratings after a game on each deal, with these [deal, entrant] scores."""
    deals, players = scores.shape
    names = list("abcd"[:players])
    seats = {"deal": np.arange(deals).repeat(players), "entrant": pd.Categorical(names * deals)}
    return ratings([pd.DataFrame(seats | {"score": scores.ravel()})], names, players)


@pytest.mark.parametrize("end", [-np.inf, np.inf])
def test_an_entrant_that_is_always_last_or_first_has_no_finite_rating_and_moves_no_other(end):
    scores = np.random.default_rng(0).normal(size=(20, 3))
    table = rated(np.c_[scores, np.full(20, 99 * np.sign(end))])
    assert table.loc["d"].tolist() == pytest.approx([end, np.nan, np.nan], nan_ok=True)
    pd.testing.assert_frame_equal(table.drop("d"), rated(scores))


def test_a_grown_report_accounts_for_every_game_and_for_its_looks(tmp_path, monkeypatch):
    for names, games in ((["rule", "zero"], 48), (["rule", "zero", "fair"], 72)):
        results = arena.tournament(names, rules=ONE_CARD, games=games, out=tmp_path)
    rows = results.rows()
    counted, duels = results.rows(ranked=True), rows[rows["role"] != "mixed"]
    every, counted, duels = (part["game"].nunique() for part in (rows, counted, duels))
    assert (
        f"Of its {every} games, {counted} count in the standings, {duels} are duels, and "
        f"{every - counted - duels} are left out"
    ) in contests.describe(results)
    differences = results.differences()
    monkeypatch.setattr(results, "differences", lambda: differences)
    for looks in (1, 2):
        differences.attrs["looks"] = looks
        assert ("looks" in contests.differences(results).note) == (looks == 2)


def test_conditions_with_other_entrants_stand_apart_and_few_deals_are_named(tmp_path):
    options = {"rules": ONE_CARD, "games": 24, "duels": False, "out": tmp_path}
    arena.across([{"players": 3}, {"players": 4}], arena.tournament, ["rule", "zero"], **options)
    group = arena.across([{"players": 5}], arena.tournament, ["rule", "fair"], **options)
    tables = {table.name: table for table in overviews.conditions(group)}
    assert list(tables["conditions_margin"].cells)[1:] == ["players=3", "players=4"]
    assert list(tables["conditions_margin_2"].cells)[1:] == ["players=5"]
    rough = f"players=4 (only {group.results['players=4'].standings().attrs['deals']} deals)"
    assert rough in tables["conditions_margin"].note
    assert rough in " ".join(pages.of_conditions(group).warnings)


def test_a_comparisons_own_result_is_a_table():
    results = open_results(SAMPLES / "comparison-v3")
    tables = {table.name: table for table in pages.of_results(results, 0, "rule").tables}
    (line,) = tables["comparison"].numbers.itertuples(index=False)
    assert line[2:] == pytest.approx((*results.difference, results.verdict))


def test_long_names_keep_their_labels_apart():
    names = [f"my_experiments/bots/{letter}/the_same_long_ending.py:Player" for letter in "ab"]
    table = open_results(SAMPLES / "results-v1").standings()
    figure = pages.plot_standings("", table, dict(zip(table.index, names, strict=True))).figure
    assert [it.get_text().replace("\n", "") for it in figure.axes[0].get_yticklabels()] == names
    assert figure.get_figwidth() == draw_curves([Run(SAMPLES / "run-v1")]).get_figwidth() == 4.75


@pytest.mark.parametrize(
    ("margins", "finding"),
    [
        ([0, 10, 20], "It is learning: against rule, its margin a game rose from +0.0 [-2.0, +2"),
        ([0, 19, 20], "It has learnt"),
        ([0, 3, 3], "It shows no clear progress"),
        ([0, 30, 20], "It has fallen back"),
        ([20, 10, 0], "It is getting worse"),
        ([5], "One evaluation cannot show"),
    ],
)
def test_whether_a_run_is_learning(margins, finding):
    ends = {"": 0, "_low": -2, "_high": 2}
    log = pd.DataFrame({f"rule/margin{end}": np.add(margins, by) for end, by in ends.items()})
    (line,) = training.is_it_learning(log.assign(update=log.index + 1))
    assert line.startswith(finding)


def test_a_runs_page_opens_with_its_finding_and_says_if_it_is_unfinished(tmp_path):
    shutil.copytree(SAMPLES / "run-v1", tmp_path, dirs_exist_ok=True)
    opening = pages.of_runs(tmp_path, [Run(tmp_path)]).html().partition("<h2>")[0]
    assert "whether it is learning" in opening
    assert "unfinished, at update 2 of 4" in opening
    config = tmp_path / "config.toml"
    config.write_text(config.read_text().replace("updates = 4", "updates = 2"))
    assert pages.of_runs(tmp_path, [Run(tmp_path)]).warnings == []


def test_a_flag_that_would_be_ignored_is_refused(wizard):
    assert "for one match" in wizard(f"report {SAMPLES}/run-v1 --regret-bids 5 --out r", 1)
