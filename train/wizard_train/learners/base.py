"""What every learner has: a network, an optimizer, and gradient steps shared by the team."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from wizard_agents.neural.batch import Batch
from wizard_env import WizardError
from wizard_train.config import Config
from wizard_train.distributed import Team
from wizard_train.learners.muon import Muon
from wizard_train.rollouts.collecting import Rollout


class Learner(ABC):
    def __init__(self, network: nn.Module, config: Config, team: Team) -> None:
        self.network, self.config, self.team = network, config, team
        self.optimizers = _optimizers(network, config.optimizer.method)
        self.update = 0
        """Updates finished; the run keeps it."""

    @abstractmethod
    def explore(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The `[decision, action]` chances to act by, and `[decision]` value estimates.

        The network is in eval mode here.
        """

    @abstractmethod
    def learn(self, rollout: Rollout, rng: np.random.Generator) -> dict[str, float]:
        """Learns from one update's decisions and returns metrics. `rng` is all its chance.

        The network is in train mode here. Every process must call `step` equally often.
        """

    def anneal(self, first: float, last: float, span: float = 1.0) -> float:
        """A value that goes from `first` to `last` over the share `span` of the run."""
        return first + (last - first) * min(self.update / self.config.updates / span, 1)

    def step(self, loss: Tensor) -> None:
        """One gradient step on the team's mean loss."""
        settings = self.config.optimizer
        parameters = [p for p in self.network.parameters() if p.requires_grad]
        gradients = torch.autograd.grad(loss, parameters, materialize_grads=True)
        flat = self.team.average(torch.cat([loss.detach()[None], *(g.ravel() for g in gradients)]))
        if not flat.isfinite().all():
            raise WizardError(
                f"the loss or its gradient is not finite at update {self.update + 1}; "
                "nothing was saved from it. Try a lower learning rate"
            )
        flat = flat[1:] * (settings.max_gradient / flat[1:].norm()).clamp(max=1)
        for parameter, part in zip(
            parameters, flat.split([p.numel() for p in parameters]), strict=True
        ):
            parameter.grad = part.view_as(parameter)
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = self.anneal(settings.learning_rate, settings.final_learning_rate)
            optimizer.step()

    def state_dict(self) -> dict[str, Any]:
        """Tensors and plain values only. All processes call it; the first one's is kept."""
        optimizers = [optimizer.state_dict() for optimizer in self.optimizers]
        return {"network": self.network.state_dict(), "optimizers": optimizers}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["network"])
        for optimizer, stored in zip(self.optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(stored)


def _optimizers(network: nn.Module, method: str) -> list[torch.optim.Optimizer]:
    matrices, rest = list[Tensor](), list[Tensor]()
    for parameter in network.parameters():
        is_matrix = parameter.ndim == 2 and min(parameter.shape) > 1
        if parameter.requires_grad:
            (matrices if is_matrix and method == "muon" else rest).append(parameter)
    optimizers: list[torch.optim.Optimizer] = [torch.optim.Adam(rest, eps=1e-5)] if rest else []
    return [*optimizers, Muon(matrices)] if matrices else optimizers
