"""Our batched environments as a Stable-Baselines3 `VecEnv`, masks included."""

import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, cast

import gymnasium
import numpy as np

from wizard_agents.envs.single_seat import Info, SeatVectorEnv
from wizard_agents.envs.wrappers import _flat, _space
from wizard_env import IllegalActionError, WizardError
from wizard_env.adapters.config import check_reset_options
from wizard_env.support.arrays import Array, Bools, Ints
from wizard_env.support.checks import check_choice
from wizard_env.support.errors import require

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv
else:
    VecEnv = require("stable_baselines3.common.vec_env", "sb3").VecEnv

__all__ = ["WizardVecEnv"]


class WizardVecEnv(VecEnv):
    """`num_envs` tables of `env_id`, stepped as one batch. `features` makes them canonical.

    It answers as a `DummyVecEnv` of single environments does, but for the seeds: table i plays
    games i, i + `num_envs`, and so on, of the first table's seed.
    """

    def __init__(
        self, num_envs: int, env_id: str = "Wizard-v0", *, features: bool = False, **options: Any
    ) -> None:
        game = cast(SeatVectorEnv, gymnasium.make_vec(env_id, num_envs, **options))
        self._game, self._features = game, features
        # Tables made from given deals cannot go on to other games. So the deals from
        # `set_options` are played in a second batch, while their tables wait in the first.
        self._given = game
        self._on_deal = np.zeros(game.num_envs, np.bool_)  # [table] whether it is in that batch
        self._all = np.arange(game.num_envs)
        space = _space(game.rules) if features else game.single_observation_space
        super().__init__(game.num_envs, space, game.single_action_space)
        self.metadata["render_fps"] = game.metadata["render_fps"]

    def reset(self) -> Array:
        if len(self._options) != self.num_envs:
            raise WizardError(
                f"options are one dict or {self.num_envs} of them, not {len(self._options)}"
            )
        for options in self._options:
            check_reset_options(options)
        deals = {table: o["deal"] for table, o in enumerate(self._options) if o and "deal" in o}
        self._game._begin(self._seeds[0])
        if deals:
            unplayed = next(iter(deals.values()))  # fills the tables that were given none
            self._given = self._game._on_deals([deals.get(i, unplayed) for i in self._all.tolist()])
        self._on_deal = np.isin(self._all, list(deals))
        self._reset_seeds()
        self._reset_options()
        self.reset_infos = self._infos(self._all)
        return self._observe(self._all)

    def step_async(self, actions: Array) -> None:
        self._actions = np.asarray(actions)

    def step_wait(self) -> tuple[Array, Array, Array, list[Info]]:
        rewards, over, illegal = self._advance(self._actions)
        infos = self._infos(self._all)
        for info, flag in zip(infos, illegal.tolist(), strict=True):
            info |= {"illegal": int(flag), "TimeLimit.truncated": False}
        if (rows := np.flatnonzero(over)).size:
            for table, last in zip(rows, self._observe(rows), strict=True):
                infos[table]["terminal_observation"] = last
            self._on_deal[rows] = False
            self._game._restart(rows)
            for table, info in zip(rows, self._infos(rows), strict=True):
                self.reset_infos[table] = info
        return self._observe(self._all), rewards.astype(np.float32), over, infos

    def env_method(
        self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any
    ) -> list[Any]:
        """For methods with an answer for each table: `action_masks` and `render`."""
        check_choice("method of a table", method_name, ["action_masks", "render"])
        tables = self._get_indices(indices)
        if method_name == "render":
            return [self._batch_of(table)._render(self._all[table]) for table in tables]
        return list(self._masks()[list(tables)])

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        tables = self._get_indices(indices)
        if attr_name == "seat":
            return [int(self._game.seats[table]) for table in tables]
        if attr_name in ("observation_space", "action_space"):
            return [getattr(self, attr_name) for _ in tables]
        return [getattr(self._batch_of(table), attr_name) for table in tables]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise WizardError(f"cannot set {attr_name}: a batch's options are fixed when it is made")

    def get_images(self) -> list[Any]:
        if self.render_mode != "rgb_array":
            warnings.warn(
                f"images need render_mode='rgb_array', not {self.render_mode!r}", stacklevel=2
            )
            return [None] * self.num_envs
        return self.env_method("render")

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        self._game.close()

    def _get_indices(self, indices: Any) -> Iterable[int]:
        return super()._get_indices(int(indices) if isinstance(indices, np.integer) else indices)

    def _batch_of(self, table: int) -> SeatVectorEnv:
        return self._given if self._on_deal[table] else self._game

    def _advance(self, actions: Array) -> tuple[Array, ...]:
        """Steps both batches. An illegal action in either leaves both as they were."""
        if not (on_deal := self._on_deal).any():
            return self._game._advance(actions)
        if actions.shape != on_deal.shape:
            raise IllegalActionError(f"expected {self.num_envs} action numbers, one a table")
        trial = self._given.tables.select(self._all)
        trial.step(self._given._config.screen(actions, trial)[0][on_deal], on_deal)
        usual, given = (
            self._game._advance(actions, ~on_deal),
            self._given._advance(actions, on_deal),
        )
        return tuple(np.where(on_deal, a, b) for a, b in zip(given, usual, strict=True))

    def _masks(self) -> Bools:
        """[table, action]"""
        masks = self._game.action_masks()
        if self._on_deal.any():
            masks[self._on_deal] = self._given.action_masks()[self._on_deal]
        return masks

    def _infos(self, rows: Ints) -> list[Info]:
        return [{"action_mask": mask, "illegal": 0} for mask in self._masks()[rows].view(np.int8)]

    def _observe(self, rows: Ints) -> Array:
        """[row, feature] what the learner sees at these tables, which `human` mode also prints."""
        if self.render_mode == "human":
            self.env_method("render", indices=rows)
        space = cast(gymnasium.spaces.Box, self.observation_space)
        seen = np.empty((len(rows), *space.shape), space.dtype)
        for batch, here in ((self._game, ~self._on_deal[rows]), (self._given, self._on_deal[rows])):
            if here.any():
                where = rows[here], batch.seats[rows[here]]
                tables = batch.tables
                seen[here] = (
                    _flat(tables.view(*where)) if self._features else tables.observe(*where)
                )
        return seen
