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
# Inlining every call makes the encoders' loops about a tenth faster.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, "forceinline": True}
_BUILT_INTO_NUMBA = re.compile(r"(numpy|math|numba)\b")  # the modules whose code it does not read


def compiled(function: Callable[P, T], reorder_sums: bool = False) -> Callable[P, T]:
    """Compiles `function` at its first call. The machine code is kept on disk for later runs.

    With `reorder_sums`, sums can use vector instructions, but their rounding depends on the CPU.
    """
    codes: dict[object, Callable[..., T]] = {}

    @wraps(function)
    def call(*args: P.args, **_: P.kwargs) -> T:
        import numba  # It takes a moment to load, and many commands never need it.

        if cast(Any, numba.config).DISABLE_JIT:
            with np.errstate(all="ignore"):
                return cast(Any, function)(*map(_as_numba_reads, args))
        if (kind := _kind(args)) not in codes:
            # Records may have any stride, so that one compilation serves parts of longer rows too.
            types: Any = map(numba.typeof, args)
            types = (t.copy(layout="A") if "array(Record" in t.name else t for t in types)
            codes[kind] = _machine_code(function, tuple(types), reorder_sums)
        return codes[kind](*args)

    return call


def _kind(value: Any) -> object:
    """Tells apart all that `numba.typeof` does, in far less time."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.num
    return (type(value), *map(_kind, value)) if isinstance(value, tuple) else type(value)


@cache
def _machine_code(function: FunctionType, signature: tuple[Any, ...], reorder_sums: bool) -> Any:
    """`function` for arguments of these numba types, from the disk if it is there."""
    import numba

    # Numba names its cache files after the function, and notices only edits of that function's own
    # file. We put a hash of all that decides the machine code into the name, so that whatever is
    # found under a name is right, however old it is and whichever process wrote it.
    fields = [getattr(argument, "fields", None) for argument in signature]  # of named tuples
    inputs = _describe(function), signature, fields, reorder_sums, _OPTIONS, np.__version__
    digest = hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]
    function.__qualname__ = f"{function.__name__}_{digest}"

    options: Any = _OPTIONS | {"fastmath": {"reassoc", "contract"} if reorder_sums else False}
    code = numba.njit(**options)(function)
    with suppress(RuntimeError, OSError):  # There is no folder to write to, or no room in it.
        code.enable_caching()
        if stored := _stored_code(code, signature):
            return stored
        try:
            code.compile(signature)
        except (EOFError, pickle.UnpicklingError):  # A crash has cut one of the files short.
            code.recompile()
            code.compile(signature)
    if not code.signatures:
        code = numba.njit(signature, **options)(function)
    return code.get_overload(signature)  # The caller has told the types apart already.


def _stored_code(code: Any, signature: tuple[Any, ...]) -> Any:
    """The machine code on the disk, or None. `code.compile` would first load the whole compiler.

    That takes a third of a second. The way around it is private, so any failure only means None.
    """
    with suppress(Exception):
        from numba.core.runtime.nrt import rtsys

        rtsys.initialize(code.targetctx)
        return code._cache._load_overload(signature, code.targetctx).entry_point
    return None


def _describe(value: Any) -> Any:
    """All that numba could read of `value`, as plain values.

    It describes the code that is loaded, since a file may have been edited after its import.
    """
    match value:
        case FunctionType(__code__=code) if not _BUILT_INTO_NUMBA.match(value.__module__):
            _make_known_to_numba(value)
            enclosed = (cell.cell_contents for cell in value.__closure__ or ())
            read = map(value.__globals__.get, dict.fromkeys(_names_in(code)))
            return _describe((code, value.__defaults__, *enclosed, *read))
        case ModuleType() if not _BUILT_INTO_NUMBA.match(value.__name__):
            raise TypeError(f"compiled code must import what it reads of {value.__name__} by name")
        case CodeType():
            return value.co_code, value.co_names, value.co_varnames, _describe(value.co_consts)
        case np.ndarray():
            return value.dtype, value.shape, hashlib.sha256(value.tobytes()).hexdigest()
        case tuple():
            return _describe(type(value)), list(map(_describe, value))
        case type():
            parts = "__name__", "_fields", "_field_defaults", "__members__"
            return [getattr(value, part, None) for part in parts]
        case frozenset():
            return sorted(map(repr, value))
    # An address differs in each process, which would then never find the code of another.
    return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))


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
