"""Runs that are stopped early or extended, and the commands that `wizard train` suggests."""

import errno
import json
import os
import shlex
import shutil
from itertools import count
from pathlib import Path
from unittest.mock import Mock

import pytest
from torch import nn

from train.tiny_runs import Linear, Reinforce, same, stop_at, tiny, train_and_copy
from wizard_agents import load_weights
from wizard_agents.neural import network
from wizard_cli import main
from wizard_env import WizardError
from wizard_train import Run, resume, train, trainer
from wizard_train.evaluation import Evaluator
from wizard_train.learners import ppo
from wizard_train.runs.folder import write_config

COMMAND = "train quick --updates 1 --episodes 8 --workers 1 --rules.schedule 2 --network.width 8"
COMMAND += " --evaluation.games 4 --evaluation.opponents random --opponents self=1"
COMMAND += " --optimizer.steps 1"
FULL_DISK = OSError(errno.ENOSPC, "No space left on device")


class Wider(Linear):
    def __init__(self, extra=1):
        super().__init__()
        self.extra = nn.Linear(extra, 2)


class Network(network.Network):
    """A user's class with the name of ours."""


class PPO(ppo.PPO):
    """Likewise."""


def fail_at_write(patch, number, error):
    writes = count(1)

    def fsync(_):
        if next(writes) == number:
            raise error

    patch.setattr(os, "fsync", fsync)


def test_an_extended_exploiter_measures_its_gain_again(tmp_path):
    config = tiny(exploit="random", exploit_games=40, updates=2, optimizer={"learning_rate": 0.1})
    run = train(config, tmp_path / "run")
    old, path = run.manifest()["gain"], run.folder / "config.toml"
    path.write_text(path.read_text().replace("updates = 2", "updates = 6"))
    with pytest.raises(KeyboardInterrupt):
        resume(run.folder, progress=stop_at(4))
    assert "gain" not in run.manifest()
    new = resume(run.folder).manifest()["gain"]["margin_a_round"]
    right = Evaluator(load_weights(run.weights, None), config).gain()["margin_a_round"]
    assert old["margin_a_round"] != new == right


@pytest.mark.parametrize("update", [1, 3], ids=["before a checkpoint", "after one"])
@pytest.mark.parametrize(
    ("own", "other"),
    [
        ({"network": Linear}, {}),
        ({"learner": Reinforce}, {}),
        ({"network": lambda: Network(8, head=4)}, {}),
        ({"learner": PPO}, {}),
        ({"network": lambda: Linear()}, {"network": lambda: Wider()}),
        ({"network": lambda: Wider(1)}, {"network": lambda: Wider(2)}),
    ],
)
def test_a_run_resumes_only_with_its_own_parts(tmp_path, own, other, update):
    straight, folder = train_and_copy(tiny(), tmp_path / "run", update, **own)
    with pytest.raises(WizardError, match=r"cannot resume .*(network|learner)"):
        resume(folder, **other)
    assert same(resume(folder, **own), straight)


def test_a_changed_opponent_is_refused_before_the_first_checkpoint(tmp_path):
    one, other = (train(tiny(updates=1, seed=n), tmp_path / str(n)) for n in (1, 2))
    _, folder = train_and_copy(tiny(opponents={str(one.folder): 1}), tmp_path / "run", 1)
    shutil.copy(other.weights, one.weights)
    with pytest.raises(WizardError, match="have changed"):
        resume(folder)


@pytest.mark.parametrize("seeds", [1, 2])
@pytest.mark.parametrize("write", [1, 2, 3, 5])
@pytest.mark.parametrize(("error", "status"), [(KeyboardInterrupt(), 130), (FULL_DISK, 1)])
def test_a_stopped_set_up_loses_nothing(wizard, monkeypatch, seeds, write, error, status):
    command = f"{COMMAND} --seeds {seeds} --out run"
    with monkeypatch.context() as patch:
        fail_at_write(patch, write, error)
        message = wizard(command, status)
    begun = any(Path("run").glob("[!.]*"))
    assert ("wizard train --resume run" in message) == (begun and status == 130)
    if begun:
        assert "wizard train --resume run" in wizard(command, 1)
    wizard("train --resume run" if begun else command)
    runs = Run("run").seeds()
    assert [(run.config().seed, len(run.metrics())) for run in runs] == [
        (seed, 1) for seed in range(seeds)
    ]


