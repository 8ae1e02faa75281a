import random

import numpy as np
import pytest

from helpers import moments
from wizard_agents import Agent, BotError, load
from wizard_agents.bots.simple import RandomBot
from wizard_env import Rules, Tables, WizardError

RULES = Rules(players=3, schedule=(3,), dealer_bid="no_even_sum")
NAIVE = "naive(jitter=1.7, greedy=0.3, timid=0.2, careless=0.1, thrifty=0.5)"


@pytest.mark.parametrize("spec", ["random", "rule", NAIVE, "naive(careless=1)", "random+rule"])
def test_agents_choose_as_they_state(spec):
    agent, draws, tables = load(spec), 2000, Tables(3, RULES, seed=2)
    noise = np.tile((np.arange(draws) + 0.5) / draws, len(tables))
    for _ in moments(tables):
        view = tables.view()
        actions = agent.act(view.select(np.arange(len(view)).repeat(draws)), noise)
        shares = np.eye(view.legal.shape[1])[actions].reshape(len(view), draws, -1).mean(1)
        probs = agent.probabilities(view, tables.noise())
        assert probs == pytest.approx(shares, abs=0.04)
        assert probs.sum(1) == pytest.approx(1)
        assert not shares[probs == 0].any()
    assert not agent.probabilities(tables.view(), tables.noise()).any()


def test_a_network_states_its_greedy_choice_and_not_its_softmax():
    agent, tables = load("champion-v1"), Tables(8, RULES)
    probs = agent.probabilities(tables.view(), tables.noise())
    assert (probs[np.arange(8), agent.act(tables.view(), tables.noise())] == 1).all()


class Rarely(Agent):
    def act(self, view, noise):
        last = view.legal.shape[1] - 1 - view.legal[:, ::-1].argmax(1)
        return np.where(noise < 1e-9, last, view.legal.argmax(1))


class Skewed(RandomBot):
    def choose(self, view, noise):
        return super().choose(view, noise**2)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("rollout(worlds=2)", "cannot state its action probabilities"),
        (Rarely, "gave two answers"),
        (Skewed, "cannot state its action probabilities"),
        (lambda turn: turn.legal[turn.rng.random() < 1e-9], "draws from turn.rng"),
        (lambda turn, dice=random.Random(0): dice.choice(turn.legal), "gave two answers"),  # noqa: B008
    ],
)
def test_random_agents_are_not_taken_for_deterministic(spec, message):
    tables = Tables(8, RULES)
    with pytest.raises(WizardError, match=message):
        load(spec).probabilities(tables.view(), tables.noise())


@pytest.mark.parametrize(
    ("state", "message"),
    [
        (lambda legal: legal[0], "of shape"),
        (lambda legal: legal, "sum is not 1"),
        (lambda legal: legal * np.nan, "not a number"),
        (lambda legal: np.ones(legal.shape) / legal.shape[1], "for an illegal action"),
    ],
)
def test_false_probabilities_are_the_bots_fault(state, message):
    class Wrong(Rarely):
        def probabilities(self, view, noise):
            return state(view.legal)

    tables = Tables(2, RULES)
    with pytest.raises(BotError, match=f"Wrong stated .*{message}"):
        load(Wrong).probabilities(tables.view(), tables.noise())
