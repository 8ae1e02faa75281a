"""From a short text to an agent."""

import copy
import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

from wizard_agents.agent import Agent, Pair
from wizard_agents.bots.bidders import FairBidder, ZeroBidder
from wizard_agents.bots.editions import AnyEditionBot
from wizard_agents.bots.naive import NaiveBot
from wizard_agents.bots.random import RandomBot
from wizard_agents.bots.rule import RuleBot
from wizard_agents.identity import is_ours, is_unchanged, original_name, set_origin, spec_text
from wizard_agents.loading.syntax import is_path, split_pair, split_settings
from wizard_agents.loading.user import ModifiedAgent, Source, UserAgent
from wizard_agents.search.agents import RolloutAgent, SearchAgent, SimulatingBidder
from wizard_env import Rules, WizardError
from wizard_env.support.errors import unknown
from wizard_env.support.files import user_path

Spec: TypeAlias = str | Path | Agent | Callable[..., Any]
WEIGHTS_FILE = "weights.safetensors"  # in a run folder

_SHIPPED = Path(__file__).with_name("shipped")


def _champion() -> Agent:
    from wizard_agents.neural.agent import ByPlayers  # loads torch
    from wizard_agents.neural.weights import load_weights

    usual, six = (
        load_weights(_SHIPPED / f"champion-v1{part}.safetensors") for part in ("", "-six")
    )
    return ByPlayers(usual, {6: six})


def _search(
    network: str = "champion-v1",
    worlds: int = 128,
    actions: int = 3,
    horizon: int = 4,
    beliefs: bool = True,
    endgame: int = 3,
) -> Agent:
    """A `SearchAgent` over the trained agent that the spec `network` names."""
    from wizard_agents.neural.agent import NetworkAgent  # loads torch

    policy = load(network) if isinstance(network, str) else None
    if not isinstance(policy, NetworkAgent):
        raise WizardError(f"search needs a trained agent as its network, not {network!r}")
    return SearchAgent(policy, worlds, actions, horizon, beliefs, endgame)


# By full name, oldest first. A released name keeps its play: add a version, never change one.
_BUILT_IN: dict[str, Callable[..., Agent]] = {
    "random-v1": RandomBot,
    "rule-v1": RuleBot,
    "heuristic-v1": AnyEditionBot,
    "champion-v1": _champion,
    "rollout-v1": RolloutAgent,
    "search-v1": _search,
    "naive-v1": NaiveBot,
    "zero-v1": ZeroBidder,
    "fair-v1": FairBidder,
    "simulate-v1": SimulatingBidder,
}
_NEWEST = {name.rpartition("-v")[0]: name for name in _BUILT_IN}
# A name that reads as a built-in agent's, alone or in a pair, with or without settings.
_RESERVED = re.compile(rf"(^|\+)\s*({'|'.join(_BUILT_IN)})\s*(\(.*\))?( #\d+)?\s*($|\+)")


def load(spec: Spec, rules: Rules | None = None) -> Agent:
    """The agent that `spec` names or is. Given `rules`, it is checked against them."""
    if isinstance(spec, str | Path):
        agent = _load_text(str(spec).strip())
    elif isinstance(spec, Agent) and is_ours(spec):
        agent = _rightly_named(spec)
    else:
        agent = UserAgent(spec, _users_name(spec))
    if rules is not None:
        agent.check(rules)
    return agent


def _users_name(bot: object) -> str:
    """Its `name`, unless that is missing or a built-in agent's; else its function's or class's."""
    for name in (getattr(bot, "name", None), getattr(bot, "__name__", None)):
        if isinstance(name, str) and name != Agent.name and not _RESERVED.search(name):
            return name
    return type(bot).__name__


def _rightly_named(agent: Agent) -> Agent:
    """`agent`, or a stand-in for it if its name would promise another agent's play."""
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
        agent.name = original or _users_name(getattr(agent, "_bot", agent))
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
    if (full := _NEWEST.get(target, target)) in _BUILT_IN:
        make = _BUILT_IN[full]
        for key in settings.keys() - (known := inspect.signature(make).parameters):
            raise unknown(f"setting of {target}", key, known)
        agent = make(**settings)
        set_origin(agent, spec_text(full, settings))
        return agent
    if re.fullmatch(r"(.*\.py|[\w.]+):\w+", target):
        return Source.find(spec_text(target, settings), target, settings).load()
    if target.endswith(".py"):
        raise WizardError(f"{target}: name the bot in the file too, as in {target}:bot")
    if target.endswith(".safetensors") or "/" in target or is_path(target):
        if settings:
            raise WizardError(f"{target}: trained agents take no settings")
        return _load_trained(target)
    raise unknown("agent", target, [*_NEWEST, *(_BUILT_IN if "-v" in target else ())])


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
