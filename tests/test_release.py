"""What the release promised: its names and flags, and the values that it computed.

`samples/golden-v1.json` was made by the release. If a test here fails, the change is at fault:
new behaviour needs a new name or version.
"""

import hashlib
import inspect
import json
import pkgutil
import re
from collections import defaultdict

import numpy as np
import pytest

from helpers import EDITIONS, OPTIONS, SAMPLES, moments
from wizard_agents import encode
from wizard_agents.arena import match
from wizard_env import Rules, Tables, record, save_records

NAMES = (SAMPLES / "released-names.txt").read_text().splitlines()
FLAGS = defaultdict(list)
for _, command, flag in (line.split() for line in NAMES if line.startswith("wizard ")):
    FLAGS[command].append(flag)

GAMES = [Rules(**options) for options in (*OPTIONS[2:], *EDITIONS)]
GAMES += [Rules(edition=edition, schedule=(12,), players=5) for edition in ("30", "extreme")]
AGENTS = ["random-v1", "rule-v1", "heuristic-v1", "zero-v1", "fair-v1", "champion-v1"]
AGENTS += ["naive-v1(jitter=1, greedy=0.3, careless=0.1, thrifty=0.5)"]
AGENTS += [f"{name}-v1(worlds=4)" for name in ("simulate", "rollout", "search")]


def test_every_released_name_and_parameter_exists():
    for line in (line for line in NAMES if not line.startswith("wizard ")):
        name, _, parameter = line.removesuffix(")").partition("(")
        owner, _, attribute = name.rpartition(".")
        if owner and attribute in getattr(pkgutil.resolve_name(owner), "__dataclass_fields__", ()):
            continue
        found = pkgutil.resolve_name(name)
        assert not parameter or parameter in inspect.signature(found).parameters, line


@pytest.mark.parametrize("command", FLAGS)
def test_every_released_flag_exists(wizard, monkeypatch, command):
    monkeypatch.setenv("COLUMNS", "300")
    offered = set(re.findall(r"--[\w.-]+", wizard(f"{command} --help")))
    assert set(FLAGS[command]) <= offered


def digest(*arrays):
    data = b"".join(np.asarray(array, np.int64).tobytes() for array in arrays)
    return hashlib.sha256(data).hexdigest()[:12]


def random_play(rules, folder):
    """Digests of all that seats see, and the features' sums, which may differ in their last bit."""
    tables, seen, sums = Tables(6, rules, seed=3), [], np.zeros(2)
    for step, _ in enumerate(moments(tables)):
        view = tables.view(seat=step % rules.players)
        seen += [tables.observe(), tables.mask(), tables.noise() * 2**53, view.observations]
        seen += [view.follow, view.trump, view.best, view.scores, view.unseen, view.voids]
        for index, array in enumerate(encode(tables.view(~tables.done))[:2]):
            sums[index] += np.abs(array.astype(float)).sum(0) @ np.arange(1, array.shape[1] + 1)
    save_records(record(tables), folder / "games.jsonl")
    text = list((folder / "games.jsonl").read_bytes())
    return {"seen": digest(*seen), "records": digest(text), "features": sums.tolist()}


def told(wizard, rules, folder):
    """A digest of a game as `wizard replay` tells it, to all and to one seat."""
    tables = Tables(1, rules, seed=5)
    list(moments(tables))
    save_records(record(tables), folder / "game.jsonl")
    stories = wizard("replay game.jsonl") + wizard("replay game.jsonl --seat 1")
    return digest(list(stories.encode()))


def play_of(spec):
    rows = match(spec, "rule-v1", games=8, rules=Rules(schedule=(2, 6))).rows()
    return digest(rows["bid"], rows["tricks"])


@pytest.fixture(scope="module")
def golden():
    return json.loads((SAMPLES / "golden-v1.json").read_text())


@pytest.mark.parametrize("rules", GAMES, ids=str)
def test_deals_observations_features_and_stories_are_unchanged(golden, wizard, tmp_path, rules):
    expected, found = golden["games"][str(rules)], random_play(rules, tmp_path)
    assert (found["seen"], found["records"]) == (expected["seen"], expected["records"])
    assert found["features"] == pytest.approx(expected["features"], rel=1e-7)
    assert told(wizard, rules, tmp_path) == expected["told"]


@pytest.mark.parametrize("spec", AGENTS)
def test_frozen_agents_play_as_they_did(golden, spec):
    assert play_of(spec) == golden["agents"][spec]


def test_the_first_suite_keeps_its_matches():
    from wizard_agents.arena import suite

    assert (suite.NAME, suite.SEED, suite.GAMES) == ("wizard-suite-v1", 1_000_001, 2400)
    tables = [("random-v1", 4), ("rule-v1", 4), *(("heuristic-v1", n) for n in (4, 3, 5, 6))]
    assert list(suite.MATCHES) == tables
