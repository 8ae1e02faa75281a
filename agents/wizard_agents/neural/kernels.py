"""Loops over each decision's legal actions, fused so that they pass over memory only once.

Torch would gather, multiply and add whole arrays, which costs more than a small network's matrix
products. The log-softmax also has that plain form. It runs on a GPU and in other number types,
and the tests hold the two forms equal.
"""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from wizard_agents.compiling import compiled
from wizard_env.support.arrays import Floats, Ints

REORDER_SUMS = True  # `compiling.py` reads this.


def plain_log_softmax(logits: Tensor, rows: Tensor, decisions: int) -> Tensor:
    top = logits.new_full((decisions,), -torch.inf).scatter_reduce(0, rows, logits.detach(), "amax")
    shifted = logits - top[rows]
    totals = logits.new_zeros(decisions).index_add(0, rows, shifted.exp())
    return shifted - totals.log().index_select(0, rows)


def log_softmax(logits: Tensor, rows: Tensor, decisions: int) -> Tensor:
    """[choice] the log-softmax of `logits` within each run of equal `rows`."""
    if logits.shape == rows.shape and can_fuse(logits):
        return _LogSoftmax.apply(logits, rows)
    return plain_log_softmax(logits, rows, decisions)


class _LogSoftmax(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, logits: Tensor, rows: Tensor) -> Tensor:
        log_probs = logits.new_empty(len(logits))
        _log_softmax(*as_arrays(logits, rows, log_probs))
        ctx.save_for_backward(log_probs, rows)
        return log_probs

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        log_probs, rows = ctx.saved_tensors
        totals = torch.zeros_like(grad).index_add_(0, rows, grad)
        return grad - log_probs.exp() * totals.index_select(0, rows), None


@compiled
def _log_softmax(logits: Floats, rows: Ints, log_probs: Floats) -> None:
    start = 0
    while start < len(rows):
        stop, top, total = start, logits[start], np.float32(0)
        while stop < len(rows) and rows[stop] == rows[start]:
            stop, top = stop + 1, max(top, logits[stop])
        for choice in range(start, stop):
            total += math.exp(logits[choice] - top)
        log_total = math.log(total)
        for choice in range(start, stop):
            log_probs[choice] = (logits[choice] - top) - log_total if total > 0 else np.nan
        start = stop


def sample(probs: Floats, noise: Floats) -> tuple[Ints, Floats]:
    """[decision] actions drawn from `[decision, action]` `probs` by uniform `noise`.

    An action with probability 0 is never drawn. The second result is each action's probability,
    which is 0 in a row whose sum is 0 or not finite.
    """
    if probs.ndim != 2 or len(probs) != len(noise):
        raise ValueError(f"expected {len(noise)} rows of probabilities, not {probs.shape}")
    actions, chances = np.zeros(len(probs), np.int64), np.zeros(len(probs), np.float32)
    _sample(np.ascontiguousarray(probs), noise, actions, chances)
    return actions, chances


@compiled
def _sample(probs: Floats, noise: Floats, actions: Ints, chances: Floats) -> None:
    for row in range(len(probs)):
        total = 0.0
        for action in range(probs.shape[1]):
            total += probs[row, action]
        rest = noise[row] * total
        for action in range(probs.shape[1] if total < np.inf else 0):
            if probs[row, action] > 0:
                actions[row], chances[row] = action, probs[row, action]
                rest -= probs[row, action]
                if rest < 0:
                    break


def can_fuse(*tensors: Tensor) -> bool:
    """Whether numpy can read them as float32. It cannot inside a `torch.func` transform."""
    return all(
        t.is_cpu and t.dtype == torch.float32 and torch.func.debug_unwrap(t) is t for t in tensors
    )


def as_arrays(*tensors: Tensor) -> list[Any]:
    """For compiled loops. Numpy lacks bfloat16, so it gets those numbers' bits, as uint16."""
    plain = (tensor.detach().contiguous() for tensor in tensors)
    return [(t.view(torch.uint16) if t.dtype == torch.bfloat16 else t).numpy() for t in plain]
