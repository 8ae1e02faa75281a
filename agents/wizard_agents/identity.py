"""Whether one of our agents is still the agent that its name promises.

Results record names, so an agent notes its name and a fingerprint of its contents when it is made.
Whatever a user changes afterwards shows as another fingerprint.
"""

import hashlib
import inspect
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from wizard_agents.agent import Agent, Pair, roles
from wizard_env import WizardError

_ORIGIN = "_origin"  # the attribute in which this module notes an agent's name and fingerprint
_SPEC = "_labelled_spec"  # the attribute that holds the name which a label has replaced
_LABELS = {"name", _ORIGIN, _SPEC}  # the attributes that have no effect on play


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


def set_origin(agent: Agent, name: str) -> None:
    """Gives the agent a name that holds for as long as its contents stay as they are now."""
    agent.name = name
    setattr(agent, _ORIGIN, (name, fingerprint(agent)))


def name_by_settings(agent: Agent, arguments: Mapping[str, Any]) -> None:
    """Adds a constructor's `arguments` to its class's name, where they are not the defaults."""
    if is_ours(agent):
        changed = {
            key: np.asarray(arguments[key]).item()  # a numpy number is spelt as a Python one
            for key, parameter in inspect.signature(type(agent)).parameters.items()
            if arguments[key] != parameter.default
        }
        set_origin(agent, spec_text(type(agent).name, changed))


def original_name(agent: Agent) -> str | None:
    """The name that we gave the agent, if any, whatever it is called now."""
    origin = getattr(agent, _ORIGIN, None)
    return origin[0] if origin else vars(type(agent)).get("name")


def set_label(agent: Agent, label: str) -> None:
    """Renames the agent, and notes the name that it had."""
    setattr(agent, _SPEC, spec_behind(agent))
    agent.name = label


def spec_behind(agent: Agent) -> str:
    """Its name, but with the real spec in place of any label."""
    if isinstance(agent, Pair):
        return "+".join(map(spec_behind, roles(agent)))
    return getattr(agent, _SPEC, agent.name)


def is_labelled(agent: Agent) -> bool:
    return hasattr(agent, _SPEC)


def all_labels(agents: Iterable[Agent]) -> dict[str, str]:
    """The real spec behind each label of these agents and of the halves of their pairs."""
    labels: dict[str, str] = {}
    for part in (part for agent in agents for part in (agent, *roles(agent)) if is_labelled(part)):
        if (other := labels.setdefault(part.name, spec_behind(part))) != spec_behind(part):
            raise WizardError(f"{part.name} is the label of both {other} and {spec_behind(part)}")
    return labels


def is_unchanged(agent: Agent) -> bool:
    """Whether an agent with an original name still has the contents that it was made with."""
    if origin := getattr(agent, _ORIGIN, None):
        return bool(origin[1] == fingerprint(agent))
    return vars(agent).keys() <= _LABELS  # a bot without settings is made with no attributes


def fingerprint(agent: Agent) -> str:
    """The SHA-256 of the agent's class, attributes and weights."""
    return hashlib.sha256(repr(_contents(agent, {})).encode()).hexdigest()


def _contents(value: Any, seen: dict[int, int]) -> object:
    """`value` as plain data. `seen` numbers the agents met so far, so that each is read once."""
    if isinstance(value, Agent):
        if id(value) in seen:
            return seen[id(value)]
        seen[id(value)] = len(seen)
        attributes = {key: part for key, part in vars(value).items() if key not in _LABELS}
        return type(value).__qualname__, _contents(attributes, seen)
    if isinstance(value, Mapping):
        return [(key, _contents(value[key], seen)) for key in sorted(value, key=str)]
    if isinstance(value, np.ndarray):
        return hashlib.sha256(value.tobytes()).hexdigest()
    if is_dataclass(value):
        return [_contents(getattr(value, field.name), seen) for field in fields(value)]
    # Networks and tensors are known by their methods, because torch may not be loaded.
    if hasattr(value, "state_dict"):
        return _contents(value.state_dict(), seen)
    if hasattr(value, "detach"):
        return _contents(value.detach().cpu().float().numpy(), seen)
    if callable(value):  # Its text would hold an address, which differs in each process.
        return getattr(value, "__qualname__", type(value).__qualname__)
    return value
