import hashlib

import numpy as np
import pytest

from helpers import ACTIONS, SHORT, every_option, moments, position
from wizard_agents import load
from wizard_agents.arena import match
from wizard_agents.seating import Seating
from wizard_env import Phase, Rules, Tables, View

BUILT_IN = [
    "random",
    "rule",
    "heuristic",
    "naive(jitter=1, follow=0.3, greedy=0.2, timid=0.2, careless=0.2, thrifty=0.5)",
    "zero",
    "fair",
    "champion",
]


def play(specs, tables):
    seats = np.add.outer(range(len(tables)), range(tables.rules.players)) % len(specs)
    Seating([load(spec) for spec in specs], seats).play(tables)
    return tables


def choice(spec, tables):
    return ACTIONS[load(spec).act(tables.view(), tables.noise())[0]]


@pytest.mark.filterwarnings("error")
@every_option
def test_every_bot_finishes_games_under_every_option(rules):
    # Single rounds side by side take far fewer steps than whole games.
    assert play(BUILT_IN, Tables(60, rules, hand_sizes=np.resize(rules.hand_sizes, 60))).done.all()
    sizes = np.resize(sorted(rules.hand_sizes)[1:2] or rules.hand_sizes, 4)
    thinkers = [f"{name}(worlds=2)" for name in ("simulate", "rollout", "search")]
    assert play([*thinkers, "random"], Tables(4, rules, hand_sizes=sizes)).done.all()


@pytest.mark.parametrize(
    "spec", [*BUILT_IN, "simulate(worlds=4)", "rollout(worlds=4)", "search(worlds=4)"]
)
def test_a_bot_plays_the_same_in_any_batch_and_from_observations_alone(spec):
    agent = load(spec)
    for tables in moments(Tables(5, hand_sizes=3)):
        (rows,) = (~tables.done).nonzero()
        view, noise = tables.view(rows), tables.noise()[rows]
        last = View.from_observations(
            view.observations[-1:], view.legal[-1:], view.rules, view.seat[-1:]
        )
        assert agent.act(view, noise)[-1] == agent.act(last, noise[-1:])[0]


@pytest.mark.parametrize(
    ("spec", "digest"),
    [
        ("random-v1", "d6c44516f0"),
        ("rule-v1", "278220f6f5"),
        ("heuristic-v1", "6c50483649"),
        ("champion-v1", "2fe86ef299"),
        ("champion-v2", "b5edbfd7f9"),
        ("search-v1(worlds=2)", "1dc9ea4ed7"),
        ("search-v2(worlds=2)", "5937455dc5"),
        ("search-v3(worlds=8)", "b9011ae1ec"),
        ("zero-v1", "535dfa7c2f"),
        ("fair-v1", "5ca781c810"),
        ("simulate-v1(worlds=2)", "3528789da8"),
        ("rollout-v1(worlds=2)", "3eb1df183b"),
        (
            "naive-v1(jitter=1, follow=0.3, greedy=0.2, timid=0.2, careless=0.2, thrifty=0.5)",
            "351614eeb5",
        ),
    ],
)
def test_a_released_name_keeps_its_play(spec, digest):
    assert play_digest(spec) == digest


def play_digest(spec):
    schedule = (2, 5) if spec.startswith(("rollout", "search")) else (1, 2, 6, 15)
    sheet = play([spec], Tables(6, Rules(schedule=schedule), seed=8)).sheet()
    return hashlib.sha256(str([sheet.bids.tolist(), sheet.tricks.tolist()]).encode()).hexdigest()[
        :10
    ]


@pytest.mark.parametrize("spec", [*BUILT_IN, "random+rule", lambda turn: turn.legal[0]])
def test_agents_take_batches_with_finished_tables(spec):
    agent, tables = load(spec), Tables(3, hand_sizes=[1, 3, 1])
    while not tables.done.all():
        tables.step(agent.act(tables.view(), tables.noise()))
    assert not agent.act(tables.view(), tables.noise()).any()


