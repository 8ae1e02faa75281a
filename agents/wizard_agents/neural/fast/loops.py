"""Compiled loops for the work between matrix products, in one pass over memory each.

The arrays that products read or write hold float32 or bfloat16, and may end in rows of padding.
Numpy lacks bfloat16, so those arrive as uint16: the upper half of a float32's bits. The arithmetic
is float32 either way. `for_x` is the gradient of the loss for `x`. No index is checked here.
"""

import math
from functools import partial
from typing import Any

import numpy as np

from wizard_agents.compiling import compiled
from wizard_env.support.arrays import Array, Floats, Ints

_ZERO = np.float32(0)


def _read(number: Any) -> Any:
    """An entry of such an array as float32."""
    if isinstance(number, np.uint16):
        return np.uint32(np.uint32(number) << 16).view(np.float32)
    return number


def _like(entry: Any, number: Any) -> Any:
    """A float32 `number` in the type of `entry`. A tie is rounded to the even neighbour."""
    if isinstance(entry, np.uint16):
        bits = np.float32(number).view(np.uint32)
        return np.uint16(np.uint32(bits + 0x7FFF + (bits >> 16 & 1)) >> 16)
    return number


def _relu(number: Any) -> Any:
    return _ZERO if number <= 0 else number  # Unlike `max`, this keeps a NaN.


@compiled
def ascend(rows: Ints, count: int) -> bool:
    """Whether the `[choice]` rows, of which there is at least one, ascend within `range(count)`."""
    fits = rows[0] >= 0 and rows[-1] < count
    for choice in range(1, len(rows)):
        fits &= rows[choice - 1] <= rows[choice]
    return fits


@partial(compiled, reorder_sums=True)
def activate(products: Array, bias: Floats, before: Array) -> None:
    """Turns a layer's `[row, unit]` products into its outputs: `before + relu(products + bias)`.

    `before` has a row for each of theirs, or one for all.
    """
    for row in range(len(products)):
        earlier = min(row, len(before) - 1)
        for unit in range(products.shape[1]):
            output = _read(before[earlier, unit]) + _relu(_read(products[row, unit]) + bias[unit])
            products[row, unit] = _like(products[row, unit], output)


@partial(compiled, reorder_sums=True)
def activate_backward(
    before: Array, after: Array, for_after: Array, for_products: Array, for_bias: Floats
) -> None:
    """The gradients of `activate`. A unit was active where it changed what came before."""
    for row in range(len(after)):
        earlier = min(row, len(before) - 1)
        for unit in range(after.shape[1]):
            grad = for_after[row, unit]
            grad = grad if after[row, unit] != before[earlier, unit] else _like(grad, _ZERO)
            for_products[row, unit] = grad
            for_bias[unit] += _read(grad)


@partial(compiled, reorder_sums=True)
def score(
    context: Array,
    bias: Floats,
    units: Array,
    choices: Floats,
    rows: Ints,
    line: Floats,
    scores: Floats,
) -> None:
    """Fills the `[choice]` scores, as `Network` defines them.

    `context` and `units` are products without their biases. `bias` has those of both, by the
    columns of `context`, and `line` is scratch space for one row of it.
    """
    head = np.uint64(units.shape[1])
    for choice in range(len(rows)):
        if choice == 0 or rows[choice] != rows[choice - 1]:
            _read_line(context, rows[choice], bias, line)
        total = _ZERO
        for unit in range(head):
            total += _relu(_read(units[choice, unit]) + line[unit]) * line[head + unit]
        for feature in range(np.uint64(choices.shape[1])):
            total += choices[choice, feature] * line[head + head + feature]
        scores[choice] = total


@partial(compiled, reorder_sums=True)
def score_backward(
    context: Array,
    bias: Floats,
    units: Array,
    choices: Floats,
    rows: Ints,
    line: Floats,
    for_scores: Floats,
    for_line: Floats,
    for_context: Array,
    for_bias: Floats,
    for_units: Array,
) -> None:
    """The gradients of `score`. `for_line` is scratch space too, and `rows` must ascend."""
    head, choice = np.uint64(units.shape[1]), 0
    for row in range(len(context)):
        _read_line(context, row, bias, line)
        while choice < len(rows) and rows[choice] == row:
            grad = for_scores[choice]
            for unit in range(head):
                value = _relu(_read(units[choice, unit]) + line[unit])
                for_unit = grad * line[head + unit] * np.float32(value > 0)
                for_units[choice, unit] = _like(units[choice, unit], for_unit)
                for_line[unit] += for_unit
                for_line[head + unit] += grad * value
            for feature in range(np.uint64(choices.shape[1])):
                for_line[head + head + feature] += grad * choices[choice, feature]
            choice += 1
        for column in range(len(line)):
            for_context[row, column] = _like(context[row, column], for_line[column])
            for_bias[column] += for_line[column]
            for_line[column] = 0


def _read_line(context: Array, row: int, bias: Floats, line: Floats) -> None:
    for column in range(len(line)):
        line[column] = _read(context[row, column]) + bias[column]


@partial(compiled, reorder_sums=True)
def log_softmax(logits: Floats, rows: Ints, log_probs: Floats) -> None:
    """Fills the `[choice]` log-softmax of `logits` within each run of equal `rows`."""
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


@partial(compiled, reorder_sums=True)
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
