"""Proximal policy optimisation (PPO; Schulman et al. 2017) over legal actions.

It uses the clipped surrogate objective, and generalised advantage estimation (GAE).
"""

import numpy as np
import torch
from torch import Tensor

from wizard_agents.neural.batch import Batch
from wizard_train.learners.base import Learner
from wizard_train.rollouts.collecting import Rollout


class PPO(Learner):
    """An actor-critic whose network's scores are the policy's logits."""

    def explore(self, batch: Batch) -> tuple[Tensor, Tensor]:
        logits, values = self.network(batch)
        probs = batch.log_softmax(logits).exp()
        return batch.by_action(probs, illegal=0), values

    def learn(self, rollout: Rollout, rng: np.random.Generator) -> dict[str, float]:
        ppo, num_minibatches = self.config.ppo, self.config.optimizer.steps

        advantages = rollout.advantages(self.config.discount, ppo.gae_lambda)
        returns = advantages + rollout.values
        explained_variance = 1 - advantages.var(correction=0) / (returns.var(correction=0) + 1e-8)
        advantages = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-8)

        logs = []
        for _ in range(ppo.epochs):
            # A tiny rollout is repeated, so that no minibatch is empty.
            order = np.resize(rng.permutation(len(rollout)), max(len(rollout), num_minibatches))
            for indices in torch.from_numpy(order).to(returns.device).tensor_split(num_minibatches):
                loss, metrics = self.loss(rollout, indices, advantages[indices], returns[indices])
                self.step(loss)
                logs.append(torch.stack(list(metrics.values())).detach())

        means = dict(zip(metrics, torch.stack(logs).mean(0).tolist(), strict=True))
        return means | {"explained_variance": explained_variance.item()}

    def loss(
        self, rollout: Rollout, indices: Tensor, advantages: Tensor, returns: Tensor
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """The loss of one minibatch, and scalar metrics by name.

        Args:
            rollout: All of this update's decisions.
            indices: [decision] Those that form the minibatch.
            advantages: [decision] Their normalised advantages.
            returns: [decision] The targets for their values.
        """
        ppo, batch = self.config.ppo, rollout.batch.select(indices)
        logits, values = self.network(batch)
        log_probs = batch.log_softmax(logits)  # [choice]
        entropy = -batch.total(log_probs.exp() * log_probs)

        new_log_probs = batch.of_actions(log_probs, rollout.actions[indices])
        log_ratio = new_log_probs - rollout.chances[indices].log()
        ratio = log_ratio.exp()
        clipped_ratio = ratio.clamp(1 - ppo.clip, 1 + ppo.clip)
        policy_loss = -torch.minimum(ratio * advantages, clipped_ratio * advantages).mean()

        value_loss = (values - returns).square().mean()

        # Bids and trump have a coefficient of their own, so that they can keep exploring longer.
        entropy_coef = torch.where(rollout.playing[indices], 1.0, ppo.bid_entropy)
        entropy_coef *= self.anneal(ppo.entropy, ppo.final_entropy)
        entropy_bonus = (entropy_coef * entropy).mean()

        loss = policy_loss + ppo.value_weight * value_loss - entropy_bonus
        return loss, {
            "policy_loss": policy_loss,
            "value_loss": value_loss,
            "entropy": entropy.mean(),
            "kl": (ratio - 1 - log_ratio).mean(),  # estimates KL(old policy, new policy)
            "clip_fraction": (ratio != clipped_ratio).float().mean(),
        }
