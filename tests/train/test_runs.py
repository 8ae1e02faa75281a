import errno
import os
import shutil
import subprocess
import sys
import time

import pytest
import torch

from helpers import ROOT, SAMPLES, every_game, python
from train.tiny_runs import MIXED, Linear, Reinforce, same, stop_at, tiny
from wizard_agents import load, load_weights
from wizard_agents.arena import match
from wizard_env import Rules, WizardError
from wizard_env.support import folders
from wizard_train import Run, load_config, resume, train


@pytest.mark.parametrize("learner", ["ppo", "dqn"])
def test_it_learns_to_beat_random_play(tmp_path, learner):
    changes = {"updates": 20, "episodes": 256, "network": {"width": 32}, "dqn": {"batch": 128}}
    run = train(tiny(learner=learner, optimizer={"steps": 8}, **changes), tmp_path / "run")
    summary = match(run.folder, "random", rules=Rules(schedule=(1, 3)), games=400).summary()
    assert summary["win_share"]["low"] > 0.5


def test_a_run_folder_has_its_config_metrics_and_plots(tmp_path):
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
    config = tiny(learner=learner, episode=episode, reward=reward, learn=learn, updates=1)
    assert train(config, tmp_path / "run").metrics()["value_loss"][0] > 0


@pytest.mark.parametrize(
    ("learner", "workers", "stop"), [("ppo", 1, 3), ("ppo", 1, 1), ("dqn", 1, 3), ("dqn", 2, 3)]
)
def test_a_resumed_run_is_the_same_run(tmp_path, learner, workers, stop):
    config = tiny(learner=learner, workers=workers, **MIXED)
    with pytest.raises(KeyboardInterrupt):
        train(config, tmp_path / "broken", progress=stop_at(stop))
    assert same(resume(tmp_path / "broken"), train(config, tmp_path / "straight"))


def test_a_killed_run_resumes_and_torchrun_equals_local_workers(tmp_path):
    flags = "quick --updates 12 --episodes 16 --checkpoint-interval 2 --network.width 8"
    flags += " --rules.schedule 1 3 --evaluation.games 8 --out"
    command = ["-m", "wizard_cli", "train", *flags.split()]
    with subprocess.Popen([sys.executable, *command, tmp_path / "killed"]) as process:
        while not (tmp_path / "killed/checkpoint.pt").exists() and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    killed = Run(tmp_path / "killed")
    assert len(killed.metrics()) < 12
    torch.load(killed.checkpoint, weights_only=True)

    launch = "-m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node 2"
    python(
        *launch.split(),
        *command,
        tmp_path / "torchrun",
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
    )
    assert same(resume(killed.folder), Run(tmp_path / "torchrun"))


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_no_thread_of_gloo_outlives_its_team(tmp_path):
    script = """
import pathlib, sys, torch
from wizard_train.distributed import _joined_locally
def threads():
    return sum("gloo" in f.read_text() for f in pathlib.Path("/proc/self/task").glob("*/comm"))
with _joined_locally(torch.distributed.FileStore(sys.argv[1], 1), 0, 1):
    torch.optim.Adam([torch.zeros(1, requires_grad=True)]).step()
    print(threads() > 0)
print(threads())
"""
    assert python("-c", script, tmp_path / "store").split() == ["True", "0"]


def test_a_full_disk_leaves_the_last_checkpoint_whole(tmp_path, monkeypatch):
    def fill(metrics):
        def refuse(_):
            raise OSError(errno.ENOSPC, "No space left on device")

        if metrics["update"] == 3:
            monkeypatch.setattr(os, "fsync", refuse)

    with pytest.raises(WizardError, match="No space left"):
        train(tiny(), tmp_path / "run", progress=fill)
    monkeypatch.undo()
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
    frozen = {"exploit": "champion", "exploit_games": 40, "updates": 1}
    run = train(tiny(optimizer={"learning_rate": 1e-20}, **frozen), tmp_path / "run")
    assert run.manifest()["gain"]["margin_a_round"] == {"mean": 0, "low": 0, "high": 0}
    assert run.config().network.model_dump() == load("champion").network.shape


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
    config = load_config(path.stem, rules={"schedule": [2]}, evaluation={"games": 4}, **small)
    assert len(train(config, tmp_path / "run").metrics()) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("updates = ", "line 1"),
        ("updtes = 3", "did you mean 'updates'"),
        ("learning_rate = 0.1", "did you mean 'optimizer.learning_rate'"),
        ("[ppo]\nclip = -1", "ppo: clip: input should be greater than 0, not -1"),
        ("updates = true", "updates"),
        ("discount = true", "discount"),
        ("discount = nan", "discount"),
        ("[rules]\nplayers = 7", "rules: players must be"),
        ("variants = [{ranks = 3}]", "may not change the deck"),
        ("[opponents]\nself = 0", "a share above 0"),
        ("carry_scores = true\nreward = 'win'", "carry_scores needs"),
        ("version = 2", "version 2 is newer than version 1"),
    ],
)
def test_broken_configs(tmp_path, text, message):
    (tmp_path / "my.toml").write_text(text + "\n")
    with pytest.raises(WizardError, match=message):
        load_config(tmp_path / "my.toml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_configs_as_windows_saves_them(tmp_path, encoding):
    text = (ROOT / "configs/quick.toml").read_text()
    (tmp_path / "my.toml").write_bytes(text.replace("\n", "\r\n\r\n").encode(encoding))
    assert load_config(tmp_path / "my.toml") == load_config("quick")
