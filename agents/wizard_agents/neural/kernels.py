"""Loops over each decision's legal actions, fused so that they pass over memory only once.

Torch would gather, multiply and add whole arrays, which costs more than a small network's matrix
products. The differentiable ones also have that plain form. It runs on a GPU, in other number
types and for higher derivatives, and the tests hold the two forms equal.
"""

import math
from collections.abc import Callable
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
    if logits.shape == rows.shape and _can_fuse(logits):
        return _LogSoftmax.apply(logits, rows)
    return plain_log_softmax(logits, rows, decisions)


class _LogSoftmax(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, logits: Tensor, rows: Tensor) -> Tensor:
        log_probs = logits.new_empty(len(logits))
        _log_softmax(*_arrays(logits, rows, log_probs))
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


def plain_head_scores(units: Tensor, choices: Tensor, context: Tensor, rows: Tensor) -> Tensor:
    head = units.shape[1]
    shift, weights, direct = context.index_select(0, rows).split([head, head, choices.shape[1]], 1)
    return ((units + shift).relu() * weights).sum(1) + (choices * direct).sum(1)


def head_scores(units: Tensor, choices: Tensor, context: Tensor, rows: Tensor) -> Tensor:
    """[choice] the scores of the head that all actions share.

    Args:
        units: [choice, unit] the head's hidden units, before their bias and ReLU.
        choices: [choice, feature] each action's features.
        context: [decision, column] what the trunk gives the head: a bias for each unit, a weight
            for each unit, and a weight for each feature, for a direct path to the score.
        rows: [choice] the decision that each choice belongs to.
    """
    # Compiled loops do not check their indices, so odd shapes are left to torch and its errors.
    fits = len(units) == len(choices) == len(rows) > 0 and context.dim() == 2
    fits = fits and context.shape[1] == 2 * units.shape[1] + choices.shape[1]
    fits = fits and _can_fuse(units, choices, context) and not choices.requires_grad
    if fits and rows.numpy().view(np.uint64).max() < len(context):
        return _HeadScores.apply(units, choices, context, rows)
    return plain_head_scores(units, choices, context, rows)


class _HeadScores(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, units: Tensor, choices: Tensor, context: Tensor, rows: Tensor) -> Tensor:
        scores = units.new_empty(len(units))
        _head_forward(*_arrays(units, choices, context, rows, scores))
        ctx.save_for_backward(units, choices, context, rows)
        return scores

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        units, choices, context, rows = ctx.saved_tensors
        if torch.is_grad_enabled():  # This gradient is itself to be differentiated.
            plain: Callable[..., Tensor] = lambda u, c: plain_head_scores(u, choices, c, rows)  # noqa: E731
            for_units, for_context = torch.func.vjp(plain, units, context)[1](grad)
        else:
            for_units, for_context = units.new_empty(units.shape), context.new_zeros(context.shape)
            _head_backward(*_arrays(units, choices, context, rows, grad, for_units, for_context))
        return for_units, None, for_context, None


@compiled
def _head_forward(
    units: Floats, choices: Floats, context: Floats, rows: Ints, scores: Floats
) -> None:
    head, zero = np.uint64(units.shape[1]), np.float32(0)
    for choice in range(len(rows)):
        row, score = rows[choice], zero
        for unit in range(head):
            score += max(units[choice, unit] + context[row, unit], zero) * context[row, head + unit]
        for feature in range(np.uint64(choices.shape[1])):
            score += choices[choice, feature] * context[row, head + head + feature]
        scores[choice] = score


@compiled
def _head_backward(
    units: Floats,
    choices: Floats,
    context: Floats,
    rows: Ints,
    for_scores: Floats,
    for_units: Floats,
    for_context: Floats,
) -> None:
    head, zero = np.uint64(units.shape[1]), np.float32(0)
    for choice in range(len(rows)):
        row, grad = rows[choice], for_scores[choice]
        for unit in range(head):
            active = units[choice, unit] + context[row, unit] > 0
            for_units[choice, unit] = active * grad * context[row, head + unit]
        for unit in range(head):
            for_context[row, unit] += for_units[choice, unit]
        for unit in range(head):
            value = max(units[choice, unit] + context[row, unit], zero)
            for_context[row, head + unit] += grad * value
        for feature in range(np.uint64(choices.shape[1])):
            for_context[row, head + head + feature] += grad * choices[choice, feature]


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


def _can_fuse(*tensors: Tensor) -> bool:
    """Whether numpy can read them as float32. It cannot inside a `torch.func` transform."""
    return all(
        t.is_cpu and t.dtype == torch.float32 and torch.func.debug_unwrap(t) is t for t in tensors
    )


def _arrays(*tensors: Tensor) -> list[Any]:
    return [tensor.detach().contiguous().numpy() for tensor in tensors]
