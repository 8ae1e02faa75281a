"""What an agent is, and how two make one."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from wizard_env import Rules, View, WizardError
from wizard_env.cards import is_card_play
from wizard_env.records.values import Record
from wizard_env.support.arrays import Floats, Ints


class BotError(WizardError):
    """A user's agent raised, hung, or chose something that is not legal."""

    row: int = 0
    """Which table of the batch it failed at."""
    record: Record | None = None
    """The game up to that moment, where a match or tournament was playing it."""


class Agent(ABC):
    """Chooses actions for a batch of tables."""

    name: str = "agent"
    """The full name that results record."""
    _interchangeable = False  # whether two made from one spec may be asked as one
    _origin: tuple[str, str] | None = None  # its name and fingerprint when it was made

    @abstractmethod
    def act(self, view: View, noise: Floats) -> Ints:
        """[table] actions. `noise` is one number in [0, 1) a table, and all the chance it gets.

        Agents from `load` also take finished tables, and answer 0 there.
        """

    def check(self, rules: Rules) -> None:  # noqa: B027
        """Raises `WizardError` if it cannot play under `rules`."""

    @property
    def hashes(self) -> dict[str, str]:
        """The SHA-256 of the weights or code behind it, by name."""
        return {}

    def _probs(self, view: View, noise: Floats) -> Floats:
        """[table, action] how much it favours each action; they sum to 1."""
        return np.eye(view.legal.shape[1])[self.act(view, noise)]


class Chooser(Agent):
    """An agent that is only asked where there is a choice."""

    @abstractmethod
    def choose(self, view: View, noise: Floats) -> Ints:
        """[table] actions, for tables with two or more legal ones."""

    def act(self, view: View, noise: Floats) -> Ints:
        actions = view.legal.argmax(1)
        (rows,) = (view.legal.sum(1, dtype=np.int8) > 1).nonzero()
        if rows.size:
            actions[rows] = self.choose(view.select(rows), noise[rows])
        return actions


@contextmanager
def blaming(rows: Ints) -> Iterator[None]:
    """Keeps a `BotError` pointing at its table, around an agent that was given only `rows`."""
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
        playing = is_card_play(view.phase)
        for agent, turns in ((self.bidder, ~playing), (self.player, playing)):
            if (rows := turns.nonzero()[0]).size:
                with blaming(rows):
                    actions[rows] = agent.act(view.select(rows), noise[rows])
        return actions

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
