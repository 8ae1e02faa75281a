import copy

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from helpers import ACTIONS, SHORT, every_option
from wizard_agents import CanonicalFeatures, VectorCanonicalFeatures
from wizard_env import IllegalActionError, WizardError

IDS = ["wizard_agents:Wizard-v0", "wizard_agents:WizardBid-v0"]


def episode(env, seed=None):
    """Always takes the last legal action; returns the observations, actions and rewards."""
    seen, info = env.reset(seed=seed)
    steps, over = [], False
    while not over:
        assert (info["action_mask"] == env.get_wrapper_attr("action_masks")()).all()
        assert seen in env.observation_space
        before, action = seen, info["action_mask"].nonzero()[0][-1]
        seen, reward, over, _, info = env.step(action)
        steps.append((before.tolist(), action, reward))
    return steps


@pytest.mark.parametrize("name", IDS)
def test_gymnasium_accepts_it(name):
    check_env(gymnasium.make(name, on_illegal="substitute", rules=SHORT).unwrapped)


@every_option
@pytest.mark.parametrize("name", IDS)
def test_rewards_sum_to_the_score_sheet(name, rules):
    env = gymnasium.make(
        name, opponents="random", **rules.to_dict(), **({"play": "rule"} if "Bid" in name else {})
    )
    earned = sum(reward for *_, reward in episode(env, seed=1))
    assert earned == env.unwrapped.tables.scores[0, env.unwrapped.seat]


def test_the_bidding_environment_asks_only_for_bids():
    steps = episode(gymnasium.make(IDS[1], ranks=3, opponents="rule"), seed=0)
    assert [ACTIONS[action] for _, action, _ in steps] == [f"bid {n}" for n in range(1, 6)]


def test_opponents_sit_clockwise_from_the_learner():
    env = gymnasium.make(IDS[1], players=3, schedule=[9], seat=1, opponents=["zero", "fair"])
    episode(env, seed=0)
    assert env.unwrapped.tables.sheet().bids[0, 0].tolist() == [3, 9, 0]


@pytest.mark.parametrize("name", IDS)
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("canonical", [False, True])
def test_a_vector_plays_the_single_environments_games(name, mode, canonical):
    options = {"rules": SHORT, "episode": "round", "opponents": "rule", "reward": "margin"}
    single, vector = (
        gymnasium.make(name, **options),
        gymnasium.make_vec(name, 3, autoreset_mode=mode, **options),
    )
    if canonical:
        single, vector = CanonicalFeatures(single), VectorCanonicalFeatures(vector)
    games = [episode(single, seed=None if game else 5) for game in range(6)]

    seen, info = vector.reset(seed=5)
    played = [[], [], []]
    for _ in range(12):
        assert seen in vector.observation_space
        masks, before = info["action_mask"], seen
        actions = np.array([mask.nonzero()[0][-1] if mask.any() else -1 for mask in masks])
        seen, rewards, over, _, info = vector.step(actions)
        assert ("final_obs" in info) == (mode == "SameStep" and over.any())
        for table in (actions >= 0).nonzero()[0]:
            played[table].append((before[table].tolist(), actions[table], rewards[table]))
    for table, steps in enumerate(played):
        expected = games[table] + games[table + 3]
        assert steps[: len(expected)] == expected


def test_a_plain_reset_never_repeats_a_game():
    vector, games = gymnasium.make_vec(IDS[1], 4, schedule=[1], autoreset_mode="SameStep"), []
    for seed in (0, None):
        vector.reset(seed=seed)
        games += vector.tables.games.tolist()
        vector.step(np.full(4, 54))
        games += vector.tables.games.tolist()
    assert games == list(range(16))


def test_without_autoreset_chosen_tables_can_be_reset():
    vector = gymnasium.make_vec(IDS[1], 2, schedule=[1], autoreset_mode="Disabled")
    vector.reset(seed=0)
    vector.step(np.full(2, 54))
    _, info = vector.reset(options={"reset_mask": np.array([False, True])})
    assert (vector.tables.games.tolist(), info["action_mask"].sum(1).tolist()) == ([0, 3], [0, 2])


def test_illegal_actions_raise_unless_lenient():
    for on_illegal in ("raise", "substitute"):
        vector = gymnasium.make_vec(IDS[1], 2, on_illegal=on_illegal)
        before, _ = vector.reset(seed=0)
        if on_illegal == "raise":
            with pytest.raises(IllegalActionError):
                vector.step(np.array([54, 0]))
            assert (vector.view().observations == before).all()
        else:
            assert vector.step(np.array([54, 0]))[4]["illegal"].tolist() == [0, 1]


def test_a_copy_plays_the_same_later_games():
    env = gymnasium.make(IDS[0], rules=SHORT, opponents="random")
    env.reset()
    assert episode(copy.deepcopy(env)) == episode(env)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"opponent": "rule"}, "did you mean 'opponents'"),
        ({"opponents": ["rule", "rule"]}, "one agent or 3"),
        ({"seat": 4}, "seat must be"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(WizardError, match=message):
        gymnasium.make(IDS[0], **options)
