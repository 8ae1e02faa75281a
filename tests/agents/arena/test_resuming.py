"""Stored games answer only for the bot that played them, and a slow bot's answers are kept."""

import json
import shlex
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from helpers import SAMPLES
from wizard_agents import BotError, Player
from wizard_agents.arena import Results, match
from wizard_agents.hosting import python_bot
from wizard_env import Rules, WizardError

# Most of these run the bot in this process, as starting others is slow and changes nothing here.
HERE = {"rules": Rules(schedule=(2, 3)), "games": 8, "in_process": True}
TUNED = """
import pathlib, random
def bot(turn):
    shift = pathlib.Path("shift.txt").read_text()
    if shift == "fail" or (shift == "0 for now" and list(pathlib.Path().glob("results/*/rows/*"))):
        raise OSError("no more")
    if shift.startswith("random"):
        return SAMPLER.choice(turn.legal)
    return turn.legal[int(shift[0]) % len(turn.legal)]
SAMPLER = random.Random(0)
"""
FLAGS = "--schedule 2 3 --in-process"


@pytest.fixture(autouse=True)
def shift(tmp_path, monkeypatch, no_report):
    monkeypatch.chdir(tmp_path)
    Path("tuned.py").write_text(TUNED)
    Path("shift.txt").write_text("0")
    return Path("shift.txt").write_text


def test_a_finished_folder_that_was_not_named_never_answers_for_a_bot(wizard, shift):
    command = f"compare tuned.py:bot fair --play rule --games 80 --json {FLAGS}"
    first = json.loads(wizard(command))
    assert json.loads(wizard(command)) == first
    shift("2")
    assert json.loads(wizard(command))["difference"]["mean"] < first["difference"]["mean"] - 10
    assert len(list(Path("results").iterdir())) == 3


@pytest.mark.parametrize(("later", "folders", "reused"), [("0", 1, True), ("1", 2, False)])
def test_an_unfinished_one_goes_on_only_if_the_bot_repeats_its_games(
    wizard, shift, caplog, later, folders, reused
):
    command = f"tournament tuned.py:bot rule --games 16 --chunk 8 {FLAGS}"
    shift("0 for now")
    assert "Continue with: wizard tournament --resume results" in wizard(command, status=1)
    shift(later)
    wizard(command)
    assert len(list(Path("results").iterdir())) == folders
    assert ("Reused 8 stored games" in caplog.text) == reused


@pytest.mark.parametrize("use", ["a file", "finished from Python"])
def test_the_folder_of_a_stopped_match_is_not_removed_once_its_user_has_used_it(wizard, shift, use):
    command = f"match tuned.py:bot rule --games 8 {FLAGS}"
    shift("fail")
    wizard(command, status=1)
    (folder,) = Path("results").iterdir()
    shift("0")
    if use == "a file":
        (folder / "notes.txt").write_text("mine")
    else:
        match("tuned.py:bot", "rule", out=folder, **HERE)
    before = set(folder.rglob("*"))
    wizard(command)
    assert set(folder.rglob("*")) == before


def test_a_named_folder_is_refused_and_left_alone_after_a_change_that_no_hash_shows(monkeypatch):
    Path("env.py").write_text(
        "import os\nN = int(os.environ['N'])\ndef bot(turn): return turn.legal[-N]"
    )
    options = HERE | {"in_process": False, "out": "out"}
    monkeypatch.setenv("N", "0")
    match("env.py:bot", "rule", **options)
    before = {path: path.read_bytes() for path in Path("out").rglob("*.*")}
    monkeypatch.setenv("N", "1")
    with pytest.raises(WizardError, match=r"env\.py:bot no longer plays as it did in out"):
        match("env.py:bot", "rule", **options | {"games": 16})
    assert before == {path: path.read_bytes() for path in Path("out").rglob("*.*")}


@pytest.mark.parametrize("sealed", [False, True])
def test_a_closure_counts_whether_or_not_it_was_spot_checked(sealed):
    def play(place):
        options = HERE | {"spot_checks": 256 * (not sealed), "out": "out"}
        return match(lambda turn: turn.legal[place], "rule", **options)

    assert play(0).rows().equals(play(0).rows())
    with pytest.raises(WizardError, match="no longer plays"):
        play(-1)


@pytest.mark.parametrize("spot_checks", [0, 256])
def test_a_bot_that_never_repeats_goes_on_only_in_a_named_folder(shift, caplog, spot_checks):
    shift("random")
    options = HERE | {"out": "out", "spot_checks": spot_checks}
    match("tuned.py:bot", "rule", **options)
    with pytest.raises(WizardError, match=r"does not repeat its moves.*name it as --out"):
        match("tuned.py:bot", "rule", out_is_named=False, **options | {"games": 16})
    assert match("tuned.py:bot", "rule", **options | {"games": 16}).games == 16
    assert "Reused 8 stored games from out." in caplog.messages


