import pandas as pd
import pytest

from wizard_agents.arena import benchmark, leaderboard, match, suite
from wizard_agents.specs.registry import BUILT_IN
from wizard_env import Rules, WizardError

MEASURES = ["games", "win_share", "margin", "margin_low", "accuracy"]


@pytest.mark.parametrize("size", ["full", "small"])
@pytest.mark.parametrize("name", ["v1", "v2"])
def test_every_built_in_agent_has_every_match(name, size):
    board = leaderboard(suite=name, size=size)
    matches = suite.find_suite(name).matches
    assert sorted(board.index) == sorted((agent, *it) for agent in BUILT_IN for it in matches)
    assert board["mean_margin"].is_monotonic_decreasing


@pytest.mark.parametrize(
    ("agent", "opponent", "players", "size"),
    [
        ("counter-v1", "rule-v1", 4, "full"),
        ("listener-v1", "heuristic-v1", 5, "small"),
        ("champion-v1", "random-v1", 4, "small"),
        ("hoarder-v1", "champion-v1", 6, "small"),
    ],
)
def test_a_shipped_figure_comes_out_again(agent, opponent, players, size):
    games = suite.GAMES if size == "full" else suite.SMALL_DEALS * players
    played = match(agent, opponent, rules=Rules(players=players), games=games, seed=suite.SEED)
    shipped = leaderboard(suite="v2", size=size).loc[(agent, opponent, players), MEASURES]
    assert played.standings().loc[agent, MEASURES].tolist() == pytest.approx(
        shipped.tolist(), abs=1e-3
    )


def test_a_benchmark_is_kept_and_stands_among_the_shipped_ones(tmp_path, monkeypatch):
    table = benchmark("Ours=rule", size="small", out=tmp_path)
    assert table.attrs["mean_margin"]["mean"] == pytest.approx(table["margin"].mean())
    board = leaderboard(table)
    pd.testing.assert_frame_equal(board.loc["Ours"], board.loc["rule-v1"], atol=1e-3)

    monkeypatch.setattr("wizard_agents.arena.playing.play_chunk", None)
    pd.testing.assert_frame_equal(benchmark("Ours=rule", size="small", out=tmp_path), table)
    with pytest.raises(WizardError, match="entrants was"):
        benchmark("fair", size="small", out=tmp_path)
    with pytest.raises(WizardError, match="Ours played wizard-suite-v1"):
        leaderboard(table, suite="v2")


def test_the_second_suite_keeps_its_matches():
    strong = [("champion-v1", players) for players in (4, 3, 5, 6)]
    assert list(suite.find_suite("wizard-suite-v2").matches) == [*suite.MATCHES, *strong]
    with pytest.raises(WizardError, match="suite"):
        benchmark("rule", suite="v3")
