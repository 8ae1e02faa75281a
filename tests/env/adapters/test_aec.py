import copy
import pickle

import numpy as np
import pytest
from pettingzoo.test import api_test, render_test, seed_test, state_test

import wizard_env
from helpers import SHORT, every_game, python
from wizard_env import IllegalActionError, Rules, WizardError
from wizard_env.engine.scoring import margins, win_shares

DEAL = {"dealer": 2, "hands": [["J"], ["r11"], ["G1"], ["W"]], "turned": "Y10"}


def play(env, seed=0):
    """Plays an episode out; returns each seat's rewards, as `last()` and as `rewards` gave them."""
    rng, by_last, by_step = np.random.default_rng(seed), *np.zeros((2, env.max_num_agents))
    for agent in env.agent_iter():
        seen, reward, over, _, _ = env.last()
        by_last[int(agent[-1])] += reward
        env.step(None if over else rng.choice(seen["action_mask"].nonzero()[0]))
        for name, paid in env.rewards.items():
            by_step[int(name[-1])] += paid
    return by_last, by_step


@pytest.mark.filterwarnings("ignore::UserWarning")
@every_game
def test_pettingzoo_accepts_it(brief):
    api_test(wizard_env.env(**brief.to_dict()), num_cycles=200)
    seed_test(lambda: wizard_env.env(rules=brief), num_cycles=30)


def test_state_and_rendering_pass_pettingzoos_tests(capsys):
    def make(**options):
        return wizard_env.env(rules=SHORT, on_illegal="substitute", **options)

    render_test(make)
    assert "Round 1, 1 card each" in capsys.readouterr().out
    state_test.__globals__["test_state"](make(), 40)


def test_the_state_has_every_hand():
    env = wizard_env.env()
    env.reset(options={"deal": DEAL})
    held = env.state()[-330:-6].reshape(6, 54)
    assert [env.action_names[card] for card in held[:4].argmax(1)] == ["J", "R11", "G1", "W"]


def test_a_given_deal_is_one_round():
    env = wizard_env.env()
    env.reset(options={"deal": DEAL})
    for move in ("bid 1", "bid 0", "bid 1", "bid 0", "W", "J", "R11", "G1"):
        env.step(env.unwrapped.action_names.index(move))
    assert env.rewards == {"player_0": 20, "player_1": -10, "player_2": 20, "player_3": 30}
    assert all(flag is True for flag in env.terminations.values())
    env.reset()
    play(env)
    assert env.tables.view().round == 15


@every_game
def test_rewards_sum_to_the_score_sheet(brief):
    env = wizard_env.env(rules=brief)
    env.reset(seed=1)
    for earned in play(env):
        assert (earned == env.tables.scores[0]).all()


@pytest.mark.parametrize("episode", ["game", "round"])
@pytest.mark.parametrize("reward", ["margin", "bid", "win"])
def test_other_rewards(episode, reward):
    env = wizard_env.env(rules=SHORT, episode=episode, reward=reward)
    for seed in range(5):
        env.reset(seed=seed)
        earned, _ = play(env)
        scores, sheet = env.tables.scores[0], env.tables.sheet()
        expected = {
            "margin": margins(scores),
            "bid": (sheet.bids == sheet.tricks)[0].sum(0),
            "win": win_shares(scores),
        }
        assert earned == pytest.approx(expected[reward])
        assert (sheet.bids[0, :, 0] >= 0).sum() == (3 if episode == "game" else 1)


def test_single_rounds_draw_every_hand_size():
    env, sizes = wizard_env.env(rules=SHORT, episode="round"), set()
    env.reset(seed=0)
    for _ in range(30):
        env.reset()
        sizes.add(env.tables.view().hand_size[0])
    assert sizes == {1, 3, 4}


def test_a_plain_reset_keeps_the_seed_and_the_rules():
    env = wizard_env.env(players=5, bids="hidden")
    env.reset(seed=7)
    env.reset()
    expected = wizard_env.Tables(1, Rules(players=5, bids="hidden"), seed=7, games=[1])
    assert env.tables.rules == expected.rules
    assert (env.last()[0]["observation"] == expected.observe()[0]).all()


def test_a_waiting_seat_gets_an_empty_mask():
    env = wizard_env.env()
    env.reset(seed=0)
    masks = {agent: env.observe(agent)["action_mask"] for agent in env.agents}
    assert [agent for agent, mask in masks.items() if mask.any()] == [env.agent_selection]
    assert all(mask.dtype == np.int8 for mask in masks.values())


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_identically_into_later_games(clone):
    env = wizard_env.env(rules=SHORT)
    env.reset()
    env.step(env.last()[0]["action_mask"].argmax())
    twin = clone(env)
    for _ in range(2):
        assert (play(env)[0] == play(twin)[0]).all()
        env.reset()
        twin.reset()
        assert (env.state() == twin.state()).all()


@pytest.mark.parametrize("action", [0, -1, 79, 10**30, 54.0, "bid 0", None, [54, 54]])
def test_an_illegal_action_raises_and_changes_nothing(action):
    env = wizard_env.env()
    env.reset(seed=0)
    before = pickle.dumps(env)
    with pytest.raises(IllegalActionError, match=r"seat \d .*legal: bid 0, bid 1"):
        env.step(action)
    assert pickle.dumps(env) == before


def test_the_lenient_mode_plays_the_first_legal_action_and_flags_it():
    env = wizard_env.env(on_illegal="substitute")
    env.reset(options={"deal": DEAL})
    env.step(0)
    assert env.infos["player_3"] == {"illegal": 1}
    assert env.tables.view().bids[0, 3] == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: wizard_env.env(player=4), "did you mean 'players'"),
        (lambda: wizard_env.env(reward="point"), "did you mean 'points'"),
        (lambda: wizard_env.env(render_mode="rgb"), "render_mode"),
        (lambda: wizard_env.env().step(0), "reset"),
        (lambda: wizard_env.env().last(), "reset"),
        (lambda: wizard_env.env().reset(options={"deals": DEAL}), "did you mean 'deal'"),
        (lambda: wizard_env.env(players=3).reset(options={"deal": DEAL}), "4 hands for 3 players"),
    ],
)
def test_misuse_is_named(call, message):
    with pytest.raises(WizardError, match=message):
        call()


def test_a_new_process_gets_the_same_deals_and_loads_neither_torch_nor_graphics():
    code = """
import sys, wizard_env
assert not {"gymnasium", "pettingzoo", "pydantic"} & set(sys.modules)
import gymnasium, wizard_agents, wizard_cli
wizard_env.env(render_mode="rgb_array").reset()
gymnasium.make("wizard_agents:Wizard-v0", opponents="rule+heuristic").reset()
wizard_cli.main(["--help"])
tables = wizard_env.Tables(1, hand_sizes=3)
wizard_agents.load("rollout").act(tables.view(), tables.noise())
print(wizard_env.Tables(3, seed=5).observe().tolist())
print("loaded:", sorted({"torch", "PIL", "matplotlib", "pygame"} & set(sys.modules)))
"""
    *_, deals, loaded = python("-c", code).splitlines()
    assert deals == str(wizard_env.Tables(3, seed=5).observe().tolist())
    assert loaded == "loaded: []"
