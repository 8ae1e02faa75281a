"""Plain Python loops, compiled to machine code by numba when they are first called.

Mark the outermost function with `@compiled`. The functions of the lab that it calls are compiled
into it, and the arrays and numbers that it reads from modules are frozen into it. A debugger can
step into such code under `NUMBA_DISABLE_JIT=1`, which runs it as Python.
"""

import hashlib
import pickle
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, wraps
from types import CodeType, FunctionType, ModuleType
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np

P = ParamSpec("P")
T = TypeVar("T")

# Dividing by zero gives infinity, as in numpy. That spares a check at every division.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_BUILT_INTO_NUMBA = re.compile(r"(numpy|math|numba)\b")  # the modules whose code it does not read


def compiled(function: Callable[P, T]) -> Callable[P, T]:
    """Compiles `function` at its first call. The machine code is kept on disk for later runs."""
    codes: dict[object, Callable[..., T]] = {}

    @wraps(function)
    def call(*args: P.args, **_: P.kwargs) -> T:
        import numba  # It takes a moment to load, and many commands never need it.

        if cast(Any, numba.config).DISABLE_JIT:
            with np.errstate(all="ignore"):
                return cast(Any, function)(*map(_as_numba_reads, args))
        if (kind := _kind(args)) not in codes:
            codes[kind] = _machine_code(function, tuple(map(numba.typeof, args)))
        return codes[kind](*args)

    return call


def _kind(value: Any) -> object:
    """Tells apart all that `numba.typeof` does, in far less time."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.num
    return (type(value), *map(_kind, value)) if isinstance(value, tuple) else type(value)


@cache
def _machine_code(function: FunctionType, signature: tuple[Any, ...]) -> Any:
    """`function` for arguments of these numba types, from the disk if it is there."""
    import numba

    # Sums may be reordered, so that they use vector instructions, only where a module allows it.
    fastmath = ["reassoc", "contract"] if function.__globals__.get("REORDER_SUMS") else []
    jit = numba.njit(fastmath=set(fastmath) or False, **_OPTIONS)

    # Numba names its cache files after the function, and notices only edits of that function's own
    # file. We put a hash of all that decides the machine code into the name, so that whatever is
    # found under a name is right, however old it is and whichever process wrote it.
    inputs = _describe((function, signature)), fastmath, _OPTIONS, np.__version__
    digest = hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]
    function.__qualname__ = f"{function.__name__}_{digest}"

    code = jit(function)
    with suppress(RuntimeError, OSError):  # There is no folder to write to, or no room in it.
        code.enable_caching()
        try:
            code.compile(signature)
        except (EOFError, pickle.UnpicklingError):  # A crash has cut one of the files short.
            code.recompile()
            code.compile(signature)
    return code if code.signatures else jit(function)


def _describe(value: Any, names: tuple[str, ...] = ()) -> Any:
    """All that numba could read of `value`, by code that uses these `names`, as plain values."""
    from numba import types

    match value:
        case FunctionType() if not _BUILT_INTO_NUMBA.match(value.__module__):
            return _describe_helper(value)
        case FunctionType():
            return value.__module__, value.__name__
        case CodeType():
            return value.co_code, value.co_names, _describe(value.co_consts)
        case ModuleType() if not _BUILT_INTO_NUMBA.match(value.__name__):
            return _describe_names(vars(value), names)
        case np.ndarray():
            return value.dtype, value.shape, hashlib.sha256(value.tobytes()).hexdigest()
        case tuple():
            return _describe(type(value)), list(map(_describe, value))
        case types.BaseTuple():  # Numba's own name for a named tuple leaves out its fields.
            return getattr(value, "fields", None), _describe(tuple(cast(Any, value)))
        case type():
            parts = "__name__", "_fields", "_field_defaults", "__members__"
            return [getattr(value, part, None) for part in parts]
        case frozenset():
            return sorted(map(repr, value))
    # An address differs in each process, which would then never find the code of another.
    return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))


def _describe_helper(function: FunctionType) -> Any:
    """Describes the code that is loaded, as its file may have been edited since."""
    _make_known_to_numba(function)
    code, names = function.__code__, tuple(dict.fromkeys(_names_in(function.__code__)))
    enclosed = tuple(cell.cell_contents for cell in function.__closure__ or ())
    parameters = code.co_varnames, function.__defaults__, function.__kwdefaults__
    return _describe((code, parameters, enclosed)), _describe_names(function.__globals__, names)


def _describe_names(space: dict[str, Any], names: tuple[str, ...]) -> Any:
    # A name is followed only once on the way down, as modules may import each other.
    return {
        name: _describe(space[name], tuple(other for other in names if other != name))
        for name in names
        if name in space
    }


def _names_in(code: CodeType) -> Iterator[str]:
    """The globals and attributes that `code` reads, also in comprehensions and inner functions."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


@cache
def _make_known_to_numba(function: FunctionType) -> None:
    from numba.extending import register_jitable

    register_jitable(**_OPTIONS)(function)


def _as_numba_reads(value: Any) -> Any:
    """For a loop that runs as Python: fields are attributes, and integers have 64 bits."""
    match value:
        case np.ndarray():
            return value.view(_Array)
        case np.void():
            return _Record(value)
        case np.signedinteger():
            return np.int64(value)
        case tuple():
            return tuple.__new__(type(value), map(_as_numba_reads, value))
    return value


class _Array(np.ndarray[Any, Any]):
    def __getitem__(self, index: Any) -> Any:
        return _as_numba_reads(super().__getitem__(index))


class _Record:
    def __init__(self, fields: np.void) -> None:
        vars(self)["_fields"] = fields

    def __getattr__(self, name: str) -> Any:
        return _as_numba_reads(self._fields[name])

    def __setattr__(self, name: str, value: Any) -> None:
        self._fields[name] = value
