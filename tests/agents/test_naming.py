"""Who shares a batch, and who may carry a built-in agent's name."""

import copy
import pickle
import shutil

import numpy as np
import pytest

from helpers import SAMPLES
from wizard_agents import Agent, load
from wizard_agents.agent import Pair
from wizard_agents.arena import match
from wizard_agents.bots.heuristic import FairBidder, HeuristicBot, ZeroBidder
from wizard_agents.bots.simple import NaiveBot, RuleBot
from wizard_agents.search.agents import RolloutAgent, SearchAgent, SimulatingBidder
from wizard_agents.seating import Seating
from wizard_env import Rules, Tables, WizardError

RULES = Rules(schedule=(5,))
RUN = SAMPLES / "run-v1"


def changed(agent, **attributes):
    for key, value in attributes.items():
        setattr(agent, key, value)
    return agent


def retrained(spec=RUN, by=1):
    agent = load(spec)
    agent.network.value.bias.data += by
    return agent


class Shifted(RuleBot):
    def __init__(self, shift=1):
        self.shift = shift

    def hand_value(self, view):
        return super().hand_value(view) + self.shift


class Named(NaiveBot):
    name = "mine"


class Impostor(Agent):
    def act(self, view, noise):
        return view.legal.argmax(1)


def bids(agents):
    """[agent, game, ...] the bids when each agent has all the seats of the same games."""
    games = np.tile(np.arange(16), len(agents))
    tables = Tables(len(games), RULES, games=games)
    Seating(agents, np.arange(len(agents)).repeat(16 * 4).reshape(-1, 4)).play(tables)
    return tables.sheet().bids.reshape(len(agents), 16, -1).tolist()


@pytest.mark.parametrize(
    "make",
    [
        lambda: [NaiveBot(shift=1), NaiveBot(shift=-1)],
        lambda: [SimulatingBidder(worlds=1), SimulatingBidder(worlds=4)],
        lambda: [changed(load(f"naive(shift={n})"), name="mine") for n in (1, -1)],
        lambda: [Shifted(1), Shifted(-1)],
        lambda: [Pair(NaiveBot(shift=n), RuleBot()) for n in (1, -1)],
    ],
)
def test_different_agents_of_one_class_stay_apart(make):
    alone = [bids([agent])[0] for agent in make()]
    assert alone[0] != alone[1]
    assert bids(make()) == bids([load(agent) for agent in make()]) == alone


def test_agents_of_one_spec_share_a_batch(monkeypatch):
    sizes, act = [], NaiveBot.act
    monkeypatch.setattr(NaiveBot, "act", lambda *args: sizes.append(len(args[1])) or act(*args))
    spec = "naive(shift=1)"
    bids([load(spec), pickle.loads(pickle.dumps(load(spec))), load(f"{spec}+{spec}")])
    assert set(sizes) == {3 * 16}


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (RuleBot, "rule-v1"),
        (HeuristicBot, "heuristic-v1"),
        (ZeroBidder, "zero-v1"),
        (FairBidder, "fair-v1"),
        (NaiveBot, "naive-v1"),
        (lambda: NaiveBot(shift=np.int64(1)), "naive-v1(shift=1)"),
        (lambda: SimulatingBidder(8), "simulate-v1(worlds=8)"),
        (lambda: RolloutAgent(beliefs=np.False_), "rollout-v1(beliefs=False)"),
        (
            lambda: SearchAgent(load("champion-v1"), worlds=2),
            "search-v1(network='champion-v1', worlds=2)",
        ),
        (lambda: copy.deepcopy(load("champion")), "champion-v2"),
        (lambda: changed(load("rule"), name="Ours"), "Ours"),
        (lambda: changed(load("random"), name="champion-v1"), "random-v1"),
        (lambda: changed(load("naive(shift=1)"), name="naive-v1"), "naive-v1(shift=1)"),
        (lambda: changed(retrained(), name="bold"), "bold"),
        (lambda: changed(retrained(), name="rule-v1"), f"modified {RUN}"),
        (lambda: changed(load(RUN), margin_scale=9.0), f"modified {RUN}"),
        (Shifted, "Shifted"),
        (lambda: Shifted, "Shifted"),
        (Named, "mine"),
        (lambda: changed(Impostor(), name="champion-v1"), "Impostor"),
        (lambda: changed(Impostor(), name="naive-v1(shift=1)+rule-v1"), "Impostor"),
        (lambda: changed(Impostor(), name="rule-v1-tuned"), "rule-v1-tuned"),
        (lambda: changed(load(Impostor), name="champion-v1"), "Impostor"),
        (lambda: Pair(Shifted(), retrained()), f"Shifted+modified {RUN}"),
        (lambda: changed(load("zero+rule"), player=load("random")), "zero-v1+random-v1"),
        (lambda: changed(load("zero+rule"), name="champion-v1"), "zero-v1+rule-v1"),
        (lambda: changed(load("zero+rule"), name="Ours"), "Ours"),
    ],
)
def test_the_name_that_results_record(make, name):
    assert load(make()).name == load(load(make())).name == name


