from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from helpers import SAMPLES, make
from reference_response import reference_gains
from wizard_agents import Agent, Player, exploitability, load
from wizard_agents.arena import match
from wizard_agents.exact import nash_conv, walk
from wizard_env import Rules, Tables, WizardError
from wizard_env.tree import GameTree

SIX = Rules(players=3, ranks=1, wizards=1, jesters=1, schedule=(2,))
FIVE = Rules(players=3, ranks=1, wizards=1, jesters=0, schedule=(1,))
solved = cache(exploitability)


def uniform(node, legal):
    return dict.fromkeys(legal, 1 / len(legal))


def playing(agent, rules):
    """A deterministic agent as the reference's policy. It is asked through `act`."""

    @cache
    def table(hands, turned, moves):
        if not moves:
            deal = {"dealer": rules.players - 1, "hands": hands, "turned": turned}
            return Tables.from_deals([deal], rules)
        tables = table(hands, turned, moves[:-1]).select([0])
        make(tables, moves[-1])
        return tables

    def policy(node, legal):
        tables = table(node.dealt, node.turned, node.moves)
        return {rules.action_names[agent.act(tables.view(), tables.noise())[0]]: 1}

    return policy


def network(rules):
    import torch

    from wizard_agents.features import sizes
    from wizard_agents.neural.agent import NetworkAgent
    from wizard_agents.neural.network import Network

    torch.manual_seed(0)
    untrained = Network(rules=rules, sizes=sizes(rules), width=8, depth=1, head=8)
    for weights in untrained.parameters():
        torch.nn.init.normal_(weights)
    return NetworkAgent(untrained, "network", rules)


@pytest.mark.parametrize("bids", ["open", "hidden"])
@pytest.mark.parametrize("name", ["random", "rule", "network"])
def test_gains_equal_those_of_plain_recursion(name, bids):
    rules = replace(SIX, bids=bids)
    agent = network(rules) if name == "network" else load(name)
    expected = reference_gains(rules, uniform if name == "random" else playing(agent, rules))
    result = exploitability(agent, rules)
    assert result.gains == pytest.approx(expected, abs=1e-9)
    assert result.nash_conv == pytest.approx(sum(expected), abs=1e-9)
    assert np.subtract(result.best_response_values, result.values) == pytest.approx(expected)


def test_a_sampling_networks_gains_equal_those_of_plain_recursion():
    agent = network(FIVE)
    agent.temperature = 5
    # The last bits of a score depend on the batch, and the reference asks table by table.
    agent.network.register_forward_hook(lambda _, __, outputs: (outputs[0].round(), outputs[1]))

    def softmax(node, legal):
        deal = {"dealer": 2, "hands": node.dealt, "turned": node.turned}
        tables = Tables.from_deals([deal], FIVE)
        make(tables, ", ".join(node.moves))
        scores = dict(zip(FIVE.action_names, agent.scores(tables.view())[0], strict=True))
        odds = np.exp([float(scores[action]) / 5 for action in legal])
        return dict(zip(legal, odds / odds.sum(), strict=True))

    expected = reference_gains(FIVE, softmax)
    assert exploitability(agent, FIVE).gains == pytest.approx(expected, abs=1e-9)
    assert exploitability(network(FIVE), FIVE).gains != pytest.approx(expected, abs=0.1)


def by_habit(node, legal):
    """The reference's form of `Lopsided`."""
    return {legal[0]: 0.75, legal[-1]: 0.25} if legal[0].startswith("bid") else {min(legal): 1}


class Lopsided(Agent):
    """Makes its lowest bid, or else its highest; otherwise the move that is first by name."""

    def probabilities(self, view, noise):
        probs, rows = np.zeros(view.legal.shape), np.arange(len(view))
        order = np.argsort(view.rules.action_names)
        first = order[view.legal[:, order].argmax(1)]
        last = np.where(view.phase == 1, order[-1 - view.legal[:, order[::-1]].argmax(1)], first)
        probs[rows, first] = 0.75
        probs[rows, last] += 0.25
        return probs

    def act(self, view, noise):
        return (self.probabilities(view, noise).cumsum(1) > noise[:, None]).argmax(1)


@pytest.mark.parametrize(
    ("options", "reward"),
    [
        ({"wizards": 2, "jesters": 1}, "points"),
        ({"turned_wizard": "no_trump", "dealer_bid": "no_even_sum"}, "margin"),
        ({"clairvoyance": True, "bids": "hidden", "jesters": 1}, "points"),
        ({"players": 4, "dealer_bid": "canadian"}, "margin"),
        ({"wizards": 2, "schedule": (2,), "bids": "delayed"}, "margin"),
        ({"wizards": 0, "jesters": 2, "schedule": (2,), "dealer_bid": "championship"}, "points"),
    ],
    ids=str,
)
def test_every_option_with_a_users_stochastic_agent(options, reward, monkeypatch):
    monkeypatch.setattr(walk, "_BATCH", 500)  # Information states then span several batches.
    rules = replace(FIVE, **options)
    gains = exploitability(Lopsided(), rules, reward=reward).gains
    assert gains == pytest.approx(reference_gains(rules, by_habit, reward), abs=1e-9)


def test_the_best_response_gains_in_a_match_what_was_computed():
    # With two ranks, suits must be followed and a card is turned.
    rules = replace(SIX, ranks=2, wizards=0, jesters=0)
    result = exploitability("rule", rules, reward="margin")
    margin = match(result.best_response, "rule", rules=rules, games=9000).summary()["margin"]
    assert 0 < margin["low"] < result.nash_conv / 3 < margin["high"]
    assert sum(result.values) == pytest.approx(0, abs=1e-9)


