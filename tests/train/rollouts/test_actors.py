import errno
import os
import sys
from concurrent.futures import Future

import cloudpickle
import psutil
import pytest
import torch

from train.scripted import CPU, rollout_of
from train.tiny_runs import MIXED, same, stop_at, tiny
from wizard_env import Tables, WizardError
from wizard_train import PPO, resume, train
from wizard_train.learners.rollout import Rollout
from wizard_train.rollouts.shared_memory import Receiver, Sender


class InTurn:
    """Stands in for the actors' processes, which are slow to start. It plays at once."""

    def __init__(self, *_, **__):
        self.tasks = []

    def submit(self, play, task):
        self.tasks.append(task)
        (future := Future()).set_result(play(cloudpickle.loads(cloudpickle.dumps(task))))
        return future

    def shutdown(self, **_):
        pass


@pytest.fixture
def in_turn(monkeypatch):
    executor = InTurn()
    monkeypatch.setattr("wizard_train.rollouts.actors.start_workers", lambda *_, **__: executor)
    return executor


def test_a_run_does_not_depend_on_which_actor_plays_a_batch(tmp_path, monkeypatch):
    config = tiny(**MIXED, actors=2, batches=2, updates=8, reference="rule", prioritise=4)
    before = psutil.Process().children()
    real = train(config, tmp_path / "real")
    left = [p for p in psutil.Process().children() if p not in before]
    assert not [p for p in left if "resource_tracker" not in " ".join(p.cmdline())]
    monkeypatch.setattr("wizard_train.rollouts.actors.start_workers", InTurn)
    assert same(real, train(config, tmp_path / "in turn"))


def test_batches_go_on_with_their_games_under_recent_weights(tmp_path, in_turn):
    train(tiny(**MIXED, actors=1, batches=2, updates=8), tmp_path / "run")
    assert [task.number for task in in_turn.tasks] == list(range(16))
    assert [task.played_by for task in in_turn.tasks[::2]] == [0, 0, 0, 1, 2, 3, 4, 5]
    assert [task.games is None for task in in_turn.tasks] == [True] * 6 + [False] * 10
    earlier, later = in_turn.tasks[7].games, in_turn.tasks[13].games
    assert earlier.seats.shape == (6, 3)
    assert ((earlier.rounds + 1) % 2 == later.rounds).all()


def test_actors_draw_opponents_by_the_learners_results(tmp_path, in_turn):
    settings = {"opponents": {"random": 1, "rule": 1}, "episodes": 128, "reference": "past"}
    log = train(tiny(**settings, actors=1, updates=5, prioritise=80), tmp_path / "run").metrics()
    assert log["training/rule/share"].iloc[0] < 0.7 < log["training/rule/share"].iloc[-1]


def test_a_run_with_actors_resumes_and_brings_privileged_inputs(tmp_path, in_turn):
    class Peeking(PPO):
        privileged = ("hands",)

        def learn(self, rollout, rng):
            assert len(rollout.privileged["hands"]) == len(rollout)
            return super().learn(rollout, rng)

    config = tiny(**MIXED, actors=1, batches=2)
    with pytest.raises(KeyboardInterrupt):
        train(config, tmp_path / "run", learner=Peeking, progress=stop_at(3))
    assert resume(tmp_path / "run", learner=Peeking).metrics()["update"].tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(
    "changes", [{"actors": 2, "workers": 2}, {"batches": 2}, {"actors": 1, "batches": 13}]
)
def test_settings_that_do_not_fit_actors_are_refused(changes):
    with pytest.raises(WizardError, match="actors"):
        tiny(**changes)


def test_joined_rollouts_keep_their_advantages():
    parts = [rollout_of(Tables(3, seed=size, hand_sizes=size)) for size in (4, 2, 5)]
    expected = torch.cat([part.advantages(0.9, 0.7) for part in parts])
    assert torch.equal(Rollout.join(parts).advantages(0.9, 0.7), expected)


def test_a_message_stays_whole_until_its_window_has_passed():
    sender, receiver, opened = Sender(window=3), Receiver(), []
    for number, size in enumerate([5, 500, 50, 5000, 5, 5, 500, 50]):
        message = sender.pack({"x": torch.full((size,), number), "y": "text"}, number, CPU)
        assert message.buffer[1] < 3
        opened.append(receiver.open(message))
        for age, value in enumerate(reversed(opened[-3:])):
            assert (value["x"] == number - age).all()
            assert value["y"] == "text"


@pytest.mark.skipif(sys.platform != "linux", reason="/dev/shm is Linux's")
def test_messages_need_no_room_in_dev_shm():
    message = Sender(window=1).pack(torch.arange(3), 0, CPU)
    address = (opened := Receiver().open(message)).data_ptr()
    assert opened.tolist() == [0, 1, 2]
    maps = psutil.Process().memory_maps(grouped=False)
    (path,) = (it.path for it in maps if int(it.addr.partition("-")[0], 16) == address)
    assert path.startswith("/memfd:")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has memfd_create")
def test_a_lack_of_shared_memory_is_said_in_one_line(tmp_path, monkeypatch, in_turn):
    def refuse(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "memfd_create", refuse)
    with pytest.raises(WizardError, match=r"^actors need shared memory.*No space left.*workers.*$"):
        train(tiny(actors=1), tmp_path / "run")