def test_random_is_uniform_over_legal_actions():
    tables = Tables(4000, Rules(turned_wizard="no_trump"), hand_sizes=3)
    counts = np.bincount(load("random").act(tables.view(), tables.noise()))[54:]
    assert counts == pytest.approx([1000] * 4, abs=100)


def test_rule_makes_as_many_bids_as_in_the_paper():
    paper = [84, 71, 59, 51, 48, 46, 44, 43, 42, 41, 41, 41, 41, 41, 40]
    tables = play(["rule"], Tables(2000, Rules(turned_wizard="no_trump")))
    sheet = tables.sheet()
    assert 100 * (sheet.bids == sheet.tricks).mean((0, 2)) == pytest.approx(paper, abs=3)
    assert tables.scores.mean() == pytest.approx(165, abs=6)


def test_naive_without_habits_is_rule():
    assert (play(["naive"], Tables(30)).scores == play(["rule"], Tables(30)).scores).all()


@pytest.mark.parametrize(
    ("habit", "sign"), [("shift=1", 1), ("scale=0.5", -1), ("greedy=1", -1), ("timid=1", 1)]
)
def test_habits_bias_the_bids(habit, sign):
    bias = match(f"naive({habit})", "rule", games=80, rules=Rules(schedule=(8,))).bidding()["bias"]
    assert sign * (bias.iloc[0] - bias.iloc[1]) > 0.2


@pytest.mark.parametrize(("spec", "least"), [("heuristic", 0.6), ("champion", 0.85)])
def test_strength_against_rule(spec, least):
    assert match(spec, "rule", games=300).summary()["win_share"]["mean"] > least


PUZZLES = {
    "a sure trick when 1 is barred": (
        (["R2 G3", "R3 G4", "Y5 G5", "W B13"], "B1", "bid 1, bid 0, bid 0"),
        {"dealer_bid": "no_even_sum"},
        "bid 2",
    ),
    "a Wizard is a trick": ((["W", "R2", "R3", "R4"], "B1"), {}, "bid 1"),
    "Jesters are none": ((["J J", "R2 G2", "R3 G3", "R4 G4"], "B1"), {}, "bid 0"),
    "shed the high card under a higher": (
        (["R13 G2", "R3 G4", "R4 G5", "R12 R1"], "B1", "bid 1, bid 0, bid 0, bid 0, R13, R3, R4"),
        {},
        "R12",
    ),
    "win with the card, keep the Wizard": (
        (["R9 G2", "R3 G4", "R4 G5", "R10 W"], "B1", "bid 0, bid 0, bid 0, bid 2, R9, R3, R4"),
        {},
        "R10",
    ),
    "throw a Wizard under a Wizard": (
        (["W G2", "R3 G4", "R4 G5", "W J"], "B1", "bid 1, bid 0, bid 0, bid 0, W, R3, R4"),
        {},
        "W",
    ),
    "name the strong suit": (
        (["R1 R2 R3", "Y1 Y2 Y3", "B1 B2 B3", "G13 G12 R4"], "W"),
        {},
        "trump G",
    ),
}


@pytest.mark.parametrize("spec", ["heuristic", "champion", "rollout", "search"])
@pytest.mark.parametrize("puzzle", PUZZLES)
def test_puzzles(spec, puzzle):
    deal, options, answer = PUZZLES[puzzle]
    assert choice(spec, position(*deal, **options)) == answer


@pytest.mark.parametrize("spec", ["heuristic", "simulate", "rollout"])
def test_bidding_blind(spec):
    assert choice(spec, position(["R5", "W", "G3"], "B1", clairvoyance=True)) == "bid 0"
    assert choice(spec, position(["R5", "J", "J"], "B1", clairvoyance=True)) == "bid 1"


def test_simple_bidders():
    tables = Tables(1, Rules(turned_wizard="no_trump"), hand_sizes=12)
    assert (choice("zero", tables), choice("fair", tables)) == ("bid 0", "bid 3")


def test_a_pair_bids_as_one_and_plays_as_the_other():
    for tables in moments(Tables(1, SHORT)):
        expected = "heuristic" if tables.phase[0] == Phase.PLAY else "random"
        assert choice("random+heuristic", tables) == choice(expected, tables)
