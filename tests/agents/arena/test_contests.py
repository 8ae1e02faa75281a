import json
import os
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest

from helpers import SHORT
from wizard_agents import BotError, folders, load
from wizard_agents.arena import Results, match, tournament
from wizard_env import Rules, WizardError, load_records, to_arrays

BOTS = """
import os, pathlib, time
HERE = pathlib.Path(__file__).parent

def careless(turn):
    return turn.rng.choice(turn.legal)

def dies_once(turn):
    if (HERE / "die").exists() and turn.round == 2:
        (HERE / "die").unlink(missing_ok=True)
        os._exit(1)
    return careless(turn)

def always_dies(turn):
    os._exit(1)

def stalls(turn):
    while (HERE / "stall").exists() and list(HERE.glob("out/rows/*1.parquet")):
        time.sleep(0.05)
    return careless(turn)

def raises(turn):
    assert turn.hand.count("W") < 2, "two Wizards"
    return careless(turn)

def cheats(turn):
    return "bid 9" if turn.hand.count("W") >= 2 else careless(turn)

def hangs(turn):
    while turn.hand.count("W") >= 2:
        try:
            time.sleep(9)
        except Exception:
            pass
    return careless(turn)

def rare(turn):
    assert turn.rng.random() > 0.01
    return careless(turn)

def raises_in_a_batch(view, noise):
    assert (view.hand[:, 52] < 2).all()
    return view.legal.argmax(1)
"""
SMALL = {"games": 240, "chunk": 24, "rules": SHORT, "seed": 1}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "bots.py").write_text(BOTS)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def rows(entrants, **options):
    """Only on workers do the bots get processes of their own, which take long to start."""
    return tournament(entrants, **SMALL | {"in_process": "workers" not in options} | options).rows()


def test_workers_and_the_order_of_entrants_change_no_row():
    entrants = ["champion", "random", "bots.py:careless", lambda turn: turn.legal[0], "heuristic"]
    # With one chunk, only one worker loads torch. The test of a dying worker has several.
    options = {"games": 80, "chunk": 240}
    on_a_worker = rows(entrants[::-1], workers=2, **options)
    pd.testing.assert_frame_equal(rows(entrants, **options), on_a_worker)


def test_chunks_change_no_row():
    pd.testing.assert_frame_equal(rows(["rule", "random"]), rows(["rule", "random"], chunk=100))


def test_a_dying_worker_costs_no_result(folder):
    expected = rows(["rule", "bots.py:dies_once"], games=72)
    (folder / "die").touch()
    pd.testing.assert_frame_equal(
        rows(["rule", "bots.py:dies_once"], games=72, workers=2), expected
    )
    assert not (folder / "die").exists()


def test_workers_that_keep_dying_stop_the_contest():
    with pytest.raises(WizardError, match=r"died 4 times.*always_dies"):
        rows(["rule", "bots.py:always_dies"], workers=2, games=24, in_process=True)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_tournament_resumes_to_the_same_rows(folder, stop):
    wizard = [sys.executable, "-m", "wizard_cli", "tournament", "--in-process"]
    flags = "rule bots.py:stalls --games 96 --chunk 24 --seed 1 --out out --schedule 1 3 4"
    (folder / "stall").touch()
    with subprocess.Popen([*wizard, *flags.split()], stderr=subprocess.PIPE, text=True) as process:
        while not list(folder.glob("out/rows/*1.parquet")) and process.poll() is None:
            time.sleep(0.05)
        os.kill(process.pid, stop)
        message = process.communicate()[1]
    assert ("--resume out" in message) == (stop == signal.SIGINT)
    assert Results("out").games == 48

    (folder / "stall").unlink()
    kept = {path: path.stat().st_mtime_ns for path in folder.glob("out/rows/*.parquet")}
    resumed = rows(["rule", "bots.py:stalls"], games=96, out="out")
    assert all(path.stat().st_mtime_ns == stamp for path, stamp in kept.items())
    pd.testing.assert_frame_equal(resumed, rows(["rule", "bots.py:stalls"], games=96))
    pd.testing.assert_frame_equal(pd.read_parquet("out/rows"), resumed)


