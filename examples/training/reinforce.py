"""A whole learner of your own: REINFORCE, with the network's value as its baseline.

wizard train tiny --learner examples/training/reinforce.py:Reinforce
"""

import numpy as np
from torch import Tensor

from wizard_train import Batch, Learner, Rollout


class Reinforce(Learner):
    """Takes one gradient step on each update's decisions."""

    def explore(self, batch: Batch) -> tuple[Tensor, Tensor]:
        logits, values = self.network(batch)
        return batch.by_action(logits).softmax(1), values

    def learn(self, rollout: Rollout, rng: np.random.Generator) -> dict[str, float]:
        # With a lambda of 1, an advantage is the seat's real return less the value.
        batch, advantages = rollout.batch, rollout.advantages(self.config.discount, 1.0)
        logits, values = self.network(batch)
        log_probs = batch.of_actions(batch.log_softmax(logits), rollout.actions)
        value_loss = (values - (rollout.values + advantages)).square().mean()
        self.log(value_loss=value_loss)
        self.step(value_loss - (log_probs * advantages).mean())
        return self.logged()
