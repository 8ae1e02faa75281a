"""No bot can see or spoil another, or the results."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from wizard_agents import BotError, load
from wizard_agents.agent import Seats
from wizard_agents.arena import Results, match, tournament
from wizard_env import Rules, Tables, WizardError, load_records

THREE = Rules(schedule=(3,))
QUICK = {"rules": THREE, "games": 8, "spot_checks": 0}
IMPORTS = {
    "at the top": "import strategy\ndef wish(): return strategy.BID",
    "by a computed name": "def wish(): return __import__('strat' + 'egy').BID",
}
BIDS_ITS_WISH = """
def bot(turn):
    return f"bid {wish()}" if turn.phase == "bid" else turn.legal[0]
"""


@pytest.mark.parametrize(("way", "workers"), [("at the top", 2), ("by a computed name", 1)])
def test_two_versions_of_a_bot_each_run_their_own_modules(write, way, workers):
    for version, bid in (("new", 2), ("old", 0)):
        write(f"{version}/strategy.py", f"BID = {bid}")
        write(f"{version}/bot.py", IMPORTS[way] + BIDS_ITS_WISH)
    rows = match("new/bot.py:bot", "old/bot.py:bot", workers=workers, chunk=4, **QUICK).rows()
    bids = rows.groupby("entrant", observed=True)["bid"].agg(set).to_dict()
    assert bids == {"new/bot.py:bot": {2}, "old/bot.py:bot": {0}}


def test_a_changed_import_is_noticed_on_resume(write):
    write("bot.py", IMPORTS["at the top"] + BIDS_ITS_WISH)
    write("strategy.py", "BID = 1")
    match("bot.py:bot", "rule", out="out", in_process=True, **QUICK)
    write("strategy.py", "BID = 2")
    with pytest.raises(WizardError, match="have changed"):
        match("bot.py:bot", "rule", out="out", in_process=True, **QUICK)


def test_prints_children_and_chdir_leave_the_output_and_the_results_alone(write):
    write(
        "sub/bot.py",
        """
        import os
        def bot(turn):
            os.chdir(os.path.dirname(__file__))
            print("musing")
            os.system("echo thinking")
            return turn.legal[0]
        """,
    )
    command = "match sub/bot.py:bot rule --games 4 --schedule 1 --json --out out"
    done = subprocess.run(
        [sys.executable, "-m", "wizard_cli", *command.split()], capture_output=True, text=True
    )
    assert json.loads(done.stdout)["games"] == Results("out").games == 4
    assert {"musing", "thinking"} <= set(done.stderr.split())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("os._exit(3)", "exited with status 3"),
        ("ctypes.string_at(0)", "was ended by signal"),
        ("raise asyncio.CancelledError", r"raised CancelledError \(bot.py, line 4\)"),
        ("sum(range(10**12))", "took longer than 0.3 s"),  # No signal interrupts this loop.
    ],
)
def test_a_failure_names_the_bot_and_keeps_the_very_game(write, line, message):
    write(
        "bot.py",
        f"""import asyncio, ctypes, os
def bot(turn):
    if turn.seat == 2 and len(turn.hand) == 2:
        {line}
    return turn.legal[0]
""",
    )
    with pytest.raises(BotError, match=f"seat 2: bot.py:bot {message}"):
        match("bot.py:bot", "rule", out="out", time_limit=0.3, **QUICK)
    view = load_records("out/failure.jsonl")[0].replay().view()
    assert (view.seat[0], view.hand.sum()) == (2, 2)


def test_a_match_without_a_folder_keeps_the_game_too(write, wizard):
    write("bot.py", "def bot(turn): return 'pass'")
    message = wizard("match bot.py:bot rule --games 4 --in-process", 1)
    (path,) = Path("results").glob("*/failure.jsonl")
    assert str(path) in message
    assert len(load_records(path)) == 1
    write("bot.py", "def bot(turn): return turn.legal[0]")
    wizard("match bot.py:bot rule --games 4 --schedule 1 --in-process")
    assert list(Path("results").iterdir()) == [path.parent]


def test_in_process_a_bot_runs_where_a_debugger_is(write):
    write("bot.py", "import os\ndef bot(turn): raise ValueError(os.getpid())")
    for in_process in (True, False):
        with pytest.raises(BotError) as caught:
            match("bot.py:bot", "rule", in_process=in_process, **QUICK)
        assert (f"ValueError: {os.getpid()} " in str(caught.value)) == in_process


def test_a_killed_contest_leaves_no_process_behind(write):
    write(
        "bot.py",
        """
        import pathlib, subprocess, sys
        def bot(turn):
            subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
            pathlib.Path("started").touch()
            sum(range(10**12))
        """,
    )
    command = [sys.executable, "-m", "wizard_cli", "match", "bot.py:bot", "rule", "--games", "4"]
    with psutil.Popen(command) as parent:
        while parent.poll() is None and not Path("started").exists():
            time.sleep(0.05)
        family = parent.children(recursive=True)
        parent.kill()
    assert len(family) >= 2
    _, left = psutil.wait_procs(family, 3)
    assert [process for process in left if process.status() != psutil.STATUS_ZOMBIE] == []


def test_a_label_is_the_name_in_rows_records_and_reports(wizard):
    wizard("tournament Ours=heuristic Theirs=zero+rule --games 24 --schedule 2 --records --out out")
    assert set(Results("out").rows()["entrant"]) == {"Ours", "Theirs"}
    assert set(load_records(next(Path("out/records").iterdir()))[0].names) == {"Ours", "Theirs"}
    assert "Ours is heuristic-v1." in Path("out/report.html").read_text()


@pytest.mark.parametrize("spec", ["champion=rule", "Heuristic-v1=random", "=rule", "a\tb=rule"])
def test_a_label_cannot_mislead(spec):
    with pytest.raises(WizardError, match="label"):
        load(spec)


def test_one_label_cannot_stand_for_two_agents():
    with pytest.raises(WizardError, match="A is the label of both"):
        tournament(["A=rule", "A=random"], **QUICK)


def test_an_answer_that_was_never_collected_is_not_taken_for_the_next(write):
    write("last.py", "def bot(turn): return turn.legal[-1]")
    bot, earlier, later = load("last.py:bot"), Tables(8, THREE, seed=1), Tables(8, THREE, seed=2)
    for _ in range(6):
        later.step(later.view().legal.argmax(1))
    rows = np.arange(8)
    bot.ask(earlier.view(), earlier.noise(), Seats(rows, earlier.seat, rows, None))
    view = later.view()
    assert bot.act(view, later.noise()).tolist() == [row.nonzero()[0][-1] for row in view.legal]
