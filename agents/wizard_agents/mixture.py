"""Mixed strategies: a population of agents, of which one is drawn for each seat of each game.

The draw is made once a game, and not at each move. So no view tells how a mixture plays, and it is
a `Seating` that puts a member in its place.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any, NoReturn

import numpy as np

from wizard_agents.agent import Agent, Pair, all_hashes, roles
from wizard_agents.naming import is_labelled
from wizard_env import Rules, Tables, View, WizardError
from wizard_env.support.arrays import Floats, Ints
from wizard_env.support.errors import check_number, unknown

_MAX_WEIGHT = 1e100  # The sum of such weights is still finite.


class Mixture(Agent):
    """The agent of the spec `mixture(agents=[...], weights=[...])`.

    Args:
        agents: Its members.
        weights: How often each is drawn, relative to the others.
    """

    def __init__(self, agents: Sequence[Agent], weights: Sequence[float]) -> None:
        # Its name is the spec that loads it again, and a label would hide a member's.
        for part in (part for agent in agents for part in (agent, *roles(agent))):
            if is_labelled(part):
                raise WizardError(f"the label {part.name} is inside a mixture; label it as a whole")
        self.agents, self.weights = list(agents), list(weights)
        names = [agent.name for agent in agents]
        self.name = self._original_name = f"mixture(agents={names}, weights={self.weights})"

    def act(self, view: View, noise: Floats) -> Ints:
        _refuse(self, "answer a single position")

    def check(self, rules: Rules) -> None:
        for agent in self.agents:
            agent.check(rules)

    @property
    def hashes(self) -> dict[str, str]:
        return all_hashes(self.agents)


def read_settings(settings: Mapping[str, Any]) -> tuple[list[str], list[float]]:
    """The members' specs and weights, from the settings in a mixture's spec. It loads nothing."""
    for key in settings.keys() - (known := ["agents", "weights"]):
        raise unknown("setting of mixture", key, known)
    agents, weights = map(settings.get, known)
    if not (agents and isinstance(agents, list | tuple) and all(type(a) is str for a in agents)):
        raise WizardError(
            "a mixture needs a list of specs, as in mixture(agents=['rule', 'runs/a']), "
            f"not {agents!r}"
        )
    weights = [1] * len(agents) if weights is None else weights
    if not isinstance(weights, list | tuple) or len(weights) != len(agents):
        raise WizardError(f"a mixture needs a weight for each of its agents, not {weights!r}")
    if not sum(check_number("a mixture's weight", it, 0, _MAX_WEIGHT) for it in weights):
        raise WizardError("a mixture needs a weight above 0")
    return list(agents), list(weights)


def is_mixed(agent: Agent) -> bool:
    """Whether it, or a half of it, is a mixture."""
    return any(isinstance(half, Mixture) for half in roles(agent))


def members(agent: Agent) -> list[tuple[Agent, float]]:
    """Who may sit for `agent`, and with what probability. None of them is a mixture.

    The two halves of a pair are drawn independently.
    """
    if isinstance(agent, Mixture):
        weighted = zip(agent.agents, agent.weights, strict=True)
        total = sum(agent.weights)
        return [(it, p * w / total) for inner, w in weighted if w for it, p in members(inner)]
    if is_mixed(agent):
        halves = product(*map(members, roles(agent)))
        return [(Pair(bidder, player), p * q) for (bidder, p), (player, q) in halves]
    return [(agent, 1.0)]


def parts(agent: Agent) -> list[Agent]:
    """All who may bid or play a card for `agent`. One may be listed more than once."""
    return [half for member, _ in members(agent) for half in roles(member)]


def refuse_mixtures(agents: Iterable[Agent | None], task: str) -> None:
    """Raises `WizardError` if one of the agents is mixed, and so cannot do the `task`."""
    for agent in agents:
        if agent and is_mixed(agent):
            _refuse(agent, task)


def _refuse(agent: Agent, task: str) -> NoReturn:
    raise WizardError(
        f"{agent.name} draws a member for a whole game, so it cannot {task}; name one of its agents"
    )


class Population:
    """The members of several agents in one list. An agent that is not mixed is its own member."""

    def __init__(self, agents: Sequence[Agent]) -> None:
        drawn = [members(agent) for agent in agents]
        self.members = [member for own in drawn for member, _ in own]
        self.has_draws = len(self.members) > len(agents)
        # Each array has a last entry for the index -1, which stands for no agent and stays -1.
        sizes = np.array([len(own) for own in drawn], np.int64)
        self._firsts = np.append(sizes.cumsum() - sizes, -1)  # [agent] its first member
        self.owners = np.append(np.arange(len(agents)).repeat(sizes), -1)  # [member] its agent
        # [agent, member] the random number from which each member gives way to the next
        self._bounds = np.full((len(agents) + 1, sizes.max(initial=1) - 1), np.inf)
        for bounds, own in zip(self._bounds, drawn, strict=False):
            bounds[: len(own) - 1] = np.cumsum([p for _, p in own[:-1]])

    def draw(self, agents: Ints, noise: Floats) -> Ints:
        """[...] indices of agents and [...] numbers in [0, 1) -> [...] indices in `members`."""
        return self._firsts[agents] + (self._bounds[agents] <= noise[..., None]).sum(-1)

    def seated(self, tables: Tables, agents: Ints) -> Ints:
        """[table, seat] the members that sit for these `[table, seat]` agents in these games."""
        return self.draw(agents, tables.seat_noise()) if self.has_draws else agents
