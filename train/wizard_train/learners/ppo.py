"""Proximal policy optimisation (PPO; Schulman et al. 2017) over legal actions.

It uses the clipped surrogate objective, and generalised advantage estimation (GAE).
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from wizard_agents.neural.batch import Batch
from wizard_agents.neural.runtime import fetch, send
from wizard_env.support.arrays import Ints
from wizard_train.config import PAST, Config
from wizard_train.distributed import ProcessGroup
from wizard_train.learners.base import Learner
from wizard_train.learners.reference import REFERENCE, RecentPast
from wizard_train.learners.rollout import Rollout

_LOSSES = {"loss", "ppo_loss", "policy_loss", "value_loss", "entropy_bonus", "reference_loss"}
_VALUE_PART = 0.15  # In subsampling, the value has something to learn even if the policy is sure.
_FLOOR = 0.03  # Every decision can be drawn for a subsample, so that no weight is huge.


@dataclass(frozen=True)
class Minibatch:
    """The decisions of one of PPO's gradient steps.

    Attributes:
        batch: What the network reads.
        privileged: [decision, ...] By name, the hidden information that the learner asked for.
        actions: [decision] The action that was taken.
        old_log_probs: [decision] Its log-probability under the policy that took it.
        advantages: [decision] Its advantage, normalised over the whole rollout.
        returns: [decision] The target for the value.
        playing: [decision] Whether a card was played, as opposed to a bid or naming trump.
        weights: [decision] Its weight in the losses. It is 1 unless `ppo.subsample` is below 1 and
            the learner's losses are `weighted`.
    """

    batch: Batch
    privileged: dict[str, Tensor]
    actions: Tensor
    old_log_probs: Tensor
    advantages: Tensor
    returns: Tensor
    playing: Tensor
    weights: Tensor


class PPO(Learner):
    """An actor-critic whose network's scores are the policy's logits.

    To change a term of the loss, override `policy_loss`, `value_loss`, `entropy_bonus` or
    `reference_loss`. To add one, override `loss`.

    Args:
        network: As for `Learner`.
        config: As for `Learner`.
        processes: As for `Learner`.

    Attributes:
        weighted: Whether the losses that this very class defines multiply each decision by its
            `weights`. It is not inherited. Unless all do, `ppo.subsample` draws decisions evenly,
            which is noisier but needs no weights.
    """

    weighted = True

    def __init__(self, network: nn.Module, config: Config, processes: ProcessGroup) -> None:
        super().__init__(network, config, processes)
        interval, is_past = config.ppo.reference_interval, config.reference == PAST
        self._recent_past = RecentPast(network, interval) if is_past else None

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
        columns = rollout.actions, rollout.chances.log(), advantages, returns, rollout.playing

        for _ in range(ppo.epochs):
            kept, weights = self._subsample(advantages, rollout.chances, rng)
            # A tiny rollout is repeated, so that no minibatch is empty.
            order = np.resize(rng.permutation(kept), max(len(kept), num_minibatches))
            for part in np.array_split(order, num_minibatches):
                (indices,) = send([np.sort(part)], returns.device)  # Sorted rows are read faster.
                batch, privileged = rollout.batch.select(indices), rollout.privileged_at(indices)
                taken = (column.index_select(0, indices) for column in (*columns, weights))
                self.step(self.loss(Minibatch(batch, privileged, *taken)))

        self.log(explained_variance=explained_variance)
        return self.logged()

    def loss(self, minibatch: Minibatch) -> Tensor:
        """Runs the network, and returns the scalar that a gradient step minimises.

        Args:
            minibatch: The decisions to learn from.
        """
        logits, values = self.network(minibatch.batch)
        return self.ppo_loss(minibatch, logits, values)

    def ppo_loss(self, minibatch: Minibatch, logits: Tensor, values: Tensor) -> Tensor:
        """All terms together, for outputs that the caller has computed.

        Args:
            minibatch: The decisions to learn from.
            logits: [choice] The policy's logits.
            values: [decision] The critic's values.
        """
        log_probs = minibatch.batch.log_softmax(logits)
        policy_loss = self.policy_loss(minibatch, log_probs)
        value_loss = self.value_loss(minibatch, values)
        self.log(policy_loss=policy_loss, value_loss=value_loss)
        bonus = self.entropy_bonus(minibatch, log_probs)
        loss = policy_loss + self.config.ppo.value_weight * value_loss - bonus
        return loss + self.reference_loss(minibatch, log_probs) if self.config.reference else loss

    def policy_loss(self, minibatch: Minibatch, log_probs: Tensor) -> Tensor:
        """The clipped surrogate objective, negated.

        Args:
            minibatch: The decisions to learn from.
            log_probs: [choice] The policy's log-probabilities now.
        """
        clip, advantages = self.config.ppo.clip, minibatch.advantages
        new_log_probs = minibatch.batch.of_actions(log_probs, minibatch.actions)
        log_ratio = new_log_probs - minibatch.old_log_probs
        ratio = log_ratio.exp()
        clipped_ratio = ratio.clamp(1 - clip, 1 + clip)
        with torch.no_grad():
            # This estimates KL(old policy, new policy).
            self.log(kl=(minibatch.weights * (ratio - 1 - log_ratio)).mean())
            self.log(clip_fraction=(minibatch.weights * (ratio != clipped_ratio)).mean())
        objective = torch.minimum(ratio * advantages, clipped_ratio * advantages)
        return -(minibatch.weights * objective).mean()

    def value_loss(self, minibatch: Minibatch, values: Tensor) -> Tensor:
        """The mean squared error of the values.

        Args:
            minibatch: The decisions to learn from.
            values: [decision] The critic's values now.
        """
        return (minibatch.weights * (values - minibatch.returns).square()).mean()

    def entropy_bonus(self, minibatch: Minibatch, log_probs: Tensor) -> Tensor:
        """The policy's entropy, times its coefficient at this update.

        Args:
            minibatch: The decisions to learn from.
            log_probs: [choice] The policy's log-probabilities now.
        """
        ppo = self.config.ppo
        entropy = -minibatch.weights * minibatch.batch.total(log_probs.exp() * log_probs)
        self.log(entropy=entropy.mean())
        # Bids and trump have a coefficient of their own, so that they can keep exploring longer.
        entropy_coef = torch.where(minibatch.playing, 1.0, ppo.bid_entropy)
        return self.anneal(ppo.entropy, ppo.final_entropy) * (entropy_coef * entropy).mean()

    def reference_loss(self, minibatch: Minibatch, log_probs: Tensor) -> Tensor:
        """KL(policy, reference), times its coefficient at this update. It needs a `reference`.

        Args:
            minibatch: The decisions to learn from.
            log_probs: [choice] The policy's log-probabilities now.
        """
        ppo, batch = self.config.ppo, minibatch.batch
        log_ratio = log_probs - self.reference_log_probs(batch)
        kl = (minibatch.weights * batch.total(log_probs.exp() * log_ratio)).mean()
        self.log(reference_kl=kl)
        return ppo.reference_weight * self.anneal(1, ppo.final_reference_scale) * kl

    def reference_log_probs(self, batch: Batch) -> Tensor:
        """[choice] The log-probabilities of the config's `reference`.

        Args:
            batch: Decisions from the rollout.
        """
        if self._recent_past:
            return self._recent_past.log_probs(batch, self.update)
        return batch.inputs[REFERENCE][batch.rows, batch.actions]

    def state_dict(self) -> dict[str, Any]:
        if self._recent_past:
            return super().state_dict() | {"reference": self._recent_past.state_dict()}
        return super().state_dict()

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        if self._recent_past:
            self._recent_past.load_state_dict(state["reference"])

    def _subsample(
        self, advantages: Tensor, probs: Tensor, rng: np.random.Generator
    ) -> tuple[Ints, Tensor]:
        """The [kept] indices of the decisions that an epoch learns from, and [decision] weights.

        A trained policy is sure of most of its moves, and those add almost nothing to the gradient.
        Priority sampling (Duffield et al. 2007) leaves most of them out, and a weighted mean over
        the rest is an unbiased estimate of the plain mean over all.
        """
        total, share = len(probs), self.config.ppo.subsample
        count = math.ceil(share * total)
        with_losses = [vars(kind) for kind in type(self).__mro__ if _LOSSES & vars(kind).keys()]
        if share < 1 and not all(own.get("weighted") is True for own in with_losses):
            return rng.choice(total, count, replace=False), torch.ones_like(probs)
        if count == total:
            return np.arange(total), torch.ones_like(probs)
        # The gradient of a softmax policy's logits grows with the advantage, and with 1 - prob.
        sizes = fetch(advantages.abs() * (1 - probs + _VALUE_PART) + _FLOOR)()
        priorities = sizes / (1 - rng.random(total))
        order = np.argpartition(-priorities, count)
        weights = np.maximum(1, priorities[order[count]] / sizes) * count / total
        return order[:count], send([weights.astype(np.float32)], probs.device)[0]
