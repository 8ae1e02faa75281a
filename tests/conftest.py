import gc
import os
import signal
import tempfile

import pytest

from wizard_cli import main

os.environ.setdefault("OMP_NUM_THREADS", "1")
# What the tests' imaginary user has trusted must not be noted for the real one.
_STATE = tempfile.TemporaryDirectory(prefix="wizard-state-")
os.environ["XDG_STATE_HOME"] = _STATE.name
# A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Imports, pandas and matplotlib make so many objects that the collector would run all the time.
gc.set_threshold(200_000)


def pytest_collection_finish():
    # With all the libraries imported, each full garbage collection would take about a second.
    gc.freeze()


@pytest.fixture
def wizard(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder. Returns its output, or its error if it is to fail."""
    monkeypatch.chdir(tmp_path)

    def run(command, status=0):
        try:
            code = main(command.split())
        except SystemExit as stop:
            code = stop.code
        out, err = capsys.readouterr()
        assert code == status, err
        return err if status else out

    return run


@pytest.fixture(autouse=True)
def no_curves(request, monkeypatch):
    """Drawing takes longer than a tiny run does, so only tests with the fixture `curves` draw."""
    if "curves" not in request.fixturenames:
        monkeypatch.setattr("wizard_train.runs.curves.save_curves", lambda runs, path: path)


@pytest.fixture
def curves():
    """Runs draw their curve.png."""


@pytest.fixture
def no_report(monkeypatch):
    """`wizard tournament` prints its tables, and writes no report."""
    monkeypatch.setattr("wizard_cli.commands.contests.tournament.write_report", lambda *_: "")


@pytest.fixture
def quick_reports(monkeypatch):
    """Reports resample little, and make their figures without rendering them."""
    monkeypatch.setattr("wizard_agents.arena.ratings.RESAMPLES", 3)
    monkeypatch.setattr("wizard_cli.reporting.page.render", lambda *_: b"<svg/>")
