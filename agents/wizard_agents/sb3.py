"""Our batched environments as a Stable-Baselines3 `VecEnv`, masks included."""

from typing import TYPE_CHECKING, Any

import gymnasium
from gymnasium.vector import AutoresetMode

from wizard_agents.wrappers import VectorCanonicalFeatures
from wizard_env import WizardError
from wizard_env._types import Array
from wizard_env.errors import require

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv
else:
    VecEnv = require("stable_baselines3.common.vec_env", "sb3").VecEnv

__all__ = ["WizardVecEnv"]


class WizardVecEnv(VecEnv):
    """`num_envs` tables of `env_id`, stepped as one batch. `features` makes them canonical."""

    def __init__(
        self, num_envs: int, env_id: str = "Wizard-v0", *, features: bool = False, **options: Any
    ) -> None:
        env = gymnasium.make_vec(
            env_id, num_envs, autoreset_mode=AutoresetMode.SAME_STEP, **options
        )
        self._game: Any = env
        self._env = VectorCanonicalFeatures(env) if features else env
        super().__init__(num_envs, self._env.single_observation_space, env.single_action_space)

    def reset(self) -> Array:
        observations, _ = self._env.reset(seed=self._seeds[0])
        self._reset_seeds()
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        observations, rewards, over, _, info = self._env.step(self._actions)
        infos: list[dict[str, Any]] = [{"illegal": flag} for flag in info["illegal"].tolist()]
        for table in over.nonzero()[0]:
            infos[table]["terminal_observation"] = info["final_obs"][table]
        return observations, rewards.astype("float32"), over, infos

    def env_method(
        self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any
    ) -> list[Any]:
        """For methods with an answer for each table: `action_masks` and `render`."""
        answers = getattr(self._game, method_name)(*args, **kwargs)
        return [answers[table] for table in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self._game, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise WizardError(f"cannot set {attr_name}: a batch's options are fixed when it is made")

    def get_images(self) -> list[Any]:
        return self.env_method("render")

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        self._env.close()
