import shutil
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
import torch

from helpers import SAMPLES
from train.tiny_runs import same, stop_at, tiny, train_and_copy
from wizard_agents.neural.fast.products import has_bfloat16
from wizard_env import WizardError
from wizard_train import resume, train
from wizard_train.trainer import choose_device

WIDE = {"episodes": 32, "network": {"width": 32, "head": 16}}  # enough for the fast products


@pytest.fixture
def bfloat16(monkeypatch):
    """Says whether the hardware has it. Where it really has not, torch emulates it."""
    return lambda has: monkeypatch.setattr("wizard_train.trainer.has_bfloat16", lambda _: has)


def test_the_precision_follows_the_hardware_and_resumes_exactly(tmp_path, bfloat16):
    runs = {}
    for name, has in (("float32", False), ("bfloat16", True)):
        bfloat16(has)
        runs[name], stopped = train_and_copy(tiny(**WIDE), tmp_path / name)
        assert runs[name].manifest()["precision"] == name
        bfloat16(True)
        assert same(resume(stopped), runs[name])
    assert not same(*runs.values())


def test_a_precision_that_the_device_lacks_is_refused_or_replaced(tmp_path, bfloat16, caplog):
    bfloat16(True)
    with pytest.raises(KeyboardInterrupt):
        train(tiny(), tmp_path / "moved", progress=stop_at(3))
    bfloat16(False)
    assert resume(tmp_path / "moved").manifest()["precision"] == "float32"
    assert "goes on in float32" in caplog.text
    with pytest.raises(WizardError, match="does not multiply bfloat16"):
        train(tiny(precision="bfloat16"), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_run_of_the_release_resumes_in_float32(tmp_path, bfloat16):
    bfloat16(True)
    run = resume(shutil.copytree(SAMPLES / "run-v1", tmp_path / "run"))
    assert run.manifest()["precision"] == "float32"


def test_each_gpu_is_asked_about_its_own_bfloat16(monkeypatch):
    current, generations = [0], [8, 7]

    @contextmanager
    def made_current(device):
        current.append(device.index)
        yield
        current.pop()

    monkeypatch.setattr(torch.cuda, "device", made_current)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: current[-1])
    monkeypatch.setattr(
        torch.cuda, "get_device_properties", lambda index: SimpleNamespace(major=generations[index])
    )
    assert [has_bfloat16(torch.device("cuda", index)) for index in (0, 1)] == [True, False]


def test_actors_on_a_gpu_are_refused_on_windows(monkeypatch):
    config = tiny(device="cuda", actors=2)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(WizardError, match="Windows cannot"):
        choose_device(config)
