"""Who plays: bots, trained networks, users' agents, and the single-seat Gymnasium environments."""

from pathlib import Path
from typing import TYPE_CHECKING

import gymnasium

from wizard_agents.agent import Agent, BotError
from wizard_agents.envs.gym import CanonicalFeatures, MaskInObservation, VectorCanonicalFeatures
from wizard_agents.envs.policy import policy
from wizard_agents.exact.nash_conv import Exploitability, exploitability
from wizard_agents.features import Features, encode
from wizard_agents.features.inputs import Encode
from wizard_agents.hosting.options import BotOptions
from wizard_agents.hosting.turn import Player, Turn
from wizard_agents.specs.loading import load, with_partner

if TYPE_CHECKING:
    from torch import nn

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
]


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
    from wizard_agents.neural import weights  # loads torch

    agent = weights.load_weights(path, network, encoder)
    return with_partner(agent, "both", trust_code, BotOptions())


for _id, _name in (("Wizard-v0", "Seat"), ("WizardBid-v0", "Bid")):
    gymnasium.register(
        _id,
        entry_point=f"wizard_agents.envs.gym:{_name}Env",
        vector_entry_point=f"wizard_agents.envs.gym:{_name}VectorEnv",
    )
