import json
import pickle
import shutil

import numpy as np
import pytest
import safetensors.torch
import torch
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from pettingzoo.utils.wrappers import TerminateIllegalWrapper

import wizard_agents
import wizard_env
from helpers import ACTIONS, SAMPLES, SHORT, position
from wizard_agents import Agent, BotError, policy
from wizard_agents.arena import match
from wizard_agents.seating import Seating
from wizard_env import Rules, Tables, WizardError

WEIGHTS = SAMPLES / "run-v1" / "weights.safetensors"
BOTS = """
from dataclasses import dataclass
from helper import LAST

def first(turn):
    return turn.legal[0].lower()

def nth(turn, n=0):
    return turn.legal[n]

def needs(turn, level):
    return turn.legal[level]

def echo(turn, text):
    return turn.legal[0]

def batched(view, noise):
    return view.legal.argmax(1)

@dataclass
class Last:
    place: int = LAST
    def act(self, view, noise):
        return [row.nonzero()[0][self.place] for row in view.legal]
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "my_bots.py").write_text(BOTS, encoding="utf-8-sig")
    (tmp_path / "helper.py").write_text("LAST = -1")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def load(spec):
    """These tests load hundreds of specs, and need no process for each."""
    return wizard_agents.load(spec, in_process=True)


def act(spec, tables=None):
    tables = tables or position(["R1 R2", "G1 G2", "B1 B2"])
    return ACTIONS[load(spec).act(tables.view(), tables.noise())[0]]


@pytest.mark.parametrize(
    ("spec", "name"),
    [
        ("rule", "rule-v1"),
        (" heuristic-v1 ", "heuristic-v1"),
        ("zero + rule", "zero-v1+rule-v1"),
        ("simulate(worlds=8,bids=2)", "simulate-v1(bids=2, worlds=8)"),
        ("naive(jitter=1e+1)+naive(shift=(+1))", "naive-v1(jitter=10.0)+naive-v1(shift=1)"),
        ("naive(shift=+1)+random", "naive-v1(shift=1)+random-v1"),
    ],
)
def test_full_names_load_again(spec, name):
    assert load(spec).name == load(name).name == name


@pytest.mark.parametrize(
    ("spec", "answer"),
    [
        ("my_bots.py:first", "bid 0"),
        ("my_bots.py:nth(n=1)", "bid 1"),
        ("my_bots.py:needs(level=true)", "bid 1"),
        ("my_bots.py:needs(level=false)", "bid 0"),
        ("my_bots.py:batched", "bid 0"),
        ("my_bots.py:Last", "bid 2"),
        ("my_bots.py:Last(place=1)+rule", "bid 1"),
        ("my_bots:Last", "bid 2"),
        ("my_bots.py:nth(n=1)+naive(shift=1)", "bid 1"),
        ("my_bots.py:nth(n=1)+my_bots.py:nth(n=2)", "bid 1"),
    ],
)
def test_users_agents(folder, spec, answer):
    assert act(spec) == answer


def test_a_bot_file_travels_with_its_agent(folder):
    packed = pickle.dumps(load("my_bots.py:nth(n=2)"))
    (folder / "my_bots.py").unlink()
    assert act(pickle.loads(packed)) == "bid 2"


@pytest.mark.parametrize("module", ["my_bots.py", "my_bots"])
@settings(
    max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture], deadline=None
)
@given(text=st.text("+()[]=,:'\"\\/ a\n", max_size=10))
@example(text="a+(b)")
@example(text="x)+rule(y=")
@example(text="my_bots.py:first")
def test_quoted_settings_may_hold_anything(folder, module, text):
    half = f"{module}:echo(text={text!r})"
    for spec in (half, f"{half}+naive-v1(shift=1)", f"naive-v1(shift=1)+{half}", f"{half}+{half}"):
        assert load(spec).name == spec
    assert load(half).hosts.code.settings == {"text": text}


@pytest.mark.parametrize("name", ["a+b", "c++ (v=2)", "Ann's (a+b)", "a(b", "a+b)", "x(a=1)+y"])
def test_odd_folders_in_every_place_of_a_spec(folder, name):
    shutil.copytree(WEIGHTS.parent, folder / name)
    for file in ("my_bots.py", "helper.py"):
        shutil.copy(folder / file, folder / name)
    halves = name, f"{name}/my_bots.py:echo(text='+(')", f"search-v1(network={name!r})"
    for half in halves:
        assert load(half).name == half
        for other in halves:
            pair = load(f"{half}+{other}")
            assert (pair.bidder.name, pair.player.name) == (half, other)


def test_a_file_under_the_home_folder_is_hashed(folder, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(folder))
    hashes = []
    for contents in ("one", "two", "one"):
        (folder / "table.txt").write_text(contents)
        hashes.append(load("~/my_bots.py:echo(text='~/table.txt')").hashes)
    assert hashes[0] == hashes[2] != hashes[1]


def test_paths_may_hold_pluses_and_brackets(folder):
    shutil.copytree(WEIGHTS.parent, folder / "a+b (old)")
    assert load("a+b (old)+rule").name == "a+b (old)+rule-v1"
    assert load(folder / "a+b (old)").hashes.keys() == {str(folder / "a+b (old)")}


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("heuristc", "did you mean 'heuristic'"),
        ("rule-v9", "did you mean 'rule-v1'"),
        ("", "not an agent"),
        ("rule+rule+rule", "BIDDER"),
        ("simulate(world=3)", "did you mean 'worlds'"),
        ("simulate(worlds=0)", "worlds must be"),
        ("simulate(1+2)", "name=value"),
        ("simulate(worlds='a+b)", "name=value"),
        pytest.param(f"naive(shift={'-' * 10_000}1)", "name=value", id="deep nesting"),
        ("simulate(3)", "name=value"),
        ("simulate(worlds=print(1))", "name=value"),
        ("my_bots.py", "my_bots.py:bot"),
        ("my_bots.py:frist", "did you mean 'first'"),
        ("my_bots.py:LAST", "not a function or an agent"),
        ("my_bots.py:needs", r"needs a setting, as in my_bots.py:needs\(level="),
        ("~nobody_here/run", "no such run folder"),
        ("missing.py:bot", "no such file"),
        ("no_such_package.bots:bot", "No module named"),
        ("runs/missing", "no such run folder"),
        (".", "not a run folder"),
    ],
)
def test_bad_specs(folder, spec, message):
    with pytest.raises(WizardError, match=message):
        load(spec)


def test_a_bot_file_that_does_not_compile(folder):
    (folder / "broken.py").write_text("\ndef bot(turn:\n")
    with pytest.raises(WizardError, match=r"SyntaxError.*line 2"):
        load("broken.py:bot")


def test_what_a_plain_function_is_told():
    turns = []
    moves = "trump Y, bid 1, bid 0, bid 2, R1, R2, W, G4"
    tables = position(["R1 B2", "R2 Y3", "W G4"], "W", moves, scores=[10, 0, -20])
    for _ in range(2):
        act(lambda turn: turns.append(turn) or "B2", tables)
    assert {name: value for name, value in vars(turns[0]).items() if name[0] != "_"} == {
        "rules": Rules(players=3),
        "players": 3,
        "phase": "play",
        "legal": ["B2"],
        "seat": 0,
        "dealer": 2,
        "round": 2,
        "hand_size": 2,
        "hand": ["B2"],
        "turned": "W",
        "trump": "Y",
        "bids": [1, 0, 2],
        "tricks": [0, 0, 1],
        "scores": [10, 0, -20],
        "shown": [None, None, None],
        "played": [[(0, "R1"), (1, "R2"), (2, "W")]],
        "trick": [(2, "G4")],
        "noise": tables.noise()[0],
        "rejection": None,
    }
    assert turns[0].rng.random() == turns[1].rng.random()


class Cheat(Agent):
    def act(self, view, noise):
        view.legal[:] = True
        return np.zeros(len(view), int)


@pytest.mark.parametrize(
    ("bot", "message"),
    [
        (lambda turn: 1 / 0, r"raised ZeroDivisionError: division by zero \(test_specs.py, line"),
        (lambda turn: exit(0), "raised SystemExit"),
        (lambda turn: None, "answered None; legal: bid 0, bid 1, bid 2"),
        (lambda turn: turn.legal, r"answered \['bid 0'"),
        (lambda turn: "bid 3", "answered 'bid 3'; legal"),
        (lambda view, noise: noise, "not 1 whole action numbers"),
        (lambda view, noise: [[1], [1, 2]], "ValueError"),
        (lambda view, noise: [-25], "answered action -25; legal"),
        (Cheat(), "Cheat answered action 0"),
    ],
)
def test_a_failing_bot_is_named(bot, message):
    with pytest.raises(BotError, match=message):
        act(bot)


def rewrite(path, tensors=None, **changes):
    with safetensors.safe_open(WEIGHTS, "pt") as file:
        header = json.loads(file.metadata()["wizard"]) | changes
    stored = safetensors.torch.load_file(WEIGHTS) | (tensors or {})
    safetensors.torch.save_file(stored, path, {"wizard": json.dumps(header)})


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(WEIGHTS.read_bytes()[:-9]), "cut off"),
        (lambda path: path.write_bytes(b""), "cut off"),
        (lambda path: torch.save({}, path), "not a safetensors file"),
        (
            lambda path: safetensors.torch.save_file({"a": torch.ones(1)}, path),
            "not in the wizard-weights",
        ),
        (lambda path: rewrite(path, version=3), "version 3 is newer than version 2"),
        (lambda path: rewrite(path, encoder=7), "encoder version 7; this release has version 1"),
        (lambda path: rewrite(path, network={"width": 9, "depth": 1, "head": 1}), "do not fit"),
        (lambda path: rewrite(path, network={"width": 10**9}), "width must be"),
        (lambda path: rewrite(path, {"value.bias": torch.tensor([np.nan])}), "not finite"),
        (lambda path: rewrite(path, rules={"ranks": 5}), "ranks=5.*these rules are the base game"),
    ],
)
def test_bad_weights(tmp_path, spoil, message):
    spoil(tmp_path / "w.safetensors")
    with pytest.raises(WizardError, match=message):
        match(tmp_path / "w.safetensors", "rule")


@pytest.mark.parametrize(
    "spec", ["random", "heuristic", WEIGHTS, lambda turn: turn.rng.choice(turn.legal)]
)
def test_a_policy_plays_an_aec_game_as_it_would_a_batch(spec):
    env = wizard_env.env(rules=SHORT)
    env.reset(seed=3)
    choose = policy(spec, env)
    for _ in env.agent_iter():
        env.step(choose(env.last()[0]))
    tables = Tables(1, SHORT, seed=3)
    Seating([load(spec)], np.zeros((1, 4), int)).play(tables)
    assert wizard_env.record(env.tables) == wizard_env.record(tables)


def test_a_policy_acts_on_the_observation_that_it_is_given():
    env = wizard_env.env()
    env.reset(
        options={"deal": {"dealer": 0, "hands": [["J"], ["W"], ["G1"], ["G2"]], "turned": "J"}}
    )
    seen, waiting = env.observe("player_1"), env.observe("player_2")
    env.reset(
        options={"deal": {"dealer": 1, "hands": [["W"], ["G1"], ["J"], ["G2"]], "turned": "J"}}
    )
    assert ACTIONS[policy("heuristic", env)(seen)] == "bid 1"
    with pytest.raises(WizardError, match="not to act"):
        policy("heuristic", env)(waiting)


@pytest.mark.parametrize("moves", range(4))
def test_a_policy_lets_the_seats_leave_a_game_that_a_wrapper_ended(moves):
    env = TerminateIllegalWrapper(wizard_env.env(), illegal_reward=-1)
    env.reset(seed=0)
    choose = policy("rule", env)
    for _ in range(moves):
        env.step(choose(env.last()[0]))
    env.step(ACTIONS.index("bid 20"))
    answers = []
    for _ in env.agent_iter():
        answers.append(choose(env.last()[0]))
        env.step(answers[-1])
    assert answers == [None] * 4
