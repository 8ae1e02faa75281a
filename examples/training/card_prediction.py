"""An auxiliary task: a further head predicts who holds each card that the seat cannot see.

wizard train examples/training/card_prediction.toml --out runs/aux
wizard match "runs/aux(trust_code=true)" rule
"""

from typing import Any

from torch import Tensor, nn

from wizard_train import PPO, Minibatch, Network

OTHERS = 5  # Privileged hands always have six seats, and the first is the deciding seat's own.


class Predicting(Network):
    """The built-in network, with a head that only the learner uses."""

    def __init__(self, **usual: Any) -> None:
        super().__init__(**usual)
        self.holders = nn.Linear(self.width, OTHERS * len(self.rules.deck))


class AuxPPO(PPO):
    """PPO with one more term in its loss.

    Args:
        *usual: The arguments of `Learner`, which the trainer supplies.
        weight: The coefficient of the auxiliary loss.
    """

    network: Predicting
    # The features rename suits and ranks, so the target must name the cards as they do.
    privileged = ("canonical_hands",)

    def __init__(self, *usual: Any, weight: float = 1.0) -> None:
        super().__init__(*usual)
        self.weight = weight

    def loss(self, minibatch: Minibatch) -> Tensor:
        trunk = self.network.encode(minibatch.batch)
        logits, values = self.network.decode(trunk, minibatch.batch)
        holds = (minibatch.privileged["canonical_hands"][:, 1:] > 0).flatten(1).float()
        aux_loss = nn.functional.binary_cross_entropy_with_logits(
            self.network.holders(trunk), holds
        )
        self.log(aux_loss=aux_loss)
        return self.ppo_loss(minibatch, logits, values) + self.weight * aux_loss
