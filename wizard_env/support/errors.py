"""The errors that bad input raises."""

import difflib
import importlib
from collections.abc import Collection
from types import ModuleType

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
