"""Training in several processes, and running out of memory."""

import os
import signal
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import torch

from train.tiny_runs import MIXED, Linear, Reinforce, resumes_exactly, tiny
from wizard_agents import load, load_weights
from wizard_agents.neural.agent import NetworkAgent
from wizard_agents.workers import start_workers
from wizard_env import Tables, WizardError
from wizard_train import Config, distributed, resume, train


def exhaust(*_, **__):
    return torch.empty(1 << 60, dtype=torch.uint8)


class OnArrival:
    """A task that calls a function as a worker receives it, before that worker loads torch."""

    def __init__(self, *call):
        self.call = call

    def __reduce__(self):
        return self.call


@pytest.fixture(scope="module")
def pool():
    """One process for all these tests, as it is slow to start. It is told a wrong interface."""
    pool = start_workers(1, permanent=True)
    pool.submit(lambda: os.environ.update(GLOO_SOCKET_IFNAME="no-such-card")).result()
    yield pool
    pool.shutdown(kill_workers=True)


@pytest.fixture
def worker(pool, monkeypatch):
    """Makes that process the second one of each run."""
    lent = SimpleNamespace(submit=pool.submit, shutdown=lambda **_: None)
    monkeypatch.setattr(distributed, "start_workers", lambda _: lent)
    return lent


def test_local_workers_meet_in_any_folder_only_on_loopback_and_share_errors(
    tmp_path, monkeypatch, worker
):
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


def test_a_step_follows_the_clipped_mean_gradient_and_any_process_may_run_out_of_memory(
    tmp_path, worker
):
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
def test_only_a_users_optimizer_loads_the_compiler_and_no_thread_of_gloo_outlives_its_group(
    tmp_path, worker
):
    def observe():
        def threads():
            names = Path("/proc/self/task").glob("*/comm")
            return sum("gloo" in name.read_text() for name in names)

        before = threads()
        with distributed._joined_locally(torch.distributed.FileStore(store, 1), 0, 1) as group:
            learner = Reinforce(torch.nn.Linear(2, 2), Config(), group)
            learner.step(learner.network(torch.ones(2)).sum())
            learner.load_state_dict(learner.state_dict())
            has_compiler = "torch._dynamo" in sys.modules
            torch.optim.Adam([torch.zeros(1, requires_grad=True)]).step()
            has_threads = threads() > before
        return has_compiler, has_threads, threads() - before

    store = str(tmp_path / "store")
    assert worker.submit(observe).result() == (False, True, 0)


@pytest.mark.parametrize("changes", [{"learner": "dqn"}, {"reference": "past", "prioritise": 4}])
def test_a_resumed_run_of_two_processes_is_the_same_run(tmp_path, worker, changes):
    assert resumes_exactly(tiny(workers=2, **MIXED, **changes), tmp_path / "run")


def test_a_worker_that_dies_while_starting_is_reported(monkeypatch):
    monkeypatch.setattr(distributed, "_run_worker", OnArrival(os._exit, (1,)))
    with pytest.raises(WizardError, match="a worker process died"):
        distributed.run_in_group(print, 2)


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_ctrl_c_is_heard_while_a_worker_is_starting(monkeypatch):
    def interrupt_and_stall(parent):
        os.kill(parent, signal.SIGINT)
        time.sleep(600)

    monkeypatch.setattr(distributed, "_run_worker", OnArrival(interrupt_and_stall, (os.getpid(),)))
    with pytest.raises(KeyboardInterrupt):
        distributed.run_in_group(print, 2)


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
