"""Plain Python loops, compiled to machine code by numba when they are first called.

Mark the outermost function with `@compiled`. The functions of the lab that it calls are compiled
into it, and the arrays and numbers that it reads from modules are frozen into it. A debugger cannot
step into such code, but `print` works there.
"""

import hashlib
import inspect
import pickle
from collections.abc import Callable
from functools import cache, wraps
from types import FunctionType
from typing import Any, ParamSpec, TypeVar

import numpy as np

P = ParamSpec("P")
T = TypeVar("T")

# Dividing by zero gives infinity, as in numpy. That spares a check at every division.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


def compiled(function: Callable[P, T]) -> Callable[P, T]:
    """Compiles `function` at its first call. The machine code is kept on disk for later runs."""

    @wraps(function)
    def call(*args: P.args, **_: P.kwargs) -> T:
        code = _machine_code(function)
        try:
            return code(*args)
        except (EOFError, pickle.UnpicklingError):
            # A crash has cut one of the cache's files short.
            code.recompile()
            return code(*args)

    return call


@cache
def _machine_code(function: FunctionType) -> Any:
    import numba  # It takes a moment to load, and many commands never need it.

    # Numba names its cache files after the function, and notices only edits of that function's
    # own file. With this name, an edit of a helper or of a rule's table is noticed too.
    function.__qualname__ += f"_{_fingerprint(function)}"
    # Sums may be reordered, so that they use vector instructions, only where a module allows it.
    fastmath = {"reassoc", "contract"} if function.__globals__.get("REORDER_SUMS") else False
    try:
        return numba.njit(function, cache=True, fastmath=fastmath, **_OPTIONS)
    except RuntimeError:  # Neither the package's folder nor the home folder can be written to.
        return numba.njit(function, fastmath=fastmath, **_OPTIONS)


@cache
def _fingerprint(function: FunctionType) -> str:
    """A hash of all that goes into `function`. It also makes its helpers known to numba."""
    from numba.extending import register_jitable

    digest = hashlib.sha256(inspect.getsource(function).encode())
    for name in function.__code__.co_names:
        value = function.__globals__.get(name)
        if isinstance(value, FunctionType):
            register_jitable(**_OPTIONS)(value)
            digest.update(_fingerprint(value).encode())
        elif isinstance(value, int | float | np.ndarray):
            digest.update(pickle.dumps(value))
    return digest.hexdigest()[:12]
