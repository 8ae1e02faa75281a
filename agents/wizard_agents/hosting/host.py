"""The *host*, a process that runs one user's bot, and answers our messages on a socket.

A bot's first host loads it and is shown no card. The hosts that play are forks of that one, or
else are started anew. A message is `(serial, method, argument)`, and each reply to it is
`(serial, result, seconds)`.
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
from collections.abc import Callable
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
from wizard_agents.hosting.program import Program
from wizard_agents.hosting.python_bot import BotCode, Kind, PythonBot
from wizard_env import Rules, Tables, WizardError

Message = tuple[int, str, Any]
Reply = tuple[int, Any, float]
# A bot's time limit and concurrency. With its `BotOptions`, each host would have to load pydantic.
Limits = tuple[float | None, int]
IMPORTED = 0  # the serial number under which a fork reports the packages that its bot has imported
CONTROL = 1  # that of the messages for the host itself; those with higher ones are for its bot


class Description(NamedTuple):
    """What a host finds out by loading a bot."""

    kind: Kind
    hashes: dict[str, str]  # its own `Agent.hashes`
    can_fork: bool


def call_bot(bot: PythonBot | Program, message: Message, reply: Callable[[Reply], None]) -> None:
    """Carries out a message for the bot, in a host or in our own process."""
    serial, method, argument = message

    def pass_on() -> None:
        started = time.monotonic()
        try:
            for results in getattr(bot, method)(argument):
                reply((serial, results, time.monotonic() - started))
                started = time.monotonic()
        except WizardError as error:
            reply((serial, error, 0))

    if method == "game_over":
        bot.game_over(argument)
    elif bot.needs_thread:  # It is a daemon, so that one which hangs cannot keep the process alive.
        threading.Thread(target=pass_on, daemon=True).start()
    else:
        pass_on()


class _Server:
    """The state of this process. Its public methods are the messages for the host itself."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._lock = connection, threading.Lock()
        self._bot: Any = None
        self._loaded: int | None = None  # the hash of the pickle that the bot was made from
        self._statuses: dict[int, int] = {}  # of the forks that have ended, by process id
        self._unseeded: list[np.random.BitGenerator] = []
        self._modules = sys.maxsize  # in a fork, how many had been imported at the last reply
        self._files = psutil.Process().num_fds() if sys.platform == "linux" else 0

    def run(self) -> None:
        """Returns when the connection ends."""
        with suppress(EOFError, ConnectionError):
            while True:
                serial, method, argument = message = pickle.loads(self._connection.recv_bytes())
                if serial != CONTROL:
                    call_bot(self._bot, message, self._reply)
                    continue
                try:
                    result = getattr(self, method)(*argument)
                except WizardError as error:
                    result = error
                self._reply((serial, result, 0))

    def _reply(self, reply: Reply) -> None:
        with self._lock:
            if len(sys.modules) > (known := self._modules):
                self._modules = len(sys.modules)
                packages = [name for name in list(sys.modules)[known:] if "." not in name]
                self._connection.send_bytes(pickle.dumps((IMPORTED, packages, 0)))
            self._connection.send_bytes(pickle.dumps(reply, pickle.HIGHEST_PROTOCOL))

    def load(
        self, spec: str, data: bytes, limits: Limits, rules: Rules | None, packages: list[str]
    ) -> Description:
        """Makes the bot, unless it has done so from the same `data`, and tells it the `rules`.

        The `packages` are those that forks have needed. The next ones need not each import them.
        """
        if self._loaded != hash(data):
            with copying.explaining_failure(spec):
                code = copying.loads(data, is_alone=True)
            is_python = isinstance(code, BotCode)
            self._bot = PythonBot(code, *limits, True) if is_python else Program(code, limits[0])
            self._loaded = hash(data)
        if rules:
            self._bot.check(rules)
        for name in packages:
            with suppress(Exception):
                importlib.import_module(name)
        if "numba" in packages:  # Most of its start-up comes with the first compiled call.
            features.encode(Tables(1).view())
        self._unseeded += filter(_is_unseeded, gc.get_objects())
        gc.freeze()  # In a fork, the collector's scans would copy all the memory that it shares.
        return Description(self._bot.kind, self._bot.hashes, self._can_fork())

    def close_program(self) -> None:
        self._bot.close()

    def status(self, pid: int) -> int | None:
        """The exit status of a fork, or None while it runs."""
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                self._statuses[ended[0]] = os.waitstatus_to_exitcode(ended[1])
        return self._statuses.pop(pid, None)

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

    def fork(self) -> int:
        """Starts a copy of this host on the socket that follows, and returns its process id."""
        with Connection(reduction.recv_handle(self._connection)) as connection:
            self.status(0)  # This clears away the forks that have ended.
            seeds = _draw_seeds()
            if pid := os.fork():
                self._statuses.pop(pid, None)
                return pid
            status = 1
            try:
                self._connection.close()
                self._connection, self._modules = connection, len(sys.modules)
                # Without new seeds, all seats would draw the same numbers.
                for seed, number in seeds:
                    seed(number)
                for generator in self._unseeded:
                    generator.state = type(generator)().state
                # Temporary folders and their like are for the first host to remove.
                weakref.finalize._registry.clear()  # type: ignore[attr-defined]
                self.run()
                atexit._run_exitfuncs()  # Python's own exit takes a third of a second with torch.
                _flush_files()
                status = 0
            finally:
                os._exit(status)


def _draw_seeds() -> list[tuple[Callable[[int], object], int]]:
    """For each global generator, the function that seeds it and a number drawn from it.

    The numbers follow from any seed that the bot has set, so a whole contest still repeats.
    """
    seeds: list[Any] = [(random.seed, random.getrandbits(31))]
    seeds.append((np.random.seed, np.random.randint(1 << 31)))  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        seeds.append((torch.default_generator.manual_seed, int(torch.randint(1 << 31, ()))))
    return seeds


def _is_unseeded(value: Any) -> bool:
    """Whether it is a numpy generator with 128 bits from the system, as `default_rng()` takes."""
    is_generator = issubclass(type(value), np.random.BitGenerator)
    entropy = getattr(value.seed_seq, "entropy", 0) if is_generator else 0
    return isinstance(entropy, int) and entropy.bit_length() > 100


def _flush_files() -> None:
    for file in gc.get_objects():
        with suppress(Exception):
            if isinstance(file, io.IOBase):
                file.flush()


def serve(handle: str) -> None:
    """A host's main function. `handle` is the number of its socket."""
    sys.argv[1:] = []
    if sys.platform == "win32":
        handle = socket.fromshare(sys.stdin.buffer.read()).detach()
    else:
        os.set_inheritable(int(handle), False)
    _Server(Connection(int(handle))).run()
    gc.unfreeze()
    _flush_files()
    with suppress(ChildProcessError, AttributeError):  # Its forks may still be writing their files.
        while os.wait():
            pass
