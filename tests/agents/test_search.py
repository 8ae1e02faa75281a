import numpy as np
import pytest

from helpers import SAMPLES, moments, position
from wizard_agents import load
from wizard_agents.arena import match
from wizard_agents.search.beliefs import believe, effective_worlds
from wizard_agents.seating import Seating
from wizard_env import Rules, Tables, resample


@pytest.mark.parametrize("spec", ["rollout(worlds=4)", "search(worlds=4)"])
def test_the_same_view_over_other_hidden_cards_gives_the_same_action(spec):
    agent = load(spec)
    for tables in moments(Tables(1, hand_sizes=3, seed=2)):
        others, noise = resample(tables.view(), 4, 0.7), tables.noise()
        assert set(agent.act(others.view(), noise.repeat(4))) == set(
            agent.act(tables.view(), noise)
        )


def test_with_one_action_to_try_search_is_its_network():
    margin = match("search(actions=1)", "champion", games=8, rules=Rules(schedule=(5,))).summary()
    assert margin["margin"] == {"mean": 0, "low": 0, "high": 0}


def test_beliefs_begin_with_the_endgame():
    tables = Tables(60, hand_sizes=4)
    for _ in range(3):
        tables.step(load("heuristic").act(tables.view(), tables.noise()))
    blind, early, late = (
        load(f"rollout(worlds=2, {setting})").act(tables.view(), tables.noise()).tolist()
        for setting in ("beliefs=False, endgame=4", "endgame=3", "endgame=4")
    )
    assert blind == early != late


def test_search_improves_on_any_network():
    """The sample is hardly trained, and has no value that search could use."""
    weak = str(SAMPLES / "run-v1")
    results = match(
        f"search(network={weak!r}, worlds=8)", weak, games=80, rules=Rules(schedule=(3,))
    )
    assert results.summary()["margin"]["low"] > 0
    assert list(load(f"search(network={weak!r})").hashes) == [weak]


def test_six_players_get_the_champions_other_network():
    champion = load("champion")
    for players in (4, 6):
        view = Tables(50, Rules(players=players), hand_sizes=5).view()
        usual = champion.for_rules(Rules()).scores(view)
        assert (champion.scores(view) == usual).all() == (players == 4)


def test_the_champions_value_is_the_margin_to_come():
    agent, tables = load("champion"), Tables(600, hand_sizes=3)
    view = tables.view()
    Seating([agent], np.zeros((600, 4), int)).play(tables)
    mine = tables.scores[np.arange(600), view.seat]
    margins = mine - (tables.scores.sum(1) - mine) / 3
    assert np.polyfit(agent.margins(view), margins, 1)[0] == pytest.approx(1, abs=0.4)


def belief_error(others, dealt):
    """Of the chances that each seat holds each card, as squares, two tricks into four."""
    tables, policy = Tables(60, Rules(turned_wizard="no_trump"), hand_sizes=4), load("heuristic")
    for _ in range(12):
        tables.step(load(others).act(tables.view(), tables.noise()))
    beliefs = believe(tables.view(), tables.noise(), policy, 128, dealt)
    held = beliefs.tables.privileged().hands.reshape(60, 128, -1)
    chances = np.einsum("tw,twc->tc", beliefs.weights, held)
    return np.square(chances - tables.privileged().hands.reshape(60, -1)).sum(1).mean()


def test_beliefs_learn_from_the_policy_and_are_not_fooled_by_a_stranger():
    assert belief_error("heuristic", 256) < 0.99 * belief_error("heuristic", 0)
    assert belief_error("random", 256) < 1.03 * belief_error("random", 0)


def test_moves_that_the_policy_never_makes_leave_many_worlds():
    tables = position(["J J R1", "J J R2", "G1 G2 G3", "Y1 Y2 Y3"], "B1", "bid 3, bid 3, bid 3")
    weights = believe(tables.view(), tables.noise(), load("champion"), 32, 96).weights
    assert weights.sum() == pytest.approx(1)
    assert effective_worlds(weights) > 16
