"""Deep Q-learning (DQN; Mnih et al. 2015) with Double DQN's targets (van Hasselt et al. 2016).

It acts epsilon-greedily, and learns from a replay buffer of the latest updates' decisions.
"""

import copy
from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from wizard_agents.neural.batch import Batch
from wizard_agents.neural.runtime import eval_mode
from wizard_train.config import Config
from wizard_train.distributed import ProcessGroup
from wizard_train.learners.base import Learner
from wizard_train.learners.rollout import END, Privileged, Rollout


class Transitions(NamedTuple):
    """One update's decisions. The fields are those of `Rollout`."""

    batch: Batch
    actions: Tensor  # [decision]
    rewards: Tensor  # [decision]
    following: Tensor  # [decision]
    privileged: dict[str, Tensor] = Privileged()  # [decision, ...]


class DQN(Learner):
    """Q-learning with a target network. An action's Q-value is its score plus the state's value.

    Override `loss` to change the loss, or `targets` to change what it aims at.

    Args:
        network: The online network. The target network starts as its copy.
        config: The run's settings.
        processes: As for `Learner`.
    """

    def __init__(self, network: nn.Module, config: Config, processes: ProcessGroup) -> None:
        super().__init__(network, config, processes)
        self.target = copy.deepcopy(network).eval()
        self.replay_buffer: deque[Transitions] = deque(maxlen=config.dqn.memory)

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
        dqn, batch = self.config.dqn, rollout.batch
        # The features are kept in half precision, to save memory.
        halved = replace(batch, table=batch.table.half(), choices=batch.choices.half())
        columns = rollout.actions, rollout.rewards, rollout.following
        self.replay_buffer.append(Transitions(halved, *columns, rollout.privileged))
        if self.update % dqn.target_interval == 0:
            self.target.load_state_dict(self.network.state_dict())

        batch_size = max(dqn.batch // self.processes.size, 1)
        for _ in range(self.config.optimizer.steps):
            transitions = self.replay_buffer[rng.integers(len(self.replay_buffer))]
            drawn = rng.integers(len(transitions.actions), size=batch_size)
            indices = torch.from_numpy(drawn).to(transitions.actions.device)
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
        next_values = batch.of_actions(q_values(self.target, batch), best)
        targets[goes_on] += self.config.discount * next_values
        return targets

    def state_dict(self) -> dict[str, Any]:
        memory = []  # for each update, seven tensors and two dicts of them
        for batch, actions, rewards, following, privileged in self.replay_buffer:
            columns = batch.table, batch.choices, batch.rows, batch.actions
            tensors = [tensor.cpu() for tensor in (*columns, actions, rewards, following)]
            memory.append([*tensors, _moved(batch.inputs, "cpu"), _moved(privileged, "cpu")])
        own = {"target": self.target.state_dict(), "memories": self.processes.gather(memory)}
        return super().state_dict() | own

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self.target.load_state_dict(state["target"])
        device, width = next(self.network.parameters()).device, len(self.config.rules.action_names)
        self.replay_buffer.clear()
        for stored in state["memories"][self.processes.rank]:
            table, choices, rows, actions, *columns = (tensor.to(device) for tensor in stored[:7])
            inputs, privileged = stored[7:] or ({}, {})  # Version 1 had no dicts.
            batch = Batch(table, choices, rows, actions, width, _moved(inputs, device))
            hidden = Privileged(_moved(privileged, device))
            self.replay_buffer.append(Transitions._make([batch, *columns, hidden]))


def _moved(tensors: Mapping[str, Tensor], device: torch.device | str) -> dict[str, Tensor]:
    return {name: tensor.to(device) for name, tensor in tensors.items()}


def q_values(network: nn.Module, batch: Batch) -> Tensor:
    """[choice] The state's value plus the action's score. The best score has the best Q-value."""
    scores, values = network(batch)
    return values[batch.rows] + scores
