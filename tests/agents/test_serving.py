"""`wizard engine`: an agent as a program."""

import io
import json
import shlex
import sys

import numpy as np
import pytest

from helpers import OPTIONS, moments
from wizard_agents import Agent, Player, load
from wizard_agents.hosting.turn import turns_of
from wizard_agents.seating import Seating
from wizard_agents.serving import MAX_REQUEST, answers
from wizard_env import Rules, Tables, WizardError, record

OWN_SCORING = {"scoring": "5 -1 -2/-3 7 0/-6 1 9", "schedule": (2, 1, 2)}
TURN = {
    "phase": "play",
    "seat": 2,
    "dealer": 0,
    "hand": ["G3", "B11"],
    "turned": "G6",
    "bids": [0, 1, 0, 0],
    "played": [[[1, "W"], [2, "Y12"], [3, "R13"], [0, "Y13"]]],
    "trick": [[1, "B3"]],
}
BID = {"phase": "bid", "seat": 1, "dealer": 0, "hand": ["R9", "W"], "turned": "R2"}
BID["bids"] = [None] * 3


def ask(agent, *requests):
    lines = [it if isinstance(it, bytes) else json.dumps(it).encode() for it in requests]
    return list(answers(agent, io.BytesIO(b"\n".join(lines)), Rules()))


class Witness(Agent):
    def act(self, view, noise):
        self.view, self.noise = view, noise
        return view.legal.argmax(1)


@pytest.mark.parametrize("options", [*OPTIONS, OWN_SCORING], ids=str)
def test_the_agent_gets_the_very_view_of_a_real_table(options):
    rules, witness = Rules(**options), Witness()
    for step, tables in enumerate(moments(Tables(1, rules, seed=2))):
        if tables.round[0] > 1 and tables.phase[0] and step % (1 + 4 * len(rules.hand_sizes)):
            continue
        view = tables.view()
        (answer,) = ask(witness, next(turns_of(view)).to_json() | {"noise": 0.25})
        assert answer == rules.action_names[view.legal.argmax()]
        for name in ("observations", "legal", "seat", "sheet_bids", "sheet_tricks", "sheet_points"):
            assert np.array_equal(getattr(witness.view, name), getattr(view, name)), name
        assert witness.noise.tolist() == [0.25]


def test_the_command_as_a_program_plays_the_games_of_its_agent():
    agent, rules = "naive(jitter=1)", Rules(schedule=(1, 3), players=3)
    command = shlex.join([sys.executable, "-m", "wizard_cli", "engine", agent])
    games = [Tables(3, rules) for _ in range(2)]
    for spec, tables in zip((f"program(command={command!r})", agent), games, strict=True):
        Seating([load(spec)], np.zeros((3, 3), int), shared=True).play(tables)
    assert record(games[0]) == record(games[1])


def test_only_turns_are_answered_and_in_the_callers_names_of_cards():
    others = {"type": "hello", "protocol": 1}, b" ", {"type": "round_over", "phase": "over"}
    american = BID | {"phase": "play", "hand": ["AS"], "turned": "2H", "bids": [0, 0, 0]}
    assert ask(load("rule"), *others, TURN, american) == ["B11", "AS"]


def test_details_are_given_on_request():
    (line,) = ask(load("champion(temperature=1)"), BID | {"details": True})
    details = json.loads(line)
    odds = np.exp(list(details["logits"].values()))
    assert list(details["probabilities"]) == ["bid 0", "bid 1", "bid 2"]
    assert list(details["probabilities"].values()) == pytest.approx(odds / odds.sum())
    assert abs(details["value"]) < 3
    (line,) = ask(load("rule"), TURN | {"details": True})
    assert json.loads(line) == {"action": "B11", "probabilities": {"B11": 1}} | {
        "logits": None,
        "value": None,
    }


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        (b'{"type": "turn", "ha', "not JSON"),
        (b"\xff\xfe", "not JSON"),
        (b"[1]", "one JSON object"),
        pytest.param(b"x" * 2 * MAX_REQUEST, "at most", id="long"),
        ({"type": "turn"}, "hand: field required"),
        (TURN | {"self": 1, "seat": "2"}, "seat: input should be a valid integer"),
        (TURN | {"dealer": 4}, "dealer must be a whole number from 0 to 3"),
        (TURN | {"seat": 3}, "seat must be 2, not 3"),
        (TURN | {"hand": ["G3", "R13"]}, "R13 is seen twice"),
        (TURN | {"hand": ["G3", "X\n9"]}, "not a card"),
        (TURN | {"trick": [[1, "X9"]]}, "'X9' is not a card"),
        (BID | {"hand": ["R9 W"]}, "'R9 W' is not a card"),
        (BID | {"players": 5}, "players must be 3, not 5"),
        ({"type": 3}, "type: input should be 'turn'"),
        (BID | {"type": "trun"}, "type: input should be 'turn'"),
        (TURN | {"bids": [0, None, 0, 0]}, "the bid of seat 1 (the first to bid)"),
        (TURN | {"trick": [[0, "B3"]]}, "the seats of the cards"),
        (TURN | {"legal": ["G3", "B11"]}, "legal must be ['B11']"),
        (TURN | {"scores": [0, 0]}, "scores must have one entry for each"),
        (TURN | {"noise": 1}, "noise"),
        (TURN | {"rules": {"edition": "30"}}, "base game"),
        (
            TURN | {"sheet": [{"round": 3} | dict.fromkeys(("bids", "tricks", "points"), [0] * 4)]},
            "sheet",
        ),
        (BID | {"bids": [None, None, 1]}, "not made yet"),
        (BID | {"phase": "trump"}, "phase must be bid"),
    ],
)
def test_a_bad_line_gets_one_error_line_and_the_next_is_answered(request_, cause):
    error, move = ask(load("rule"), request_, TURN)
    assert error.startswith("error: ")
    assert cause in error
    assert ("\n" in error, move) == (False, "B11")


@pytest.mark.parametrize("spec", [Player, "mixture(agents=['rule', 'zero'])"])
def test_an_agent_that_must_sit_through_games_is_refused_at_once(spec):
    with pytest.raises(WizardError, match="game"):
        ask(load(spec, in_process=True))
