"""Ray is only ever started inside a network namespace. Its failures are tested on a stand-in."""

import ipaddress
import json
import signal
import sys
from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import psutil
import pytest

from helpers import SHORT
from wizard_agents import BotError, load
from wizard_agents.arena import match, tournament
from wizard_agents.workers import connected
from wizard_env import WizardError
from wizard_train import Config, Run
from wizard_train.experiments import sweep

BOTS = """
import os, pathlib
FLAG = pathlib.Path(__file__).with_name("die")

def dies_once(turn):
    if FLAG.exists() and turn.round == 2:
        FLAG.unlink(missing_ok=True)
        os._exit(1)
    return turn.rng.choice(turn.legal)

def raises(turn):
    assert turn.hand.count("W") < 2, "two Wizards"
    return turn.legal[0]
"""


def on_a_local_cluster():
    def rows(entrants, **options):
        return tournament(entrants, games=160, chunk=80, rules=SHORT, **options).rows()

    Path("bots.py").write_text(BOTS)
    agents = [load(spec) for spec in ("rule", "bots.py:dies_once", "bots.py:raises")]
    expected = rows(agents[:2], in_process=True)
    Path("bots.py").unlink()
    Path("die").touch()
    Path("a stranger's run").mkdir()
    Path("a stranger's run/pandas.py").write_text("raise ImportError('from the current folder')")
    with chdir("a stranger's run"), connected("local"):
        assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
        pd.testing.assert_frame_equal(rows(agents[:2], ray="local"), expected)
        with pytest.raises(BotError, match="two Wizards") as failure:
            rows(agents[1:], ray="local")
        config = Config(**json.loads(Path("../config.json").read_text()))
        assert not sweep(config, {}, "../grid", seeds=1, ray="local").failures()
        open_ports = [c.laddr for c in psutil.net_connections() if not c.raddr]
    assert not Path("die").exists()
    assert not failure.value.record.finished
    assert open_ports
    for address in open_ports:
        assert ipaddress.ip_address(address.ip.removeprefix("::ffff:")).is_loopback, open_ports


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's network namespaces")
def test_a_local_cluster_stays_on_loopback_and_gives_the_same_rows_and_runs(tmp_path):
    """Contests and sweeps share this test, because a cluster is slow to start."""
    from isolated import run_isolated
    from train.tiny_runs import TINY, same, tiny
    from wizard_train import train

    (tmp_path / "config.json").write_text(json.dumps(TINY | {"updates": 1}))
    run_isolated(on_a_local_cluster, tmp_path)
    assert (run := Run(tmp_path / "grid/1-base/seed-0")).curve.exists()
    assert same(run, train(tiny(updates=1), tmp_path / "alone"))


@pytest.fixture
def failing_ray(monkeypatch):
    """A stand-in for a connected Ray, whose tasks raise the errors in `failures` in turn."""
    from ray import exceptions

    def get(task):
        ray.tries += 1
        if ray.failures:
            raise ray.failures.pop()
        return task()

    def remote(function):
        ready = SimpleNamespace(remote=lambda *arguments: lambda: function(*arguments))
        return SimpleNamespace(options=lambda **resources: ready)

    ray = SimpleNamespace(
        exceptions=exceptions,
        failures=[],
        tries=0,
        is_initialized=lambda: True,
        cluster_resources=dict,
        put=lambda job: job,
        nodes=lambda: [{"Resources": {}}],
        remote=lambda max_retries: remote,
        wait=lambda tasks: (tasks[:1], tasks[1:]),
        get=get,
    )
    monkeypatch.setitem(sys.modules, "ray", ray)
    return ray


@pytest.mark.parametrize(
    ("name", "cause"),
    [("OutOfMemoryError", "ran out of memory"), ("NodeDiedError", "lost the node")],
)
def test_a_chunk_has_four_tries_in_all(failing_ray, name, cause):
    error = getattr(failing_ray.exceptions, name)("Ray's own words")
    failing_ray.failures = [error] * 3
    assert match("rule", "rule", games=4, rules=SHORT, ray="auto").games == 4
    failing_ray.failures, failing_ray.tries = [error] * 9, 0
    with pytest.raises(WizardError, match=f"died 4 times.*{cause}"):
        match("rule", "rule", games=4, rules=SHORT, ray="auto")
    assert failing_ray.tries == 4


def test_a_contest_that_connects_to_ray_also_disconnects(failing_ray):
    calls = []
    failing_ray.is_initialized = lambda: False
    failing_ray.init = lambda address, **_: calls.append(address)
    failing_ray.shutdown = lambda: calls.append(failing_ray.tries)
    assert match("rule", "rule", games=4, rules=SHORT, ray="auto").games == 4
    assert calls == ["auto", 1]


def test_other_failures_of_the_cluster_become_our_messages(failing_ray):
    failing_ray.failures = [failing_ray.exceptions.RaySystemError("the head is gone")]
    with pytest.raises(WizardError, match=r"Ray failed with RaySystemError: .*the head is gone"):
        match("rule", "rule", games=4, rules=SHORT, ray="auto")
