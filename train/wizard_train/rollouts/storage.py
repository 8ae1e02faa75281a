"""Joining a rollout's batches as they come, so that its features are held only once."""

import numpy as np
import torch
from torch import Tensor

from wizard_agents.neural.batch import Batch, check_same_shape


class BatchStore:
    """Has the effect of `Batch.join` on all the batches that are added.

    Args:
        expected: About how many decisions will come. Room that is never used costs no memory.
    """

    def __init__(self, expected: int) -> None:
        self._expected, self._decisions, self._width = expected, 0, 0
        self._features: list[_Column] = []
        self._inputs: dict[str, _Column] = {}

    def add(self, batch: Batch) -> None:
        if not self._decisions:
            scale, self._width = max(self._expected / len(batch.table), 1), batch.width
            self._features = [_Column(name, getattr(batch, name), scale) for name in _NAMES]
            self._inputs = {name: _Column(name, t, scale) for name, t in batch.inputs.items()}
        features = batch.table, batch.choices, batch.rows + self._decisions, batch.actions
        for column, values in zip(self._features, features, strict=True):
            column.append(values)
        for name, column in self._inputs.items():
            column.append(batch.inputs[name])
        self._decisions += len(batch.table)

    def joined(self) -> Batch:
        table, choices, rows, actions = (column.filled() for column in self._features)
        inputs = {name: column.filled() for name, column in self._inputs.items()}
        return Batch(table, choices, rows, actions, self._width, inputs)


_NAMES = Batch._fields[:4]


class _Column:
    """A tensor that grows along its first dimension. It starts with room for `scale` firsts."""

    def __init__(self, name: str, first: Tensor, scale: float) -> None:
        # A GPU commits memory at once, so there the room is only made when it is needed.
        rows = int(len(first) * scale) if first.is_cpu else len(first)
        self._name, self._room, self._length = name, _empty(rows, first), 0

    def append(self, values: Tensor) -> None:
        check_same_shape(self._name, [self._room, values])
        end = self._length + len(values)
        if end > len(self._room):
            old, self._room = self.filled(), _empty(2 * end, values)
            self._room[: self._length] = old
        self._room[self._length : end] = values
        self._length = end

    def filled(self) -> Tensor:
        return self._room[: self._length]


def _empty(rows: int, like: Tensor) -> Tensor:
    shape = rows, *like.shape[1:]
    # Numpy asks the system for huge pages, which are much quicker to fill for the first time.
    return (
        torch.from_numpy(np.empty(shape, like.numpy().dtype))
        if like.is_cpu
        else like.new_empty(shape)
    )
