"""Canonical features as the observation of a Gymnasium environment."""

from typing import Any, cast

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from wizard_agents.features import encode, sizes
from wizard_env import Rules, View
from wizard_env.support.arrays import Array, Bools, Floats

_BOUND = 32  # the largest feature is the square of a bid of 20 out of 20


def _space(rules: Rules) -> spaces.Box:
    size = sizes(rules).table + len(rules.action_names) * sizes(rules).choice
    return spaces.Box(-_BOUND, _BOUND, (size,), np.float32)


def _flat(view: View) -> Floats:
    return encode(view).flat(len(view.rules.action_names))


class CanonicalFeatures(gymnasium.ObservationWrapper[Array, Any, Array], RecordConstructorArgs):
    """Observations become `Features.flat`. Actions and masks stay as they are."""

    def __init__(self, env: gymnasium.Env[Array, Any]) -> None:
        RecordConstructorArgs.__init__(self)  # so that Gymnasium can remake it from its spec
        gymnasium.ObservationWrapper.__init__(self, env)
        self._game = cast(Any, env.unwrapped)
        self.observation_space = _space(self._game.rules)

    def observation(self, observation: Array) -> Floats:
        return _flat(self._game.view())[0]

    def action_masks(self) -> Bools:
        return self._game.action_masks()


class VectorCanonicalFeatures(VectorWrapper):
    """`CanonicalFeatures` for a native vector environment."""

    def __init__(self, env: VectorEnv[Array, Array, Array]) -> None:
        super().__init__(env)
        self._game = cast(Any, env.unwrapped)
        self.single_observation_space = _space(self._game.rules)
        self.observation_space = batch_space(self.single_observation_space, env.num_envs)

    def reset(self, **kwargs: Any) -> tuple[Any, dict[str, Any]]:
        _, info = self.env.reset(**kwargs)
        return _flat(self._game.view()), info

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        _, rewards, terminated, truncated, info = self.env.step(actions)
        if "final_obs" in info:
            rows, last = np.flatnonzero(info["_final_obs"]), info["final_obs"]
            masks = info["final_info"]["action_mask"][rows]
            view = View.from_observations(np.stack(last[rows]), masks, self._game.rules)
            for table, features in zip(rows, _flat(view), strict=True):
                last[table] = features
        return _flat(self._game.view()), rewards, terminated, truncated, info

    def action_masks(self) -> Bools:
        return self._game.action_masks()
