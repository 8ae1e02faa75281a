"""Deep Q-learning (DQN; Mnih et al. 2015) with Double DQN's targets (van Hasselt et al. 2016).

It acts epsilon-greedily, and learns from a replay buffer of the latest updates' decisions.
"""

import copy
from collections import deque
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from wizard_agents.neural.batch import Batch
from wizard_agents.neural.contexts import eval_mode
from wizard_train.config import Config
from wizard_train.distributed import ProcessGroup
from wizard_train.learners.base import Learner
from wizard_train.rollouts.rollout import END, Privileged, Rollout


class Transitions(NamedTuple):
    """One update's decisions. The fields are those of `Rollout`."""

    batch: Batch
    actions: Tensor  # [decision]
    rewards: Tensor  # [decision]
    following: Tensor  # [decision]
    privileged: dict[str, Tensor] = Privileged()  # [decision, ...]


class ReplayBuffer:
    """The transitions of the latest `capacity` updates."""

    def __init__(self, capacity: int) -> None:
        self._updates: deque[Transitions] = deque(maxlen=capacity)

    def add(self, rollout: Rollout) -> None:
        """Keeps a rollout, with its features in half precision to save memory."""
        batch = rollout.batch
        half = batch._replace(table=batch.table.half(), choices=batch.choices.half())
        columns = rollout.actions, rollout.rewards, rollout.following
        self._updates.append(Transitions(half, *columns, rollout.privileged))

    def sample(self, size: int, rng: np.random.Generator) -> tuple[Transitions, Tensor]:
        """One update's transitions, and `size` indices into them, drawn with replacement."""
        transitions = self._updates[rng.integers(len(self._updates))]
        indices = rng.integers(len(transitions.actions), size=size)
        return transitions, torch.from_numpy(indices).to(transitions.actions.device)

    def to_tensors(self) -> list[list[Any]]:
        """For a checkpoint: each update's seven tensors, and then its two dicts of them."""
        return [
            [t.cpu() for t in (*batch[:-1], *columns)]
            + [{name: t.cpu() for name, t in named.items()} for named in (batch.inputs, privileged)]
            for batch, *columns, privileged in self._updates
        ]

    def restore(self, stored: list[list[Any]], width: int, device: torch.device) -> None:
        """Replaces the contents with what `to_tensors` returned. Version 1 had no dicts."""
        self._updates.clear()
        for update in stored:
            *batch, actions, rewards, following = (tensor.to(device) for tensor in update[:7])
            dicts: list[dict[str, Tensor]] = update[7:] or [{}, {}]
            inputs, privileged = ({k: v.to(device) for k, v in named.items()} for named in dicts)
            whole = Batch._make([*batch, width])._replace(inputs=inputs)
            self._updates.append(
                Transitions(whole, actions, rewards, following, Privileged(privileged))
            )


class DQN(Learner):
    """Q-learning with a target network. An action's Q-value is its score plus the state's value.

    Override `loss` to change the loss, or `targets` to change what it aims at. The arguments are
    those of `Learner`.
    """

    def __init__(self, network: nn.Module, config: Config, team: ProcessGroup) -> None:
        super().__init__(network, config, team)
        self.target = copy.deepcopy(network).eval()
        self.replay_buffer = ReplayBuffer(config.dqn.memory)

    @property
    def epsilon(self) -> float:
        """The probability of a random action at this update."""
        dqn = self.config.dqn
        return self.anneal(dqn.exploration, dqn.final_exploration, dqn.exploration_span)

    def explore(self, batch: Batch) -> tuple[Tensor, Tensor]:
        best_q, best = batch.by_action(q_values(self.network, batch)).max(1)
        uniform = 1 / batch.total(torch.ones_like(batch.rows))[batch.rows]
        greedy = batch.actions == best[batch.rows]
        probs = self.epsilon * uniform + (1 - self.epsilon) * greedy
        return batch.by_action(probs, illegal=0), best_q

    def learn(self, rollout: Rollout, rng: np.random.Generator) -> dict[str, float]:
        dqn = self.config.dqn
        self.replay_buffer.add(rollout)
        if self.update % dqn.target_interval == 0:
            self.target.load_state_dict(self.network.state_dict())

        batch_size = max(dqn.batch // self.team.size, 1)
        for _ in range(self.config.optimizer.steps):
            transitions, indices = self.replay_buffer.sample(batch_size, rng)
            batch = transitions.batch.select(indices)
            q = batch.of_actions(q_values(self.network, batch), transitions.actions[indices])
            loss = self.loss(q, self.targets(transitions, indices))
            self.step(loss)
            self.log(value_loss=loss, mean_q=q.mean())
        return self.logged() | {"exploration": self.epsilon}

    def loss(self, q: Tensor, targets: Tensor) -> Tensor:
        """The scalar that a gradient step minimises: the mean squared TD error.

        Args:
            q: [decision] The Q-values of the actions that were taken.
            targets: [decision] What `targets` gave for them.
        """
        return (q - targets).square().mean()

    @torch.no_grad()
    def targets(self, transitions: Transitions, indices: Tensor) -> Tensor:
        """[decision] The reward, plus the discounted value of the same seat's next decision.

        The online network picks the best legal action there, and the target network values it.

        Args:
            transitions: One update's `batch`, `actions`, `rewards`, `following` and `privileged`.
            indices: [decision] Those of its decisions that need a target.
        """
        targets, following = transitions.rewards[indices], transitions.following[indices]
        goes_on = following != END
        batch = transitions.batch.select(following[goes_on])
        with eval_mode(self.network):
            best = batch.by_action(q_values(self.network, batch)).argmax(1)
        targets[goes_on] += self.config.discount * batch.of_actions(
            q_values(self.target, batch), best
        )
        return targets

    def state_dict(self) -> dict[str, Any]:
        buffers = self.team.gather(self.replay_buffer.to_tensors())  # each process has its own
        own = {"target": self.target.state_dict(), "memories": buffers}
        return super().state_dict() | own

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self.target.load_state_dict(state["target"])
        device, width = next(self.network.parameters()).device, len(self.config.rules.action_names)
        self.replay_buffer.restore(state["memories"][self.team.rank], width, device)


def q_values(network: nn.Module, batch: Batch) -> Tensor:
    """[choice] The state's value plus the action's score. The best score has the best Q-value."""
    scores, values = network(batch)
    return values[batch.rows] + scores
