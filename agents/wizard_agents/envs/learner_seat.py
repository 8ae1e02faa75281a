"""One learner's seat at each of a batch of tables, with agents in the other seats.

This turns the game into a single-agent problem: a step plays the learner's action and then the
other seats' moves. The Gymnasium and Stable-Baselines3 adapters add only their own protocols.
"""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self, cast

import numpy as np

from wizard_agents.agent import Agent
from wizard_agents.hosting.agent import user_agents
from wizard_agents.seating import OPEN, Seating
from wizard_agents.specs.loading import Spec, load
from wizard_env import Phase, Tables, View, WizardError
from wizard_env.adapters.config import EnvConfig, next_games
from wizard_env.engine import rng
from wizard_env.support.arrays import Array, Bools, Floats, Ints
from wizard_env.support.checks import check_int


class StepResult(NamedTuple):
    rewards: Floats  # [table] all that the learner was paid during the step
    terminated: Bools  # [table] whether the episode ended in this step
    illegal: Bools  # [table] whether the learner's action was illegal, and so was replaced


class LearnerSeat:
    """Between calls, every table is either over or waiting for the learner.

    Args:
        count: The number of tables.
        config: The rules, and the options that all of our environments have.
        opponents: One spec for all other seats, or one for each, from the learner's left.
        seat: The learner's seat, or None to draw it for each game.
    """

    seats: Ints
    """[table] the learner's seat in the current game."""

    def __init__(
        self, count: int, config: EnvConfig, opponents: Spec | Sequence[Spec], seat: int | None
    ) -> None:
        self.count, self.config, self.rules = count, config, config.rules
        others = self.rules.players - 1
        self._fixed_seat = None if seat is None else check_int("seat", seat, 0, others)
        several = isinstance(opponents, list | tuple | np.ndarray)
        specs: list[Any] = list(cast(Sequence[Spec], opponents)) if several else [opponents]
        if len(specs) not in (1, others):
            raise WizardError(f"opponents are one agent or {others} of them, not {len(specs)}")
        self._agents = [self._load(spec) for spec in specs]
        # [k] the index of the agent that sits k places to the learner's left
        self._clockwise = np.array([OPEN, *(np.arange(others) % len(specs))])
        self._card_player: int | None = None  # an index into the agents, if the learner only bids
        self._all = np.arange(count)
        self._tables: Tables | None = None
        self._seating = Seating([], self._no_seats())
        self._start: tuple[int, int] | None = None  # the seed, and the latest batch's first game
        self._seeds = set[int]()  # those whose deals the users' bots may have seen

    def _load(self, spec: Spec) -> Agent:
        """Since an option is given, no bot shares a process with the caller's."""
        return load(spec, self.rules, sealed=False)

    def leave_cards_to(self, spec: Spec) -> None:
        """Lets the learner only bid. This agent names trump and plays the cards for its seat."""
        self._agents.append(self._load(spec))
        self._card_player = len(self._agents) - 1

    @property
    def tables(self) -> Tables:
        if self._tables is None:
            raise WizardError("call reset() before using the environment")
        return self._tables

    @property
    def seed(self) -> int:
        """The seed of the games that are being played."""
        return self._start[0] if self._start else 0

    def reset(
        self, seed: int | None, options: Mapping[str, Any] | None = None, has_deals: bool = False
    ) -> None:
        """Starts the first games of `seed`. Without one, it starts the current seed's next.

        `has_deals` says that a call of `on_deals` follows.
        """
        start, is_given = next_games(seed, self._start, self.count), "deal" in (options or ())
        games = start[1] + self._all
        self._tables, self._start = self.config.start(start[0], games, options), start
        self.seats = np.zeros(self.count, np.int64)
        self._seating.leave(self._all)
        may_repeat = is_given or has_deals or seed in self._seeds
        self._seeds.add(start[0])
        for bot in user_agents(self._agents):
            bot.hosts.copy_again()
            if may_repeat:
                bot.end_games()
        deals = np.zeros(self.count, np.int64) if is_given else None
        self._seating = Seating(self._agents, self._no_seats(), deals)
        self._take_seats(self._all, games)

    def restart(self, rows: Ints) -> None:
        """Moves these tables on to their next games, so that no two tables play the same one."""
        if rows.size and self._start:
            seed, latest = self._start
            games = self.tables.games[rows] + self.count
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
        batch._tables = Tables.from_deals(deals, self.rules, self.seed)
        batch.seats = self.seats.copy()
        _, alike = np.unique([str(it) for it in batch._tables.history().deals], return_inverse=True)
        batch._seating = Seating(self._agents, self._seating.seats.copy(), alike)
        batch._play_others()
        return batch

    def step(self, actions: Array, where: Bools | None = None) -> StepResult:
        """Plays the learner's [table] actions, only at `where` if given, and the others' moves."""
        tables = self.tables
        ended, before, rounds = tables.done, tables.scores, tables.rounds_played
        actions, illegal = self.config.screen(np.asarray(actions), tables)
        self._seating.advance(tables, actions if where is None else actions[where], where)
        self._play_others()
        rewards = self.config.rewards(tables.scores - before, tables)
        rewards = np.where(tables.rounds_played > rounds, rewards[self._all, self.seats], 0)
        return StepResult(rewards, tables.done & ~ended, illegal)

    def check_step(self, actions: Array, where: Bools) -> None:
        """Raises the error that `step` would raise for illegal actions, and changes nothing."""
        trial = self.tables.select(self._all)
        trial.step(self.config.screen(actions, trial)[0][where], where)

    def view(self, rows: Ints | None = None) -> View:
        """What the learner knows at these tables, or at all."""
        return self.tables.view(rows, self.seats if rows is None else self.seats[rows])

    def observe(self, rows: Ints | None = None) -> Array:
        """[table, feature] the learner's raw observations at these tables, or at all."""
        return self.tables.observe(rows, self.seats if rows is None else self.seats[rows])

    def action_masks(self) -> Bools:
        """[table, action] the learner's legal actions; all False at a finished table."""
        return self.tables.mask()

    def render(self, table: int) -> Any:
        """One table as the learner sees it, in the config's render mode."""
        return self.config.render(self.tables, table, int(self.seats[table]))

    def _no_seats(self) -> Ints:
        return np.full((self.count, self.rules.players), OPEN)

    def _take_seats(self, rows: Ints, games: Ints) -> None:
        players = self.rules.players
        drawn = rng.draw(rng.stream_key("seats", self.seed), games) % players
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
