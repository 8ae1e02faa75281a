import re
import runpy

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib.common.maskable.utils import get_action_masks

from helpers import ROOT, SAMPLES, SHORT
from wizard_agents import load, save_weights
from wizard_agents.arena import match
from wizard_agents.sb3 import WizardVecEnv
from wizard_env import Rules
from wizard_train import Run, load_config, train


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
    results = match(spec, "random", rules=Rules(schedule=(2,)), games=400, in_process=True)
    assert results.summary()["margin"]["low"] > 0


@pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL")
@pytest.mark.parametrize("example", ["aec_actor_critic", "torchrl_self_play", "sb3_maskable_ppo"])
def test_an_example_does_not_overwrite_a_model(tmp_path, example):
    (out := tmp_path / "policy.zip").write_text("a week of training")
    with pytest.raises(SystemExit, match="exists already"):
        runpy.run_path(str(ROOT / "train" / "examples" / f"{example}.py"))["train"](out, 0)
    assert out.read_text() == "a week of training"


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
    save_weights(other, agent.network)
    average = runpy.run_path(str(ROOT / "train" / "average_weights.py"))["average"]
    average([first, other], tmp_path / "mean.safetensors")
    assert load(tmp_path / "mean.safetensors").network.value.bias.item() == pytest.approx(bias + 1)


@pytest.mark.parametrize("name", ["history_gru", "central_critic", "card_prediction"])
def test_an_example_of_the_open_trainer_is_short_public_and_learns(tmp_path, name):
    path, rules = ROOT / "examples" / "training" / name, Rules(schedule=(1, 3))
    source = path.with_suffix(".py").read_text()
    assert source.count("\n") < 100
    assert not re.search(r"\._[a-z]|setattr|wizard_\w+\.", source)
    small = {"updates": 18, "episodes": 256, "network": {"width": 32}, "optimizer": {"steps": 6}}
    config = load_config(f"{path}.toml", rules=rules, evaluation={"opponents": []}, **small)
    agent = f"{train(config, tmp_path).folder}(trust_code=true)"
    assert match(agent, "random", rules=rules, games=400).summary()["win_share"]["low"] > 0.4


def test_the_psro_example_lowers_nash_conv(tmp_path):
    path, rules = ROOT / "examples" / "psro.py", Rules(players=3, ranks=1, jesters=0, schedule=(1,))
    assert path.read_text().count("\n") < 100
    log = runpy.run_path(str(path))["psro"](tmp_path / "out", 1, rules, games=300)
    assert log["nash_conv"][1] < log["nash_conv"][0]
    payoffs = np.load(tmp_path / "out" / "payoffs.npy")
    assert payoffs[1, 0, 0] > 0
    assert payoffs[1, 0, 0] + payoffs[0, 0, 1] + payoffs[0, 1, 0] == pytest.approx(0)


def test_the_optuna_example_stops_a_trial_early(tmp_path):
    tune = runpy.run_path(str(ROOT / "examples/training/tune.py"))["tune"]
    study = tune(tmp_path, trials=5, interval=1, updates=2, episodes=32, rules={"schedule": [2]})
    lengths = {
        (trial.state.name, len(Run(tmp_path / f"trial-{trial.number}").metrics()))
        for trial in study.trials
    }
    assert {("COMPLETE", 2), ("PRUNED", 1)} <= lengths


@pytest.mark.parametrize("name", ["psro.py", "training/tune.py"])
def test_an_example_shows_its_help(name, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", [name, "--help"])
    with pytest.raises(SystemExit):
        runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
    assert "a new folder" in capsys.readouterr().out


def test_the_gru_example_reads_each_history_to_its_own_end():
    torch.manual_seed(0)
    network = runpy.run_path(str(ROOT / "examples/training/history_gru.py"))["Gru"](hidden=4)
    history = torch.randint(4, (4, 5, 2))
    for row, length in enumerate([2, 0, 5, 2]):
        history[row, length:] = -1
    one_by_one = torch.cat([network.remember(row) for row in history.split(1)])
    torch.testing.assert_close(network.remember(history), one_by_one)
    assert one_by_one.any(1).tolist() == [True, False, True, True]
