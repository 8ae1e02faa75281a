"""No process of a user's bot is shown two hands of one deal, or one deal twice."""

import importlib
import shlex
import sys
import threading
from collections import Counter
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from wizard_agents import load
from wizard_agents.arena import compare, match, tournament
from wizard_agents.hosting import agent as user_agent
from wizard_agents.seating import Seating
from wizard_env import Rules, Tables, WizardError

SIX = Rules(schedule=(6,), turned_wizard="no_trump")
# Each kind notes every hand that it bids on, in a file for its process.
SPIES = """
import json, os, sys

def note(kind, hand):
    with open(f"{kind}-{os.getpid()}.seen", "a") as file:
        print(*sorted(hand), file=file)

def function(turn, kind="function"):
    if turn.phase == "bid":
        note(kind, turn.hand)
    return turn.legal[0]

def batched(view, noise):
    for hand in view.hand[view.phase == 1]:
        note("batched", [c for c, n in zip(view.rules.action_names, hand) for _ in range(n)])
    return view.legal.argmax(1)

if __name__ == "__main__":
    for message in map(json.loads, sys.stdin):
        if "legal" in message:
            if message["phase"] == "bid":
                note("program", message["hand"])
            print(message["legal"][0], flush=True)
else:
    import wizard_agents

    class Player(wizard_agents.Player):
        def act(self, turn):
            return function(turn, "player")
"""
PROGRAM = f"program(command={shlex.join([sys.executable, '-S', 'spies.py'])!r})"


@pytest.fixture(autouse=True)
def spies(write, monkeypatch):
    write("spies.py", SPIES)
    monkeypatch.syspath_prepend(Path.cwd())
    yield
    for name in ("spies", "tuned", "settings"):
        sys.modules.pop(name, None)


def an_object():
    function = importlib.import_module("spies").function
    return lambda turn: function(turn, "object")


def hands_of(seed=0, stream="play"):
    """The number of the deal that each hand belongs to."""
    hands = Tables(200, SIX, seed, stream=stream).privileged().hands
    names = np.array(SIX.action_names[: hands.shape[-1]])
    return {" ".join(sorted(names.repeat(h))): (stream, i) for i, d in enumerate(hands) for h in d}


def most_sights(deals):
    """By kind, how often one process has seen one deal, at most."""
    most = Counter()
    for path in Path().glob("*.seen"):
        seen = Counter(deals[hand] for hand in path.read_text().splitlines())
        kind = path.name.partition("-")[0]
        most[kind] = max(most[kind], *seen.values())
    return most


def test_no_kind_of_bot_sees_a_deal_twice_in_a_tournament_or_when_it_grows():
    entrants = ["spies.py:function", "spies.py:batched", "spies.py:Player", an_object()]
    # The chunks cut through deals, and the growth plays stored games again.
    for games in (20, 28):
        tournament(entrants, rules=SIX, games=games, chunk=12, out="out")
    assert most_sights(hands_of()) == dict.fromkeys(["function", "batched", "player", "object"], 1)


@pytest.mark.parametrize("sealed", [False, True])
def test_nor_does_a_program_that_fills_the_table(sealed):
    rows = match("rule", PROGRAM, rules=SIX, games=8, sealed=sealed).rows()
    assert rows["deal"].nunique() == (8 if sealed else 2)
    assert most_sights(hands_of()) == {"program": 1}


def test_nor_does_a_shared_card_player_or_bidder_in_waves_of_few_processes(monkeypatch):
    options = {"rules": SIX, "games": 16, "against": "spies.py:function", "play": "rule"}
    monkeypatch.setattr(user_agent, "_FORKS", 5)
    rows = compare("zero", "fair", **options).rows()
    assert most_sights(hands_of()) == {"function": 1}
    assert rows.equals(compare("zero", "fair", in_process=True, **options).rows())
    assert most_sights(hands_of())["function"] > 4


def test_nor_does_a_bot_that_cannot_be_forked(write):
    write("threaded.py", f"{SPIES}\n    KEPT_OPEN = open(__file__)")
    bot, tables = load("threaded.py:function"), Tables(2, SIX, games=[0, 0])
    assert not bot.hosts.describe().can_fork
    seats = np.array([[0, 1, 1, 1], [1, 0, 1, 1]])
    Seating([bot, load("rule")], seats, tables.games).play(tables)
    assert most_sights(hands_of()) == {"function": 1}


