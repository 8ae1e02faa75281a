"""Training in several processes, and running out of memory."""

import os
import signal
import tempfile
import time
from datetime import timedelta

import psutil
import pytest
import torch

from train.tiny_runs import Linear, Reinforce, tiny
from wizard_agents import load, load_weights
from wizard_agents.neural.agent import NetworkAgent
from wizard_env import Tables, WizardError
from wizard_train import distributed, resume, train


def exhaust(*_, **__):
    return torch.empty(1 << 60, dtype=torch.uint8)


class OnArrival:
    """Work that calls a function as a worker receives it, and so before that worker joins."""

    def __init__(self, *call):
        self.call = call

    def __reduce__(self):
        return self.call


def test_local_workers_meet_in_any_folder_and_only_on_loopback(tmp_path, monkeypatch):
    (odd := tmp_path / "a b#c%20ü").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(odd))
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "no-such-card")
    monkeypatch.setattr(distributed, "_CONNECT_TIMEOUT", timedelta(seconds=2))

    def work(members):
        time.sleep(3 * members.rank)  # once they have met, they wait longer than that timeout
        flags = torch.tensor([members.rank == 0])
        members.broadcast(flags)
        sockets = psutil.Process().net_connections()
        return members.gather(({socket.laddr.ip for socket in sockets}, flags.item()))

    for addresses, flag in distributed.run_team(work, 2):
        assert addresses in ({"127.0.0.1"}, {"::1"})
        assert flag
    assert os.environ["GLOO_SOCKET_IFNAME"] == "no-such-card"


def test_a_worker_that_dies_while_starting_is_reported():
    with pytest.raises(WizardError, match="a worker process died"):
        distributed.run_team(OnArrival(os._exit, (1,)), 2)


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_ctrl_c_is_heard_while_a_worker_is_starting():
    def interrupt_and_stall(parent):
        os.kill(parent, signal.SIGINT)
        time.sleep(600)

    with pytest.raises(KeyboardInterrupt):
        distributed.run_team(OnArrival(interrupt_and_stall, (os.getpid(),)), 2)


@pytest.mark.parametrize("workers", [1, 2])
def test_out_of_memory_in_training(tmp_path, workers):
    class Greedy(Reinforce):
        def learn(self, rollout, rng):
            if self.team.rank == workers - 1:
                torch.empty(1 << 60, dtype=torch.uint8)
            return super().learn(rollout, rng)

    with pytest.raises(WizardError, match="out of memory while training; use fewer episodes"):
        train(tiny(workers=workers), tmp_path / "run", learner=Greedy)


def test_out_of_memory_in_loading_is_not_called_damage(tmp_path, monkeypatch):
    run = train(tiny(updates=1), tmp_path / "run")
    monkeypatch.setattr("torch.load", exhaust)
    monkeypatch.setattr("safetensors.torch.load", exhaust)
    for attempt in (resume, load, lambda _: load_weights(run.weights, Linear())):
        with pytest.raises(WizardError, match="out of memory while loading"):
            attempt(run.folder)


def test_out_of_memory_in_play_is_told_from_other_errors():
    def on_gpu(_):
        raise torch.OutOfMemoryError("CUDA out of memory")

    agent, view = NetworkAgent(Linear(), "big", None), Tables(2).view()
    for agent.network.forward in (exhaust, on_gpu):
        with pytest.raises(WizardError, match="out of memory while big was playing"):
            agent.scores(view)
    agent.network.forward = lambda _: torch.zeros(2) @ torch.zeros(3)
    with pytest.raises(RuntimeError, match="size"):
        agent.scores(view)
