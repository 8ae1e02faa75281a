"""Who plays: bots, trained networks, users' agents, and the single-seat Gymnasium environments."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import gymnasium

from wizard_agents.agent import Agent, BotError
from wizard_agents.features import Features, encode
from wizard_agents.features.inputs import Encode
from wizard_agents.hosting.turn import Player, Turn

if TYPE_CHECKING:
    from torch import nn

    from wizard_agents.envs.gym import CanonicalFeatures, MaskInObservation, VectorCanonicalFeatures
    from wizard_agents.envs.policy import policy
    from wizard_agents.exact.nash_conv import Exploitability, exploitability
    from wizard_agents.specs.loading import load
    from wizard_agents.specs.saving import save_weights

__all__ = [
    "Agent",
    "BotError",
    "CanonicalFeatures",
    "Exploitability",
    "Features",
    "MaskInObservation",
    "Player",
    "Turn",
    "VectorCanonicalFeatures",
    "encode",
    "exploitability",
    "load",
    "load_weights",
    "policy",
    "save_weights",
]


def __getattr__(name: str) -> object:
    """Imports the other public names on first use, so that a bot's process starts quickly."""
    for place in ("specs.loading", "specs.saving", "envs.gym", "envs.policy", "exact.nash_conv"):
        if name in __all__ and hasattr(module := import_module(f"{__name__}.{place}"), name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def load_weights(
    path: str | Path,
    network: "nn.Module | None",
    encoder: Encode | None = None,
    *,
    trust_code: bool = False,
) -> Agent:
    """Makes an agent from a network class of your own and the weights that were trained for it.

    For our own networks, `load(path)` is enough.

    Args:
        path: A `.safetensors` file of weights, such as a run folder's `weights.safetensors`.
        network: An instance of the network that was trained. The weights are loaded into it.
            None stands for the built-in network.
        encoder: The encoder that `train` was given, if any.
        trust_code: A network that learnt only bids or only cards is joined by its partner. This
            allows a partner that is a file, a module or a program to run.
    """
    from wizard_agents.hosting.options import BotOptions
    from wizard_agents.neural import weights  # loads torch
    from wizard_agents.specs.loading import with_partner

    agent = weights.load_weights(path, network, encoder)
    return with_partner(agent, "both", trust_code, BotOptions())


for _id, _name in (("Wizard-v0", "Seat"), ("WizardBid-v0", "Bid")):
    gymnasium.register(
        _id,
        entry_point=f"wizard_agents.envs.gym:{_name}Env",
        vector_entry_point=f"wizard_agents.envs.gym:{_name}VectorEnv",
    )
