"""The interfaces of agents, and `Pair`, which joins a bidder and a card player."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from wizard_agents.determinism import sure_choice, without_noise
from wizard_env import Rules, View, WizardError
from wizard_env.cards import is_card_play
from wizard_env.records.values import Record
from wizard_env.support.arrays import Floats, Ints


class BotError(WizardError):
    """A `WizardError`: a user's agent raised, crashed, hung, or chose an illegal action."""

    row: int = 0
    """Which table of the batch it failed at."""
    seat: int | None = None
    """The seat that it held, if that is not the one to act."""
    record: Record | None = None
    """The game up to that moment, where a match or tournament was playing it."""


class Agent(ABC):
    """Chooses actions for a batch of tables. To write your own, subclass it and define `act`."""

    name: str = "agent"
    """The full name that results record."""
    # Subclasses set this if two instances from one spec play alike, and so may share a batch.
    _interchangeable = False

    @abstractmethod
    def act(self, view: View, noise: Floats) -> Ints:
        """Chooses an action at each table.

        Args:
            view: What the seat to act knows at each table. `view.legal` is the action mask.
            noise: [table] a random number in [0, 1). Derive every random choice from it, so that
                a game repeats exactly in any batch.

        Returns:
            [table] action numbers. Agents from `load` also take finished tables, and return 0
            there.
        """

    def probabilities(self, view: View, noise: Floats) -> Floats:
        """How `act` really chooses. An agent of yours that draws at random must override this.

        By default the agent is taken to be deterministic. It is asked several times with other
        noise, and refused if an answer changes.

        Args:
            view: As for `act`.
            noise: As for `act`. The result must not depend on it.

        Returns:
            [table, action] the probability of each action, over all values of the noise. A row
            is all 0 at a finished table.

        Raises:
            WizardError: The agent chooses at random, and cannot state with what probabilities.
        """
        return certain(view, sure_choice(self.name, partial(self.act, view), noise))

    def check(self, rules: Rules) -> None:  # noqa: B027
        """Raises `WizardError` if it cannot play under `rules`. By default it accepts all."""

    @property
    def hashes(self) -> dict[str, str]:
        """The SHA-256 of the weights or code behind it, by name. Results store these."""
        return {}

    def _probs(self, view: View, noise: Floats) -> Floats:
        """Subclasses with a softer model of their play override this. See `action_probs`."""
        return np.eye(view.legal.shape[1])[self.act(view, noise)]


def action_probs(agent: Agent, view: View, noise: Floats) -> Floats:
    """[table, action] the agent as a search models it, such as a network by its softmax.

    By default the action that it takes has probability 1. `Agent.probabilities` is its real play.
    """
    return agent._probs(view, noise)


def certain(view: View, actions: Ints) -> Floats:
    """[table, action] probability 1 for each of the `[table]` actions, where it is legal."""
    return (view.legal & (np.arange(view.legal.shape[1]) == actions[:, None])).astype(np.float64)


def uniform(view: View) -> Floats:
    """[table, action] equal probabilities for the legal actions."""
    return view.legal / np.maximum(view.legal.sum(1, keepdims=True), 1)


def is_interchangeable(agent: Agent) -> bool:
    """Whether its class promises that instances made from one spec play alike."""
    return agent._interchangeable


class Chooser(Agent):
    """An agent that plays forced moves at once, and calls `choose` for the other tables."""

    @abstractmethod
    def choose(self, view: View, noise: Floats) -> Ints:
        """[table] actions, for tables with two or more legal ones."""

    def act(self, view: View, noise: Floats) -> Ints:
        actions = view.legal.argmax(1)
        (rows,) = (view.legal.sum(1, dtype=np.int8) > 1).nonzero()
        if rows.size:
            actions[rows] = self.choose(view.select(rows), noise[rows])
        return actions

    def probabilities(self, view: View, noise: Floats) -> Floats:
        # The noise is our agents' only source of randomness, so one that never reads it has none.
        return certain(view, without_noise(self.name, partial(self.act, view)))


