"""Our batched environments as a Stable-Baselines3 `VecEnv`, masks included."""

import warnings
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, cast

import gymnasium
import numpy as np

from wizard_agents.envs.gym import Info, SeatVectorEnv, feature_space, flat_features
from wizard_env import IllegalActionError, WizardError
from wizard_env.adapters.config import check_reset_options
from wizard_env.support.arrays import Array, Bools, Ints
from wizard_env.support.errors import check_choice, require

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv
else:
    VecEnv = require("stable_baselines3.common.vec_env", "sb3").VecEnv

__all__ = ["WizardVecEnv"]


class WizardVecEnv(VecEnv):
    """A batch of tables as a Stable-Baselines3 `VecEnv`, which `MaskablePPO` can train on.

    It answers as a `DummyVecEnv` of single environments does, except for the seeds: table i plays
    games i, i + `num_envs`, and so on, of the first table's seed.

    Args:
        num_envs: The number of tables.
        env_id: "Wizard-v0", or "WizardBid-v0" for a learner that only bids.
        features: Whether observations are those of `CanonicalFeatures`, instead of the raw ones.
        **options: The environment's keywords: `opponents`, `seat`, `play` (for "WizardBid-v0"),
            and those of `wizard_env.env`.
    """

    def __init__(
        self, num_envs: int, env_id: str = "Wizard-v0", *, features: bool = False, **options: Any
    ) -> None:
        env = cast(SeatVectorEnv, gymnasium.make_vec(env_id, num_envs, **options))
        self._env, self._features = env, features
        # Tables made from given deals cannot go on to other games. So the deals from
        # `set_options` are played in a second batch, while their tables wait in the first.
        self._given = env
        self._on_deal = np.zeros(env.num_envs, np.bool_)  # [table] whether it is in that batch
        self._all = np.arange(env.num_envs)
        space = feature_space(env.rules) if features else env.single_observation_space
        super().__init__(env.num_envs, space, env.single_action_space)
        self.metadata["render_fps"] = env.metadata["render_fps"]

    def reset(self) -> Array:
        """Starts new games, or the deals from `set_options`, and returns the observations."""
        if len(self._options) != self.num_envs:
            raise WizardError(
                f"options are one dict or {self.num_envs} of them, not {len(self._options)}"
            )
        for options in self._options:
            check_reset_options(options)
        deals = {table: o["deal"] for table, o in enumerate(self._options) if o and "deal" in o}
        self._env.start(self._seeds[0], has_deals=bool(deals))
        if deals:
            unplayed = next(iter(deals.values()))  # fills the tables that were given none
            self._given = self._env.on_deals([deals.get(i, unplayed) for i in range(self.num_envs)])
        self._on_deal = np.isin(self._all, list(deals))
        self._reset_seeds()
        self._reset_options()
        self.reset_infos = self._infos(self._all)
        return self._observe()

    def step_async(self, actions: Array) -> None:
        """Keeps the [table] `actions` for `step_wait`."""
        self._actions = np.asarray(actions)

    def step_wait(self) -> tuple[Array, Array, Array, list[Info]]:
        """Returns observations, rewards, dones and infos. A finished table restarts at once."""
        rewards, over, illegal = self._step(self._actions)
        infos = self._infos(self._all)
        for info, flag in zip(infos, illegal.astype(int).tolist(), strict=True):
            info["illegal"], info["TimeLimit.truncated"] = flag, False
        if (rows := np.flatnonzero(over)).size:
            for table, last in zip(rows, self._observe(rows), strict=True):
                infos[table]["terminal_observation"] = last
            self._on_deal[rows] = False
            self._env.restart(rows)
            for table, info in zip(rows, self._infos(rows), strict=True):
                self.reset_infos[table] = info
        return self._observe(), rewards.astype(np.float32), over, infos

    def env_method(
        self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any
    ) -> list[Any]:
        """Calls `action_masks` or `render` for the tables in `indices`, by default for all."""
        check_choice("method of a table", method_name, ["action_masks", "render"])
        tables = self._get_indices(indices)
        if method_name == "render":
            return [self._batch_of(table).render_table(self._all[table]) for table in tables]
        return list(self._masks() if indices is None else self._masks()[list(tables)])

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        """An attribute of the environment, once for each table. `seat` is the learner's there."""
        tables = self._get_indices(indices)
        if attr_name == "seat":
            return [int(self._env.seats[table]) for table in tables]
        if attr_name in ("observation_space", "action_space"):
            return [getattr(self, attr_name) for _ in tables]
        if attr_name in ("tables", "seats", "view", "action_masks"):
            return [getattr(self._batch_of(table), attr_name) for table in tables]
        return [getattr(self._env, attr_name) for _ in tables]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        """Always raises `WizardError`, because the tables share their options."""
        raise WizardError(f"cannot set {attr_name}: a batch's options are fixed when it is made")

    def get_images(self) -> list[Any]:
        """A picture of each table, if `render_mode` is "rgb_array"."""
        if self.render_mode != "rgb_array":
            warnings.warn(
                f"images need render_mode='rgb_array', not {self.render_mode!r}", stacklevel=2
            )
            return [None] * self.num_envs
        return self.env_method("render")

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        """False for each table, since there are no single environments to wrap."""
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        """Closes the Gymnasium environment underneath."""
        self._env.close()

    def _get_indices(self, indices: Any) -> Iterable[int]:
        return super()._get_indices(int(indices) if isinstance(indices, np.integer) else indices)

    def _batch_of(self, table: int) -> SeatVectorEnv:
        return self._given if self._on_deal[table] else self._env

    def _step(self, actions: Array) -> tuple[Array, ...]:
        """Steps both batches. An illegal action in either leaves both as they were."""
        if not (on_deal := self._on_deal).any():
            return self._env.play(actions)
        if actions.shape != on_deal.shape:
            raise IllegalActionError(f"expected {self.num_envs} action numbers, one a table")
        trial = self._given.tables.select(self._all)
        trial.step(self._env.config.screen(actions, trial)[0][on_deal], on_deal)
        usual, given = self._env.play(actions, ~on_deal), self._given.play(actions, on_deal)
        return tuple(np.where(on_deal, a, b) for a, b in zip(given, usual, strict=True))

    def _merged(self, read: Callable[[SeatVectorEnv], Array], rows: Ints | None = None) -> Array:
        """[row, ...] what `read` gives for these tables, each from the batch that it is in."""
        values = read(self._env)
        if (on_deal := self._on_deal if rows is None else self._on_deal[rows]).any():
            values[on_deal] = read(self._given)[on_deal]
        return values

    def _masks(self) -> Bools:
        return self._merged(SeatVectorEnv.action_masks)

    def _infos(self, rows: Ints) -> list[Info]:
        return [{"action_mask": mask, "illegal": 0} for mask in self._masks()[rows].view(np.int8)]

    def _observe(self, rows: Ints | None = None) -> Array:
        """[row, feature] the observations at these tables, or at all. `human` mode prints them."""
        if self.render_mode == "human":
            self.env_method("render", indices=rows)
        if self._features:
            return self._merged(lambda batch: flat_features(batch.view(rows)), rows)
        return self._merged(lambda batch: batch.observe(rows), rows)
