"""From a spec, the short text that names an agent, to the agent itself."""

import copy
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

from wizard_agents.agent import Agent, Pair
from wizard_agents.identity import is_ours, is_unchanged, original_name, set_origin, spec_text
from wizard_agents.loading.registry import BUILT_IN, NEWEST, make_built_in
from wizard_agents.loading.syntax import is_path, split_pair, split_settings
from wizard_agents.loading.user import ModifiedAgent, Source, UserAgent
from wizard_env import Rules, WizardError
from wizard_env.support.errors import unknown
from wizard_env.support.files import user_path

Spec: TypeAlias = str | Path | Agent | Callable[..., Any]
WEIGHTS_FILE = "weights.safetensors"  # in a run folder

# A name that reads as a built-in agent's, alone or in a pair, with or without settings.
_RESERVED = re.compile(rf"(^|\+)\s*({'|'.join(BUILT_IN)})\s*(\(.*\))?( #\d+)?\s*($|\+)")


def load(spec: Spec, rules: Rules | None = None) -> Agent:
    """Makes an agent from a spec. A file or module that the spec names is run as code.

    Args:
        spec: A built-in name ("heuristic"), a run folder or weights file, or your own bot as
            "file.py:name" or "module:name". Settings go in brackets, as in "naive(shift=1)", and
            "X+Y" lets X bid and Y play the cards. It may also be an `Agent`, a function of a
            `Turn`, a function of `(view, noise)`, or a class or object with such an `act`.
        rules: If given, the agent is checked against them.

    Raises:
        WizardError: The spec names no agent, or the agent cannot play under `rules`.
    """
    if isinstance(spec, str | Path):
        agent = _load_text(str(spec).strip())
    elif isinstance(spec, Agent) and is_ours(spec):
        agent = _truthfully_named(spec)
    else:
        agent = UserAgent(spec, _users_name(spec))
    if rules is not None:
        agent.check(rules)
    return agent


def _users_name(bot: object) -> str:
    """The bot's `name`; if that is missing or reserved, the name of its function or class."""
    for name in (getattr(bot, "name", None), getattr(bot, "__name__", None)):
        if isinstance(name, str) and name != Agent.name and not _RESERVED.search(name):
            return name
    return type(bot).__name__


def _truthfully_named(agent: Agent) -> Agent:
    """`agent`, renamed if need be, so that only a real built-in agent has a built-in name."""
    name, original = agent.name, original_name(agent)
    if isinstance(agent, Pair):
        pair = Pair(load(agent.bidder), load(agent.player))
        if name != f"{agent.bidder.name}+{agent.player.name}" and not _RESERVED.search(name):
            pair.name = name
        return pair
    if original and not is_unchanged(agent):
        if name == original or _RESERVED.search(name):
            name = "modified " + _RESERVED.sub(_without_version, original)
        return ModifiedAgent(agent, name)
    if name != original and _RESERVED.search(name):
        agent = copy.copy(agent)
        agent.name = original or _users_name(agent.bot if isinstance(agent, UserAgent) else agent)
    return agent


def _without_version(reserved: re.Match[str]) -> str:
    return re.sub(r"-v\d+", "", reserved[0], count=1)


def _load_text(text: str) -> Agent:
    parts = split_pair(text)
    if len(parts) > 2 or not all(parts):
        raise WizardError(f"{text!r} is not an agent: write one name, or BIDDER+PLAYER")
    agents = [_load_one(part) for part in parts]
    return Pair(*agents) if len(agents) == 2 else agents[0]


def _load_one(text: str) -> Agent:
    target, settings = split_settings(text)
    if target in NEWEST or target in BUILT_IN:
        return make_built_in(target, settings, load)
    if re.fullmatch(r"(.*\.py|[\w.]+):\w+", target):
        return Source.find(spec_text(target, settings), target, settings).load()
    if target.endswith(".py"):
        raise WizardError(f"{target}: name the bot in the file too, as in {target}:bot")
    if target.endswith(".safetensors") or "/" in target or is_path(target):
        if settings:
            raise WizardError(f"{target}: trained agents take no settings")
        return _load_trained(target)
    raise unknown("agent", target, [*NEWEST, *(BUILT_IN if "-v" in target else ())])


def _load_trained(target: str) -> Agent:
    path = user_path(target)
    if path.is_dir():
        path /= WEIGHTS_FILE
        if not path.exists():
            raise WizardError(f"{target} is not a run folder: it has no {WEIGHTS_FILE}")
    elif not path.exists():
        raise WizardError(f"{target}: no such run folder or weights file")
    from wizard_agents.neural.weights import load_weights  # loads torch

    agent = load_weights(path)
    name = str(Path(target))
    set_origin(agent, f"./{name}" if _RESERVED.match(name) else name)
    return agent