class Seats(NamedTuple):
    """The seats in which a `SeatedAgent` is asked. The bot itself is told only the `keys`."""

    games: Ints  # [table] the game's number, for the results
    seats: Ints  # [table] the seat's number
    keys: Ints  # [table] stands for that seat of that game, and tells nothing else
    copies: Ints | None  # [table] which process serves the seat, or None if one may serve all

    def select(self, rows: Ints) -> "Seats":
        copies = None if self.copies is None else self.copies[rows]
        return Seats(self.games[rows], self.seats[rows], self.keys[rows], copies)


class SeatedAgent(Agent):
    """An agent that may keep something from one move to the next. Users' bots are of this kind.

    A `Seating` calls the methods below, and not `act`.
    """

    @property
    @abstractmethod
    def remembers(self) -> bool:
        """Whether it is meant to have a memory, and so hears how rounds and games end."""

    @property
    @abstractmethod
    def overlaps_calls(self) -> bool:
        """Whether it waits for several tables' answers at a time, and so wants many at once."""

    @property
    @abstractmethod
    def is_slow(self) -> bool:
        """Whether its answers are worth saving one by one."""

    @abstractmethod
    def ask(self, view: View, noise: Floats, seats: Seats) -> Iterator[tuple[Ints, Any]]:
        """Sets it to work, and returns. The result yields tables and their actions as they come."""

    @abstractmethod
    def round_over(self, view: View, noise: Floats, seats: Seats) -> None:
        """Hears how a round ended. `view` shows it after its last move."""

    @abstractmethod
    def game_over(self, seats: Seats) -> None:
        """Forgets these seats."""


def new_keys(count: int) -> Ints:
    """[count] keys for a `SeatedAgent`. They are not seeded, so that they tell nothing."""
    return np.random.default_rng().integers(1, 2**63, count)


@contextmanager
def blaming(rows: Ints) -> Iterator[None]:
    """Wraps a call on `rows` of a batch, so that a `BotError`'s row counts in the whole batch."""
    try:
        yield
    except BotError as error:
        error.row = int(rows[error.row])
        raise


class Pair(Agent):
    """One agent bids and names trump; another plays the cards."""

    def __init__(self, bidder: Agent, player: Agent) -> None:
        self.bidder, self.player = roles(bidder)[0], roles(player)[1]
        self.name = f"{self.bidder.name}+{self.player.name}"

    def act(self, view: View, noise: Floats) -> Ints:
        actions = np.zeros(len(view), np.int64)
        for agent, rows in self._turns(view):
            with blaming(rows):
                actions[rows] = agent.act(view.select(rows), noise[rows])
        return actions

    def probabilities(self, view: View, noise: Floats) -> Floats:
        probs = np.zeros(view.legal.shape)
        for agent, rows in self._turns(view):
            with blaming(rows):
                probs[rows] = agent.probabilities(view.select(rows), noise[rows])
        return probs

    def _turns(self, view: View) -> Iterator[tuple[Agent, Ints]]:
        """Each half that is to act at any table, and those tables."""
        playing = is_card_play(view.phase)
        for agent, turns in ((self.bidder, ~playing), (self.player, playing)):
            if (rows := turns.nonzero()[0]).size:
                yield agent, rows

    def check(self, rules: Rules) -> None:
        self.bidder.check(rules)
        self.player.check(rules)

    @property
    def hashes(self) -> dict[str, str]:
        return all_hashes([self.bidder, self.player])


def all_hashes(agents: Iterable[Agent]) -> dict[str, str]:
    """The agents' hashes together. Different ones under one name are numbered, and none is lost."""
    hashes: dict[str, str] = {}
    for agent in agents:
        for name, sha in agent.hashes.items():
            key, number = name, 1
            while hashes.setdefault(key, sha) != sha:
                number += 1
                key = f"{name} #{number}"
    return hashes


def roles(agent: Agent) -> tuple[Agent, Agent]:
    """Who bids for `agent`, and who plays its cards."""
    return (agent.bidder, agent.player) if isinstance(agent, Pair) else (agent, agent)