def test_a_bot_that_has_become_random_is_not_taken_for_one_that_always_was(shift):
    match("tuned.py:bot", "rule", out="out", **HERE)
    shift("random")
    with pytest.raises(WizardError, match="no longer plays"):
        match("tuned.py:bot", "rule", out="out", **HERE)


@pytest.mark.parametrize("version", [3, 4])
def test_a_stored_sample_is_checked_and_grows(shift, version):
    shutil.copytree(SAMPLES / f"results-v{version}", "old")
    shutil.copy("old/.tuned.py", "tuned.py")
    options = HERE | {"games": 16, "illegal": "replace"}
    shift("1")
    with pytest.raises(WizardError, match="no longer plays"):
        match("tuned.py:bot", "rule", out="old", **options)
    shift("0")
    assert Results("old").settings["version"] == version
    assert len(Results("old").rejected()) == (8 if version == 4 else 0)
    grown = match("tuned.py:bot", "rule", out="old", **options)
    assert grown.rows().equals(match("tuned.py:bot", "rule", **options).rows())
    assert grown.answers().loc["tuned.py:bot", "replaced"] == 16


class Flaky:
    """Counts a slow bot's calls, and fails at one of them."""

    def __init__(self, fail_at=None):
        self.calls, self.fail_at = 0, fail_at

    def __call__(self):
        self.calls += 1
        if self.calls == self.fail_at:
            raise OSError("429")


def function_with(tick):
    def bot(turn):
        tick()
        return turn.rng.choice([*turn.legal, "pass"]) if not turn.rejection else turn.legal[0]

    return bot


def player_with(tick, keeps=list):
    class Bot(Player):
        """Its play depends on its first hand, on its count of turns, and on the rounds' ends."""

        def __init__(self):
            self.notes, self.other = [], keeps()

        def act(self, turn):
            tick()
            self.notes.append(turn.hand)
            return turn.legal[(len(self.notes) + len(str(self.notes[0]))) % len(turn.legal)]

        def round_over(self, turn):
            self.notes += [self.notes[-1]] * turn.tricks[turn.seat]

    return Bot


def player_with_a_lock(tick):
    return player_with(tick, threading.Lock)


@pytest.fixture
def all_are_slow(monkeypatch):
    monkeypatch.setattr(python_bot, "SLOW_SECONDS", 0)
    monkeypatch.setattr("wizard_agents.hosting.agent._WARM_UP", 0)


@pytest.mark.parametrize(
    ("make", "is_a_strangers", "asks_again"),
    [
        (function_with, True, False),
        (player_with, False, False),
        (player_with, True, True),  # A stranger's pickles are never loaded.
        (player_with_a_lock, False, True),
    ],
)
def test_a_slow_bots_answers_are_replayed_and_the_rows_are_those_of_one_go(
    all_are_slow, monkeypatch, make, is_a_strangers, asks_again
):
    options = HERE | {"rules": Rules(schedule=(3, 4, 5)), "games": 24, "retries": 1}
    options |= {"spot_checks": 0}
    whole = match(make(all_calls := Flaky()), "rule", **options)
    with pytest.raises(BotError, match="429"):
        match(make(Flaky(fail_at=300)), "rule", out="out", **options)
    (journal,) = Path("out/unfinished").iterdir()
    journal.write_bytes(journal.read_bytes()[:-5])  # as after a kill
    if is_a_strangers:
        monkeypatch.setenv("XDG_STATE_HOME", str(Path("stranger").absolute()))
    resumed = match(make(later := Flaky()), "rule", out="out", **options)
    assert resumed.rows().equals(whole.rows())
    assert resumed.answers()["decisions"].equals(whole.answers()["decisions"])
    assert (later.calls > all_calls.calls - 230) == asks_again
    assert not journal.exists()


def test_saved_answers_of_another_bot_are_refused(all_are_slow):
    def play(place, tick):
        match(lambda turn: tick() or turn.legal[place], "rule", out="out", **HERE)

    with pytest.raises(BotError):
        play(0, Flaky(fail_at=40))
    with pytest.raises(WizardError, match="no longer plays"):
        play(-1, Flaky())


