"""Array types. A field's comment or docstring gives its shape, as in `[table, seat]`."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[np.bool_]
Ints: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[Any]
