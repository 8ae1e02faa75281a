"""Our batches against Gymnasium's and SB3's own, made of single environments."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import SyncVectorEnv
from gymnasium.wrappers.vector import DictInfoToList, RecordEpisodeStatistics
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.vec_env import DummyVecEnv

import wizard_env
from helpers import SHORT
from wizard_agents import CanonicalFeatures, VectorCanonicalFeatures
from wizard_agents.sb3 import WizardVecEnv
from wizard_env import IllegalActionError, WizardError

IDS = ["Wizard-v0", "WizardBid-v0"]
OPTIONS = {"rules": SHORT, "episode": "round", "opponents": "rule", "on_illegal": "substitute"}
SEED, TABLES = 5, 3
SHORT_DEAL = {"dealer": 2, "hands": [["J"], ["R11"], ["G1"], ["W"]], "turned": "Y10"}
LONG_DEAL = {
    "dealer": 0,
    "hands": [["R1", "B2", "W"], ["R2", "B3", "J"], ["R3", "G4", "Y1"], ["R4", "G5", "Y2"]],
    "turned": "G9",
}


class OneTable(gymnasium.Wrapper):
    """A single environment that plays the games of one table of a batch."""

    def __init__(self, name, table, canonical):
        env = gymnasium.make(name, **OPTIONS)
        super().__init__(CanonicalFeatures(env) if canonical else env)
        self.game = table

    def reset(self, *, seed=None, options=None):
        # As if it had played the game before.
        self.unwrapped._batch._start = SEED, self.game - 1
        self.game += TABLES
        return self.env.reset(options=options)


def singles(name, canonical):
    return [lambda table=table: OneTable(name, table, canonical) for table in range(TABLES)]


def assert_same(ours, theirs):
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        for key in theirs.keys() - {"t"}:  # an episode's wall-clock time
            assert_same(ours[key], theirs[key])
    elif isinstance(theirs, list | tuple) or np.asarray(theirs).dtype == object:
        if theirs is None:
            assert ours is None
        else:
            for pair in zip(ours, theirs, strict=True):
                assert_same(*pair)
    else:
        np.testing.assert_array_equal(ours, theirs, strict=True)


@pytest.mark.parametrize("name", IDS)
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("canonical", [False, True])
@pytest.mark.parametrize("wrapped", [False, True])
def test_a_vector_answers_as_gymnasiums_does(name, mode, canonical, wrapped):
    ours = gymnasium.make_vec(name, TABLES, autoreset_mode=mode, **OPTIONS)
    ours = VectorCanonicalFeatures(ours) if canonical else ours
    theirs = SyncVectorEnv(singles(name, canonical), autoreset_mode=mode)
    if wrapped:
        ours, theirs = (DictInfoToList(RecordEpisodeStatistics(env)) for env in (ours, theirs))
    assert_same(ours.reset(seed=SEED), theirs.reset())
    endings = 0
    for actions in np.random.default_rng(0).integers(50, 57, (10, TABLES)):
        answer = ours.step(actions)
        assert_same(answer, theirs.step(actions))
        endings += answer[2].sum()
    assert endings >= TABLES


def test_the_final_masks_are_not_the_terminations_themselves():
    env = gymnasium.make_vec(IDS[1], 2, schedule=[1], autoreset_mode="SameStep")
    env.reset(seed=0)
    _, _, terminated, _, info = env.step(np.full(2, 54))
    terminated[:] = False
    assert info["_final_obs"].all()
    assert info["_final_info"].all()


@pytest.mark.parametrize("name", IDS)
@pytest.mark.parametrize("canonical", [False, True])
@pytest.mark.parametrize(
    "options", [None, {"deal": LONG_DEAL}, [{"deal": LONG_DEAL}, {}, {"deal": SHORT_DEAL}]]
)
def test_the_vec_env_answers_as_sb3s_does(name, canonical, options):
    ours = WizardVecEnv(TABLES, name, features=canonical, **OPTIONS)
    theirs = DummyVecEnv(singles(name, canonical))
    for env in (ours, theirs):
        env.seed(SEED)
        env.set_options(options)
    assert_same(ours.reset(), theirs.reset())
    for actions in np.random.default_rng(0).integers(50, 57, (10, TABLES)):
        assert_same(ours.reset_infos, theirs.reset_infos)
        assert_same(get_action_masks(ours), get_action_masks(theirs))
        for attribute in ("seat", "observation_space", "action_space"):
            assert ours.get_attr(attribute, [2, 0]) == theirs.get_attr(attribute, [2, 0])
        assert_same(ours.step(actions), theirs.step(actions))


def test_options_are_used_once():
    given, plain = WizardVecEnv(2), WizardVecEnv(2)
    given.set_options({"deal": LONG_DEAL})
    for alike in (False, True):
        given.seed(1)
        plain.seed(1)
        assert np.array_equal(given.reset(), plain.reset()) == alike


@pytest.mark.parametrize("actions", [[0, 54], [54, 0]])
def test_an_illegal_action_changes_no_table_beside_a_given_deal(actions):
    env = WizardVecEnv(2, IDS[1], render_mode="ansi")
    env.seed(0)
    env.set_options([{"deal": LONG_DEAL}, {}])
    env.reset()
    before = env.env_method("render")
    with pytest.raises(IllegalActionError, match=f"table {actions.index(0)}"):
        env.step(np.array(actions))
    assert env.env_method("render") == before


@pytest.mark.parametrize(
    ("options", "message"),
    [({"dael": SHORT_DEAL}, "did you mean 'deal'"), ([{}], "one dict or 2"), ({"deal": 3}, "dict")],
)
def test_the_vec_env_refuses_bad_options(options, message):
    env = WizardVecEnv(2)
    env.set_options(options)
    with pytest.raises(WizardError, match=message):
        env.reset()


def test_the_vec_env_renders_in_every_mode(capsys):
    envs = {mode: WizardVecEnv(2, render_mode=mode) for mode in ("ansi", "human", "rgb_array")}
    for env in envs.values():
        env.seed(0)
        env.reset()
    printed = "".join(f"{text}\n\n" for text in envs["ansi"].env_method("render"))
    assert capsys.readouterr().out == printed
    assert envs["human"].render() is envs["ansi"].render() is None
    assert capsys.readouterr().out == printed
    assert envs["rgb_array"].render().size == 2 * envs["rgb_array"].get_images()[0].size
    for env in (envs["human"], envs["ansi"], WizardVecEnv(2)):
        with pytest.warns(UserWarning, match="rgb_array"):
            assert env.get_images() == [None, None]


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped version")
@pytest.mark.parametrize("name", IDS)
def test_canonical_features_pass_the_checker_and_are_remade_from_their_spec(name):
    env = CanonicalFeatures(gymnasium.make(name, **OPTIONS))
    check_env(env)
    assert_same(gymnasium.make(env.spec).reset(seed=1), env.reset(seed=1))


@pytest.mark.parametrize("name", IDS)
def test_numpy_values_as_options(name):
    def first_observations(number, several):
        options = {"seat": number(1), "opponents": several(["rule", "zero", "fair"])}
        batch, aec = WizardVecEnv(number(2), name, **options), wizard_env.env()
        batch.seed(number(3))
        aec.reset(seed=number(3))
        return [
            gymnasium.make(name, **options).reset(seed=number(3)),
            gymnasium.make_vec(name, number(2), **options).reset(seed=number(3)),
            batch.reset(),
            batch.env_method("action_masks", indices=number(1)),
            aec.last()[0],
        ]

    assert_same(first_observations(np.int64, np.array), first_observations(int, list))


def test_an_unknown_autoreset_mode():
    with pytest.raises(WizardError, match="did you mean 'SameStep'"):
        gymnasium.make_vec(IDS[0], 2, autoreset_mode="same_step")
