"""Other observations for the Gymnasium environments: canonical features, or one with the mask."""

from typing import Any, cast

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from wizard_agents.envs.single_seat import SeatEnv
from wizard_agents.features import encode, sizes
from wizard_env import Rules, View, WizardError
from wizard_env.support.arrays import Array, Bools, Floats

_BOUND = 32  # the largest feature is the square of a bid of 20 out of 20


def feature_space(rules: Rules) -> spaces.Box:
    """The space of one table's `flat_features`."""
    size = sizes(rules).table + len(rules.action_names) * sizes(rules).choice
    return spaces.Box(-_BOUND, _BOUND, (size,), np.float32)


def flat_features(view: View) -> Floats:
    """[table, feature] the features of each table, followed by those of every action."""
    return encode(view).flat(len(view.rules.action_names))


class CanonicalFeatures(gymnasium.ObservationWrapper[Array, Any, Array], RecordConstructorArgs):
    """Replaces raw observations with the float32 features that our own networks read.

    An observation becomes one row of `Features.flat`. Actions and masks stay as they are.

    Args:
        env: A `Wizard-v0` or `WizardBid-v0` environment from `gymnasium.make`.
    """

    def __init__(self, env: gymnasium.Env[Array, Any]) -> None:
        RecordConstructorArgs.__init__(self)  # so that Gymnasium can remake it from its spec
        gymnasium.ObservationWrapper.__init__(self, env)
        self._game = cast(Any, env.unwrapped)
        self.observation_space = feature_space(self._game.rules)

    def observation(self, observation: Array) -> Floats:
        """The features of the current position. They come from the game, not `observation`."""
        return flat_features(self._game.view())[0]

    def action_masks(self) -> Bools:
        """[action] the legal actions, under the name that sb3-contrib looks for."""
        return self._game.action_masks()


class VectorCanonicalFeatures(VectorWrapper):
    """`CanonicalFeatures` for a batch of tables.

    Args:
        env: A `Wizard-v0` or `WizardBid-v0` environment from `gymnasium.make_vec`, in its
            default vectorization mode.
    """

    def __init__(self, env: VectorEnv[Array, Array, Array]) -> None:
        super().__init__(env)
        self._game = cast(Any, env.unwrapped)
        self.single_observation_space = feature_space(self._game.rules)
        self.observation_space = batch_space(self.single_observation_space, env.num_envs)

    def reset(self, **kwargs: Any) -> tuple[Any, dict[str, Any]]:
        """Resets as the wrapped environment does, and returns features and the info."""
        _, info = self.env.reset(**kwargs)
        return flat_features(self._game.view()), info

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        """Plays [table] `actions`. The observations, and any `final_obs`, are features."""
        _, rewards, terminated, truncated, info = self.env.step(actions)
        if "final_obs" in info:
            rows, last = np.flatnonzero(info["_final_obs"]), info["final_obs"]
            masks = info["final_info"]["action_mask"][rows]
            view = View.from_observations(np.stack(last[rows]), masks, self._game.rules)
            for table, features in zip(rows, flat_features(view), strict=True):
                last[table] = features
        return flat_features(self._game.view()), rewards, terminated, truncated, info

    def action_masks(self) -> Bools:
        """[table, action] the legal actions; all False at a finished table."""
        return self._game.action_masks()


class MaskInObservation(gymnasium.ObservationWrapper[Any, Any, Array], RecordConstructorArgs):
    """Makes each observation a dictionary that also holds the action mask, as Tianshou needs.

    Args:
        env: A `Wizard-v0` or `WizardBid-v0` environment from `gymnasium.make`, with or without
            `CanonicalFeatures`.
        observation_key: The key of the wrapped environment's observation.
        mask_key: The key of the boolean [action] mask. It is all False once the episode is over.
    """

    def __init__(
        self, env: gymnasium.Env[Array, Any], observation_key: str = "obs", mask_key: str = "mask"
    ) -> None:
        self._game = cast(Any, getattr(env, "unwrapped", None))
        if not isinstance(self._game, SeatEnv):
            raise WizardError(f"MaskInObservation wraps a single Wizard environment, not {env!r}")
        if observation_key == mask_key:
            raise WizardError(f"the observation and the mask cannot both be called {mask_key!r}")
        RecordConstructorArgs.__init__(self, observation_key=observation_key, mask_key=mask_key)
        gymnasium.ObservationWrapper.__init__(self, env)
        self._keys = observation_key, mask_key
        boolean: Any = np.bool_  # Gymnasium takes it, though its annotations do not say so.
        mask = spaces.Box(0, 1, (len(self._game.action_names),), boolean)
        self.observation_space = spaces.Dict(
            {observation_key: env.observation_space, mask_key: mask}
        )

    def observation(self, observation: Array) -> dict[str, Array]:
        """`observation`, and the mask of the current position."""
        return dict(zip(self._keys, (observation, self.action_masks()), strict=True))

    def action_masks(self) -> Bools:
        """[action] the legal actions, under the name that sb3-contrib looks for."""
        return self._game.action_masks()
