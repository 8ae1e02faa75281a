"""Gymnasium's `Wizard-v0` and `WizardBid-v0`, and wrappers that give them other observations.

They make the game a single-agent problem: a step plays the learner's action and then the other
seats' moves. The single environments are batches of one.
"""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self, cast

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from wizard_agents.features import encode, sizes
from wizard_agents.hosting.agent import user_agents
from wizard_agents.seating import OPEN, Seating
from wizard_agents.specs.loading import Spec, load
from wizard_agents.transfer import warn_of_transfer
from wizard_env import Phase, Rules, Tables, View, WizardError
from wizard_env.adapters.config import RENDER_MODES, EnvConfig, next_games
from wizard_env.engine import rng
from wizard_env.support.arrays import Array, Bools, Floats, Ints
from wizard_env.support.errors import check_choice, check_int
from wizard_env.tables import MAX_TABLES

Info = dict[str, Any]
_BOUND = 32  # the largest feature is the square of a bid of 20 out of 20


class SeatVectorEnv(VectorEnv[Array, Array, Array]):
    """A batch of tables, each with the learner in one seat and agents in the others.

    Between calls, every table is either over or waiting for the learner.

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
    seats: Ints
    """[table] the learner's seat in the current game."""

    def __init__(
        self,
        num_envs: int = 1,
        opponents: Spec | Sequence[Spec] = "heuristic",
        seat: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        self.num_envs = check_int("num_envs", num_envs, 1, MAX_TABLES)
        self.config = config = EnvConfig.from_options(options, ("opponents", "seat"))
        self.rules, self.render_mode = config.rules, config.render_mode
        self.action_names = self.rules.action_names
        if not isinstance(autoreset_mode, AutoresetMode):
            check_choice("autoreset_mode", autoreset_mode, [mode.value for mode in AutoresetMode])
        self._autoreset = AutoresetMode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": self._autoreset}

        others = self.rules.players - 1
        self._fixed_seat = None if seat is None else check_int("seat", seat, 0, others)
        several = isinstance(opponents, list | tuple | np.ndarray)
        specs: list[Any] = list(cast(Sequence[Spec], opponents)) if several else [opponents]
        if len(specs) not in (1, others):
            raise WizardError(f"opponents are one agent or {others} of them, not {len(specs)}")
        # Since an option is given, no bot shares a process with the caller's.
        self._agents = [load(spec, self.rules, sealed=False) for spec in specs]
        warn_of_transfer(self._agents, self.rules)
        # [k] the index of the agent that sits k places to the learner's left
        self._clockwise = np.array([OPEN, *(np.arange(others) % len(specs))])
        self._card_player: int | None = None  # an index into the agents, if the learner only bids
        self._all = np.arange(self.num_envs)
        self._tables: Tables | None = None
        self._seating = Seating([], self._no_seats())
        self._start: tuple[int, int] | None = None  # the seed, and the latest batch's first game
        self._seeds = set[int]()  # those whose deals the users' bots may have seen

        layout = config.layout
        self.single_observation_space = spaces.Box(layout.low, layout.high, dtype=np.int8)
        self.single_action_space = spaces.Discrete(len(self.action_names))
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    @property
    def tables(self) -> Tables:
        """The games that are being played."""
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
            self.restart(self.tables.indices(options["reset_mask"]))
        elif options and "deal" in options and self._autoreset != AutoresetMode.DISABLED:
            raise WizardError("a given deal is one round, so it needs autoreset_mode='Disabled'")
        else:
            self.start(seed, options)
        return self._observe(np.zeros(self.num_envs, np.bool_))

    def step(self, actions: Array) -> tuple[Array, Floats, Bools, Bools, Info]:
        ended = self.tables.done
        if self._autoreset == AutoresetMode.DISABLED and ended.all():
            raise WizardError("the episode is over; call reset()")
        rewards, terminated, illegal = self.play(actions)
        final = Info()
        if self._autoreset == AutoresetMode.NEXT_STEP:
            self.restart(np.flatnonzero(ended))
        elif self._autoreset == AutoresetMode.SAME_STEP and terminated.any():
            final = self._final(terminated, illegal)
            self.restart(np.flatnonzero(terminated))
            illegal &= ~terminated  # those tables' info is now that of a new game
        observations, info = self._observe(illegal)
        return observations, rewards, terminated, np.zeros_like(terminated), info | final

    def view(self, rows: Ints | None = None) -> View:
        """What the learner knows at these tables, or at all."""
        return self.tables.view(rows, self.seats if rows is None else self.seats[rows])

    def observe(self, rows: Ints | None = None) -> Array:
        """[table, feature] the learner's raw observations at these tables, or at all."""
        return self.tables.observe(rows, self.seats if rows is None else self.seats[rows])

    def action_masks(self) -> Bools:
        """[table, action] the learner's legal actions; all False at a finished table."""
        return self.tables.mask()

    def render(self) -> tuple[Any, ...] | None:
        frames = [self.render_table(table) for table in range(self.num_envs)]
        return None if frames[0] is None else tuple(frames)

    def render_table(self, table: int) -> Any:
        """One table as the learner sees it, in the config's render mode."""
        return self.config.render(self.tables, table, int(self.seats[table]))

    def start(self, seed: int | None, options: Any = None, has_deals: bool = False) -> None:
        """Starts the first games of `seed`. Without one, it starts the current seed's next.

        `has_deals` says that a call of `on_deals` follows.
        """
        start, is_given = next_games(seed, self._start, self.num_envs), "deal" in (options or ())
        games = start[1] + self._all
        self._tables, self._start = self.config.start(start[0], games, options), start
        self.seats = np.zeros(self.num_envs, np.int64)
        self._seating.leave(self._all)
        may_repeat = is_given or has_deals or seed in self._seeds
        self._seeds.add(start[0])
        for bot in user_agents(self._agents):
            bot.hosts.copy_again()
            if may_repeat:
                bot.end_games()
        deals = np.zeros(self.num_envs, np.int64) if is_given else None
        self._seating = Seating(self._agents, self._no_seats(), deals)
        self._take_seats(self._all, games)
        super().reset(seed=None if seed is None else int(seed))  # Gymnasium refuses numpy integers

    def restart(self, rows: Ints) -> None:
        """Moves these tables on to their next games, so that no two tables play the same one."""
        if rows.size and self._start:
            seed, latest = self._start
            games = self.tables.games[rows] + self.num_envs
            self.tables.restart(rows, games=games, hand_sizes=self.config.hand_sizes(seed, games))
            self._start = seed, max(latest, int((games - rows).max()))
            self._seating.leave(rows)
            for bot in user_agents(self._agents):
                if not bot.remembers:  # New copies would lack the memories of the other tables.
                    bot.hosts.copy_again()
            self._take_seats(rows, games)

    def on_deals(self, deals: Sequence[Mapping[str, Any]]) -> Self:
        """A second batch with the same seats and opponents, in which table i plays `deals[i]`."""
        batch = copy.copy(self)
        batch._tables = Tables.from_deals(deals, self.rules, self._seed)
        batch.seats = self.seats.copy()
        _, alike = np.unique([str(it) for it in batch._tables.history().deals], return_inverse=True)
        batch._seating = Seating(self._agents, self._seating.seats.copy(), alike)
        batch._play_others()
        return batch

    def play(self, actions: Array, where: Bools | None = None) -> tuple[Floats, Bools, Bools]:
        """Plays the learner's [table] actions, only at `where` if given, and the others' moves.

        Returns:
            [table] the rewards, whether the episode has just ended, and whether it was illegal.
        """
        tables = self.tables
        ended, before, rounds = tables.done, tables.scores, tables.rounds_played
        actions, illegal = self.config.screen(np.asarray(actions), tables)
        self._seating.advance(tables, actions if where is None else actions[where], where)
        self._play_others()
        rewards = self.config.rewards(tables.scores - before, tables)
        rewards = np.where(tables.rounds_played > rounds, rewards[self._all, self.seats], 0)
        return rewards, tables.done & ~ended, illegal

    @property
    def _seed(self) -> int:
        return self._start[0] if self._start else 0

    def _no_seats(self) -> Ints:
        return np.full((self.num_envs, self.rules.players), OPEN)

    def _take_seats(self, rows: Ints, games: Ints) -> None:
        players = self.rules.players
        drawn = rng.draw(rng.stream_key("seats", self._seed), games) % players
        self.seats[rows] = drawn if self._fixed_seat is None else self._fixed_seat
        self._seating.seats = self._clockwise[(np.arange(players) - self.seats[:, None]) % players]
        self._play_others()

    def _play_others(self) -> None:
        """Lets the agents move until every table is over or waits for the learner."""
        tables, seating = self.tables, self._seating
        while True:
            if self._card_player is not None:
                bidding = tables.phase == Phase.BID
                seating.seats[self._all, self.seats] = np.where(bidding, OPEN, self._card_player)
            if not seating.step(tables):
                return

    def _observe(self, illegal: Bools) -> tuple[Array, Info]:
        if self.render_mode == "human":
            self.render()
        info = self._info(illegal, np.ones(self.num_envs, np.bool_))
        return self.observe(), info

    def _info(self, illegal: Bools, present: Bools) -> Info:
        """In Gymnasium's form: `_key` marks the tables that have `key`, and the others hold 0."""
        mask = self.action_masks() & present[:, None]
        info = {"action_mask": mask.view(np.int8), "illegal": (illegal & present).astype(int)}
        return info | {f"_{key}": present.copy() for key in info}

    def _final(self, terminated: Bools, illegal: Bools) -> Info:
        """The last observation and info of the games that have ended; None at the other tables."""
        rows, last = np.flatnonzero(terminated), np.full(self.num_envs, None, object)
        observations = self.observe(rows)
        for table, seen in zip(rows.tolist(), observations, strict=True):
            last[table] = seen
            if self.render_mode == "human":
                self.render_table(table)
        final = {"final_obs": last, "final_info": self._info(illegal, terminated)}
        return final | {f"_{key}": terminated.copy() for key in final}


class BidVectorEnv(SeatVectorEnv):
    """The learner only bids; `play` names trump and plays the cards for its seat."""

    def __init__(self, num_envs: int = 1, *, play: Spec = "heuristic", **options: Any) -> None:
        super().__init__(num_envs, **options)
        self._agents.append(load(play, self.rules, sealed=False))
        self._card_player = len(self._agents) - 1


class SeatEnv(gymnasium.Env[Array, Any]):
    """`SeatVectorEnv` with one table."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": 2}  # noqa: RUF012
    _batch_class: ClassVar[type[SeatVectorEnv]] = SeatVectorEnv

    def __init__(self, **options: Any) -> None:
        self._batch = batch = self._batch_class(1, autoreset_mode=AutoresetMode.DISABLED, **options)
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
