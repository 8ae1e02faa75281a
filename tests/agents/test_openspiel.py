import runpy
from dataclasses import replace

import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy
from open_spiel.python.algorithms.exploitability import nash_conv

from helpers import ROOT, moments
from wizard_agents import exploitability, load
from wizard_agents.arena import match
from wizard_agents.openspiel import AgentBot, AgentPolicy, BotAgent, PolicyAgent, load_game
from wizard_env import Rules, Tables, WizardError

FOUR = Rules(players=3, ranks=1, wizards=0, jesters=0, schedule=(1,))
EXAMPLE = ROOT / "examples" / "openspiel_agents.py"


@pytest.mark.parametrize(
    ("spec", "bids", "reward"),
    [("naive(jitter=0.3)", "hidden", "points"), ("rule", "open", "margin")],
)
def test_nash_conv_equals_openspiels(spec, bids, reward):
    rules = replace(FOUR, bids=bids)
    game = load_game(rules, reward)
    theirs = nash_conv(game, AgentPolicy(game, spec), return_only_nash_conv=False)
    ours = exploitability(spec, rules, reward=reward)
    assert ours.gains == pytest.approx(theirs.player_improvements, abs=1e-9)
    assert ours.nash_conv > 1


def test_a_cached_tree_serves_as_the_game():
    cached = pyspiel.load_game(f"cached_tree(game={load_game(FOUR)})")
    theirs = nash_conv(cached, AgentPolicy(cached, "rule"))
    assert theirs == pytest.approx(exploitability("rule", FOUR).nash_conv)
    plain, wrapped = (
        pyspiel.evaluate_bots(game.new_initial_state(), [AgentBot(game, "rule")] * 3, 0)
        for game in (load_game(FOUR), cached)
    )
    assert plain == wrapped
    with pytest.raises(WizardError, match="is for 3 players"):
        load(PolicyAgent(policy.UniformRandomPolicy(cached)), replace(FOUR, bids="hidden"))


def test_an_agent_is_itself_after_a_trip_through_openspiel():
    rules = Rules(players=3, schedule=(3,), bids="delayed")
    agent = load("naive(jitter=1, greedy=0.4)")
    guest, tables = PolicyAgent(AgentPolicy(load_game(rules), agent)), Tables(6, rules)
    for _ in moments(tables):
        view, noise = tables.view(), tables.noise()
        assert guest.probabilities(view, noise) == pytest.approx(agent.probabilities(view, noise))


@pytest.mark.parametrize(
    "rules",
    [
        Rules(players=3, schedule=(1, 2, 2, 1), dealer_bid="canadian", clairvoyance=True),
        Rules(players=6, schedule="maximus"),
    ],
    ids=str,
)
def test_a_bot_is_shown_the_round_of_a_whole_game(rules):
    shown = []

    class Noting:
        def step(self, state):
            shown.append((state.legal_actions(), state.view().trump[0], state.view().scores[0]))
            return state.legal_actions()[0]

    agent, tables = BotAgent(lambda game, player, seed: Noting()), Tables(1, rules, seed=3)
    for step, _ in enumerate(moments(tables)):
        view = tables.view()
        if view.legal.sum() > 1 and step % (1 + 30 * (rules.players == 6)) == 0:
            agent.act(view, tables.noise())
            legal, trump, scores = shown.pop()
            assert (legal, trump) == (view.legal[0].nonzero()[0].tolist(), view.trump[0])
            assert (scores == np.roll(view.scores[0], -view.dealer[0] - 1)).all()


def test_our_agents_play_there():
    game = load_game(Rules(players=3, schedule=(3,)), "margin")
    bots = [AgentBot(game, "rule"), AgentBot(game, "random"), pyspiel.make_uniform_random_bot(2, 0)]
    margins = [pyspiel.evaluate_bots(game.new_initial_state(), bots, seed) for seed in range(20)]
    assert np.mean(margins, 0)[0] > 10
    state = game.new_initial_state()
    while state.is_chance_node():
        state.apply_action(state.legal_actions()[0])
    assert len({bots[1].step(state) for _ in range(12)}) > 1


def test_the_example_solves_a_tiny_deck_and_searches_the_real_one():
    example = runpy.run_path(str(EXAMPLE))
    solved = example["solve_with_cfr"](4, FOUR)
    assert exploitability(solved, FOUR).nash_conv < exploitability("random", FOUR).nash_conv / 4
    assert match(solved, "random", rules=FOUR, games=90).summary()["margin"]["low"] > 0
    tables, search = Tables(2, Rules(schedule=(2,))), example["Ismcts"](simulations=10)
    both = search.act(tables.view(), tables.noise())
    assert search.act(tables.view([1]), tables.noise([1])) == both[1]
    with pytest.raises(WizardError, match="cannot state its action probabilities"):
        search.probabilities(tables.view(), tables.noise())


def test_bad_input():
    uniform = PolicyAgent(policy.UniformRandomPolicy(load_game(FOUR)))
    with pytest.raises(WizardError, match="is for 3 players, schedule=\\(1,\\)"):
        load(uniform, Rules())
    with pytest.raises(WizardError, match="not for Wizard Extreme"):
        load(uniform, Rules(edition="extreme"))
    with pytest.raises(WizardError, match="has no legal action for: player"):
        exploitability(PolicyAgent(pyspiel.TabularPolicy({})), FOUR)
    with pytest.raises(WizardError, match="needs the game python_wizard"):
        AgentBot(pyspiel.load_game("kuhn_poker"), "rule")
