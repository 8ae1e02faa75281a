"""Array types, and helpers for code that must be quick on one table as well as on many.

A field's comment or docstring gives its shape, as in `[table, seat]`.

Numpy takes about ten times as long over an array of one number as over a scalar. So the code that
runs at every move is written to take either, and a single table's numbers enter it as scalars.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[np.bool_]
Ints: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[Any]


def unwrapped(*columns: Array) -> tuple[Any, ...]:
    """The `[row]` arrays as they are, or as scalars if there is only one row."""
    return tuple([column[0] for column in columns]) if len(columns[0]) == 1 else columns


def those(mask: Bools, *columns: Array) -> tuple[Any, ...]:
    """The entries of `[row]` arrays or scalars where `mask` is true; () if it is true nowhere."""
    if not mask.ndim:
        return columns if mask else ()
    (chosen,) = mask.nonzero()
    if not chosen.size:
        return ()
    return columns if chosen.size == mask.size else tuple([column[chosen] for column in columns])