def play_out(env, **reset):
    env.reset(**reset)
    while not env.unwrapped.tables.done.all():
        env.step(env.unwrapped.action_masks().argmax(-1))


def test_nor_does_an_opponent_in_an_environment():
    opponents = [an_object(), PROGRAM, bot := load(importlib.import_module("spies").Player)]
    env = gymnasium.make("Wizard-v0", opponents=opponents, rules=SIX)
    envs = gymnasium.make_vec(
        "WizardBid-v0", 3, opponents=bot, play=bot, rules=SIX, autoreset_mode="Disabled"
    )
    deal = Tables(1, SIX).history().deals[0][0].to_dict()
    for reset in ({"seed": 0}, {}, {"seed": 0}, {"options": {"deal": deal}}):
        play_out(env, **reset)
        play_out(envs, **reset)
    assert most_sights(hands_of()) == dict.fromkeys(["object", "program", "player"], 1)


def test_nor_does_an_opponent_in_training():
    from train.tiny_runs import tiny
    from wizard_train import train

    spy = "spies.py:function"
    evaluation = {"opponents": [spy], "games": 4, "interval": 1}
    config = tiny(rules=SIX, opponents={spy: 1}, updates=2, episodes=8, evaluation=evaluation)
    train(config, "run")
    deals = hands_of(config.seed, "training") | hands_of(config.seed, "selection")
    assert most_sights(deals) == {"function": 1}


def test_an_object_is_copied_with_what_was_set_in_its_module_and_again_for_each_game(write):
    write("settings.py", "LESS = 0")
    write(
        "tuned.py",
        """
        import functools
        BID = 0
        @functools.lru_cache
        def wish():
            from settings import LESS
            return BID - LESS
        def bot(turn): return turn.legal[wish() * (turn.phase == "bid")]
        """,
    )
    tuned = importlib.import_module("tuned")
    tuned.BID, importlib.import_module("settings").LESS = 3, 1
    env = gymnasium.make_vec("Wizard-v0", 1, opponents=tuned.bot, seat=0, rules=SIX)
    play_out(env, seed=0)
    assert env.unwrapped.tables.sheet().bids[0, 0, 1:].tolist() == [2, 2, 2]
    tuned.BID = 4
    env.step([0])  # This starts the next game.
    while not env.unwrapped.tables.done.all():
        env.step(env.unwrapped.action_masks().argmax(-1))
    assert env.unwrapped.tables.sheet().bids[0, 0, 1:].tolist() == [3, 3, 3]


def test_an_object_that_cannot_be_copied_runs_here_only_when_asked():
    lock = threading.Lock()

    def locking(turn):
        with lock:
            return turn.legal[0]

    with pytest.raises(WizardError, match=r"locking cannot be copied.*in_process=True"):
        match(locking, "rule", rules=SIX, games=4)
    answers = match(locking, "rule", rules=SIX, games=4, in_process=True).answers()
    assert answers.loc["locking", "in_process"] == 4 * 7


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_forks_draw_their_own_numbers_and_write_their_files_out(write):
    write(
        "bot.py",
        """
        import atexit, functools, os, random, numpy, pandas
        random.seed(0)
        unseeded, seeded = numpy.random.default_rng(), numpy.random.default_rng(0)
        log = functools.cache(lambda: open(f"{os.getpid()}.drawn", "w"))
        atexit.register(lambda: open(f"{os.getpid()}.ended", "w"))
        def bot(turn):
            numbers = (it.random() for it in (random, numpy.random, unseeded, seeded))
            print(os.getppid(), *numbers, file=log())
            return turn.legal[0]
        """,
    )
    for _ in range(2):
        match("bot.py:bot", "rule", rules=SIX, games=4, spot_checks=0)
    lines = [it.split() for path in Path().glob("*.drawn") for it in path.read_text().splitlines()]
    # There are two first hosts, each with four forks that make seven decisions.
    assert [len(set(column)) for column in zip(*lines, strict=True)] == [2, 28, 56, 56, 7]
    assert len(list(Path().glob("*.ended"))) == 2 * 5
