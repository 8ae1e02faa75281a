"""Runs that learnt only to bid, or only to play the cards."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from helpers import SAMPLES
from train.tiny_runs import tiny
from wizard_agents import load, load_weights
from wizard_agents.arena import match
from wizard_env import Rules, Tables, WizardError
from wizard_train import train

RULES = Rules(schedule=(3,))
BRIEF = {"updates": 1, "evaluation": {"opponents": []}}


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def stored_by_the_release(learn, partner, **manifest):
    run = Path(shutil.copytree(SAMPLES / "run-v1", "run"))
    config = (run / "config.toml").read_text().replace('learn = "both"', f'learn = "{learn}"')
    config = config.replace('partner = "heuristic"', f"partner = {json.dumps(partner)}")
    (run / "config.toml").write_text(config)
    (run / "run.json").write_text(json.dumps(json.loads((run / "run.json").read_text()) | manifest))


def margin(agent):
    return match(agent, "random", rules=RULES, games=16).summary()["margin"]["mean"]


@pytest.mark.parametrize(("learn", "pair"), [("bids", "{}+rule-v1"), ("play", "rule-v1+{}")])
def test_a_run_and_its_lone_weights_play_with_their_partner(learn, pair):
    run = train(tiny(learn=learn, partner="rule", **BRIEF), "run")
    assert load("run").name == pair.format("run")
    shutil.copy(run.weights, "copy.safetensors")
    for agent in (load("copy.safetensors"), load_weights("copy.safetensors", None)):
        assert agent.name == pair.format("copy.safetensors")
        assert margin(agent) == margin(pair.format("run"))


@pytest.mark.parametrize("version", [1, 2])
def test_a_run_of_the_release_has_the_partner_of_its_day(version):
    noted = {"agent_versions": {"champion": 2}} if version == 2 else {}
    stored_by_the_release("bids", "champion", **noted)
    assert load("run").name == f"run+champion-v{version}"


def test_in_a_pair_the_untrained_half_never_plays():
    stored_by_the_release("bids", "fair+rule")
    names = [load(spec).name for spec in ("run+random", "random+run", "A=run+B=run")]
    assert names == ["run+random-v1", "random-v1+rule-v1", "A+B"]


@pytest.mark.parametrize(
    "partner",
    [
        "my.py:bot",
        "my:bot",
        "rule+A=my.py:bot",
        "program(command='python my.py')",
        "search(network='other(trust_code=true)')",
        "search(network='my.py:bot')",
    ],
)
def test_a_partner_that_is_code_needs_trust(partner):
    Path("my.py").write_text("open('ran', 'w').close()\ndef bot(turn): return turn.legal[0]")
    stored_by_the_release("bids", partner)
    with pytest.raises(WizardError, match=r"learnt only to bid.*trust_code=true.*run\+OTHER"):
        load("run")
    assert load("run+rule").name == "run+rule-v1"
    assert not Path("ran").exists()


def test_a_trusted_partner_plays_and_a_start_may_go_without():
    Path("my.py").write_text("def bot(turn): return turn.legal[0]")
    stored_by_the_release("bids", "my.py:bot")
    assert load("run(trust_code=true)", in_process=True).name == "run(trust_code=True)+my.py:bot"
    assert train(tiny(start="run", learn="both", network={}, **BRIEF), "next").weights.exists()


def test_a_run_that_has_taken_its_partners_place_is_refused():
    stored_by_the_release("bids", "run")
    with pytest.raises(WizardError, match="its own partner"):
        load("run")


def test_a_search_leaves_the_other_decisions_to_the_partner():
    stored_by_the_release("bids", "rule")
    search, rule = load("search(network='run', worlds=2)"), load("rule")
    tables, noise = Tables(16, RULES), np.zeros(16)
    for _ in range(RULES.players + 1):
        tables.step(search.act(tables.view(), noise))
    assert (search.act(tables.view(), noise) == rule.act(tables.view(), noise)).all()
