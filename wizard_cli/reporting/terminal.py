"""Messages and progress bars, which go to stderr, and text made safe for a terminal."""

import logging
import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from wizard_env import WizardError
from wizard_env.support.text import printable as printable
from wizard_env.text.commands import command_line as command_line
from wizard_env.text.commands import rule_flags as rule_flags

_LOG_INTERVAL = 10  # seconds between progress lines where there is no terminal to redraw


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
