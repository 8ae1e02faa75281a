"""What every learner has: a network, optimizers, and gradient steps that all processes share."""

from abc import ABC, abstractmethod
from collections import defaultdict
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from wizard_agents.neural.batch import Batch
from wizard_agents.neural.runtime import fetch
from wizard_env import WizardError
from wizard_train.config import Config
from wizard_train.distributed import ProcessGroup
from wizard_train.learners.optimizers import Adam, Muon
from wizard_train.learners.rollout import Rollout


class Learner(ABC):
    """The base class of learning algorithms. A subclass implements `explore` and `learn`.

    Args:
        network: The network to train. It maps a `Batch` to [choice] scores and [decision] values.
        config: The run's settings.
        processes: The run's processes, with this one's `rank` and their number, `size`.

    Attributes:
        optimizers: The torch optimizers that `step` uses.
        update: The number of finished updates. The trainer counts it up.
        privileged: The hidden information to keep in each `Rollout`, for a critic or an auxiliary
            loss, as in `privileged = ("canonical_hands", "bids")`. Those hands are in the order of
            the canonical features, and "hands" has them by the cards' numbers.
    """

    privileged: tuple[str, ...] = ()

    def __init__(self, network: nn.Module, config: Config, processes: ProcessGroup) -> None:
        self.network, self.config, self.processes = network, config, processes
        self.optimizers: list[torch.optim.Optimizer] = []
        matrices, rest = list[Tensor](), list[Tensor]()
        for parameter in filter(lambda p: p.requires_grad, network.parameters()):
            is_matrix = parameter.ndim == 2 and min(parameter.shape) > 1
            takes_muon = is_matrix and config.optimizer.method == "muon"
            (matrices if takes_muon else rest).append(parameter)
        if rest:
            self.optimizers.append(Adam(rest, eps=1e-5, fused=True))
        if matrices:
            self.optimizers.append(Muon(matrices, processes))
        self.update = 0
        self._logs: dict[str, list[Tensor]] = defaultdict(list)

    @abstractmethod
    def explore(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The behaviour policy. It is called in eval mode and without gradients.

        Args:
            batch: The decisions to make.

        Returns:
            The [decision, action] probabilities that actions are sampled from, which must be 0 for
            illegal actions, and the [decision] value estimates.
        """

    @abstractmethod
    def learn(self, rollout: Rollout, rng: np.random.Generator) -> dict[str, float]:
        """Learns from one update's decisions, with the network in train mode.

        Every process must call `step` equally often.

        Args:
            rollout: The decisions that this process has just collected.
            rng: Draw all random numbers from this, so that a resumed run repeats exactly.

        Returns:
            Metrics by name. They are averaged over the processes and logged.
        """

    def anneal(self, first: float, last: float, span: float = 1.0) -> float:
        """The current value of a linear schedule.

        Args:
            first: The value at the first update.
            last: The value at the end of the schedule, and from then on.
            span: The share of the run that the schedule takes.
        """
        return first + (last - first) * min(self.update / self.config.updates / span, 1)

    def log(self, **metrics: Tensor | float) -> None:
        """Notes numbers by name, as in `self.log(aux_loss=loss)`. `logged` returns their means.

        Args:
            **metrics: Scalars. Every process must log the same names.
        """
        for name, value in metrics.items():
            self._logs[name].append(torch.as_tensor(value).detach())

    def logged(self) -> dict[str, float]:
        """The mean of each metric that was logged since the last call, for `learn` to return."""
        logs, self._logs = self._logs, defaultdict(list)
        means = [torch.stack(values).double().mean() for values in logs.values()]
        waiting = [fetch(mean) for mean in means]  # A GPU is then waited for only once.
        return {name: wait().item() for name, wait in zip(logs, waiting, strict=True)}

    def step(self, loss: Tensor) -> None:
        """Takes one gradient step, with the gradient averaged over the processes and clipped.

        Args:
            loss: This process's loss, a scalar.
        """
        check_loss(loss, "the loss")
        settings = self.config.optimizer
        parameters = [p for p in self.network.parameters() if p.requires_grad]
        gradients = torch.autograd.grad(loss, parameters, materialize_grads=True)
        # The loss travels with the gradients, so that all processes stop if one's is not finite.
        flat = torch.cat([loss.detach()[None], *(gradient.ravel() for gradient in gradients)])
        flat = self.processes.average(flat)
        norm = flat[1:].norm()
        if not (flat[0] + norm).isfinite() and not flat.isfinite().all():
            raise WizardError(
                f"the loss or its gradient is not finite at update {self.update + 1}; "
                "nothing was saved from it. Scores must be finite; try a lower learning rate"
            )
        flat = flat[1:].mul_((settings.max_gradient / norm).clamp(max=1))
        rate = self.anneal(settings.learning_rate, settings.final_learning_rate)
        parts = flat.split([parameter.numel() for parameter in parameters])
        for parameter, part in zip(parameters, parts, strict=True):
            parameter.grad = part.view_as(parameter)
            if settings.weight_decay and parameter.ndim > 1:
                parameter.detach().mul_(1 - rate * settings.weight_decay)
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = rate
            optimizer.step()

    def state_dict(self) -> dict[str, Any]:
        """What a checkpoint holds of the learner: tensors and plain values only.

        All processes call it, and the first one's result is saved.
        """
        optimizers = [optimizer.state_dict() for optimizer in self.optimizers]
        return {"network": self.network.state_dict(), "optimizers": optimizers}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restores the learner when a run is resumed.

        Args:
            state: What `state_dict` returned.
        """
        self.network.load_state_dict(state["network"])
        for optimizer, stored in zip(self.optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(stored)


def check_loss(loss: object, name: str) -> None:
    """Raises `WizardError` unless `loss` is a scalar tensor."""
    if not isinstance(loss, Tensor):
        raise WizardError(f"{name} must be a tensor, not {type(loss).__name__}")
    if loss.ndim:
        raise WizardError(f"{name} has the shape {list(loss.shape)}; take its mean to get a scalar")
