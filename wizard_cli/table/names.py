"""The names that seats may have at a table."""

from collections import Counter
from collections.abc import Sequence

from wizard_env import WizardError

MAX_NAME = 24
# Joiners, which some scripts and emoji need, and blank letters. A name needs more than these.
_INVISIBLE = dict.fromkeys(map(ord, "\u200c\u200d\u115f\u1160\u2800\u3164\uffa0"))


class BadNameError(WizardError):
    """A name that is blank, too long, unprintable or taken."""


def clean_name(name: str) -> str:
    """`name` with single spaces between its words, unless it is unfit to show."""
    name = " ".join(name.split())
    seen = name.translate(_INVISIBLE)
    if not seen.strip() or len(name) > MAX_NAME or not seen.isprintable():
        raise BadNameError(f"a name is 1 to {MAX_NAME} printable characters, not {name[:40]!r}")
    return name


def numbered(names: Sequence[str]) -> tuple[str, ...]:
    """A record's names, each with its seat's number if one agent holds several seats."""
    if len(set(names)) == len(names):
        return tuple(names)
    return tuple(f"{name} (seat {seat})" for seat, name in enumerate(names))


def check_distinct(names: Sequence[str]) -> None:
    """Refuses names that are the same, or differ only in case."""
    for name, count in Counter(name.casefold() for name in names).items():
        if count > 1:
            raise BadNameError(f"two seats cannot both be called {name!r}")
