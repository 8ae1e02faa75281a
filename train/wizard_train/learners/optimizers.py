"""The optimizers: Muon for weight matrices, and torch's Adam for the other parameters."""

from collections.abc import Iterable, Sequence
from inspect import unwrap
from typing import Any

import torch
from torch import Tensor

from wizard_agents.neural.fast.products import product_type
from wizard_train.distributed import ProcessGroup

MOMENTUM = 0.9
STEP_SIZE = 0.5  # the root mean square of a step, in learning rates
_QUINTIC = 3.4445, -4.775, 2.0315  # the authors' Newton-Schulz coefficients
_ITERATIONS = 5


class _Eager(torch.optim.Optimizer):
    """An optimizer that does not load torch's compiler, which takes a second in every process.

    torch wraps these methods only to hide them from `torch.compile`, which we do not use.
    """

    add_param_group = unwrap(torch.optim.Optimizer.add_param_group)
    state_dict = unwrap(torch.optim.Optimizer.state_dict)
    load_state_dict = unwrap(torch.optim.Optimizer.load_state_dict)


class Adam(_Eager, torch.optim.Adam):
    step = torch.no_grad()(unwrap(torch.optim.Adam.step))


class Muon(_Eager):
    """Muon (Jordan et al. 2024): momentum, with each matrix's step made nearly orthogonal.

    The `processes` must hold equal gradients, and divide the matrices between them. torch's own
    Muon would repeat that work in each, and always computes in bfloat16, which is many times
    slower on a CPU that must emulate it.
    """

    def __init__(self, matrices: Iterable[Tensor], processes: ProcessGroup) -> None:
        super().__init__(matrices, {"lr": 1e-3})
        self._processes = processes

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            matrices = group["params"]
            owners, directions = _divide(matrices, self._processes.size), []
            for matrix, owner in zip(matrices, owners, strict=True):
                if "momentum" not in (state := self.state[matrix]):
                    state["momentum"] = torch.zeros_like(matrix)
                momentum = state["momentum"].mul_(MOMENTUM).add_(matrix.grad)
                if owner == self._processes.rank:
                    directions.append(orthogonalise(matrix.grad.add(momentum, alpha=MOMENTUM)))
                else:
                    directions.append(matrix.new_empty(matrix.shape, dtype=product_type()))
            self._processes.broadcast(directions, owners)
            for matrix, direction in zip(matrices, directions, strict=True):
                matrix.sub_(direction, alpha=group["lr"] * STEP_SIZE * max(matrix.shape) ** 0.5)


def _divide(matrices: Sequence[Tensor], processes: int) -> list[int]:
    """The process for each matrix. The costliest go first, each to the least busy process."""
    costs = [min(matrix.shape) * matrix.numel() for matrix in matrices]
    loads, owners = [0] * processes, [0] * len(matrices)
    for index in sorted(range(len(costs)), key=costs.__getitem__, reverse=True):
        owners[index] = loads.index(min(loads))
        loads[owners[index]] += costs[index]
    return owners


def orthogonalise(matrix: Tensor) -> Tensor:
    """`matrix` with its singular values moved close to 1, in the type of matrix products."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    linear, cubic, quintic = _QUINTIC
    x = (matrix / (matrix.norm() + 1e-9)).to(product_type())
    for _ in range(_ITERATIONS):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), x, beta=linear)
    return x
