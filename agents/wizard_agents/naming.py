"""The names that results record. Only an unchanged agent of ours carries the name that we gave it.

Most of our agents cannot be modified, but a trained one can. So its weights are hashed when it is
made, and again when it is loaded for a contest.
"""

import hashlib
import inspect
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from wizard_agents.agent import Agent, Pair, roles
from wizard_env import Rules, View, WizardError
from wizard_env.support.arrays import Floats, Ints


def is_ours(agent: object) -> bool:
    """Whether it is an agent of one of this package's classes, and not of a user's subclass."""
    is_in_the_lab = type(agent).__module__.startswith("wizard_agents.")
    return isinstance(agent, Agent) and is_in_the_lab and not is_guest(agent)


def is_guest(agent: object) -> bool:
    """Whether it is our wrapper around an OpenSpiel policy or bot, whose code is the user's."""
    return type(agent).__module__ == "wizard_agents.openspiel"


def spec_text(target: str, settings: Mapping[str, Any]) -> str:
    """The one spelling of a spec that results record."""
    listed = ", ".join(f"{key}={value!r}" for key, value in sorted(settings.items()))
    return f"{target}({listed})" if settings else target


def freeze(agent: Agent, name: str) -> Agent:
    """Gives the agent a name that holds for as long as it stays as it is now."""
    agent.name = agent._original_name = name
    agent._digest = _digest_of(agent)
    return agent


def name_by_settings(agent: Agent, arguments: Mapping[str, Any]) -> None:
    """Freezes it under its class's name, with those `arguments` that are not the defaults."""
    if is_ours(agent):
        changed = {
            # A belief model goes by its name, and a numpy number is spelt as a Python one.
            key: np.asarray(getattr(arguments[key], "name", arguments[key])).item()
            for key, parameter in inspect.signature(type(agent)).parameters.items()
            if arguments[key] != parameter.default
        }
        freeze(agent, spec_text(type(agent).name, changed))


def original_name(agent: Agent) -> str | None:
    """The name that we gave the agent, if any, whatever it is called now."""
    return agent._original_name


def is_unchanged(agent: Agent) -> bool:
    """Whether the agent is as it was when it got its original name."""
    return agent._digest is None or agent._digest == _digest_of(agent)


def _digest_of(agent: Agent) -> str:
    return hashlib.sha256(str(agent._original_name).encode() + b"".join(_state(agent))).hexdigest()


def _state(value: Any) -> Iterator[bytes]:
    """The weights, arrays and noted edits of an agent, and of the agents in it."""
    # Networks and tensors are known by their methods, because torch may not be loaded.
    if isinstance(value, Agent):
        yield value._edits.encode()
        yield from _state(vars(value))
    elif isinstance(value, Mapping):
        for part in value.values():
            yield from _state(part)
    elif isinstance(value, np.ndarray):
        yield value.tobytes()
    elif hasattr(value, "state_dict"):
        yield from _state(value.state_dict())
    elif hasattr(value, "detach"):
        yield value.detach().cpu().float().numpy().tobytes()


class Modified(Agent):
    """A trained agent that its user has changed, under another name and hash."""

    def __init__(self, name: str, agent: Agent) -> None:
        self.name, self._agent = name, agent
        self.trained_on = getattr(agent, "trained_on", None)

    def act(self, view: View, noise: Floats) -> Ints:
        return self._agent.act(view, noise)

    def probabilities(self, view: View, noise: Floats) -> Floats:
        return self._agent.probabilities(view, noise)

    def _modelled_policy(self, view: View, noise: Floats) -> Floats:
        return self._agent._modelled_policy(view, noise)

    def check(self, rules: Rules) -> None:
        self._agent.check(rules)

    @property
    def hashes(self) -> dict[str, str]:
        return {self.name: _digest_of(self._agent)}


def set_label(agent: Agent, label: str) -> None:
    """Renames the agent, and notes the name that it had."""
    agent._unlabelled, agent.name = spec_behind(agent), label


def is_labelled(agent: Agent) -> bool:
    return agent._unlabelled is not None


def spec_behind(agent: Agent) -> str:
    """Its name, but with the real spec in place of any label."""
    if isinstance(agent, Pair):
        return "+".join(map(spec_behind, roles(agent)))
    return agent._unlabelled or agent.name


def all_labels(agents: Iterable[Agent]) -> dict[str, str]:
    """The real spec behind each label of these agents and of the halves of their pairs."""
    labels: dict[str, str] = {}
    for part in (part for agent in agents for part in (agent, *roles(agent)) if is_labelled(part)):
        if (other := labels.setdefault(part.name, spec_behind(part))) != spec_behind(part):
            raise WizardError(f"{part.name} is the label of both {other} and {spec_behind(part)}")
    return labels
