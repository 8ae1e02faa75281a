"""torchrun's rendezvous listens on every interface, so it runs in a network namespace."""

import os
import subprocess
import sys
import time

import pytest

from helpers import ROOT, python

# A user's learner, encoder and network, which has dropout and batch norm.
PARTS = {"learner": "Peeking", "encoder": "with_trump", "network.kind": "Remembers"}
SPECS = [f"--{role}={ROOT}/tests/train/users_parts.py:{name}" for role, name in PARTS.items()]
FLAGS = "--carry-scores --updates 12 --episodes 16 --checkpoint-interval 2 --network.width 8"
FLAGS += " --optimizer.steps 2 --rules.schedule 1 3 --evaluation.games 8 --out"
COMMAND = ["-m", "wizard_cli", "train", "quick", *SPECS, *FLAGS.split()]


def under_torchrun():
    launch = "-m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node 2"
    python(*launch.split(), *COMMAND, "torchrun", env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"})


@pytest.mark.skipif(sys.platform != "linux", reason="needs a network namespace")
def test_torchrun_equals_local_workers_that_were_killed_and_resumed(tmp_path):
    # These are imported here, so that the namespace's own process need not load torch.
    from isolated import run_isolated
    from train.tiny_runs import same
    from wizard_train import Run, resume

    run_isolated(under_torchrun, tmp_path, allow_lookups=True)
    killed = Run(tmp_path / "killed")
    with subprocess.Popen([sys.executable, *COMMAND, killed.folder]) as process:
        while not killed.checkpoint.exists() and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert len(killed.metrics()) < 12
    assert same(resume(killed.folder), Run(tmp_path / "torchrun"))
