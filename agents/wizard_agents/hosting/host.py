"""The *host*, a process that runs one user's bot, and answers our messages on a socket.

A bot's first host loads it and is shown no card. The hosts that play are forks of that one, or
else are started anew. A message is `(serial, method, argument)`, and a reply
`(serial, result, seconds)`. A message whose serial number is 0 gets no reply. A reply with that
number lists the packages that the bot has imported while it played.
"""

import atexit
import gc
import importlib
import io
import os
import pickle
import random
import socket
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing import reduction
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import numpy.random  # It must be loaded before a user's `random.py` can be found.
import psutil

from wizard_agents import features
from wizard_agents.hosting import copying
from wizard_agents.hosting.calls import Bot, Kind, Request
from wizard_agents.hosting.options import BotOptions
from wizard_agents.hosting.program import Command, Program
from wizard_agents.hosting.python_bot import PythonBot, can_interrupt
from wizard_agents.hosting.tracebacks import explain
from wizard_agents.hosting.turn import Format
from wizard_env import Rules, Tables, WizardError

Message = tuple[int, str, Any]
Reply = tuple[int, Any, float]


class Description(NamedTuple):
    """What a host finds out by loading a bot."""

    kind: Kind
    hashes: dict[str, str]  # its own `Agent.hashes`
    can_fork: bool


def cannot_copy(spec: str, error: Exception) -> WizardError:
    return WizardError(
        f"{spec} cannot be copied to a process of its own ({explain(error)}). Put it in a file, "
        "and name it as file.py:name; or run it in this process, where it is shown other seats' "
        "hands, with in_process=True as a keyword of the contest or of wizard_agents.load"
    )


class Server:
    """Carries out messages to a bot, in a host or in our own process."""

    def __init__(self, bot: Bot, options: BotOptions, reply: Callable[[Reply], None]) -> None:
        self.bot, self._options, self._reply = bot, options, reply
        self._format: Format  # of the positions that follow

    def handle(self, serial: int, method: str, argument: Any) -> None:
        if method == "format":
            self._format = argument
        elif method in ("ask", "round_over", "probabilities", "restore"):
            work = serial, getattr(self.bot, method)(Request(self._format, *argument))
            if self._needs_thread():
                # It is a daemon, so that one which hangs cannot keep the process alive.
                threading.Thread(target=self._pass_on, args=work, daemon=True).start()
            else:
                self._pass_on(*work)
        else:
            getattr(self.bot, method)(argument)

    def _needs_thread(self) -> bool:
        if self.bot.kind == "program":
            return False
        overlaps = self._options.concurrency > 1 and self.bot.kind != "batched"
        return overlaps or (bool(self._options.time_limit) and not can_interrupt())

    def _pass_on(self, serial: int, answers: Iterator[object]) -> None:
        started = time.monotonic()
        try:
            for answer in answers:
                self._reply((serial, answer, time.monotonic() - started))
                started = time.monotonic()
        except WizardError as error:
            self._reply((serial, error, 0))


