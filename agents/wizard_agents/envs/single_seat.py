"""Gymnasium's `Wizard-v0` and `WizardBid-v0`. The single environments are batches of one."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from wizard_agents.envs.learner_seat import LearnerSeat
from wizard_agents.specs.loading import Spec
from wizard_env import Tables, View, WizardError
from wizard_env.adapters.config import RENDER_MODES, EnvConfig
from wizard_env.support.arrays import Array, Bools, Floats, Ints
from wizard_env.support.checks import check_choice, check_int
from wizard_env.tables import MAX_TABLES

Info = dict[str, Any]


class SeatVectorEnv(VectorEnv[Array, Array, Array]):
    """A batch of tables, each with the learner in one seat and agents in the others.

    Args:
        num_envs: The number of tables.
        opponents: One spec for all other seats, or one for each, from the learner's left.
        seat: The learner's seat. By default it is drawn for each game.
        autoreset_mode: When a finished table starts its next game, as Gymnasium defines it.
        **options: Those of `wizard_env.env`.
    """

    metadata = {  # noqa: RUF012
        "render_modes": RENDER_MODES,
        "render_fps": 2,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        num_envs: int = 1,
        opponents: Spec | Sequence[Spec] = "heuristic",
        seat: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        self.num_envs = check_int("num_envs", num_envs, 1, MAX_TABLES)
        config = EnvConfig.from_options(options, ("opponents", "seat"))
        self.rules, self.render_mode = config.rules, config.render_mode
        self.action_names = self.rules.action_names
        if not isinstance(autoreset_mode, AutoresetMode):
            check_choice("autoreset_mode", autoreset_mode, [mode.value for mode in AutoresetMode])
        self._autoreset = AutoresetMode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": self._autoreset}

        self.learner = LearnerSeat(self.num_envs, config, opponents, seat)

        layout = config.layout
        self.single_observation_space = spaces.Box(layout.low, layout.high, dtype=np.int8)
        self.single_action_space = spaces.Discrete(len(self.action_names))
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    @property
    def tables(self) -> Tables:
        """The games that are being played."""
        return self.learner.tables

    @property
    def seats(self) -> Ints:
        """[table] the learner's seat in the current game."""
        return self.learner.seats

    def reset(
        self, *, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[Array, Info]:
        """Table i starts game i of `seed`, and then plays every `num_envs`-th game."""
        if options and "reset_mask" in options:
            if seed is not None or len(options) > 1:
                raise WizardError(
                    "reset_mask takes no seed or deal: its tables go on to their next games"
                )
            self.learner.restart(self.tables.indices(options["reset_mask"]))
            return self._observe(np.zeros(self.num_envs, np.bool_))
        if options and "deal" in options and self._autoreset != AutoresetMode.DISABLED:
            raise WizardError("a given deal is one round, so it needs autoreset_mode='Disabled'")
        self.learner.reset(seed, options)
        super().reset(seed=None if seed is None else int(seed))  # Gymnasium refuses numpy integers
        return self._observe(np.zeros(self.num_envs, np.bool_))

    def step(self, actions: Array) -> tuple[Array, Floats, Bools, Bools, Info]:
        ended = self.tables.done
        if self._autoreset == AutoresetMode.DISABLED and ended.all():
            raise WizardError("the episode is over; call reset()")
        rewards, terminated, illegal = self.learner.step(actions)
        final = Info()
        if self._autoreset == AutoresetMode.NEXT_STEP:
            self.learner.restart(np.flatnonzero(ended))
        elif self._autoreset == AutoresetMode.SAME_STEP and terminated.any():
            final = self._final(terminated, illegal)
            self.learner.restart(np.flatnonzero(terminated))
            illegal &= ~terminated  # those tables' info is now that of a new game
        observations, info = self._observe(illegal)
        return observations, rewards, terminated, np.zeros_like(terminated), info | final

    def view(self) -> View:
        """What the learning seats know."""
        return self.learner.view()

    def action_masks(self) -> Bools:
        """[table, action] the legal actions; all False at a finished table."""
        return self.learner.action_masks()

    def render(self) -> tuple[Any, ...] | None:
        frames = [self.learner.render(table) for table in range(self.num_envs)]
        return None if frames[0] is None else tuple(frames)

    def _observe(self, illegal: Bools) -> tuple[Array, Info]:
        if self.render_mode == "human":
            self.render()
        info = self._info(illegal, np.ones(self.num_envs, np.bool_))
        return self.learner.observe(), info

    def _info(self, illegal: Bools, present: Bools) -> Info:
        """In Gymnasium's form: `_key` marks the tables that have `key`, and the others hold 0."""
        mask = self.action_masks() & present[:, None]
        info = {"action_mask": mask.view(np.int8), "illegal": (illegal & present).astype(int)}
        return info | {f"_{key}": present.copy() for key in info}

    def _final(self, terminated: Bools, illegal: Bools) -> Info:
        """The last observation and info of the games that have ended; None at the other tables."""
        rows, last = np.flatnonzero(terminated), np.full(self.num_envs, None, object)
        observations = self.learner.observe(rows)
        for table, seen in zip(rows.tolist(), observations, strict=True):
            last[table] = seen
            if self.render_mode == "human":
                self.learner.render(table)
        final = {"final_obs": last, "final_info": self._info(illegal, terminated)}
        return final | {f"_{key}": terminated.copy() for key in final}


class BidVectorEnv(SeatVectorEnv):
    """The learner only bids; `play` names trump and plays the cards for its seat."""

    def __init__(self, num_envs: int = 1, *, play: Spec = "heuristic", **options: Any) -> None:
        super().__init__(num_envs, **options)
        self.learner.leave_cards_to(play)


class SeatEnv(gymnasium.Env[Array, Any]):
    """`SeatVectorEnv` with one table."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": 2}  # noqa: RUF012
    _batch_class: ClassVar[type[SeatVectorEnv]] = SeatVectorEnv

    def __init__(self, **options: Any) -> None:
        batch = self._batch_class(1, autoreset_mode=AutoresetMode.DISABLED, **options)
        self._batch = batch
        self.rules, self.render_mode = batch.rules, batch.render_mode
        self.action_names = batch.action_names
        self.observation_space = batch.single_observation_space
        self.action_space = batch.single_action_space

    @property
    def tables(self) -> Tables:
        return self._batch.tables

    @property
    def seat(self) -> int:
        """The learner's seat in this game."""
        return int(self.view().seat[0])

    def reset(
        self, *, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[Array, Info]:
        observations, info = self._batch.reset(seed=seed, options=options)
        super().reset(seed=None if seed is None else int(seed))
        return observations[0], _first(info)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, Info]:
        observations, rewards, over, _, info = self._batch.step(np.asarray(action).reshape(-1))
        return observations[0], float(rewards[0]), bool(over[0]), False, _first(info)

    def view(self) -> View:
        return self._batch.view()

    def action_masks(self) -> Bools:
        return self._batch.action_masks()[0]

    def render(self) -> Any:
        frames = self._batch.render()
        return frames and frames[0]


class BidEnv(SeatEnv):
    """`BidVectorEnv` with one table."""

    _batch_class = BidVectorEnv


def _first(info: Info) -> Info:
    return {"action_mask": info["action_mask"][0], "illegal": int(info["illegal"][0])}
