"""No bot can see or spoil another, or the results."""

import json
import os
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from wizard_agents import BotError, load
from wizard_agents.arena import Results, match, tournament
from wizard_agents.hosting.agent import Seats
from wizard_cli import main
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
AS_A_PROGRAM = """
import json, sys, types
for message in map(json.loads, sys.stdin):
    if "legal" in message:
        print(bot(types.SimpleNamespace(**message)), flush=True)
"""


def test_two_versions_of_a_bot_and_a_program_each_run_their_own_modules_on_a_worker(write):
    for version, bid, way in (("new", 2, "at the top"), ("old", 0, "by a computed name")):
        write(f"{version}/strategy.py", f"BID = {bid}")
        write(f"{version}/bot.py", IMPORTS[way] + BIDS_ITS_WISH)
    write("strategy.py", "BID = 1")
    write("program.py", IMPORTS["at the top"] + BIDS_ITS_WISH + AS_A_PROGRAM)
    program = f"P=program(command={[sys.executable, '-S', 'program.py']})"
    options = QUICK | {"rules": Rules(players=3, schedule=(3,)), "games": 6, "chunk": 3}
    rows = tournament(["new/bot.py:bot", "old/bot.py:bot", program], workers=2, **options).rows()
    bids = rows.groupby("entrant", observed=True)["bid"].agg(set).to_dict()
    assert bids == {"new/bot.py:bot": {2}, "old/bot.py:bot": {0}, "P": {1}}


def test_a_changed_import_is_noticed_on_resume(write):
    write("bot.py", IMPORTS["at the top"] + BIDS_ITS_WISH)
    write("strategy.py", "BID = 1")
    match("bot.py:bot", "rule", out="out", in_process=True, **QUICK)
    write("strategy.py", "BID = 2")
    with pytest.raises(WizardError, match="have changed"):
        match("bot.py:bot", "rule", out="out", in_process=True, **QUICK)


def test_prints_children_and_chdir_leave_the_output_and_the_results_alone(write, capfd):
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
    command = "match sub/bot.py:bot rule --games 4 --schedule 1 --json --out out --spot-checks 0"
    main(command.split())
    out, err = capfd.readouterr()
    assert json.loads(out)["games"] == Results("out").games == 4
    assert {"musing", "thinking"} <= set(err.split())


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
    options = {"in_process": "raise" in line, "time_limit": 0.3 if "range" in line else None}
    with pytest.raises(BotError, match=f"seat 2: bot.py:bot {message}"):
        match("bot.py:bot", "rule", out="out", **options, **QUICK)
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


def test_a_label_is_the_name_in_rows_records_and_reports(wizard, quick_reports):
    flags = "--games 24 --schedule 2 --regret-bids 0 --records --out out"
    wizard(f"tournament Ours=heuristic Theirs=zero+rule {flags}")
    assert set(Results("out").rows()["entrant"]) == {"Ours", "Theirs"}
    assert set(load_records(next(Path("out/records").iterdir()))[0].names) == {"Ours", "Theirs"}
    assert "Ours is heuristic-v1." in Path("out/report.html").read_text()


@pytest.mark.parametrize("spec", ["champion=rule", "Heuristic-v1=random", "=rule", "a\tb=rule"])
def test_a_label_cannot_mislead(spec):
    with pytest.raises(WizardError, match="label"):
        load(spec)


def test_one_label_cannot_stand_for_two_agents(tmp_path):
    with pytest.raises(WizardError, match="A is the label of both"):
        tournament(["A=rule", "A=random"], out=tmp_path / "out", **QUICK)
    assert not (tmp_path / "out").exists()


def test_a_host_loads_no_library_that_its_bot_does_not(write):
    write(
        "bot.py",
        """
        import sys
        from wizard_agents import Player, Turn
        assert not {"pydantic", "pandas", "scipy", "numba", "loky"} & set(sys.modules)
        def bot(turn): return turn.legal[0]
        """,
    )
    assert load("bot.py:bot").kind == "function"


def test_an_answer_that_was_never_collected_is_not_taken_for_the_next():
    bot = load(lambda turn: turn.legal[-1])
    earlier, later = Tables(8, THREE, seed=1), Tables(8, THREE, seed=2)
    for _ in range(6):
        later.step(later.view().legal.argmax(1))
    rows = np.arange(8)
    bot.ask(earlier.view(), earlier.noise(), Seats(rows, earlier.seat, rows, None))
    view = later.view()
    assert bot.act(view, later.noise()).tolist() == [row.nonzero()[0][-1] for row in view.legal]
