"""Training in several processes, and running out of memory."""

import os
import signal
import sys
import tempfile
import time
from datetime import timedelta

import psutil
import pytest
import torch

from helpers import python
from train.tiny_runs import Linear, Reinforce, tiny
from wizard_agents import load, load_weights
from wizard_agents.neural.agent import NetworkAgent
from wizard_env import Tables, WizardError
from wizard_train import Config, distributed, resume, train


def exhaust(*_, **__):
    return torch.empty(1 << 60, dtype=torch.uint8)


class OnArrival:
    """Work that calls a function as a worker receives it, and so before that worker joins."""

    def __init__(self, *call):
        self.call = call

    def __reduce__(self):
        return self.call


def test_local_workers_meet_in_any_folder_only_on_loopback_and_share_errors(tmp_path, monkeypatch):
    (odd := tmp_path / "a b#c%20ü").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(odd))
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "no-such-card")
    monkeypatch.setattr(distributed, "_CONNECT_TIMEOUT", timedelta(seconds=2))
    found = []

    def work(group):
        time.sleep(2.5 * group.rank)  # once they have met, they wait longer than that timeout
        flags = torch.tensor([group.rank == 0])
        group.broadcast([flags], owners=[0])
        sockets = psutil.Process().net_connections()
        found.extend(group.gather(({socket.laddr.ip for socket in sockets}, flags.item())))
        group.gather(1 / (1 - group.rank))

    with pytest.raises(ZeroDivisionError):  # and not the broken connection that it causes
        distributed.run_in_group(work, 2)
    assert found in ([({"127.0.0.1"}, True)] * 2, [({"::1"}, True)] * 2)
    assert os.environ["GLOO_SOCKET_IFNAME"] == "no-such-card"


def test_a_step_follows_the_clipped_mean_gradient_and_any_process_may_run_out_of_memory(tmp_path):
    found = []

    class Greedy(Reinforce):
        def learn(self, rollout, rng):
            group = self.processes
            for max_gradient in (100, 1):
                network = torch.nn.Linear(2, 1, bias=False)
                other = Reinforce(network, Config(optimizer={"max_gradient": max_gradient}), group)
                other.optimizers = []
                # The gradient of this loss is its input, and the mean of the two inputs is (3, 4).
                other.step(network(torch.tensor([[2.0, 10.0], [4.0, -2.0]][group.rank])).sum())
                found.extend(group.gather(network.weight.grad[0].tolist()))
            if group.rank:
                torch.empty(1 << 60, dtype=torch.uint8)
            return super().learn(rollout, rng)

    with pytest.raises(WizardError, match="out of memory while training; use fewer episodes"):
        train(tiny(workers=2, precision="float32"), tmp_path / "run", learner=Greedy)
    assert found == [pytest.approx([3, 4])] * 2 + [pytest.approx([0.6, 0.8])] * 2


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_no_thread_of_gloo_outlives_its_group(tmp_path):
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


def test_a_worker_that_dies_while_starting_is_reported():
    with pytest.raises(WizardError, match="a worker process died"):
        distributed.run_in_group(OnArrival(os._exit, (1,)), 2)


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_ctrl_c_is_heard_while_a_worker_is_starting():
    def interrupt_and_stall(parent):
        os.kill(parent, signal.SIGINT)
        time.sleep(600)

    with pytest.raises(KeyboardInterrupt):
        distributed.run_in_group(OnArrival(interrupt_and_stall, (os.getpid(),)), 2)


def test_out_of_memory_in_training(tmp_path):
    class Greedy(Reinforce):
        learn = exhaust

    with pytest.raises(WizardError, match="out of memory while training; use fewer episodes"):
        train(tiny(), tmp_path / "run", learner=Greedy)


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