@pytest.mark.parametrize(
    ("bot", "cause", "workers"),
    [
        ("raises", "raised AssertionError: two Wizards", 1),
        ("raises_in_a_batch", "raised AssertionError", 1),
        ("cheats", "answered 'bid 9'", 1),
        ("hangs", "took longer than 0.5 s", 1),
        ("hangs", "took longer than 0.5 s", 2),
    ],
)
def test_a_failing_bot_leaves_a_record_of_the_moment(bot, cause, workers):
    # With this seed, the first hand of two Wizards is in the third chunk.
    options = {"rules": Rules(schedule=(1, 2)), "seed": 41, "chunk": 16, "time_limit": 0.5}
    with pytest.raises(BotError, match=f"bots.py:{bot} {cause}"):
        tournament(["rule", f"bots.py:{bot}+rule"], out="out", workers=workers, **options)
    (game,) = load_records("out/failure.jsonl")
    view = game.replay().view()
    assert view.hand[0, 52] == 2
    assert game.names[view.seat[0]] == f"bots.py:{bot}+rule-v1"
    assert Results("out").games > 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 2}, "seed was 1, and is now 2"),
        ({"games": 12}, "games was 24, and is now 12, which is fewer"),
        ({"rules": Rules(schedule=(1, 3, 4), bids="hidden")}, "bids was open, and is now hidden"),
        ({}, "code or weights of bots.py:careless have changed"),
    ],
)
def test_resuming_with_other_settings_is_refused(folder, change, message):
    rows(["rule", "bots.py:careless"], games=24, out="out")
    (folder / "bots.py").write_text(BOTS + "\n" * (not change))
    with pytest.raises(WizardError, match=message):
        rows(["rule", "bots.py:careless"], **{"games": 24, "out": "out"} | change)


def test_a_failure_by_chance_is_reproduced_too():
    with pytest.raises(BotError) as failure:
        match("bots.py:rare", "rule", out="out", **SMALL)
    tables = load_records("out/failure.jsonl")[0].replay()
    with pytest.raises(BotError) as again:
        load("bots.py:rare").act(tables.view(), tables.noise())
    assert str(again.value) in str(failure.value)


def test_a_redefined_function_or_a_changed_data_file_is_another_agent(folder):
    def typed(index):
        return eval(f"lambda turn: turn.legal[{index}]")

    options = {"games": 4, "rules": SHORT, "out": "out"}
    options["in_process"] = True
    match(typed(0), "rule", **options)
    match(typed(0), "rule", **options)
    with pytest.raises(WizardError, match="have changed"):
        match(typed(-1), "rule", **options)

    (folder / "reads.py").write_text("def bot(turn, path): return turn.legal[0]")
    hashes = []
    for data in "ab":
        (folder / "data").write_text(data)
        hashes.append(load("reads:bot(path=data)", in_process=True).hashes)
    assert hashes[0] != hashes[1]


def test_a_folder_in_use_is_left_alone(folder):
    with pytest.raises(WizardError, match="in use for something else"):
        match("rule", "rule", out=folder)
    with folders.locked(folder / "out"), pytest.raises(WizardError, match="another process"):
        match("rule", "rule", out="out")


def test_damaged_rows_are_named(folder):
    results = match("rule", "rule", out="out", **SMALL)
    (folder / "out/rows/part-0000003.parquet").write_bytes(b"PAR1")
    with pytest.raises(WizardError, match=r"part-0000003\.parquet is damaged"):
        results.standings()


def test_kept_games_agree_with_the_rows():
    results = match("rule", "random", out="out", records=True, games=8, rules=SHORT)
    (results.folder / "failure.jsonl").write_text("stale")
    games = load_records("out")
    totals = results.rows().pivot_table("points", "game", "seat", "sum")
    assert [list(game.scores) for game in games] == totals.to_numpy().tolist()
    assert [game.names.index("rule-v1") for game in games] == [0, 1, 2, 3] * 2
    assert to_arrays(games).games.max() == 7


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tournament(["rule"]), "number of entrants"),
        (lambda: tournament("rule"), "a list of agents"),
        (lambda: match("rule", "rule", games=0), "games: input should be greater"),
        (lambda: match("rule", "rule", gmaes=4), "did you mean 'games'"),
        (lambda: match("rule", "rule", records=True), "need a folder"),
        (lambda: match("rule", "rule", chunk=10**9), "chunk: input should be less"),
        (lambda: Results("."), "holds no results"),
    ],
)
def test_misuse_is_named(call, message):
    with pytest.raises(WizardError, match=message):
        call()


@pytest.mark.parametrize(("key", "value"), [("games", "8"), ("chunk", 0), ("kind", "league")])
def test_a_manifest_with_a_wrong_setting_is_refused_by_name(tmp_path, key, value):
    out = tmp_path / "match"
    settings = match("rule", "random", rules=SHORT, games=4, out=out).settings
    (out / "results.json").write_text(json.dumps(settings | {key: value}))
    with pytest.raises(WizardError, match=f"results.json: {key}: "):
        Results(out)
