"""From a short text to an agent."""

import ast
import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

from wizard_agents.agent import Agent, Pair
from wizard_agents.bots.bidders import FairBidder, SimulatingBidder, ZeroBidder
from wizard_agents.bots.editions import AnyEditionBot
from wizard_agents.bots.naive import NaiveBot
from wizard_agents.bots.random import RandomBot
from wizard_agents.bots.rule import RuleBot
from wizard_agents.search.agents import RolloutAgent, SearchAgent
from wizard_agents.user import Source, UserAgent
from wizard_env import Rules, WizardError
from wizard_env.errors import unknown
from wizard_env.files import user_path

Spec: TypeAlias = str | Path | Agent | Callable[..., Any]
WEIGHTS_FILE = "weights.safetensors"  # in a run folder

_SHIPPED = Path(__file__).with_name("shipped")


def _champion() -> Agent:
    from wizard_agents.network import ByPlayers  # loads torch
    from wizard_agents.weights import load_weights

    usual, six = (
        load_weights(_SHIPPED / f"champion-v1{part}.safetensors") for part in ("", "-six")
    )
    return ByPlayers(usual, {6: six})


# By full name, oldest first. A released name keeps its play: add a version, never change one.
_BUILT_IN: dict[str, Callable[..., Agent]] = {
    "random-v1": RandomBot,
    "rule-v1": RuleBot,
    "heuristic-v1": AnyEditionBot,
    "champion-v1": _champion,
    "rollout-v1": RolloutAgent,
    "search-v1": SearchAgent,
    "naive-v1": NaiveBot,
    "zero-v1": ZeroBidder,
    "fair-v1": FairBidder,
    "simulate-v1": SimulatingBidder,
}
_NEWEST = {name.rpartition("-v")[0]: name for name in _BUILT_IN}


def load(spec: Spec, rules: Rules | None = None) -> Agent:
    """The agent that `spec` names or is. Given `rules`, it is checked against them."""
    if isinstance(spec, str | Path):
        agent = _load_text(str(spec).strip())
    elif isinstance(spec, Agent) and type(spec).__module__.startswith("wizard_agents."):
        agent = spec
    else:
        name = getattr(spec, "name", Agent.name)
        if not isinstance(name, str) or name == Agent.name:
            name = getattr(spec, "__name__", type(spec).__name__)
        agent = UserAgent(spec, name)
    if rules is not None:
        agent.check(rules)
    return agent


def _load_text(text: str) -> Agent:
    parts = _split_pair(text)
    if len(parts) > 2 or not all(parts):
        raise WizardError(f"{text!r} is not an agent: write one name, or BIDDER+PLAYER")
    agents = [_load_one(part) for part in parts]
    return Pair(*agents) if len(agents) == 2 else agents[0]


def _split_pair(text: str) -> list[str]:
    """Splits at each `+` that is neither inside brackets nor inside a path that exists."""
    pieces, parts = re.split(r"\+(?![^(]*\))", text), []
    while pieces:
        longest = range(len(pieces), 1, -1)
        joined = next((n for n in longest if _is_path("+".join(pieces[:n]).strip())), 1)
        parts.append("+".join(pieces[:joined]).strip())
        del pieces[:joined]
    return parts


def _is_path(text: str) -> bool:
    file = re.fullmatch(r"(.*\.py):\w+(\(.*\))?", text)
    try:
        return user_path(file[1] if file else text).exists()
    except OSError:
        return False


def _load_one(text: str) -> Agent:
    call = re.fullmatch(r"(.*?\w)\s*\(([^/\\]*=.*|\s*|[^()/\\]*)\)", text)
    if call and not (_is_path(text) and ":" not in text):
        target, settings = call[1], _settings(text, call[2])
    else:
        target, settings = text, {}
    listed = ", ".join(f"{key}={value!r}" for key, value in sorted(settings.items()))
    suffix = f"({listed})" if settings else ""

    if (full := _NEWEST.get(target, target)) in _BUILT_IN:
        make = _BUILT_IN[full]
        for key in settings.keys() - (known := inspect.signature(make).parameters):
            raise unknown(f"setting of {target}", key, known)
        agent = make(**settings)
        agent.name = full + suffix
        return agent
    if re.fullmatch(r"(.*\.py|[\w.]+):\w+", target):
        return Source.find(target + suffix, target, settings).load()
    if target.endswith(".py"):
        raise WizardError(f"{target}: name the bot in the file too, as in {target}:bot")
    if target.endswith(".safetensors") or "/" in target or _is_path(target):
        if settings:
            raise WizardError(f"{target}: trained agents take no settings")
        return _load_trained(target)
    raise unknown("agent", target, [*_NEWEST, *(_BUILT_IN if "-v" in target else ())])


def _settings(text: str, arguments: str) -> dict[str, Any]:
    try:
        call = ast.parse(f"f({arguments})", mode="eval").body
        if isinstance(call, ast.Call) and not call.args and all(k.arg for k in call.keywords):
            return {str(k.arg): _value(k.value) for k in call.keywords}
    except (SyntaxError, ValueError, TypeError):
        pass
    raise WizardError(f"{text}: write settings as name=value, as in simulate(worlds=64)")


def _value(node: ast.expr) -> Any:
    """A literal. A bare word is text, but for TOML's and JSON's spellings of the constants."""
    if not isinstance(node, ast.Name):
        return ast.literal_eval(node)
    return {"true": True, "false": False, "none": None, "null": None}.get(node.id.lower(), node.id)


def _load_trained(target: str) -> Agent:
    path = user_path(target)
    if path.is_dir():
        path /= WEIGHTS_FILE
        if not path.exists():
            raise WizardError(f"{target} is not a run folder: it has no {WEIGHTS_FILE}")
    elif not path.exists():
        raise WizardError(f"{target}: no such run folder or weights file")
    from wizard_agents.weights import load_weights  # loads torch

    agent = load_weights(path)
    agent.name = str(Path(target))
    return agent
