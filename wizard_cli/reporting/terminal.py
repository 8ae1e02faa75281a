"""Messages and progress bars, which go to stderr, and text made safe for a terminal."""

import logging
import math
import re
import shlex
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from wizard_env import Rules, WizardError
from wizard_env.support.text import printable as printable

_LOG_INTERVAL = 10  # seconds between progress lines where there is no terminal to redraw


def command_line(*words: object) -> str:
    """A `wizard` command that can be pasted into this system's shell."""
    quote = _quote_for_windows if sys.platform == "win32" else shlex.quote
    return " ".join(quote(_as_word(word)) for word in ("wizard", *words))


def _as_word(word: object) -> str:
    """A path that begins with a dash would be read as a flag."""
    return f"./{word}" if isinstance(word, Path) and str(word).startswith("-") else str(word)


def rule_flags(rules: Rules) -> Iterator[str]:
    """The words that give `rules` to a command."""
    for name, value in rules.changes().items():
        yield f"--{name.replace('_', '-')}"
        if value is not True:
            yield from map(str, value if isinstance(value, tuple) else [value])


def _quote_for_windows(word: str) -> str:
    """Double quotes suit both cmd and PowerShell, which read brackets, `&` and `;` as syntax."""
    return word if re.fullmatch(r"[\w.:/\\+-]+", word) else f'"{word}"'


def say(text: str) -> None:
    """Prints a message to stderr, which leaves stdout to the results."""
    print(printable(text), file=sys.stderr)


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


class _LogHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@contextmanager
def showing_logs() -> Iterator[None]:
    """Says what the library logs meanwhile, such as how many games it has reused."""
    logger, handler = logging.getLogger("wizard_agents"), _LogHandler()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


@contextmanager
def progress(unit: str) -> Iterator[Callable[[int, int], None]]:
    """Shows a bar that counts `unit`, and yields a function of (done, total) that moves it.

    Meanwhile, whatever users' bots print goes to stderr.
    """
    console = Console(stderr=True)
    columns = BarColumn(), MofNCompleteColumn(), TextColumn(unit), TimeRemainingColumn()
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task, logged = bar.add_task("", total=None), -math.inf

    def report(done: int, total: int) -> None:
        nonlocal logged
        bar.update(task, completed=done, total=total)
        if bar.disable and (time.monotonic() - logged > _LOG_INTERVAL or done == total):
            say(f"{done:,} of {total:,} {unit}")
            logged = time.monotonic()

    with redirect_stdout(sys.stderr), nullcontext() if bar.disable else bar:
        yield report
