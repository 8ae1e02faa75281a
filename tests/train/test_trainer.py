import errno
import os
import shutil

import pytest
import torch

from helpers import ROOT, SAMPLES, every_game
from train.tiny_runs import MIXED, Linear, Reinforce, resumes_exactly, same, tiny
from wizard_agents import folders, load, load_weights
from wizard_agents.arena import match
from wizard_env import Rules, WizardError
from wizard_train import Config, Run, load_config, resume, train
from wizard_train.evaluation import Evaluator
from wizard_train.learners.dqn import DQN
from wizard_train.learners.ppo import PPO


@pytest.mark.parametrize("learner", ["ppo", "dqn"])
def test_it_learns_to_beat_random_play(tmp_path, learner):
    changes = {"updates": 20, "episodes": 256, "network": {"width": 32}, "dqn": {"batch": 128}}
    run = train(tiny(learner=learner, optimizer={"steps": 8}, **changes), tmp_path / "run")
    summary = match(run.folder, "random", rules=Rules(schedule=(1, 3)), games=400).summary()
    assert summary["win_share"]["low"] > 0.5


def test_a_run_folder_has_its_config_metrics_and_plots(tmp_path, curves):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    run = train(config := tiny(tensorboard=True, **MIXED), tmp_path / "run")
    assert run.config() == config
    assert run.manifest()["versions"]["torch"] == torch.__version__
    assert {"kl", "clip_fraction", "entropy", "explained_variance", "random/margin"} < set(
        run.metrics()
    )
    assert run.curve.read_bytes().startswith(b"\x89PNG")
    board = EventAccumulator(str(run.folder / "tensorboard")).Reload()
    assert [e.value for e in board.Scalars("points")] == pytest.approx(
        run.metrics()["points"].tolist()
    )


@every_game
def test_training_works_under_every_option(tmp_path, rules):
    short = {"rules": rules, "updates": 1, "evaluation": {"opponents": []}}
    run = train(tiny(opponents={"self": 1, "heuristic": 1}, **short), tmp_path / "run")
    assert run.metrics()["decisions"][0] > 12
    assert load(run.folder, rules).trained_on == rules


@pytest.mark.parametrize("learner", ["ppo", "dqn"])
@pytest.mark.parametrize("episode", ["round", "game"])
@pytest.mark.parametrize(
    ("reward", "learn"), [("points", "bids"), ("margin", "play"), ("bid", "both"), ("win", "both")]
)
def test_every_episode_and_reward(tmp_path, learner, episode, reward, learn):
    rollouts = []

    class Watched({"ppo": PPO, "dqn": DQN}[learner]):
        def learn(self, rollout, rng):
            rollouts.append(rollout)
            return super().learn(rollout, rng)

    config = tiny(
        episode=episode, reward=reward, learn=learn, updates=1, rules={"schedule": [3, 3]}
    )
    train(config, tmp_path / "run", learner=Watched)
    (rollout,) = rollouts
    assert set(rollout.playing.tolist()) == {"bids": {False}, "play": {True}}.get(
        learn, {False, True}
    )
    if learn != "play":
        assert (~rollout.playing).sum() >= 12 * 4 * (2 if episode == "game" else 1)
    rewards = rollout.rewards.numpy()
    assert rewards.any()
    if reward in ("bid", "win"):
        assert (rewards.min(), rewards.max()) == (0, 1)
    else:
        # Points come in tens and margins in thirds of that, and both are divided by 40.
        tens = rewards * 4
        assert (abs(tens - tens.round()).max() < 1e-4) == (reward == "points")
        assert tens * 3 == pytest.approx((tens * 3).round(), abs=1e-4)
        assert rewards.min() < 0


@pytest.mark.parametrize(("learner", "stop"), [("ppo", 3), ("ppo", 1), ("dqn", 3)])
def test_a_resumed_run_is_the_same_run(tmp_path, learner, stop):
    assert resumes_exactly(tiny(learner=learner, **MIXED), tmp_path / "run", stop)


def test_a_full_disk_leaves_the_last_checkpoint_whole(tmp_path, monkeypatch):
    fsync = os.fsync

    def fill(metrics):
        def refuse(_):
            raise OSError(errno.ENOSPC, "No space left on device")

        if metrics["update"] == 3:
            monkeypatch.setattr(os, "fsync", refuse)

    with pytest.raises(WizardError, match="No space left"):
        train(tiny(), tmp_path / "run", progress=fill)
    monkeypatch.setattr(os, "fsync", fsync)
    assert torch.load(tmp_path / "run/checkpoint.pt", weights_only=True)["update"] == 2
    assert same(resume(tmp_path / "run"), train(tiny(), tmp_path / "straight"))


def test_a_loss_that_is_not_finite_stops_the_run(tmp_path):
    with pytest.raises(WizardError, match="not finite"):
        train(tiny(optimizer={"learning_rate": 1e30}), tmp_path / "run")


def test_a_run_never_writes_over_or_beside_another(tmp_path):
    run = train(tiny(), tmp_path / "run")
    before = run.weights.read_bytes()
    with pytest.raises(WizardError, match="never overwrites"):
        train(tiny(seed=1), run.folder)
    with folders.locked(run.folder), pytest.raises(WizardError, match="another process"):
        resume(run.folder)
    assert run.weights.read_bytes() == before


