"""Proximal policy optimisation (Schulman et al. 2017) over legal actions."""

import numpy as np
import torch
from torch import Tensor

from wizard_agents.neural.batch import Batch
from wizard_train.learners.base import Learner
from wizard_train.rollouts.collecting import Rollout


class PPO(Learner):
    def explore(self, batch: Batch) -> tuple[Tensor, Tensor]:
        logits, values = self.network(batch)
        return batch.by_action(batch.log_softmax(logits).exp(), illegal=0), values

    def learn(self, rollout: Rollout, rng: np.random.Generator) -> dict[str, float]:
        ppo, steps = self.config.ppo, self.config.optimizer.steps
        advantages = rollout.advantages(self.config.discount, ppo.gae_lambda)
        returns = advantages + rollout.values
        explained = 1 - advantages.var(correction=0) / (returns.var(correction=0) + 1e-8)
        advantages = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-8)
        bonus = torch.where(rollout.playing, 1.0, ppo.bid_entropy)
        bonus *= self.anneal(ppo.entropy, ppo.final_entropy)

        logs = []
        for _ in range(ppo.epochs):
            order = np.resize(rng.permutation(len(rollout)), max(len(rollout), steps))
            for picked in torch.from_numpy(order).to(returns.device).tensor_split(steps):
                batch = rollout.batch.select(picked)
                logits, values = self.network(batch)
                log_chances = batch.log_softmax(logits)  # [choice]
                entropy = -batch.total(log_chances.exp() * log_chances)
                log_ratio = batch.of_actions(log_chances, rollout.actions[picked])
                log_ratio = log_ratio - rollout.chances[picked].log()

                ratio, advantage = log_ratio.exp(), advantages[picked]
                clipped = ratio.clamp(1 - ppo.clip, 1 + ppo.clip)
                policy_loss = -torch.minimum(ratio * advantage, clipped * advantage).mean()
                value_loss = (values - returns[picked]).square().mean()
                exploration = (bonus[picked] * entropy).mean()
                self.step(policy_loss + ppo.value_weight * value_loss - exploration)

                kl, clip_fraction = (
                    (ratio - 1 - log_ratio).mean(),
                    (ratio != clipped).float().mean(),
                )
                logs.append(
                    torch.stack(
                        [policy_loss, value_loss, entropy.mean(), kl, clip_fraction]
                    ).detach()
                )

        names = "policy_loss", "value_loss", "entropy", "kl", "clip_fraction"
        means = torch.stack(logs).mean(0).tolist()
        return dict(zip(names, means, strict=True)) | {"explained_variance": explained.item()}
