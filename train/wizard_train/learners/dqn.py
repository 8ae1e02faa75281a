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
from wizard_train.rollouts.collecting import END, Rollout


class Transitions(NamedTuple):
    """One update's decisions. The fields are those of `Rollout`."""

    batch: Batch
    actions: Tensor  # [decision]
    rewards: Tensor  # [decision]
    following: Tensor  # [decision]


class ReplayBuffer:
    """The transitions of the latest `capacity` updates."""

    def __init__(self, capacity: int) -> None:
        self._updates: deque[Transitions] = deque(maxlen=capacity)

    def add(self, rollout: Rollout) -> None:
        """Keeps a rollout, with its features in half precision to save memory."""
        batch = rollout.batch
        half = batch._replace(table=batch.table.half(), choices=batch.choices.half())
        self._updates.append(Transitions(half, rollout.actions, rollout.rewards, rollout.following))

    def sample(self, size: int, rng: np.random.Generator) -> tuple[Transitions, Tensor]:
        """One update's transitions, and `size` indices into them, drawn with replacement."""
        transitions = self._updates[rng.integers(len(self._updates))]
        indices = rng.integers(len(transitions.actions), size=size)
        return transitions, torch.from_numpy(indices).to(transitions.actions.device)

    def to_tensors(self) -> list[list[Tensor]]:
        """For a checkpoint: each update's tensors, which leaves out the batch's `width`."""
        return [[t.cpu() for t in (*batch[:-1], *rest)] for batch, *rest in self._updates]

    def restore(self, stored: list[list[Tensor]], width: int, device: torch.device) -> None:
        """Replaces the contents with what `to_tensors` returned."""
        self._updates.clear()
        for tensors in stored:
            *batch, actions, rewards, following = (tensor.to(device) for tensor in tensors)
            self._updates.append(
                Transitions(Batch._make([*batch, width]), actions, rewards, following)
            )


class DQN(Learner):
    """Q-learning with a target network. `q_values` says how the network's outputs are read."""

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
        uniform = 1 / batch.total(torch.ones_like(batch.choices[:, 0]))[batch.rows]
        greedy = batch.actions == best[batch.rows]
        probs = self.epsilon * uniform + (1 - self.epsilon) * greedy
        return batch.by_action(probs, illegal=0), best_q

    def learn(self, rollout: Rollout, rng: np.random.Generator) -> dict[str, float]:
        dqn = self.config.dqn
        self.replay_buffer.add(rollout)
        if self.update % dqn.target_interval == 0:
            self.target.load_state_dict(self.network.state_dict())

        logs, batch_size = [], max(dqn.batch // self.team.size, 1)
        for _ in range(self.config.optimizer.steps):
            transitions, indices = self.replay_buffer.sample(batch_size, rng)
            batch = transitions.batch.select(indices)
            q = batch.of_actions(q_values(self.network, batch), transitions.actions[indices])
            loss = (q - self.targets(transitions, indices)).square().mean()
            self.step(loss)
            logs.append(torch.stack([loss, q.mean()]).detach())
        value_loss, mean_q = torch.stack(logs).mean(0).tolist()
        return {"value_loss": value_loss, "mean_q": mean_q, "exploration": self.epsilon}

    @torch.no_grad()
    def targets(self, transitions: Transitions, indices: Tensor) -> Tensor:
        """[decision] The reward, plus the discounted value of the same seat's next decision.

        The online network picks the best legal action there, and the target network values it.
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
