"""A process for hints and reviews. In a thread, they would slow the bots and the server."""

import signal
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing import resource_tracker
from typing import Any, NamedTuple

from loky.process_executor import ShutdownExecutorError

from wizard_agents.workers import start_workers
from wizard_env import WizardError

_ATTEMPTS = 2  # The first may only find that the process has died since its last job.


class Job(NamedTuple):
    key: Hashable
    """Jobs with equal keys have the same answer."""
    function: Callable[..., Any]
    arguments: tuple[Any, ...]

    def run(self) -> Any:
        return self.function(*self.arguments)


def _block_ctrl_c() -> None:
    """A process inherits this from the thread that starts it.

    Ctrl-C reaches every process of a terminal, and one that is still starting would print a
    traceback. The main thread gets the signal as before.
    """
    if hasattr(signal, "pthread_sigmask"):  # Windows has none.
        resource_tracker.ensure_running()  # It would lift the block if it started later.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})


class Adviser:
    """Does one job at a time. Its process starts with the first, and again if it has died."""

    def __init__(self) -> None:
        # Jobs wait in a thread's queue and not in the process's, where they could not be cancelled.
        self._queue = ThreadPoolExecutor(1)
        self._process: Any = None
        self._starting = threading.Lock()  # so that no process starts after `close`
        self._closed = False
        self._latest: tuple[Hashable, Future[Any]] | None = None
        self._awaited = False  # whether someone has asked for the latest job's answer

    def prepare(self, job: Job) -> None:
        """Starts on a job that may be asked for soon. It is dropped if another overtakes it."""
        self._submit(job)

    def ask(self, job: Job) -> Future[Any]:
        """The job's answer. Asking again gives the same one, unless the job has failed."""
        answer = self._submit(job)
        self._awaited = True
        return answer

    def _submit(self, job: Job) -> Future[Any]:
        if self._latest:
            key, answer = self._latest
            if key == job.key and not (answer.done() and answer.exception()):
                return answer
            if not self._awaited:
                answer.cancel()
        answer = self._queue.submit(self._run, job)
        self._latest, self._awaited = (job.key, answer), False
        return answer

    def _run(self, job: Job) -> Any:
        for _ in range(_ATTEMPTS):
            with suppress(BrokenExecutor, ShutdownExecutorError):
                with self._starting:
                    if self._closed:
                        break
                    self._process = self._process or start_workers(1)
                    _block_ctrl_c()
                    answer = self._process.submit(job.run)
                return answer.result()
            self._process = None
        raise WizardError("The adviser has stopped; please ask again.")

    def close(self) -> None:
        """Ends the process. Jobs that are not done, and later ones, fail."""
        with self._starting:
            self._closed = True
            if process := self._process:
                process.shutdown(wait=False, kill_workers=True)
