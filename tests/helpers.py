import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from wizard_env import Rules, Tables, record

ROOT = Path(__file__).parents[1]
SAMPLES = ROOT / "tests" / "samples"
ACTIONS = Rules().action_names
SHORT = Rules(schedule=(1, 3, 4))

# Every option, at least once.
OPTIONS = [
    {"players": 3},
    {"players": 4},
    {"players": 5, "turned_wizard": "no_trump"},
    {"players": 6},
    {"dealer_bid": "no_even_sum", "schedule": (1, 2, 5)},
    {"dealer_bid": "championship", "schedule": "tournament", "players": 5},
    {"dealer_bid": "canadian", "schedule": (2, 1, 2, 3, 2)},
    {"bids": "hidden", "schedule": (1, 4)},
    {"bids": "delayed", "schedule": (3, 1, 3), "players": 3},
    {"clairvoyance": True, "schedule": (1, 2, 1, 1)},
    {"clairvoyance": True, "bids": "hidden", "ranks": 2, "players": 6},
    {"schedule": "maximus", "players": 6},
    {"wizards": 2, "jesters": 0, "players": 5},
    {"ranks": 2, "wizards": 1, "jesters": 1, "players": 3},
    {"ranks": 1, "wizards": 0, "jesters": 0},
]
EDITIONS = [
    {"edition": "20", "schedule": (1, 9), "players": 6, "dealer_bid": "no_even_sum"},
    {"edition": "25", "schedule": (2, 5), "ranks": 4, "bids": "hidden"},
    {"edition": "30", "schedule": (6, 1, 5), "ranks": 3, "players": 3, "bids": "delayed"},
    {"edition": "extreme", "schedule": (7, 2)},
]


def missing(reason):
    """Skips a test for want of a program. CI has them all, so there the test fails."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def each(options):
    return pytest.mark.parametrize("rules", [Rules(**one) for one in options], ids=str)


every_option, every_edition, every_game = each(OPTIONS), each(EDITIONS), each(OPTIONS + EDITIONS)


def random_actions(tables, rng):
    mask = tables.mask()
    return (mask * (1 + rng.random(mask.shape))).argmax(1)


def moments(tables, seed=0):
    """Yields before each step of random play."""
    rng = np.random.default_rng(seed)
    while not tables.done.all():
        yield tables
        tables.step(random_actions(tables, rng))


def finish(tables, seed=0):
    for _ in moments(tables, seed):
        pass
    return tables


def position(hands, turned="J", moves="", dealer=None, scores=None, spare=None, **options):
    """One table on a given deal, in which seat 0 bids first, after the comma-separated moves."""
    hands = [hand.split() for hand in hands]
    deal = {
        "dealer": len(hands) - 1 if dealer is None else dealer,
        "hands": hands,
        "turned": turned,
        "spare": spare,
    }
    if scores:
        deal["scores"] = scores
    tables = Tables.from_deals([deal], Rules(players=len(hands), **options))
    make(tables, moves)
    return tables


def make(tables, moves):
    for move in filter(None, moves.split(", ")):
        tables.step([tables.rules.action_names.index(move)])


def legal(tables, table=0):
    return set(tables.rules.vocabulary.legal_names(tables.mask()[table]))


def assert_agrees(play_round, tables, watch=None):
    """Plays at random, and then has a referee's `play_round` judge every move and score."""
    rules, seen = tables.rules, []
    for _ in moments(tables):
        seen.append((tables.seat, tables.mask()))
        if watch:
            watch(tables)
    for table, game in enumerate(record(tables)):
        scores, moments_ = [0] * rules.players, iter(seen)
        for round_ in game.rounds:
            judge, action = play_round(rules, round_.deal, scores), None
            for move, (seats, masks) in zip(round_.moves, moments_, strict=False):
                allowed = set(rules.vocabulary.legal_names(masks[table]))
                assert judge.send(action) == (seats[table], allowed)
                action = move.action
            with pytest.raises(StopIteration):
                judge.send(action)
        assert scores == tables.scores[table].tolist()


def python(*arguments, **options):
    """Runs a new interpreter and returns what it printed."""
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
