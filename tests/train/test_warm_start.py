import numpy as np
import pytest

from train.tiny_runs import Linear, tiny
from wizard_agents import features, load
from wizard_agents.features.inputs import Inputs
from wizard_agents.neural.agent import NetworkAgent
from wizard_agents.neural.network import Network
from wizard_env import Rules, Tables, WizardError
from wizard_train import train
from wizard_train.warm_start import net2net


def test_a_grown_network_plays_as_before():
    old, tables = load("champion-v1").for_rules(Rules()), Tables(64, hand_sizes=9)
    new = Network(400, 5, 70, sizes=features.sizes(Rules(), 2))
    net2net(old, new, 2)
    grown = NetworkAgent(new, "grown", None, inputs=Inputs(version=2))
    for _ in range(20):
        view = tables.view()
        probs = [agent._modelled_policy(view, tables.noise()) for agent in (old, grown)]
        assert np.abs(probs[0] - probs[1]).max() < 0.05
        tables.step(probs[0].argmax(1))


def test_a_base_network_grows_into_one_for_any_special_cards(tmp_path):
    base = train(tiny(updates=1), tmp_path / "base")
    editions = {"rules": {"edition": "20", "schedule": [3]}, "variants": [{}, {"edition": "30"}]}
    config = tiny(start=str(base.folder), grow=True, encoder="canonical-v2", **editions)
    agent = load(train(config, tmp_path / "grown").folder)
    assert agent.inputs.version == 2
    agent.check(Rules(specials=("bomb",)))
    for rules in (Rules(), Rules(edition="20", ranks=5)):
        with pytest.raises(WizardError, match="was trained for the 20-year edition"):
            agent.check(rules)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({}, "cannot shrink the width of its start, which is 384"),
        ({"start": ""}, "grow needs a start"),
        (
            {"start": "champion-v2", "network": {"width": 384, "depth": 4, "head": 64}},
            "set encoder to canonical-v2",
        ),
        ({"start": "rule"}, "not a trained agent"),
        (
            {"rules": {"edition": "extreme"}, "network": {"width": 384, "depth": 4, "head": 64}},
            "cannot drop the feature",
        ),
    ],
)
def test_what_cannot_grow_is_refused(tmp_path, changes, cause):
    with pytest.raises(WizardError, match=cause):
        train(tiny(**{"start": "champion-v1", "grow": True} | changes), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_users_network_cannot_grow(tmp_path):
    with pytest.raises(WizardError, match="only with the built-in network"):
        train(tiny(start="champion-v1", grow=True), tmp_path / "run", network=Linear)
