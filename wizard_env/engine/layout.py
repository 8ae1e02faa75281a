"""An observation's layout. Offsets, bounds and the tables in the docs all come from it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np


class Field(NamedTuple):
    """`size` int8 numbers, each from `low` to `high`."""

    name: str
    size: int
    low: int
    high: int
    meaning: str


class Layout:
    """The fields of a group are interleaved: all of seat 0, then all of seat 1, and so on.

    `one_hot` names the one-hot fields, and the value that each one's first entry stands for.
    The fields from `dealer` to `leaders` hold seats.
    """

    def __init__(self, groups: Sequence[Sequence[Field]], one_hot: Mapping[str, int]) -> None:
        self.fields = {field.name: field for group in groups for field in group}
        self.one_hot, self.slices, self.size = one_hot, dict[str, slice](), 0
        for group in groups:
            stop = self.size + sum(field.size for field in group)
            for offset, field in enumerate(group):
                self.slices[field.name] = slice(self.size + offset, stop, len(group))
            self.size = stop
        self.at = {name: columns.start for name, columns in self.slices.items()}
        self.low, self.high = np.zeros((2, self.size), np.int8)
        for name, field in self.fields.items():
            self.low[self.slices[name]], self.high[self.slices[name]] = field.low, field.high
        self.blank = np.where(self.low == -1, self.low, 0)[None]  # "nothing" is -1 where it exists
        self.hot_zero = {name: self.at[name] - first for name, first in one_hot.items()}
