"""Deep Q-learning (Mnih et al. 2015) with a double estimate. The network's scores are the Qs."""

import copy
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from wizard_agents.neural.batch import Batch
from wizard_agents.neural.contexts import eval_mode
from wizard_train.config import Config
from wizard_train.distributed import Team
from wizard_train.learners.base import Learner
from wizard_train.rollouts.collecting import END, Rollout


class Memory(NamedTuple):
    """One update's decisions, as `Rollout` has them."""

    batch: Batch  # in half precision
    actions: Tensor
    rewards: Tensor
    following: Tensor


class DQN(Learner):
    def __init__(self, network: nn.Module, config: Config, team: Team) -> None:
        super().__init__(network, config, team)
        self.target = copy.deepcopy(network).eval()
        self.memories: list[Memory] = []

    @property
    def exploration(self) -> float:
        dqn = self.config.dqn
        return self.anneal(dqn.exploration, dqn.final_exploration, dqn.exploration_span)

    def explore(self, batch: Batch) -> tuple[Tensor, Tensor]:
        best_q, best = batch.by_action(q_values(self.network, batch)).max(1)
        even = 1 / batch.total(torch.ones_like(batch.choices[:, 0]))[batch.rows]
        greedy = batch.actions == best[batch.rows]
        chances = self.exploration * even + (1 - self.exploration) * greedy
        return batch.by_action(chances, illegal=0), best_q

    def learn(self, rollout: Rollout, rng: np.random.Generator) -> dict[str, float]:
        dqn = self.config.dqn
        batch = rollout.batch
        batch = batch._replace(table=batch.table.half(), choices=batch.choices.half())
        newest = Memory(batch, rollout.actions, rollout.rewards, rollout.following)
        self.memories = [*self.memories, newest][-dqn.memory :]
        if self.update % dqn.target_interval == 0:
            self.target.load_state_dict(self.network.state_dict())

        logs = []
        for _ in range(self.config.optimizer.steps):
            memory = self.memories[rng.integers(len(self.memories))]
            draws = rng.integers(len(memory.actions), size=max(dqn.batch // self.team.size, 1))
            picked = torch.from_numpy(draws).to(memory.actions.device)
            batch = memory.batch.select(picked)
            q = batch.of_actions(q_values(self.network, batch), memory.actions[picked])
            loss = (q - self.targets(memory, picked)).square().mean()
            self.step(loss)
            logs.append(torch.stack([loss, q.mean()]).detach())
        value_loss, mean_q = torch.stack(logs).mean(0).tolist()
        return {"value_loss": value_loss, "mean_q": mean_q, "exploration": self.exploration}

    @torch.no_grad()
    def targets(self, memory: Memory, picked: Tensor) -> Tensor:
        """The reward, and the worth of the best legal action at the same seat's next decision."""
        targets, following = memory.rewards[picked], memory.following[picked]
        goes_on = following != END
        batch = memory.batch.select(following[goes_on])
        with eval_mode(self.network):
            best = batch.by_action(q_values(self.network, batch)).argmax(1)
        targets[goes_on] += self.config.discount * batch.of_actions(
            q_values(self.target, batch), best
        )
        return targets

    def state_dict(self) -> dict[str, Any]:
        memories = [
            [t.cpu() for t in (*memory.batch[:-1], *memory[1:])] for memory in self.memories
        ]
        own = {"target": self.target.state_dict(), "memories": self.team.gather(memories)}
        return super().state_dict() | own

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self.target.load_state_dict(state["target"])
        device, fields = next(self.network.parameters()).device, len(Batch._fields) - 1
        width = len(self.config.rules.action_names)
        stored = ([t.to(device) for t in memory] for memory in state["memories"][self.team.rank])
        self.memories = [
            Memory(Batch._make([*tensors[:fields], width]), *tensors[fields:]) for tensors in stored
        ]


def q_values(network: nn.Module, batch: Batch) -> Tensor:
    """[choice] the state's value plus each action's score, which leaves the scores' order."""
    scores, values = network(batch)
    return values[batch.rows] + scores