def test_a_stored_plan_of_seeds_passes_the_trust_gate(wizard):
    Path("new.py").write_text("from wizard_train import PPO\nopen('ran', 'w').close()\n")
    config = tiny(learner="new.py:PPO", updates=1).model_dump(mode="json")
    plan = {"format": "wizard-seeds", "version": 1, "seeds": 2, "config": config, "facts": {}}
    Path("band").mkdir()
    Path("band/pending-seeds.json").write_text(json.dumps(plan))
    assert "--trust-code" in wizard("train --resume band", 1)
    assert not Path("ran").exists()
    wizard("train --resume band --trust-code")
    assert [len(run.metrics()) for run in Run("band").seeds()] == [1, 1]


def test_a_plan_of_seeds_finds_its_code_from_another_folder(wizard, monkeypatch):
    Path("mine.py").write_text("from wizard_train import PPO\n")
    with monkeypatch.context() as patch:
        patch.setattr("wizard_train.runs.folder.create", Mock(side_effect=KeyboardInterrupt))
        wizard(f"{COMMAND} --learner mine.py:PPO --seeds 2 --out band", 130)
    monkeypatch.chdir("band")
    wizard("train --resume .")
    assert [len(run.metrics()) for run in Run(".").seeds()] == [1, 1]


def test_a_folder_that_a_kill_left_with_only_a_manifest_is_used_again(tmp_path):
    (tmp_path / "run.json").write_text('{"mine": 1}')
    with pytest.raises(WizardError, match="never overwrites"):
        train(tiny(), tmp_path)
    (tmp_path / "run.json").write_text('{"format": "wizard-run", "version": 1}')
    with pytest.raises(WizardError, match="train into it again"):
        resume(tmp_path)
    assert len(train(tiny(), tmp_path).metrics()) == 4


def test_seeds_resume_whose_manifests_hold_no_facts_yet(wizard):
    """Version 0.1 set seeds up in this way."""
    for seed in (0, 1):
        (folder := Path(f"band/seed-{seed}")).mkdir(parents=True)
        write_config(Run(folder), tiny(seed=seed), {})
        (folder / "run.json").write_text(json.dumps({"format": "wizard-run", "version": 1}))
    wizard("train --resume band")
    assert same(Run("band/seed-1"), train(tiny(seed=1, precision="float32"), "straight"))


@pytest.mark.parametrize("name", ["my runs/it's $HOME", "-dash", "champion"])
def test_hints_can_be_pasted(wizard, monkeypatch, capsys, name):
    def last_command(text):
        return shlex.split(text.rpartition(": wizard ")[2])

    with monkeypatch.context() as patch:
        fail_at_write(patch, 4, KeyboardInterrupt())
        assert main([*COMMAND.split(), f"--out={name}"]) == 130
    assert main(last_command(capsys.readouterr().err)) == 0
    match = last_command(capsys.readouterr().out)
    assert main([*match, "--games", "4", "--json"]) == 0
    assert Path(match[1]) == Path(name)
    assert "/" in match[1]  # so it is no built-in agent's name


def test_the_clock_counts_on_after_a_day(wizard, monkeypatch, capsys):
    monkeypatch.setattr(
        trainer, "time", type("Time", (), {"perf_counter": count(0, 90_061).__next__})
    )
    assert main(COMMAND.split()) == 0
    assert "25:01:01  update 1" in capsys.readouterr().err


def test_a_tilde_is_the_home_folder(wizard, tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    train(tiny(updates=1), "~/a", network=Linear)
    train(tiny(updates=1, start="~/a"), Path("~/b"), network=Linear)
    assert resume("~/b", network=Linear).folder == Run("~/b").folder == tmp_path / "home/b"
    load_weights("~/b/weights.safetensors", Linear())
    wizard(f"{COMMAND} --out=~/c")
    wizard(f"{COMMAND} --out=~/d --seeds 2 --start=~/c")
    assert str(tmp_path / "home/d") in wizard("train --resume=~/d")
    assert [path.name for path in tmp_path.iterdir()] == ["home"]
