"""Signals, workers, and the hints that a stopped command leaves."""

import io
import os
import shlex
import signal
import subprocess
import sys
import time
import tomllib

import psutil
import pytest

from helpers import ROOT, python
from wizard_cli import main
from wizard_cli.reporting import terminal

WIZARD = [sys.executable, "-m", "wizard_cli"]
STALLS = """
import pathlib, time
def bot(turn):
    pathlib.Path("asked").touch()
    while pathlib.Path("stall").exists():
        time.sleep(0.05)
    return turn.legal[0]
"""


def stalled(folder, *arguments):
    (folder / "bots.py").write_text(STALLS)
    (folder / "stall").touch()
    process = subprocess.Popen(
        [*WIZARD, *arguments],
        cwd=folder,
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    process.stdin.write("0\n")
    process.stdin.flush()
    while not (folder / "asked").exists() and process.poll() is None:
        time.sleep(0.05)
    return process


@pytest.mark.parametrize(
    "command",
    [
        "match bots.py:bot rule --games 4 --workers 2",
        "tournament bots.py:bot rule --games 8",
        "play --opponents bots.py:bot --seed 1",
    ],
)
@pytest.mark.usefixtures("quick_reports", "no_report")
def test_sigterm_stops_like_ctrl_c_with_a_hint_to_paste(tmp_path, monkeypatch, command):
    with stalled(tmp_path, *command.split(), "--schedule", "1", "--out", "it's a (b)") as process:
        os.killpg(process.pid, signal.SIGTERM)
        message = process.stderr.read()
    assert process.returncode == 143
    assert "Traceback" not in message
    (tmp_path / "stall").unlink()
    hint = shlex.split(message.rpartition("with: wizard")[2])
    assert "it's a (b)" in hint
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    assert main(hint) == 0


def test_hints_are_quoted_for_windows(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    hint = terminal.command_line("match", r"runs\a", "naive(shift=1)", r"C:\my runs")
    monkeypatch.undo()
    assert hint == r'wizard match runs\a "naive(shift=1)" "C:\my runs"'


def test_workers_end_without_pgrep_and_import_nothing_from_the_current_folder(tmp_path):
    (tmp_path / "random.py").write_text("open('ran', 'w')")
    command = "match rule random --games 8 --schedule 1 --workers 2 --json"
    bare = os.environ | {"PATH": str(tmp_path)}
    assert '"games": 8' in python("-P", *WIZARD[1:], *command.split(), env=bare, cwd=tmp_path)
    assert not (tmp_path / "ran").exists()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert any(needed.startswith("psutil") for needed in project["dependencies"])


def test_a_worker_ends_with_its_parent_where_getppid_never_changes():
    code = """
import os, sys
from wizard_agents.workers import _die_with
parent = int(sys.argv[1])
os.getppid = lambda: parent
print("watching", flush=True)
_die_with(parent)
"""
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=pipe) as parent:
        command = [sys.executable, "-c", code, str(parent.pid)]
        with psutil.Popen(command, stdout=pipe, stderr=pipe, text=True) as worker:
            try:
                assert worker.stdout.readline() == "watching\n"
                with pytest.raises(psutil.TimeoutExpired):
                    worker.wait(0.2)
                parent.kill()
                # A worker that crashed would also end with status 1, but not in silence.
                assert (worker.wait(30), worker.stderr.read()) == (1, "")
            finally:
                if worker.poll() is None:
                    worker.kill()
