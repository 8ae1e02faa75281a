"""How a user's code has failed, in one line."""

import sysconfig
import traceback
from pathlib import Path

from wizard_env import WizardError

_LAB = str(Path(__file__).parents[1])
_NOT_THEIRS = {"importlib", "torch", "wizard_train"}
_LIBRARIES = (sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"))


class Fault(WizardError):
    """A bot's failure, such as "raised KeyError". Its agent makes a `BotError` with its name.

    Its `row` is the table at which it failed, or None if that is not known.
    """

    def __init__(self, message: str, row: int | None = None) -> None:
        super().__init__(message)
        self.row = row


class Crash(Fault):
    """A process that ran a bot has ended."""

    host = 0  # its number, if it was playing


def explain(error: BaseException) -> str:
    """Such as "KeyError: 'R1' (bot.py, line 12)"."""
    return f"{type(error).__name__}{f': {error}' if str(error) else ''}{place(error)}"


def place(error: BaseException) -> str:
    """Where in the user's code the error arose, as text to append to a message."""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [f for f in frames if not f.filename.startswith((_LAB, "<frozen"))]
    theirs = [frame for frame in theirs if not _NOT_THEIRS & set(Path(frame.filename).parts)]
    if not theirs:
        return ""
    # The innermost line is best, unless it is in a library that the user's code only called.
    called = [f for f in theirs if f.filename.startswith(_LIBRARIES) or "wizard_env" in f.filename]
    frame = [f for f in theirs if f not in called or f.filename == theirs[0].filename][-1]
    return f" ({Path(frame.filename).name}, line {frame.lineno})"


def shortened(answer: str) -> str:
    """A quoted answer of any length, as a message shows it."""
    return answer if len(answer) <= 80 else f"{answer[:38]}...{answer[-39:]}"
