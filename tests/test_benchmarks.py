"""The GPU benchmark, which must be ready to run whenever there is a GPU."""

import re
import runpy
from collections import Counter
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest
import torch

from helpers import ROOT
from wizard_train import Rollout
from wizard_train.rollouts import collecting
from wizard_train.rollouts.worker import RolloutWorker

SCRIPT = ROOT / "benchmarks" / "actors.py"


@pytest.fixture(scope="module")
def actors():
    return SimpleNamespace(**runpy.run_path(str(SCRIPT)))


def test_the_benchmark_of_actors_runs_with_the_cpu_as_its_device(actors, monkeypatch, capsys):
    # The script replaces these to time them, so they must be put back afterwards.
    for owner, name in ((RolloutWorker, "play_batch"), (Rollout, "join"), (collecting, "fetch")):
        monkeypatch.setattr(owner, name, vars(owner)[name])
    monkeypatch.setenv(actors.LOG, "")
    tiny = "--device cpu --actors 1 --episodes 32 --batches 1 --seconds 0"
    try:
        actors.main(tiny.split())
    finally:
        del RolloutWorker.is_timed
    line = capsys.readouterr().out.splitlines()[-1]
    count, rate, *sides, gpu_busy, _ = (cell.strip() for cell in line.split("|")[1:-1])
    assert (count, gpu_busy) == ("1", "unknown")
    assert int(rate.replace(",", "")) > 0
    for side in sides:
        assert sum(map(int, re.findall(r"\d+", side))) == pytest.approx(100, abs=2)


@pytest.mark.parametrize(
    ("learn", "play", "device", "ending"),
    [
        (0.8, 0.3, 0.1, "| 80%, 10%, 10% | 20%, 10%, 70% | 50% | the learner |"),
        (0.3, 0.9, 0.1, "| 30%, 10%, 60% | 80%, 10%, 10% | 50% | the actors' CPUs |"),
        (0.3, 0.9, 0.7, "| 30%, 10%, 60% | 20%, 70%, 10% | 50% | the actors' device |"),
    ],
)
def test_the_side_that_waits_least_is_the_limit(actors, learn, play, device, ending):
    shares = Counter(learn=learn, receive=0.1, play=play, device=device)
    assert actors.row(actors.Result(4, 1000.0, shares, 0.5)).endswith(ending)


def test_the_gpus_readings_are_collected_and_their_process_is_ended(actors, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: name)
    monkeypatch.setattr("subprocess.Popen", popen := MagicMock())
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda _: SimpleNamespace(uuid="7"))
    smi, readings = popen.return_value.__enter__.return_value, []
    smi.communicate.return_value = "40\n[N/A]\n100\n", None
    with actors.gpu_readings(torch.device("cuda"), readings):
        assert "--id=GPU-7" in popen.call_args.args[0]
    assert smi.terminate.called
    assert readings == [0.4, 1.0]
