"""The errors that bad input raises, and checks of arguments. Files and flags use `settings.py`."""

import difflib
import importlib
from collections.abc import Collection
from numbers import Integral, Real
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from wizard_env.support.arrays import Ints

_LISTED = 20  # more names than this are no help in a message


class WizardError(ValueError):
    """Bad input. The message names the cause and is fit to show without a traceback."""


class IllegalActionError(WizardError):
    """An action that the rules do not allow. No table was changed."""


def unknown(kind: str, name: object, known: Collection[str]) -> WizardError:
    """The error for a name that is not among `known`, suggesting the nearest one."""
    nearest = difflib.get_close_matches(str(name).lower(), list(known), n=1)
    listed = f"; choose from {', '.join(known)}" if 0 < len(known) <= _LISTED else ""
    hint = f"; did you mean {nearest[0]!r}?" if nearest else listed
    return WizardError(f"unknown {kind} {name!r}{hint}")


def require(module: str, extra: str) -> ModuleType:
    """Imports an optional library, or says how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise WizardError(
            f'this needs {module}; in a clone of the project, run: pip install ".[{extra}]"'
        ) from None


def check_choice(kind: str, name: object, known: Collection[str]) -> None:
    if not isinstance(name, str) or name not in known:
        raise unknown(kind, name, known)


def check_int(name: str, value: Any, low: int, high: int | None = None) -> int:
    """`value` as a Python int, if it is a whole number from `low` to `high`."""
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not whole or value < low or (high is not None and value > high):
        span = f"of {low} or more" if high is None else f"from {low} to {high:,}"
        raise WizardError(f"{name} must be a whole number {span}, not {value!r}")
    return int(value)


def check_flag(name: str, value: Any) -> bool:
    """`value` as a Python bool, if it is one of Python's or numpy's."""
    if not isinstance(value, bool | np.bool_):
        raise WizardError(f"{name} must be true or false, not {value!r}")
    return bool(value)


def check_number(name: str, value: Any, low: float, high: float) -> float:
    """`value` as a float, if it is a number from `low` to `high`."""
    if not isinstance(value, Real) or isinstance(value, bool) or not low <= float(value) <= high:
        raise WizardError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}")
    return float(value)


def check_ints(name: str, values: ArrayLike, count: int, high: int, low: int = 0) -> Ints:
    """[count] a fresh int64 array from one number or `count` of them, from `low` to `high`."""
    array = np.asarray(values)
    if array.shape not in ((), (count,)) or (array.dtype.kind not in "iu" and array.size):
        raise WizardError(
            f"{name} must be one whole number or {count} of them, "
            f"not an array of {array.dtype} with shape {array.shape}"
        )
    if array.size and (array.min() < low or array.max() > high):
        wrong = array[(array < low) | (array > high)][0]
        raise WizardError(f"{name} must be from {low} to {high:,}, not {wrong}")
    return np.full(count, array, np.int64)
