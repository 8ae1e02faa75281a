"""The built-in agents, by name and version. To add one, add its constructor to `BUILT_IN`."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from wizard_agents.agent import Agent
from wizard_agents.bots.bidders import FairBidder, ZeroBidder
from wizard_agents.bots.editions import AnyEditionBot
from wizard_agents.bots.naive import NaiveBot
from wizard_agents.bots.random import RandomBot
from wizard_agents.bots.rule import RuleBot
from wizard_agents.identity import set_origin, spec_text
from wizard_agents.loading import versions
from wizard_agents.search.agents import RolloutAgent, SearchAgent, SimulatingBidder
from wizard_env import WizardError
from wizard_env.support.errors import unknown

_SHIPPED = Path(__file__).with_name("shipped")


def _champion() -> Agent:
    from wizard_agents.neural.agent import ByPlayers  # loads torch
    from wizard_agents.neural.weights import load_weights

    usual, six = (
        load_weights(_SHIPPED / f"champion-v1{part}.safetensors") for part in ("", "-six")
    )
    return ByPlayers(usual, {6: six})


def _search(
    load: Callable[[str], Agent],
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
BUILT_IN: dict[str, Callable[..., Agent]] = {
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
BARE_NAMES = tuple(dict.fromkeys(name.rpartition("-v")[0] for name in BUILT_IN))


def is_built_in(name: str) -> bool:
    """Whether it is a built-in agent's name, with or without its version."""
    return name in BARE_NAMES or name in BUILT_IN


def with_version(name: str) -> str:
    """The full name that a bare one stands for now. Other names stay as they are."""
    return versions.full_name(name) if name in BARE_NAMES else name


def make_built_in(name: str, settings: Mapping[str, Any], load: Callable[[str], Agent]) -> Agent:
    """The built-in agent `name`, with or without its version, made with `settings`.

    `load` resolves a setting that is itself a spec, as the network of `search` is.
    """
    full = with_version(name)
    if full not in BUILT_IN:
        raise WizardError(f"this release has no {full}; a later one is needed")
    make = partial(_search, load) if BUILT_IN[full] is _search else BUILT_IN[full]
    for key in settings.keys() - (known := inspect.signature(make).parameters):
        raise unknown(f"setting of {name}", key, known)
    agent = make(**settings)
    set_origin(agent, spec_text(full, settings))
    return agent