def test_a_match_tells_a_subclass_from_the_real_bot():
    rows = match(Shifted(), "rule", rules=RULES, games=4, in_process=True).rows()
    for column in ("entrant", "bidder", "player"):
        assert set(rows[column]) == {"Shifted", "rule-v1"}


@pytest.mark.parametrize("spec", ["champion", RUN])
def test_changed_weights_get_another_name_and_hash(spec):
    agent = load(spec)
    name, hashes = agent.name, agent.hashes
    bids([agent])
    assert load(agent) is agent
    agent.network.value.bias.data += 1
    modified = load(agent)
    assert modified.name == "modified " + name.replace("champion-v2", "champion")
    assert modified.hashes.keys() == {modified.name}
    assert modified.hashes[modified.name] != hashes[name]


@pytest.mark.parametrize(
    ("make", "key"),
    [
        (HeuristicBot, "params"),
        (NaiveBot, "_shift"),
        (lambda: load("random"), "act"),
        (lambda: load("rollout"), "choose"),
    ],
)
def test_agents_without_a_network_cannot_be_modified(make, key):
    with pytest.raises(WizardError, match=f"cannot be modified, and so {key} cannot be set"):
        setattr(make(), key, None)


def test_a_folder_is_not_resumed_with_other_weights(tmp_path):
    def play(by):
        return match(retrained(by=by), "rule", rules=RULES, games=4, out=tmp_path).rows()

    assert play(1).equals(play(1))
    with pytest.raises(WizardError, match="changed"):
        play(2)


def test_files_cannot_take_a_built_in_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(RUN, "champion-v1")
    (tmp_path / "sub.py").write_text(f"import {RuleBot.__module__} as m\nclass B(m.RuleBot): ...")
    for spec in ("./champion-v1", "sub.py:B"):
        agent = load(load(spec, in_process=True))
        assert [agent.name] == list(agent.hashes) == [spec]
    renamed = changed(load("sub.py:B", in_process=True), name="Ours")
    assert pickle.loads(pickle.dumps(renamed)).name == "Ours"


def test_a_pair_keeps_both_hashes_of_one_name():
    bidder = load(lambda turn: turn.legal[0])
    player = load(lambda turn: turn.legal[-1])
    hashes = [*bidder.hashes.values(), *player.hashes.values()]
    assert list(Pair(bidder, player).hashes.values()) == hashes
    assert Pair(bidder, bidder).hashes == bidder.hashes


def test_a_changed_table_of_actions_gets_another_name():
    agent = load(path := SAMPLES / "best-response-v1.npz")
    assert load(agent).name == str(path)
    agent._actions[0] += 1
    assert load(agent).name == f"modified {path}"
