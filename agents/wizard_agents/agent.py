"""The interfaces of agents, and `Pair`, which joins a bidder and a card player."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from wizard_agents.determinism import sure_choice, without_noise
from wizard_env import Rules, View, WizardError
from wizard_env.cards import is_card_play
from wizard_env.records.values import Record
from wizard_env.support.arrays import Floats, Ints

# These attributes may always be set. A new network shows in the hash of the weights.
_NO_EDITS = ("name", "_original_name", "_digest", "_edits", "_unlabelled", "network")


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
    # The name that we gave it, whatever it is called now. A user's subclass inherits none.
    _original_name: str | None = None
    _digest: str | None = None  # the hash of its weights when it got that name
    _edits = ""  # the attributes that have been set since
    _unlabelled: str | None = None  # the name that a label has replaced
    # Rule-based bots set this: two from one spec play alike, and so may share a batch.
    _interchangeable = False

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        is_in_the_lab = cls.__module__.startswith("wizard_agents.")
        cls._original_name = vars(cls).get("name") if is_in_the_lab else None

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
        """Raises `WizardError` if it cannot play. By default it accepts all rules.

        Args:
            rules: Those of the games that it is about to play.
        """

    @property
    def hashes(self) -> dict[str, str]:
        """The SHA-256 of the weights or code behind it, by name. Results store these."""
        return {}

    def _modelled_policy(self, view: View, noise: Floats) -> Floats:
        """[table, action] its play as a search models it, such as a network's by its softmax."""
        return np.eye(view.legal.shape[1])[self.act(view, noise)]


def certain(view: View, actions: Ints) -> Floats:
    """[table, action] probability 1 for each of the `[table]` actions, where it is legal."""
    return (view.legal & (np.arange(view.legal.shape[1]) == actions[:, None])).astype(np.float64)


def uniform(view: View) -> Floats:
    """[table, action] equal probabilities for the legal actions."""
    return view.legal / np.maximum(view.legal.sum(1, keepdims=True), 1)


class Chooser(Agent):
    """The base of our own agents. It plays forced moves at once, and else calls `choose`.

    So that a name in results can be trusted, one that has its name cannot be modified. A trained
    agent can, and notes the change; see `naming.py`.
    """

    def __setattr__(self, key: str, value: Any) -> None:
        if self._original_name and key not in _NO_EDITS and hasattr(self, key):
            if not hasattr(self, "network"):
                raise WizardError(
                    f"{self.name} cannot be modified, and so {key} cannot be set; "
                    "load it with other settings, or write a bot that calls it"
                )
            self._edits += repr((key, value))
        super().__setattr__(key, value)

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
