"""Calling users' code: its exceptions and hangs become short errors that name its line."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import numpy as np

from wizard_agents.loading.tracebacks import explain, place
from wizard_agents.loading.users.calls import Fault

GRACE = 0.5  # seconds past the time limit after which a call that ignores its alarm is given up


class _Late(BaseException):
    """Not an `Exception`, so that a bot's own handlers let it through."""


def _interrupt(*_: object) -> NoReturn:
    raise _Late


def can_interrupt() -> bool:
    """Whether an alarm can stop a call in this thread."""
    return hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()


def too_slow(seconds: float, row: int = 0, where: str = "") -> Fault:
    return Fault(f"took longer than {seconds:g} s{where}", row)


class Calls:
    """The calls of a bot that are under way, one for each thread.

    Args:
        memory: Zeroed bytes, `size` of them. If they are shared, another process can tell at
            which table the bot has hung or crashed.
    """

    def __init__(self, memory: Any) -> None:
        # Each thread has two numbers: when its call began, or 0 if it has none; and its table.
        self._numbers = memoryview(memory).cast("d")

    @staticmethod
    def size(threads: int) -> int:
        return 16 * threads

    def begin(self, thread: int, row: int) -> None:
        self._numbers[2 * thread], self._numbers[2 * thread + 1] = time.monotonic(), row

    def end(self, thread: int) -> None:
        self._numbers[2 * thread] = 0.0

    def oldest(self) -> tuple[float, int]:
        """The seconds that the oldest call has taken so far, and its table; 0 and 0 if none."""
        began, rows = np.array(self._numbers).reshape(-1, 2).T
        ages = np.where(began > 0, time.monotonic() - began, 0)
        return ages.max(), int(rows[ages.argmax()]) if ages.any() else 0


class Guard:
    """Makes calls of a bot, each within `time_limit` seconds, and notes them in `calls`."""

    def __init__(self, time_limit: float | None, calls: Calls) -> None:
        self._limit, self._calls = time_limit, calls

    def call(self, function: Callable[..., Any], *args: Any) -> Any:
        """Returns `function(*args)`, or raises `Fault`."""
        return self.map(lambda _: function(*args), 1)[0]

    def map(self, function: Callable[[int], Any], rows: int, threads: int = 1) -> list[Any]:
        """Returns `function(row)` for each row, with up to `threads` calls at a time."""
        results: list[Any] = [None] * rows
        waiting = iter(range(rows))
        if threads == 1:
            self._work(0, function, waiting, results)
            return results
        faults: list[BaseException] = []

        def work(thread: int) -> None:
            try:
                self._work(thread, function, waiting, results)
            except BaseException as fault:
                faults.append(fault)

        # They are daemons, so that one which hangs cannot keep the process alive.
        team = [
            threading.Thread(target=work, args=(thread,), daemon=True)
            for thread in range(min(threads, rows))
        ]
        try:
            for member in team:
                member.start()
            for member in team:
                while member.is_alive() and not faults:
                    member.join(0.05)
                    age, row = self._calls.oldest()
                    if self._limit and age > self._limit:
                        raise too_slow(self._limit, row)
        finally:
            list(waiting)  # After a fault or Ctrl-C, this leaves the threads no more to do.
        if faults:
            raise faults[0]
        return results

    def _work(
        self, thread: int, function: Callable[[int], Any], rows: Iterator[int], results: list[Any]
    ) -> None:
        row, limit = 0, self._limit
        try:
            with _alarm(limit) as set_alarm:
                for row in rows:
                    self._calls.begin(thread, row)
                    if limit is None:
                        results[row] = function(row)
                        continue
                    started = time.monotonic()
                    set_alarm()
                    results[row] = function(row)
                    if time.monotonic() - started > limit:  # The bot caught the alarm, or had none.
                        raise _Late
        except _Late as error:
            raise too_slow(limit or 0, row, place(error)) from None
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            raise Fault(f"raised {explain(error)}", row) from error
        finally:
            self._calls.end(thread)


@contextmanager
def _alarm(seconds: float | None) -> Iterator[Callable[[], object]]:
    """Yields a function after whose latest call `_Late` is raised in `seconds`, if it can be."""
    if seconds is None or not can_interrupt():
        yield lambda: None
        return
    handler = signal.signal(signal.SIGALRM, _interrupt)
    try:
        yield lambda: signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)
