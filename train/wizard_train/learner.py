"""What every learner has: a network, an optimizer, and gradient steps shared by the team."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from wizard_agents.network import Batch
from wizard_env import WizardError
from wizard_train.config import Config
from wizard_train.rollouts import Rollout
from wizard_train.team import Team


class Learner(ABC):
    def __init__(self, network: nn.Module, config: Config, team: Team) -> None:
        self.network, self.config, self.team = network, config, team
        self.optimizer = torch.optim.Adam(network.parameters(), eps=1e-5)
        self.update = 0
        """Updates finished; the run keeps it."""
        self.mom = {}

    @abstractmethod
    def explore(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The `[decision, action]` chances to act by, and `[decision]` value estimates."""

    @abstractmethod
    def learn(self, rollout: Rollout, rng: np.random.Generator) -> dict[str, float]:
        """Learns from one update's decisions and returns metrics. `rng` is all its chance.

        Every process must call `step` equally often.
        """

    def anneal(self, first: float, last: float, span: float = 1.0) -> float:
        """A value that goes from `first` to `last` over the share `span` of the run."""
        return first + (last - first) * min(self.update / self.config.updates / span, 1)

    def step(self, loss: Tensor) -> None:
        """One gradient step on the team's mean loss."""
        settings, parameters = self.config.optimizer, list(self.network.parameters())
        gradients = torch.autograd.grad(loss, parameters, materialize_grads=True)
        flat = self.team.average(torch.cat([loss.detach()[None], *(g.ravel() for g in gradients)]))
        if not flat.isfinite().all():
            raise WizardError(
                f"the loss or its gradient is not finite at update {self.update + 1}; "
                "the last checkpoint is kept. Try a lower learning rate"
            )
        flat = flat[1:] * (settings.max_gradient / flat[1:].norm()).clamp(max=1)
        for parameter, part in zip(
            parameters, flat.split([p.numel() for p in parameters]), strict=True
        ):
            parameter.grad = part.view_as(parameter)
        for group in self.optimizer.param_groups:
            group["lr"] = self.anneal(settings.learning_rate, settings.final_learning_rate)
        if settings.muon:
            for n, p in self.network.named_parameters():
                if n.endswith("weight") and n.startswith(("layers", "first", "context")):
                    m = self.mom.setdefault(n, torch.zeros_like(p))
                    m.mul_(0.9).add_(p.grad)
                    x = p.grad + 0.9 * m
                    t = x.shape[0] > x.shape[1]
                    x = x.T if t else x
                    x = x / (x.norm() + 1e-9)
                    for _ in range(5):
                        a = x @ x.T
                        x = 3.4445 * x + (-4.775 * a + 2.0315 * a @ a) @ x
                    p.data.add_(
                        x.T if t else x,
                        alpha=-group["lr"] * settings.muon * 0.2 * max(p.shape) ** 0.5,
                    )
                    p.grad = None
        self.optimizer.step()

    def state_dict(self) -> dict[str, Any]:
        """Tensors and plain values only. Called in every process at once; the first one's is kept."""
        return {"network": self.network.state_dict(), "optimizer": self.optimizer.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["network"])
        self.optimizer.load_state_dict(state["optimizer"])
