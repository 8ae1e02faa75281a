"""Who plays: bots, trained networks, users' agents, and the single-seat Gymnasium environments."""

from pathlib import Path
from typing import TYPE_CHECKING

import gymnasium

from wizard_agents.agent import Agent, BotError
from wizard_agents.features import Features, encode
from wizard_agents.policy import policy
from wizard_agents.specs import load
from wizard_agents.turn import Turn
from wizard_agents.wrappers import CanonicalFeatures, VectorCanonicalFeatures

if TYPE_CHECKING:
    from torch import nn

__all__ = [
    "Agent",
    "BotError",
    "CanonicalFeatures",
    "Features",
    "Turn",
    "VectorCanonicalFeatures",
    "encode",
    "load",
    "load_weights",
    "policy",
]


def load_weights(path: str | Path, network: "nn.Module") -> Agent:
    """The agent that plays `network`, one of your own, with the weights in `path`."""
    from wizard_agents import weights  # loads torch

    return weights.load_weights(path, network)


for _id, _name in (("Wizard-v0", "Seat"), ("WizardBid-v0", "Bid")):
    gymnasium.register(
        _id,
        entry_point=f"wizard_agents.gym_envs:{_name}Env",
        vector_entry_point=f"wizard_agents.gym_envs:{_name}VectorEnv",
    )
