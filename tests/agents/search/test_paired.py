import numpy as np
import pytest

from helpers import SAMPLES
from wizard_agents import load
from wizard_agents.arena import match
from wizard_agents.search.paired import PairedSearch
from wizard_env import Rules, Tables


def with_gains(monkeypatch, mean, spread, **settings):
    """A search in which every other action gains this much on the policy's, and its calls."""
    policy, rng, searched = load("champion-v1"), np.random.default_rng(0), []
    view = Tables(40, Rules(turned_wizard="no_trump"), hand_sizes=7).view()
    own = policy.act(view, np.zeros(40))

    def branches(self, *arguments, inner=PairedSearch._branches):
        for rows, batch in inner(self, *arguments):
            searched.append(len(set(rows)))
            other = (batch.actions != own[rows])[:, None]
            gains = other * rng.normal(mean, spread, batch.weights.shape)
            yield rows, batch._replace(opening=gains)

    monkeypatch.setattr(PairedSearch, "_branches", branches)
    monkeypatch.setattr(PairedSearch, "_margins", lambda _, batch: batch.opening)
    chosen = PairedSearch(policy, worlds=16, **settings).act(view, rng.random(40))
    return np.sum(chosen != own), searched


def test_a_clear_gain_replaces_the_policys_action(monkeypatch):
    changed, searched = with_gains(monkeypatch, 30, 10)
    assert changed == searched[0] > 10


def test_noise_seldom_does(monkeypatch):
    changed, searched = with_gains(monkeypatch, 0, 20)
    assert changed < searched[0] / 3


def test_a_gain_counts_only_if_it_stands_out_from_the_noise(monkeypatch):
    changed, searched = with_gains(monkeypatch, 4, 0)
    monkeypatch.undo()
    assert changed == searched[0] > 2 * with_gains(monkeypatch, 4, 200)[0]


def test_before_the_endgame_it_plays_its_policy(monkeypatch):
    assert with_gains(monkeypatch, 30, 10, endgame=6) == (0, [])


def test_it_improves_on_a_weak_network():
    weak = load(SAMPLES / "run-v1")
    results = match(PairedSearch(weak, worlds=8), weak, games=80, rules=Rules(schedule=(3,)))
    assert results.summary()["margin"]["low"] > 0


@pytest.mark.parametrize(("scores", "bid"), [([0, 0, 0, 0], 0), ([100, 110, 0, 0], 1)])
def test_with_a_win_bonus_it_gambles_when_only_that_can_win_the_game(monkeypatch, scores, bid):
    """R12 takes the trick too seldom to bid 1 for points, but only a made 1 catches the leader."""
    policy = load("champion-v1").for_rules(Rules())
    policy.win_bonus = 1000
    deal = {"dealer": 3, "hands": [["R12"], ["G2"], ["G3"], ["G4"]], "turned": "B7"}
    view = Tables.from_deals([deal | {"scores": scores}], Rules(schedule=(1,))).view()
    monkeypatch.setattr(PairedSearch, "_priors", lambda _, v, n: np.where(v.legal, 0, -np.inf))
    action = PairedSearch(policy, worlds=256).act(view, np.array([0.5]))[0]
    assert view.rules.action_names[action] == f"bid {bid}"
