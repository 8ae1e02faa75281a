"""Writing the `wizard` commands that messages suggest."""

import re
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from wizard_env.rules import OPTIONS, Rules


def command_line(*words: object) -> str:
    """A `wizard` command that can be pasted into this system's shell."""
    quote = _quote_for_windows if sys.platform == "win32" else shlex.quote
    return " ".join(quote(_as_word(word)) for word in ("wizard", *words))


def _as_word(word: object) -> str:
    """A path that begins with a dash would be read as a flag."""
    return f"./{word}" if isinstance(word, Path) and str(word).startswith("-") else str(word)


def _quote_for_windows(word: str) -> str:
    """Double quotes suit both cmd and PowerShell, which read brackets, `&` and `;` as syntax."""
    return word if re.fullmatch(r"[\w.:/\\+-]+", word) else f'"{word}"'


def rule_flags(rules: Rules, usual: Rules | None = None, prefix: str = "") -> Iterator[str]:
    """The words that give `rules` to a command, which has the `usual` ones without them.

    The names of its flags begin with `prefix`.
    """
    for option, default in OPTIONS.items():
        if (value := getattr(rules, option)) != getattr(usual, option, default):
            yield f"--{prefix}{'no-' * (value is False)}{option.replace('_', '-')}"
            if not isinstance(value, bool):
                yield from map(str, value if isinstance(value, tuple) else [value])