def test_situations_add_up_to_nash_conv():
    result = solved("naive(jitter=1, greedy=0.3)", SIX, situations=10_000)
    gains = [situation.gain for situation in result.situations]
    assert sum(gains) == pytest.approx(result.nash_conv)
    assert np.diff(gains).max() < 1e-9


def test_a_situation_by_hand():
    # Whoever holds the only Wizard takes the trick. A bid of 1 then earns 30, and 0 loses 10.
    worst = exploitability("zero", FIVE).situations[0]
    assert (worst.hand, worst.policy, worst.best) == (["W"], {"bid 0": 1}, "bid 1")
    assert (worst.probability, worst.gain) == pytest.approx((1 / 20, 40 / 20))


def test_a_saved_best_response_plays_as_before(tmp_path):
    response = solved("rule", SIX).best_response
    response.save(tmp_path / "best.npz")
    rows = [
        match(agent, "rule", rules=SIX, games=90).rows()["points"].tolist()
        for agent in (response, tmp_path / "best.npz", "rule")
    ]
    assert rows[0] == rows[1] != rows[2]
    # Strangers lead it to states that are not in its table.
    assert match(response, "random", rules=SIX, games=90).summary()["margin"]["mean"] > 0
    with pytest.raises(WizardError, match="was made for 3 players"):
        load(response, replace(SIX, bids="hidden"))


def test_a_best_response_of_version_1_still_earns_its_value():
    results = match(SAMPLES / "best-response-v1.npz", "rule", rules=SIX, games=900)
    score = results.standings()["score"].max()
    assert score == pytest.approx(np.mean(solved("rule", SIX).best_response_values), abs=1)


def test_broken_files(tmp_path):
    path, sample = tmp_path / "best.npz", dict(np.load(SAMPLES / "best-response-v1.npz"))
    newer = str(sample["header"]).replace('"version": 1', '"version": 2')
    for change, message in (({"header": newer}, "newer"), ({"actions": [1]}, "damaged")):
        np.savez(path, **sample | change)
        with pytest.raises(WizardError, match=message):
            load(path)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(WizardError, match="not a saved best response"):
        load(path)


def lowest(turn):
    return turn.legal[0] if turn.phase != "play" or turn.bids[turn.seat] else turn.legal[-1]


class Remembering(Player):
    """Plays as `lowest`, but from its memory of its bid."""

    def act(self, turn):
        if turn.phase == "bid":
            self.bid = int(turn.legal[0][4:])
        return turn.legal[0] if turn.phase != "play" or self.bid else turn.legal[-1]


def test_an_agent_with_a_memory_sits_through_each_history(monkeypatch):
    monkeypatch.setattr("wizard_agents.determinism._ANSWERS", 1)
    rules = replace(SIX, wizards=2, jesters=0, dealer_bid="no_even_sum", bids="open")
    assert exploitability(Remembering, rules).gains == exploitability(lowest, rules).gains


class Dicing(Player):
    def act(self, turn):
        return turn.rng.choice(turn.legal)


class Boasting(Lopsided):
    def act(self, view, noise):
        return super().act(view, noise / 2)


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        ("simulate", "simulate-v1 cannot state its action probabilities"),
        (Dicing, "Dicing gave two answers"),
        (Boasting, "does not play by the probabilities that it states"),
    ],
)
def test_agents_that_cannot_state_their_play_are_refused(agent, message):
    with pytest.raises(WizardError, match=message):
        exploitability(agent, FIVE)


def test_a_bot_that_minds_its_seats_number_gets_a_warning(caplog):
    exploitability(lambda turn: turn.legal[turn.seat % len(turn.legal)], FIVE)
    assert "depends on its seat's number" in caplog.text


def test_the_size_is_estimated_well():
    for spec, policy in (
        ("random", nash_conv.any_agent),
        ("rule", nash_conv.any_deterministic_agent),
    ):
        estimate = walk.count_nodes(GameTree(SIX), policy)
        assert estimate == pytest.approx(solved(spec, SIX).nodes, rel=0.25)


def test_a_large_tree_is_refused_before_the_agent_is_loaded():
    with pytest.raises(
        nash_conv.TooLargeError, match=r"hands of 15 .* about \S+e\+4\d nodes"
    ) as error:
        exploitability("no/such/run", Rules(bids="hidden"))
    assert error.value.smaller.bids == "hidden"
    assert (
        walk.count_nodes(GameTree(error.value.smaller), nash_conv.any_agent) < nash_conv.MAX_NODES
    )


def test_the_limit_depends_on_the_agent():
    assert exploitability("rule", SIX, max_nodes=20_000).nodes < 20_000
    with pytest.raises(nash_conv.TooLargeError, match=r"about 96,000 nodes, .* This would fit"):
        exploitability("random", SIX, max_nodes=20_000)


@pytest.mark.parametrize(
    ("rules", "options", "message"),
    [
        (Rules(edition="30"), {}, "not for the 30-year edition"),
        (Rules(edition="extreme"), {}, "not for Wizard Extreme"),
        (replace(SIX, schedule="standard"), {}, "is for one round, and this schedule has 2"),
        (SIX, {"reward": "win"}, "unknown reward 'win'"),
        (SIX, {"situations": -1}, "situations must be"),
    ],
)
def test_bad_input(rules, options, message):
    with pytest.raises(WizardError, match=message):
        exploitability("rule", rules, **options)
