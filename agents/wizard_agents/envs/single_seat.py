"""One seat against other agents, for Gymnasium. The single environments are batches of one."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self, cast

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from wizard_agents.agent import Agent
from wizard_agents.loading.specs import Spec, load
from wizard_agents.seating import OPEN, Seating
from wizard_env import Phase, Tables, View, WizardError
from wizard_env.adapters.config import RENDER_MODES, EnvConfig, next_games
from wizard_env.engine import rng
from wizard_env.support.arrays import Array, Bools, Floats, Ints
from wizard_env.support.checks import check_choice, check_int
from wizard_env.tables import MAX_TABLES

Info = dict[str, Any]


class SeatVectorEnv(VectorEnv[Array, Array, Array]):
    """Each table has one learning seat; `opponents` (one spec, or one a seat) play the rest.

    `seat` fixes the learner's seat, which is otherwise drawn for each game. Other options are
    those of `wizard_env.env`.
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
        self._config = EnvConfig.from_options(options, ("opponents", "seat"))
        self.rules, self.render_mode = self._config.rules, self._config.render_mode
        self.action_names = self.rules.action_names
        if not isinstance(autoreset_mode, AutoresetMode):
            check_choice("autoreset_mode", autoreset_mode, [mode.value for mode in AutoresetMode])
        self._autoreset = AutoresetMode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": self._autoreset}

        others = self.rules.players - 1
        self._seat = None if seat is None else check_int("seat", seat, 0, others)
        several = isinstance(opponents, list | tuple | np.ndarray)
        specs: list[Any] = list(cast(Sequence[Spec], opponents)) if several else [opponents]
        if len(specs) not in (1, others):
            raise WizardError(f"opponents are one agent or {others} of them, not {len(specs)}")
        self._agents: list[Agent] = [load(spec, self.rules) for spec in specs]
        # [k] who sits k places to the learner's left
        self._clockwise = np.array([OPEN, *(np.arange(others) % len(specs))])

        layout = self._config.layout
        self.single_observation_space = spaces.Box(layout.low, layout.high, dtype=np.int8)
        self.single_action_space = spaces.Discrete(len(self.action_names))
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._tables: Tables | None = None
        self._start: tuple[int, int] | None = None  # the seed, and the latest batch's first game

    @property
    def tables(self) -> Tables:
        if self._tables is None:
            raise WizardError("call reset() before using the environment")
        return self._tables

    def reset(
        self, *, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[Array, Info]:
        """Table i starts game i of `seed`, and then plays every `num_envs`-th game."""
        if options and "reset_mask" in options:
            if seed is not None or len(options) > 1:
                raise WizardError(
                    "reset_mask takes no seed or deal: its tables go on to their next games"
                )
            self._restart(self.tables.indices(options["reset_mask"]))
            return self._observe(np.zeros(self.num_envs, np.bool_))
        if options and "deal" in options and self._autoreset != AutoresetMode.DISABLED:
            raise WizardError("a given deal is one round, so it needs autoreset_mode='Disabled'")
        self._begin(seed, options)
        return self._observe(np.zeros(self.num_envs, np.bool_))

    def step(self, actions: Array) -> tuple[Array, Floats, Bools, Bools, Info]:
        ended = self.tables.done
        if self._autoreset == AutoresetMode.DISABLED and ended.all():
            raise WizardError("the episode is over; call reset()")
        rewards, terminated, illegal = self._advance(actions)
        final = Info()
        if self._autoreset == AutoresetMode.NEXT_STEP:
            self._restart(np.flatnonzero(ended))
        elif self._autoreset == AutoresetMode.SAME_STEP and terminated.any():
            final = self._final(terminated, illegal)
            self._restart(np.flatnonzero(terminated))
            illegal &= ~terminated  # those tables' info is now that of a new game
        observations, info = self._observe(illegal)
        return observations, rewards, terminated, np.zeros_like(terminated), info | final

    def view(self) -> View:
        """What the learning seats know."""
        return self.tables.view(seat=self.seats)

    def action_masks(self) -> Bools:
        """[table, action]; all False at a finished table."""
        return self.tables.mask()

    def render(self) -> tuple[Any, ...] | None:
        frames = [self._render(table) for table in range(self.num_envs)]
        return None if frames[0] is None else tuple(frames)

    def _render(self, table: int) -> Any:
        return self._config.render(self.tables, table, int(self.seats[table]))

    def _begin(self, seed: int | None, options: Mapping[str, Any] | None = None) -> None:
        start = next_games(seed, self._start, self.num_envs)
        games = start[1] + np.arange(self.num_envs)
        self._tables, self._start = self._config.start(start[0], games, options), start
        super().reset(seed=None if seed is None else start[0])  # Gymnasium refuses numpy integers
        self.seats = np.zeros(self.num_envs, np.int64)  # [table] the learner's
        self._seat_and_begin(np.arange(self.num_envs), games)

    def _on_deals(self, deals: Sequence[Mapping[str, Any]]) -> Self:
        """A second batch with the same seats and opponents, in which each table plays its deal."""
        batch = copy.copy(self)
        batch._tables = Tables.from_deals(deals, self.rules, self._start[0] if self._start else 0)
        batch.seats = self.seats.copy()
        batch._play_on()
        return batch

    def _advance(self, actions: Array, where: Bools | None = None) -> tuple[Floats, Bools, Bools]:
        """Plays the learner's actions, at the tables in `where` if given, and the others' replies.

        Returns, each by table, the reward, whether the game has just ended, and whether the
        action was illegal.
        """
        tables = self.tables
        ended, before, rounds = tables.done, tables.scores, tables.rounds_played
        actions, illegal = self._config.screen(np.asarray(actions), tables)
        tables.step(actions if where is None else actions[where], where)
        self._play_on()
        rewards = self._config.rewards(tables.scores - before, tables)
        scored = tables.rounds_played > rounds
        rewards = np.where(scored, rewards[np.arange(self.num_envs), self.seats], 0)
        return rewards, tables.done & ~ended, illegal

    def _observe(self, illegal: Bools) -> tuple[Array, Info]:
        if self.render_mode == "human":
            self.render()
        info = self._info(illegal, np.ones(self.num_envs, np.bool_))
        return self.tables.observe(seat=self.seats), info

    def _info(self, illegal: Bools, present: Bools) -> Info:
        """In Gymnasium's form: `_key` marks the tables that have `key`, and the others hold 0."""
        mask = self.action_masks() & present[:, None]
        info = {"action_mask": mask.view(np.int8), "illegal": (illegal & present).astype(int)}
        return info | {f"_{key}": present.copy() for key in info}

    def _final(self, terminated: Bools, illegal: Bools) -> Info:
        """The last observation and info of the games that have ended; None at the other tables."""
        rows, last = np.flatnonzero(terminated), np.full(self.num_envs, None, object)
        observations = self.tables.observe(rows, self.seats[rows])
        for table, seen in zip(rows.tolist(), observations, strict=True):
            last[table] = seen
            if self.render_mode == "human":
                self._render(table)
        final = {"final_obs": last, "final_info": self._info(illegal, terminated)}
        return final | {f"_{key}": terminated.copy() for key in final}

    def _restart(self, rows: Ints) -> None:
        if rows.size and self._start:
            seed, latest = self._start
            games = self.tables.games[rows] + self.num_envs
            self.tables.restart(rows, games=games, hand_sizes=self._config.hand_sizes(seed, games))
            self._start = seed, max(latest, int((games - rows).max()))
            self._seat_and_begin(rows, games)

    def _seat_and_begin(self, rows: Ints, games: Ints) -> None:
        players, seed = self.rules.players, self._start[0] if self._start else 0
        drawn = rng.draw(rng.stream_key("seats", seed), games) % players
        self.seats[rows] = drawn if self._seat is None else self._seat
        self._lineup = self._clockwise[(np.arange(players) - self.seats[:, None]) % players]
        self._play_on()

    def _play_on(self) -> None:
        """Plays until every table is over or waits for the learner."""
        Seating(self._agents, self._lineup).play(self.tables)


class BidVectorEnv(SeatVectorEnv):
    """The learner only bids; `play` names trump and plays the cards for its seat."""

    def __init__(self, num_envs: int = 1, *, play: Spec = "heuristic", **options: Any) -> None:
        super().__init__(num_envs, **options)
        self._agents.append(load(play, self.rules))

    def _play_on(self) -> None:
        tables, rows = self.tables, np.arange(self.num_envs)
        seating = Seating(self._agents, self._lineup.copy())
        while True:
            helper = np.where(tables.phase == Phase.BID, OPEN, len(self._agents) - 1)
            seating.seats[rows, self.seats] = helper
            if not seating.step(tables):
                return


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
