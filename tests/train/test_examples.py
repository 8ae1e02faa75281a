import runpy

import gymnasium
import numpy as np
import pytest
from sb3_contrib.common.maskable.utils import get_action_masks

from helpers import ROOT, SAMPLES, SHORT
from wizard_agents import load
from wizard_agents.arena import match
from wizard_agents.neural.weights import save_weights
from wizard_agents.sb3 import WizardVecEnv
from wizard_env import Rules


@pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL")
@pytest.mark.parametrize(
    ("example", "settings"),
    [
        ("aec_actor_critic", {"updates": 20, "rounds": 16, "schedule": (2,)}),
        ("torchrl_self_play", {"updates": 6, "rounds": 6, "schedule": (2,)}),
        ("sb3_maskable_ppo", {"steps": 8192, "tables": 32}),
    ],
)
def test_an_example_learns_and_enters_a_match(tmp_path, example, settings):
    script, out = ROOT / "train" / "examples" / f"{example}.py", tmp_path / "policy.zip"
    runpy.run_path(str(script))["train"](out, **settings)
    spec = f"{script}:Trained(path={str(out)!r})"
    assert (
        match(spec, "random", rules=Rules(schedule=(2,)), games=400).summary()["margin"]["low"] > 0
    )


def test_the_vec_env_plays_the_single_environments_game():
    options = {"rules": SHORT, "opponents": "rule"}
    batch, single = WizardVecEnv(2, **options), gymnasium.make("Wizard-v0", **options)
    batch.seed(4)
    assert (batch.reset()[0] == single.reset(seed=4)[0]).all()
    over = False
    while not over:
        actions = get_action_masks(batch).argmax(1)
        _, rewards, ended, infos = batch.step(actions)
        seen, reward, over, _, _ = single.step(actions[0])
        assert (rewards[0], ended[0]) == (reward, over)
    assert np.array_equal(infos[0]["terminal_observation"], seen)


def test_averaged_weights(tmp_path):
    first, other = SAMPLES / "run-v1" / "weights.safetensors", tmp_path / "other.safetensors"
    agent = load(first)
    bias = agent.network.value.bias.item()
    agent.network.value.bias.data += 2
    save_weights(agent.network, agent.trained_on, other)
    average = runpy.run_path(str(ROOT / "train" / "average_weights.py"))["average"]
    average([first, other], tmp_path / "mean.safetensors")
    assert load(tmp_path / "mean.safetensors").network.value.bias.item() == pytest.approx(bias + 1)
