import numpy as np
import pandas as pd
import pytest

from helpers import SAMPLES
from wizard_agents import load
from wizard_agents.agent import Pair
from wizard_agents.arena import SequentialResults, compare, intervals, match
from wizard_agents.arena.deduplication import DeduplicatingSeating
from wizard_agents.bots.heuristic import HeuristicBot
from wizard_agents.seating import Seating
from wizard_agents.specs.registry import BUILT_IN
from wizard_env import Rules, Tables, WizardError

SHORT = Rules(schedule=(3, 4))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(("truth", "right"), [(0, "equal"), (3, "a"), (-3, "b")])
def test_looking_often_keeps_errors_rare_even_if_most_deals_tie(truth, right):
    rng, wrong, missed = np.random.default_rng(truth + 3), 0, 0
    for _ in range(50):
        differences = truth + rng.normal(0, 40, 5000) * (rng.random(5000) < 0.1)
        for deals in range(20, 5000, 20):
            interval = intervals.confidence_sequence(differences[:deals], 3, 40)
            if (verdict := intervals.verdict(interval, 3, deals)) != "undecided":
                break
        wrong, missed = (
            wrong + (verdict != right),
            missed + (not interval.low <= truth <= interval.high),
        )
    assert max(wrong, missed) <= 3


def test_the_sequence_is_wider_than_a_single_look_but_not_by_much():
    differences = np.random.default_rng(0).normal(0, 40, 1600)
    mean, _, high = intervals.confidence_sequence(differences, 3, 0)
    assert 2.7 < (high - mean) / (differences.std(ddof=1) / 40) < 3.1


def test_it_stops_for_the_better_agent_with_the_difference_of_a_match():
    results = compare("random", "rule", rules=SHORT)
    assert (results.verdict, results.games) == ("b", 256)
    margins = match("random", "rule", rules=SHORT, games=256).standings()["margin"]
    assert results.difference.mean == pytest.approx(margins["random-v1"] - margins["rule-v1"])
    assert results.difference.high < 0
    assert results.is_finished


def test_twins_are_equal_and_never_with_an_effect_of_0():
    assert compare("rule", "rule", rules=SHORT).summary()["verdict"] == "equal"
    undecided = compare("rule", "rule", rules=SHORT, effect=0, games=303)
    assert (undecided.verdict, undecided.games, undecided.difference.mean) == ("undecided", 300, 0)


def test_against_a_table_both_get_the_same_deals():
    results = compare("fair", "zero", play="rule", against="random", rules=SHORT, games=160)
    duels = results.head_to_head()
    assert duels["deals"].tolist() == [20, 20]
    assert duels.index.tolist() == [(f"{it}-v1+rule-v1", "random-v1") for it in ("fair", "zero")]
    assert results.difference.mean == pytest.approx(-duels["margin"].diff().iloc[1])


def test_stopping_raising_the_games_and_workers_change_nothing(folder):
    options = {"rules": SHORT, "play": "rule", "chunk": 40, "effect": 1}
    whole = compare("fair", "rule", **options, workers=2)
    assert whole.verdict == "b"
    assert whole.games > 80

    def stop(summary):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        compare("fair", "rule", **options, games=80, out="c", watch=stop)
    assert compare("fair", "rule", **options, games=80, out="c").verdict == "undecided"
    assert compare("fair", "rule", **options, out="c").summary() == whole.summary()
    (folder / "c/rows/part-0000000.parquet").unlink()
    again = compare("fair", "rule", **options, out="c")
    pd.testing.assert_frame_equal(again.rows(), whole.rows())
    with pytest.raises(WizardError, match=r"effect was 1\.0, and is now 2\.0"):
        compare("fair", "rule", **options | {"effect": 2}, out="c")


@pytest.mark.parametrize("effect", [0, -1, float("nan"), "3"])
def test_a_bad_effect_is_refused(effect):
    with pytest.raises(WizardError, match="effect"):
        compare("rule", "random", effect=effect)


def test_the_stored_sample_opens():
    results = SequentialResults(SAMPLES / "comparison-v3")
    assert (results.verdict, results.games) == ("a", 80)


@pytest.mark.parametrize(
    ("rules", "first", "second"),
    [
        (
            {"dealer_bid": "canadian"},
            "naive(jitter=0.4)+naive(careless=0.2)",
            "rule+naive(careless=0.2)",
        ),
        ({"bids": "hidden"}, "fair+champion-v1", "rule+champion-v1"),
        ({"edition": "30"}, "random+heuristic", "heuristic"),
        ({"edition": "extreme"}, "heuristic+random", "random"),
    ],
)
def test_deduplicating_positions_changes_no_move(rules, first, second):
    rules, agents = Rules(schedule=(1, 2, 3, 2, 4), **rules), [load(first), load(second)]
    agents[1] = Pair(agents[1], agents[0])
    seats = 1 - np.tile(np.eye(4, dtype=int), (40, 1))
    plain, shared = (Tables(160, rules, games=np.arange(160) // 4) for _ in range(2))
    Seating(agents, seats).play(plain)
    DeduplicatingSeating(agents, seats, shared).play(shared)
    assert list(map(list, plain.history().actions)) == list(map(list, shared.history().actions))


def test_rounds_that_must_go_alike_are_played_once(monkeypatch):
    asked, play = [], HeuristicBot.play
    monkeypatch.setattr(
        HeuristicBot,
        "play",
        lambda self, view, noise: asked.append(len(view)) or play(self, view, noise),
    )
    counts = []
    for sealed in (True, False):
        compare(
            "naive(scale=0.95)", "rule", play="heuristic", rules=SHORT, games=200, sealed=sealed
        )
        counts.append(sum(asked) - sum(counts))
    assert counts[1] < 0.35 * counts[0]


@pytest.mark.parametrize(
    "name", [n for n in BUILT_IN if not n.startswith(("champ", "search", "roll", "random"))]
)
def test_rule_based_bots_ignore_the_scores_as_deduplication_assumes(name):
    agent, scores = load(name), np.arange(32).reshape(8, 4) % 5 * 50
    blank, tables = (Tables(8, rounds=3, scores=totals) for totals in (0 * scores, scores))
    assert agent._interchangeable
    while not tables.done.all():
        actions = agent.act(tables.view(), tables.noise())
        assert (agent.act(blank.view(), tables.noise()) == actions).all()
        tables.step(actions)
        blank.step(actions)
