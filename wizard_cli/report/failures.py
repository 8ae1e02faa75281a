"""Keeping the failure of one table or figure from costing the others."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from wizard_env import WizardError


@contextmanager
def attempt(what: str, tell: Callable[[str], None]) -> Iterator[None]:
    """If the block fails, passes `tell` a sentence on what failed and why, and carries on."""
    try:
        yield
    except BrokenPipeError:  # nobody is reading any more, as in `wizard tournament ... | head`
        raise
    except Exception as error:
        reason = error if isinstance(error, WizardError) else f"{type(error).__name__}: {error}"
        tell(f"Could not make {what}: {reason}")
