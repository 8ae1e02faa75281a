import numpy as np
import pytest

from helpers import SAMPLES, position
from wizard_agents import load
from wizard_agents.arena import match
from wizard_agents.beliefs.likelihood import effective_sample_size, sample_beliefs
from wizard_agents.search import rollouts
from wizard_agents.search.agents import SearchAgent
from wizard_agents.seating import Seating
from wizard_env import Rules, Tables
from wizard_env.cards import WIZARD

SEARCHERS = ["rollout", "search-v1", "search-v2", "simulate"]


@pytest.mark.parametrize("spec", [f"{name}(worlds=4)" for name in SEARCHERS])
def test_search_bids_alike_whether_the_hidden_cards_beat_its_card_or_not(spec):
    """A search that knew the real deal would bid 1 against the weak hands, and else 0."""
    agent = load(spec)

    def bids(others):
        tables = (position([card, *others], "B7") for card in ("B2", "B3", "B4", "R12", "R13"))
        return [agent.act(table.view(), np.array([0.3]))[0] for table in tables]

    assert bids(["G1", "G2", "G3"]) == bids(["W", "B12", "B13"])


@pytest.mark.parametrize("spec", SEARCHERS)
def test_the_worlds_searched_match_the_real_deal_only_by_chance(spec, monkeypatch):
    """The agent gets the real tables' views and noise, so a leak through either would show."""
    tables = Tables(60, Rules(turned_wizard="no_trump"), hand_sizes=3, seed=2)
    noise, real = tables.noise(), tables.privileged().hands
    matches, draw = [], rollouts.Lookahead._beliefs

    def spy(ahead, view, its_noise):
        beliefs = draw(ahead, view, its_noise)
        rows = (its_noise[:, None] == noise).argmax(1).repeat(8)
        shared = np.minimum(beliefs.tables.privileged().hands, real[rows])[..., :WIZARD].sum(-1)
        matches.extend(shared[np.arange(4) != tables.seat[rows, None]])
        return beliefs

    monkeypatch.setattr(rollouts.Lookahead, "_beliefs", spy)
    load(f"{spec}(worlds=8)").act(tables.view(), noise)
    # An opponent's 3 cards are number cards 52 times in 60, and a world has each in that hand
    # with a probability of 3 in the 56 unseen cards.
    assert len(matches) > 400
    assert np.mean(matches) == pytest.approx(3 * 52 / 60 * 3 / 56, abs=0.06)


def test_a_search_over_a_changed_network_does_not_take_its_name():
    network = load("champion-v1")
    assert SearchAgent(network).name == "search-v1(network='champion-v1')"
    network.network.value.bias.data += 1
    assert SearchAgent(network).name == "search-v1(network='modified')"


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_with_one_action_to_try_search_is_its_network(version):
    agents = f"search-{version}(actions=1)", f"champion-{version}"
    margin = match(*agents, games=8, rules=Rules(schedule=(5,))).summary()["margin"]
    assert margin == {"mean": 0, "low": 0, "high": 0}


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
        f"search-v1(network={weak!r}, worlds=8)", weak, games=80, rules=Rules(schedule=(3,))
    )
    assert results.summary()["margin"]["low"] > 0
    assert list(load(f"search(network={weak!r})").hashes) == [weak]


def test_six_players_get_the_first_champions_other_network():
    champion = load("champion-v1")
    for players in (4, 6):
        view = Tables(50, Rules(players=players), hand_sizes=5).view()
        usual = champion.for_rules(Rules()).scores(view)
        assert (champion.scores(view) == usual).all() == (players == 4)


def test_the_first_champions_value_is_the_margin_to_come():
    agent, tables = load("champion-v1"), Tables(600, hand_sizes=3)
    view = tables.view()
    Seating([agent], np.zeros((600, 4), int)).play(tables)
    mine = tables.scores[np.arange(600), view.seat]
    margins = mine - (tables.scores.sum(1) - mine) / 3
    predicted = agent.for_rules(view.rules).margin_scale * agent.values(view)
    assert np.polyfit(predicted, margins, 1)[0] == pytest.approx(1, abs=0.4)


def belief_error(others, dealt):
    """The squared error of the beliefs about who holds each card, after two tricks of four."""
    tables, policy = Tables(60, Rules(turned_wizard="no_trump"), hand_sizes=4), load("heuristic")
    for _ in range(12):
        tables.step(load(others).act(tables.view(), tables.noise()))
    beliefs = sample_beliefs(tables.view(), tables.noise(), policy, 128, dealt)
    held = beliefs.tables.privileged().hands.reshape(60, 128, -1)
    probs = np.einsum("tw,twc->tc", beliefs.weights, held)
    return np.square(probs - tables.privileged().hands.reshape(60, -1)).sum(1).mean()


def test_beliefs_learn_from_the_policy_and_are_not_fooled_by_a_stranger():
    assert belief_error("heuristic", 256) < 0.99 * belief_error("heuristic", 0)
    assert belief_error("random", 256) < 1.03 * belief_error("random", 0)


def test_moves_that_the_policy_never_makes_leave_many_worlds():
    tables = position(["J J R1", "J J R2", "G1 G2 G3", "Y1 Y2 Y3"], "B1", "bid 3, bid 3, bid 3")
    weights = sample_beliefs(tables.view(), tables.noise(), load("champion"), 32, 96).weights
    assert weights.sum() == pytest.approx(1)
    assert effective_sample_size(weights) > 16
