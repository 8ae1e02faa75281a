"""All that the built-in network does between its matrix products, in one pass over memory each.

The arrays that products read or write hold float32 or bfloat16, and may end in rows of padding.
Numpy lacks bfloat16, so those arrive as uint16: the upper half of a float32's bits. The arithmetic
is float32 either way. No index is checked here.
"""

from typing import Any

import numpy as np

from wizard_agents.compiling import compiled
from wizard_env.support.arrays import Array, Floats, Ints

REORDER_SUMS = True  # `compiling.py` reads this.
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
def activate(products: Array, bias: Floats, before: Array) -> None:
    """Turns a layer's `[row, unit]` products into its outputs: `before + relu(products + bias)`.

    `before` has a row for each of theirs, or one for all.
    """
    for row in range(len(products)):
        earlier = min(row, len(before) - 1)
        for unit in range(products.shape[1]):
            output = _read(before[earlier, unit]) + _relu(_read(products[row, unit]) + bias[unit])
            products[row, unit] = _like(products[row, unit], output)


@compiled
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


@compiled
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
    columns of `context`, and `line` is room for one row of it.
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


@compiled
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
    """The gradients of `score`. `for_line` is room like `line`, and `rows` must ascend."""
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