class _Host:
    """The state of this process. Its public methods are the messages that are not for the bot."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._lock = connection, threading.Lock()
        self._server: Server
        self._statuses: dict[int, int] = {}  # of the forks that have ended, by process id
        self._unseeded: list[np.random.BitGenerator] = []
        self._modules = 0  # how many had been imported at the last reply
        self._files = psutil.Process().num_fds() if sys.platform == "linux" else 0

    def run(self) -> None:
        """Returns when the connection ends."""
        with suppress(EOFError, ConnectionError):
            while True:
                serial, method, argument = pickle.loads(self._connection.recv_bytes())
                if not hasattr(self, method):
                    self._server.handle(serial, method, argument)
                    continue
                try:
                    result = getattr(self, method)(argument)
                except WizardError as error:
                    result = error
                self._reply((serial, result, 0))

    def _reply(self, reply: Reply) -> None:
        with self._lock:
            if len(sys.modules) > (known := self._modules):
                self._modules = len(sys.modules)
                packages = [name for name in list(sys.modules)[known:] if "." not in name]
                self._connection.send_bytes(pickle.dumps((0, packages, 0)))
            self._connection.send_bytes(pickle.dumps(reply, pickle.HIGHEST_PROTOCOL))

    def load(self, argument: tuple[str, bytes, BotOptions]) -> Description:
        spec, packed, options = argument
        try:
            recipe = copying.loads(packed, is_alone=True)
        except Exception as error:
            raise cannot_copy(spec, error) from None
        bot: Bot = (
            Program(recipe, options)
            if isinstance(recipe, Command)
            else PythonBot(recipe, options.time_limit, is_alone=True)
        )
        self._server = Server(bot, options, self._reply)
        # A batch of turns is tens of thousands of lists, which the collector would scan too often.
        gc.set_threshold(200_000)
        return self._describe()

    def check(self, rules: Rules) -> Description:
        self._server.bot.check(rules)
        return self._describe()

    def prepare(self, packages: list[str]) -> Description:
        """Imports what a fork has needed, so that the next forks need not each do so."""
        for name in packages:
            with suppress(Exception):
                importlib.import_module(name)
        if "numba" in packages:  # Most of its start-up comes with the first compiled call.
            features.encode(Tables(1).view())
        return self._describe()

    def close(self, _: None) -> None:
        self._server.bot.close()

    def status(self, pid: int) -> int | None:
        """The exit status of a fork, or None while it runs."""
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                self._statuses[ended[0]] = os.waitstatus_to_exitcode(ended[1])
        return self._statuses.pop(pid, None)

    def _describe(self) -> Description:
        self._unseeded += filter(_is_unseeded, gc.get_objects())
        gc.freeze()  # In a fork, the collector's scans would copy all the memory that it shares.
        self._modules = len(sys.modules)
        return Description(self._server.bot.kind, self._server.bot.hashes, self._can_fork())

    def _can_fork(self) -> bool:
        """A fork would lose the bot's threads, as of CUDA, and share its open files and sockets.

        On macOS, the system's libraries do not survive one.
        """
        if sys.platform != "linux":
            return False
        if not (trial := os.fork()):  # OpenBLAS ends its threads now, and so they do not count.
            os._exit(0)
        os.waitpid(trial, 0)
        threads = [path.read_text().strip() for path in Path("/proc/self/task").glob("*/comm")]
        # Importing pandas starts Arrow's allocator thread, which handles forks itself.
        is_alone = len(threads) - threads.count("jemalloc_bg_thd") == 1
        return is_alone and psutil.Process().num_fds() <= self._files

    def fork(self, _: None) -> int:
        """Starts a copy of this host on the socket that follows, and returns its process id."""
        with Connection(reduction.recv_handle(self._connection)) as connection:
            self.status(0)  # This clears away the forks that have ended.
            seeds = [(seed, draw()) for seed, draw in _global_generators()]
            if pid := os.fork():
                self._statuses.pop(pid, None)
                return pid
            status = 1
            try:
                self._connection.close()
                self._connection = connection
                self._play_as_a_fork(seeds)
                status = 0
            finally:
                os._exit(status)

    def _play_as_a_fork(self, seeds: list[tuple[Callable[[int], object], int]]) -> None:
        # Without new seeds, all seats would draw the same numbers. Those of the global generators
        # follow from any that the bot has set, so that a whole contest still repeats.
        for seed, number in seeds:
            seed(number)
        for generator in self._unseeded:
            generator.state = type(generator)().state
        # Temporary folders and their like are for the first host to remove.
        weakref.finalize._registry.clear()  # type: ignore[attr-defined]
        self.run()
        atexit._run_exitfuncs()  # Python's own exit would take a third of a second with torch.
        _flush_files()


def _flush_files() -> None:
    for file in gc.get_objects():
        with suppress(Exception):
            if isinstance(file, io.IOBase):
                file.flush()


def _global_generators() -> Iterator[tuple[Callable[[int], object], Callable[[], int]]]:
    """For each, a function that seeds it and one that draws a seed from it."""
    yield random.seed, lambda: random.getrandbits(31)
    yield np.random.seed, lambda: np.random.randint(1 << 31)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        yield torch.default_generator.manual_seed, lambda: int(torch.randint(1 << 31, ()))


def _is_unseeded(value: Any) -> bool:
    """Whether it is a numpy generator with 128 bits from the system, as `default_rng()` takes."""
    is_generator = issubclass(type(value), np.random.BitGenerator)
    entropy = getattr(value.seed_seq, "entropy", 0) if is_generator else 0
    return isinstance(entropy, int) and entropy.bit_length() > 100


def serve(handle: str) -> None:
    """A host's main function. `handle` is the number of its socket."""
    sys.argv[1:] = []
    if sys.platform == "win32":
        handle = socket.fromshare(sys.stdin.buffer.read()).detach()
    else:
        os.set_inheritable(int(handle), False)
    _Host(Connection(int(handle))).run()
    gc.unfreeze()
    _flush_files()
    with suppress(ChildProcessError, AttributeError):  # Its forks may still be writing their files.
        while os.wait():
            pass
