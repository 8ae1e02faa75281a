"""Trained agents. Those with a user's own network or encoder run that code only with consent."""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import Any, Literal, TypeAlias

from wizard_agents.agent import Agent, Pair, roles
from wizard_agents.features.inputs import Inputs
from wizard_agents.identity import spec_text
from wizard_agents.specs import versions
from wizard_agents.specs.parts import Copy, Part, make_encoder, make_network
from wizard_env import WizardError
from wizard_env.support.checks import check_flag
from wizard_env.support.errors import unknown
from wizard_env.support.files import user_path
from wizard_env.support.settings import Section, validate

WEIGHTS_FILE = "weights.safetensors"  # in a run folder
Task: TypeAlias = Literal["both", "bids", "play", "weights"]
"""What an agent is loaded for: all decisions, one half of a pair, or only its network."""
_AWAITING_PARTNER = ContextVar[tuple[str, ...]]("agents whose partners are loading", default=())


class _Code(Section):
    """What a weights file says about the user's code."""

    network: Copy | None = None
    encoder: Copy | None = None
    shape: dict[str, int]


def weights_path(target: str) -> Path:
    """The weights file that `target` is, or that lies in that run folder."""
    path = user_path(target)
    if path.is_dir():
        path /= WEIGHTS_FILE
        if not path.exists():
            raise WizardError(f"{target} is not a run folder: it has no {WEIGHTS_FILE}")
    elif not path.exists():
        raise WizardError(f"{target}: no such run folder or weights file")
    return path


def load_trained(target: str, settings: Mapping[str, Any]) -> Agent:
    """The agent in a run folder or weights file. Its one setting is `trust_code`."""
    for key in settings.keys() - {"trust_code"}:
        raise unknown(f"setting of {target}", key, ["trust_code"])
    trusted = check_flag("trust_code", settings.get("trust_code", False))
    path = weights_path(target)
    from wizard_agents.neural.weights import WeightsFile  # loads torch

    file = WeightsFile.read(path)
    if not isinstance(file.header.get("code"), dict):
        return file.agent(None, None)
    code = validate(_Code, file.header["code"], str(path))
    copies = {role: copy for role in ("network", "encoder") if (copy := getattr(code, role))}
    if not trusted:
        listed = " and ".join(f"{c.spec} in {path.parent / c.folder}" for c in copies.values())
        raise WizardError(
            f"{target} needs code of its own to play: {listed}. If you trust that code, "
            f'name the agent as "{spec_text(target, {})}(trust_code=true)"'
        )

    parts = {role: Part.stored(dict(copy), path.parent) for role, copy in copies.items()}
    encoder = make_encoder(parts["encoder"]) if "encoder" in parts else None
    network = None
    if "network" in parts:
        sizes = Inputs(encoder=encoder, version=file.header["encoder"]).sizes(file.rules)
        network = make_network(parts["network"], code.shape, file.rules, sizes)
    agent = file.agent(network, encoder, "".join(p.source.digest for p in parts.values()))
    agent.parts, agent.shape = parts, code.shape
    return agent


def code_of_trained(target: str) -> tuple[list[Part], str | None]:
    """The user's code that a trained agent needs, and its partner's spec. None of it is run."""
    from wizard_agents.neural.weights import WeightsFile  # loads torch

    file = WeightsFile.read(path := weights_path(target))
    code, partner = file.header.get("code"), file.partner()
    copies = [code.get(role) for role in ("network", "encoder")] if isinstance(code, dict) else []
    parts = [Part.stored(copy, path.parent) for copy in copies if copy]
    return parts, partner.spec if partner else None


def with_partner(agent: Agent, task: Task, load: Callable[[str, Task], Agent]) -> Agent:
    """A trained agent as it was trained: its partner makes the decisions that it did not learn."""
    partner = getattr(agent, "partner", None)
    if partner is None or task in (partner.learn, "weights"):
        return agent
    bids, waiting = partner.learn == "bids", _AWAITING_PARTNER.get()
    token = _AWAITING_PARTNER.set((*waiting, agent.name))
    try:
        if agent.name in waiting:
            raise WizardError("it is its own partner")
        with versions.as_in({versions.FIELD: partner.agent_versions}):
            other = roles(load(partner.spec, "play" if bids else "bids"))[bids]
    except WizardError as error:
        learnt = "to bid" if bids else "to play the cards"
        pair = f"{agent.name}+OTHER" if bids else f"OTHER+{agent.name}"
        raise WizardError(
            f"{agent.name} learnt only {learnt}, and its partner {partner.spec} is not loaded: "
            f"{error}. To give it another partner, write {pair}"
        ) from None
    finally:
        _AWAITING_PARTNER.reset(token)
    if task != "both":
        return other
    return Pair(agent, other) if bids else Pair(other, agent)