def test_without_a_folder_the_answers_are_kept_and_their_place_is_told(all_are_slow, caplog):
    with pytest.raises(BotError):
        match(function_with(Flaky(fail_at=40)), "rule", retries=1, **HERE)
    folder = caplog.messages[-1].split("'")[1]
    match(function_with(Flaky()), "rule", out=folder, retries=1, **HERE)
    assert "and the saved moves of 8 unfinished games" in caplog.messages[-1]
    shutil.rmtree(folder)


def test_a_kill_loses_no_answer_that_has_arrived_and_the_same_command_goes_on(wizard, caplog):
    Path("slow.py").write_text(
        "import os, time\n"
        "def bot(turn):\n"
        "    with open('calls', 'a') as file: file.write('.')\n"
        "    if (n := os.path.getsize('calls')) < 31: time.sleep(60 if n == 30 else 0.01)\n"
        "    return turn.legal[0]\n"
    )
    Path("calls").touch()
    command = "-m wizard_cli match slow.py:bot rule --games 8 --schedule 2 3"
    with subprocess.Popen([sys.executable, *command.split()]) as process:
        while process.poll() is None and len(Path("calls").read_text()) < 30:
            time.sleep(0.02)
        process.kill()
    (folder,) = Path("results").iterdir()
    last = json.loads(next(folder.glob("unfinished/*")).read_text().splitlines()[-1])
    assert last["counts"] == [{"decisions": 29}]
    wizard(command.removeprefix("-m wizard_cli"))
    assert "and the saved moves of 8 unfinished games" in caplog.messages[-1]
    assert not Path("results").exists()


@pytest.mark.parametrize(("memory", "asks_again"), [("0", False), ("turns[key]", True)])
def test_a_program_is_shown_its_turns_again_if_it_needs_them(all_are_slow, memory, asks_again):
    Path("program.py").write_text(
        "import collections, json, os, sys\n"
        "turns = collections.Counter()\n"
        "for turn in map(json.loads, sys.stdin):\n"
        "    if legal := turn.get('legal'):\n"
        "        if turn['round'] == 3 and os.path.exists('fail'): sys.exit(1)\n"
        "        turns[key := turn['key']] += 1\n"
        "        with open('calls', 'a') as file: file.write('.')\n"
        f"        print(legal[{memory} % len(legal)], flush=True)\n"
    )
    spec = f"program(command={shlex.join([sys.executable, '-S', 'program.py'])!r})"
    options = {"rules": Rules(schedule=(4, 5, 2)), "games": 40}
    Path("fail").touch()
    with pytest.raises(BotError):
        match(spec, "rule", out="out", **options)
    Path("fail").unlink()
    Path("calls").unlink()
    resumed = match(spec, "rule", out="out", **options).rows()
    assert (len(Path("calls").read_text()) > 400) == asks_again
    assert resumed.equals(match(spec, "rule", **options).rows())


def test_a_contest_that_an_illegal_answer_stopped_goes_on_with_retries(all_are_slow, wizard):
    Path("bot.py").write_text(
        "def bot(turn): return 'pass' if turn.round == 2 and not turn.rejection else turn.legal[0]"
    )
    assert "answered 'pass'" in wizard(f"match bot.py:bot rule --games 4 --out m {FLAGS}", status=1)
    wizard("tournament --resume m --retries 1 --in-process")
    assert (Results("m").settings["illegal"], Results("m").games) == ("retry", 4)


def test_equal_players_seldom_get_a_winner_however_often_their_contest_grows():
    from wizard_agents.arena import intervals

    rng, winners = np.random.default_rng(0), np.zeros(2)
    for _ in range(1000):
        gaps = rng.normal(size=25 * 3**5)
        p = np.array([intervals.p_value(gaps[: 25 * 3**look]) for look in range(6)])
        shares = np.array([intervals.share_of_alpha(look + 1) for look in range(6)])
        winners += (p < intervals.ALPHA).any(), (p / shares < intervals.ALPHA).any()
    assert winners[0] > 150
    assert winners[1] <= 80


def test_a_grown_contest_allows_for_its_earlier_looks(wizard):
    options = {"rules": Rules(schedule=(2,)), "games": 120}
    plain = match("rule", "zero", **options).differences().iloc[0]
    for games in (40, 80):
        match("rule", "zero", out="out", **options | {"games": games})
    wizard("tournament --resume out --undo")
    grown = match("rule", "zero", out="out", **options).differences()
    assert grown.attrs["looks"] == 3
    assert grown["p"].iloc[0] == pytest.approx(min(30 * plain["p"], 1))
    assert grown["difference_low"].iloc[0] < plain["difference_low"]
    assert "corrected for 3 looks" in wizard("tournament --resume out")
    assert "cannot change: games" in wizard("tournament --resume out --undo --games 8", status=1)
