import numpy as np
import pytest

from helpers import SAMPLES
from wizard_agents import load
from wizard_agents.arena import match
from wizard_agents.search.agents import PairedSearch, clear_gain, highest_sum
from wizard_agents.search.rollouts import Lookahead, Rollouts
from wizard_env import Rules, Tables


def departures(mean, spread, select=clear_gain):
    """At how many of 100 tables it leaves the policy's action 1 for action 0, which gains this."""
    rng, priors = np.random.default_rng(0), np.tile([-1.0, 0, -np.inf], (100, 1))
    rows, actions = np.isfinite(priors).nonzero()
    luck = rng.normal(0, 500, (100, 16))[rows]  # of the deal, which both actions share
    margins = luck + (actions == 0)[:, None] * rng.normal(mean, spread, luck.shape)
    weights = np.full(luck.shape, 1 / 16)
    return np.sum(select(priors, Rollouts(rows, actions, weights, rows < 0, margins)) != 1)


def test_a_clear_gain_replaces_the_policys_action():
    assert departures(30, 10) == 100


def test_noise_seldom_does():
    assert departures(0, 20) < 100 / 3 < departures(0, 20, highest_sum)


def test_a_gain_counts_only_if_it_stands_out_from_the_noise_and_beats_the_prior():
    assert departures(4, 0) == 100 > 2 * departures(4, 200)
    assert departures(0.9, 0) == 0


def test_before_the_endgame_it_plays_its_policy(monkeypatch):
    policy, view, noise = load("champion-v1"), Tables(40, hand_sizes=7).view(), np.zeros(40)
    monkeypatch.setattr(Lookahead, "rollouts", lambda *_: 1 / 0)
    assert (PairedSearch(policy, endgame=6).act(view, noise) == policy.act(view, noise)).all()
    with pytest.raises(ZeroDivisionError):
        PairedSearch(policy, endgame=7).act(view, noise)


def test_it_improves_on_a_weak_network():
    weak = load(SAMPLES / "run-v1")
    results = match(PairedSearch(weak, worlds=8), weak, games=80, rules=Rules(schedule=(3,)))
    assert results.summary()["margin"]["low"] > 0


@pytest.mark.parametrize(("scores", "bid"), [([0, 0, 0, 0], 0), ([100, 110, 0, 0], 1)])
def test_with_a_win_bonus_it_gambles_when_only_that_can_win_the_game(scores, bid):
    """R12 takes the trick too seldom to bid 1 for points, but only a made 1 catches the leader."""
    policy = load("champion-v1").for_rules(Rules())
    policy.win_bonus = 1000
    deal = {"dealer": 3, "hands": [["R12"], ["G2"], ["G3"], ["G4"]], "turned": "B7"}
    view = Tables.from_deals([deal | {"scores": scores}], Rules(schedule=(1,))).view()
    search = PairedSearch(policy, worlds=256)
    vars(search)["_ratings"] = lambda view: np.where(view.legal, 0, -np.inf)  # It tries both bids.
    action = search.act(view, np.array([0.5]))[0]
    assert view.rules.action_names[action] == f"bid {bid}"
