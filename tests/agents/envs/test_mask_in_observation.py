import gymnasium
import numpy as np
import pytest

from wizard_agents import CanonicalFeatures, MaskInObservation
from wizard_env import WizardError


@pytest.mark.parametrize("inner", [gymnasium.Wrapper, CanonicalFeatures])
def test_the_mask_alone_keeps_a_learner_legal(inner):
    plain, env = (inner(gymnasium.make("Wizard-v0", opponents="rule", schedule=(3,))) for _ in "ab")
    env = MaskInObservation(env)
    (seen, info), (expected, _), over = env.reset(seed=0), plain.reset(seed=0), False
    while not over:
        assert seen in env.observation_space
        assert seen["mask"].dtype == bool  # Tianshou inverts it with `~`.
        assert np.array_equal(seen["mask"], info["action_mask"])
        assert np.array_equal(seen["obs"], expected)
        action = seen["mask"].nonzero()[0][-1]
        (seen, _, over, _, info), expected = env.step(action), plain.step(action)[0]
    assert not seen["mask"].any()


def test_other_keys_survive_a_remake_from_the_spec():
    env = gymnasium.make("Wizard-v0", opponents="rule")
    remade = gymnasium.make(MaskInObservation(env, "observations", "action_mask").spec)
    assert remade.reset(seed=0)[0].keys() == {"observations", "action_mask"}
    with pytest.raises(WizardError, match="a single Wizard environment"):
        MaskInObservation(gymnasium.make_vec("Wizard-v0", 2, opponents="rule"))
