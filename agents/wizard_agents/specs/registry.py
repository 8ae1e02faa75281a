"""The built-in agents, by name and version. To add one, add its constructor to `BUILT_IN`."""

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wizard_agents.agent import Agent, Pair, roles
from wizard_agents.bots import editions, heuristic, simple
from wizard_agents.naming import freeze, spec_text
from wizard_agents.search.agents import (
    InferringSearch,
    PairedSearch,
    RolloutAgent,
    SearchAgent,
    SimulatingBidder,
)
from wizard_agents.specs import versions
from wizard_agents.specs.beliefs import load_belief_model
from wizard_env import WizardError
from wizard_env.support.errors import unknown

if TYPE_CHECKING:
    from wizard_agents.neural.agent import NetworkAgent

_SHIPPED = Path(__file__).with_name("shipped")
_EDITIONS = {"anniversary": "-anniversary", "extreme": "-extreme"}


def _champion(version: int, attribute: str, others: Mapping[Any, str], temperature: float) -> Agent:
    """The arguments are those of `ByRules`, with the ends of the files' names for the networks."""
    from wizard_agents.neural.agent import ByRules  # loads torch
    from wizard_agents.neural.weights import load_weights

    def network(ending: str) -> "NetworkAgent":
        return load_weights(_SHIPPED / f"champion-v{version}{ending}.safetensors")

    networks = {key: network(end) for key, end in others.items()}
    return ByRules(network(""), attribute, networks, temperature)


def as_network(agent: Agent, who: str) -> "NetworkAgent":
    """A trained agent as one policy, with its partner if it has one. `who` is what needs it."""
    from wizard_agents.neural.agent import NetworkAgent, Partnered  # loads torch

    if isinstance(agent, Pair):
        for half in roles(agent):
            if isinstance(half, NetworkAgent) and half.partner:
                return Partnered(half, agent)
    if not isinstance(agent, NetworkAgent):
        raise WizardError(f"{who} needs a trained agent as its network, not {agent.name}")
    return agent


# By full name, oldest first. A released name keeps its play: add a version, never change one.
BUILT_IN: dict[str, Callable[..., Agent]] = {
    "random-v1": simple.RandomBot,
    "rule-v1": simple.RuleBot,
    "heuristic-v1": editions.AnyEditionBot,
    "champion-v1": lambda temperature=0: _champion(1, "players", {6: "-six"}, temperature),
    "rollout-v1": RolloutAgent,
    "search-v1": SearchAgent,
    "naive-v1": simple.NaiveBot,
    "zero-v1": heuristic.ZeroBidder,
    "fair-v1": heuristic.FairBidder,
    "simulate-v1": SimulatingBidder,
    "listener-v1": heuristic.ListeningBidder,
    "counter-v1": simple.Counter,
    "hoarder-v1": simple.Hoarder,
    "sharer-v1": simple.Sharer,
    "champion-v2": lambda temperature=0: _champion(2, "family", _EDITIONS, temperature),
    "search-v2": PairedSearch,
    "search-v3": InferringSearch,
}
# Users may have had run folders of these names before they were built in, and those come first.
_LATECOMERS = {"listener", "counter", "hoarder", "sharer"}
# The setting `network` of a search is a spec, and these are its defaults.
_NETWORKS = {"search-v1": "champion-v1", "search-v2": "champion-v2", "search-v3": "champion-v2"}
BARE_NAMES = tuple(dict.fromkeys(name.rpartition("-v")[0] for name in BUILT_IN))


def is_built_in(name: str) -> bool:
    """Whether it is a built-in agent's name, with or without its version."""
    if name in _LATECOMERS:
        return not Path(name, "weights.safetensors").exists()
    return name in BARE_NAMES or name in BUILT_IN


def with_version(name: str) -> str:
    """The full name that a bare one stands for now, with any settings. Others stay as they are."""
    bare = name.partition("(")[0] if "=" in name else name
    return versions.full_name(bare) + name.removeprefix(bare) if bare in BARE_NAMES else name


def make_built_in(name: str, settings: Mapping[str, Any], load: Callable[[str], Agent]) -> Agent:
    """The built-in agent `name`, with or without its version, made with `settings`.

    `load` resolves a setting that is itself a spec, as the network of `search` is.
    """
    full = with_version(name)
    if full not in BUILT_IN:
        raise WizardError(f"this release has no {full}; a later one is needed")
    make, arguments = BUILT_IN[full], dict(settings)
    for key in settings.keys() - (known := inspect.signature(make).parameters):
        raise unknown(f"setting of {name}", key, known)
    if "belief_model" in settings:
        arguments["belief_model"] = model = load_belief_model(settings["belief_model"])
        settings = {**settings, "belief_model": model.name}
    if full in _NETWORKS:
        network = settings.get("network", _NETWORKS[full])
        if not isinstance(network, str):
            raise WizardError(f"search needs a trained agent as its network, not {network!r}")
        arguments["network"] = as_network(load(network), "search")
        # Stored results have the bare name for version 1, and must match when they are resumed.
        if not (exact := with_version(network)).endswith("-v1") and "network" in settings:
            settings = {**settings, "network": exact}
    return freeze(make(**arguments), spec_text(full, settings))
