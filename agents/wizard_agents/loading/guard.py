"""Calling users' code: its exceptions and hangs become short errors that name it."""

import signal
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NoReturn

from wizard_agents.agent import BotError
from wizard_env import WizardError

_limit: ContextVar[float | None] = ContextVar("time limit", default=None)


class _Late(BaseException):
    """Not an `Exception`, so that a bot's own handlers let it through."""


def _interrupt(*_: object) -> NoReturn:
    raise _Late


@contextmanager
def time_limit(seconds: float | None) -> Iterator[None]:
    """Within this block, each `call` may take `seconds`."""
    if seconds is None:
        yield
        return
    if not hasattr(signal, "setitimer") or threading.current_thread() != threading.main_thread():
        raise WizardError("a time limit needs the main thread of a Linux or macOS process")
    handler, token = signal.signal(signal.SIGALRM, _interrupt), _limit.set(seconds)
    try:
        yield
    finally:
        _limit.reset(token)
        signal.signal(signal.SIGALRM, handler)


def call(name: str, function: Callable[..., Any], *args: Any) -> Any:
    """Returns `function(*args)`. If it raises or runs out of time, a `BotError` names `name`."""
    seconds = _limit.get()
    try:
        if seconds is None:
            return function(*args)
        signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
        started = time.monotonic()
        try:
            answer = function(*args)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
        if time.monotonic() - started > seconds:  # The bot caught the interruption.
            raise _Late
        return answer
    except _Late as error:
        raise BotError(f"{name} took longer than {seconds:g} s{_place(error)}") from None
    except (Exception, SystemExit) as error:
        raise BotError(f"{name} raised {type(error).__name__}: {error}{_place(error)}") from error


def _place(error: BaseException) -> str:
    """Where in the user's file the error arose, as text to append to a message."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if Path(frame.filename).parent != Path(__file__).parent
        and "importlib" not in frame.filename
    ]
    own = [frame for frame in frames if frame.filename == frames[0].filename]
    return f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
