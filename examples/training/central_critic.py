"""A central critic: the value is estimated from all hands, while the policy sees only its own.

wizard train examples/training/central_critic.toml --out runs/critic
wizard match "runs/critic(trust_code=true)" rule
"""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from wizard_train import PPO, Batch, Minibatch, Network, Rollout


class WithCritic(Network):
    """The built-in network and a critic. As part of it, the critic is optimised and saved too.

    Args:
        hidden: Units in the critic's hidden layer.
        **usual: The arguments of `Network`, which the trainer supplies.
    """

    def __init__(self, hidden: int = 64, **usual: Any) -> None:
        super().__init__(**usual)
        hands = 6 * len(self.rules.deck)
        self.critic = nn.Sequential(
            nn.Linear(self.width + hands, hidden), nn.ReLU(), nn.Linear(hidden, 1)
        )

    def with_all_hands(self, batch: Batch, hands: Tensor) -> tuple[Tensor, Tensor]:
        """Like `forward`, but the values know the [decision, seat, position] `hands`."""
        trunk = self.encode(batch)
        logits, values = self.decode(trunk, batch)
        # The critic only has to learn what the hidden cards add to the seat's own estimate.
        return logits, values + self.critic(torch.cat([trunk, hands.flatten(1)], 1)).squeeze(1)


class CentralPPO(PPO):
    """PPO whose advantages and value loss come from the central critic."""

    network: WithCritic
    # The features rename suits and ranks, so the critic must see the cards named as they are there.
    privileged = ("canonical_hands",)

    def learn(self, rollout: Rollout, rng: np.random.Generator) -> dict[str, float]:
        # The rollout's values were estimated while acting, and so without the hidden cards.
        hands, values = rollout.privileged["canonical_hands"], []
        with torch.no_grad():
            for part in torch.arange(len(rollout), device=hands.device).split(4096):
                values.append(
                    self.network.with_all_hands(rollout.batch.select(part), hands[part])[1]
                )
        return super().learn(replace(rollout, values=torch.cat(values)), rng)

    def loss(self, minibatch: Minibatch) -> Tensor:
        hands = minibatch.privileged["canonical_hands"]
        logits, values = self.network.with_all_hands(minibatch.batch, hands)
        return self.ppo_loss(minibatch, logits, values)