def test_a_refused_run_leaves_no_folder(tmp_path):
    with pytest.raises(WizardError, match="did you mean 'rule'"):
        train(tiny(opponents={"rlue": 1}), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_run_can_be_extended_but_not_otherwise_changed(tmp_path):
    run = train(tiny(), tmp_path / "run")
    path = run.folder / "config.toml"
    longer = path.read_text().replace("updates = 4", "updates = 5")
    path.write_text(longer.replace("width = 8", "width = 9"))
    with pytest.raises(WizardError, match="width was 8, and is now 9"):
        resume(run.folder)
    path.write_text(longer)
    assert len(resume(run.folder).metrics()) == 5
    run.checkpoint.unlink()
    with pytest.raises(WizardError, match="weights but no checkpoint"):
        resume(run.folder)


def test_a_cut_off_checkpoint_is_named(tmp_path):
    run = train(tiny(), tmp_path / "run")
    run.checkpoint.write_bytes(run.checkpoint.read_bytes()[:999])
    with pytest.raises(WizardError, match=r"checkpoint\.pt is cut off"):
        resume(run.folder)


def test_an_exploiter_starts_as_its_target_and_reports_its_gain(tmp_path):
    frozen = {"exploit": "champion", "exploit_games": 40, "updates": 1, "network": {}}
    run = train(tiny(optimizer={"learning_rate": 1e-20, "steps": 1}, **frozen), tmp_path / "run")
    assert run.manifest()["gain"]["margin_a_round"] == {"mean": 0, "low": 0, "high": 0}
    assert run.config().network.shape == load("champion").network.shape


@pytest.mark.parametrize(
    ("changes", "scale"), [({}, 40), ({"reward": "bid"}, 0), ({"learner": "dqn"}, 0)]
)
def test_weights_say_whether_their_value_is_the_rounds_margin(tmp_path, changes, scale):
    assert load(train(tiny(updates=1, **changes), tmp_path / "run").folder).margin_scale == scale


def test_users_bring_their_own_network_and_learner(tmp_path):
    run = train(tiny(), tmp_path / "run", learner=Reinforce, network=Linear)
    assert (run.metrics()["mine"] == 7).all()
    assert (
        match(
            load_weights(run.weights, Linear()), "rule", games=4, rules=Rules(schedule=(2,))
        ).games
        == 4
    )
    with pytest.raises(WizardError, match="custom network, Linear"):
        load(run.folder)
    with pytest.raises(WizardError, match="learner_class was Reinforce, and is now PPO"):
        resume(run.folder)


def test_the_version_1_sample_opens_and_resumes(tmp_path):
    run = Run(shutil.copytree(SAMPLES / "run-v1", tmp_path / "run"))
    assert run.metrics()["update"].tolist() == [1, 2]
    assert load(run.folder).trained_on == Rules(schedule=(1, 3))
    assert resume(run.folder).metrics()["update"].tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize("path", sorted(ROOT.glob("configs/*.toml")), ids=lambda path: path.stem)
def test_shipped_configs_run(tmp_path, path):
    small = {"updates": 1, "episodes": 16, "workers": 1, "exploit_games": 4, "device": "cpu"}
    if load_config(path.stem).start:  # an earlier stage's run
        small["start"] = "champion"
    small |= {"optimizer": {"steps": 1}, "evaluation": {"games": 4}}
    config = load_config(path.stem, rules={"schedule": [2]}, **small)
    assert len(train(config, tmp_path / "run").metrics()) == 1


def test_the_champions_self_play_fits_the_networks_that_it_trained():
    config = load_config(ROOT / "configs/champion_v2/self_play.toml")
    for name in ("weak", "self_play"):
        agent = load(ROOT / f"benchmarks/{name}.safetensors")
        assert agent.network.shape == config.network.shape


@pytest.mark.parametrize("stage", ["base", "base_last", "anniversary", "extreme"])
def test_the_champions_configs_fit_its_networks(stage):
    config = load_config(ROOT / f"configs/champion_v2/{stage}.toml")
    for rules in (variant.rules for variant in config.all_variants):
        assert load("champion-v2", rules).for_rules(rules).network.shape == config.network.shape


@pytest.mark.parametrize(
    ("edition", "names"), [(None, ["rule", "heuristic"]), ("30", ["heuristic"])]
)
def test_default_evaluation_opponents_are_those_that_can_play(edition, names):
    config = Config(rules={"edition": edition} if edition else {})
    assert [spec for spec, _ in Evaluator(load("random"), config).opponents] == names


def test_weight_decay_shrinks_the_matrices(tmp_path):
    optimizers = [{"steps": 2, "learning_rate": 0.1, "weight_decay": decay} for decay in (0, 1)]
    runs = [train(tiny(optimizer=o), tmp_path / str(o["weight_decay"])) for o in optimizers]
    plain, decayed = (load(run.folder).network.first.weight.norm() for run in runs)
    assert decayed < 0.9 * plain
