"""Our end of a bot's hosts: processes that can neither block us nor outlive us."""

import io
import logging
import os
import pickle
import selectors
import socket
import subprocess
import sys
import threading
import time
import weakref
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import chdir, contextmanager, suppress
from multiprocessing import Pipe, reduction
from multiprocessing.connection import Connection
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, cast

from wizard_agents.hosting import copying, keeper
from wizard_agents.hosting.errors import Crash, Fault
from wizard_agents.hosting.host import CONTROL, IMPORTED, Description, Message, Reply, call_bot
from wizard_agents.hosting.options import BotOptions
from wizard_agents.hosting.python_bot import BotCode, PythonBot
from wizard_agents.hosting.source import Source
from wizard_agents.workers import ONE_THREAD
from wizard_env import Rules, WizardError

MAX_HOSTS = 256  # that play for one bot at a time
SILENT_SECONDS = 60  # after which a bot that we are waiting for is named
_LOADING_SECONDS = 60  # Under a time limit, loading may take this long even if a move may not.
_CLOSING_SECONDS = 10
_LAST_LINES, _LAST_CHARACTERS = 10, 2000  # of standard error, kept for messages
# The collector would scan a host's modules as they load, and its batches of turns, far too often.
_START = (
    "import gc, sys; gc.set_threshold(200_000); sys.path[:] = sys.argv[2:]; "
    f"import {call_bot.__module__} as host; host.serve(sys.argv[1])"
)
# A host leads a process group, which the terminal's Ctrl-C does not reach. On Windows,
# `start_new_session` is ignored, and the flag does the same.
_OWN_GROUP: dict[str, Any] = {
    "start_new_session": True,
    "creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
}


def name_if_silent(name: str, before: float, now: float) -> None:
    """Says whom we are waiting for, if the wait has just passed `SILENT_SECONDS`."""
    if before < SILENT_SECONDS <= now:
        logging.getLogger(__name__).warning(
            "Still waiting: %s has not answered for %g seconds.", name, SILENT_SECONDS
        )


class _Host:
    """A host in a new interpreter. Dropping this object ends it, with all that it has started.

    Args:
        folder: Its current folder.
        env: Defaults for its environment variables.
        printed: Gets the lines that it and its forks print, which go to our standard error too.
    """

    def __init__(self, folder: Path, env: dict[str, str], printed: deque[str]) -> None:
        (ours, theirs), pipe, null = socket.socketpair(), subprocess.PIPE, subprocess.DEVNULL
        with theirs:
            self._process = process = subprocess.Popen(
                [sys.executable, "-Pu", "-c", _START, str(theirs.fileno()), *sys.path],
                stdin=pipe,
                stdout=pipe,
                stderr=subprocess.STDOUT,
                pass_fds=[] if sys.platform == "win32" else [theirs.fileno()],
                cwd=folder if folder.is_dir() else None,  # A Ray node may lack the folder.
                env=env | os.environ,
                **_OWN_GROUP,
            )
            assert process.stdin
            with process.stdin:
                if sys.platform == "win32":
                    process.stdin.write(theirs.share(process.pid))
        ours.setblocking(True)
        self.connection = connection = Connection(ours.detach())
        command, owner = [sys.executable, "-P", keeper.__file__, str(process.pid)], os.getpid()
        its_keeper = subprocess.Popen(command, stdin=pipe, stdout=null, stderr=null, **_OWN_GROUP)
        printer = threading.Thread(target=_pass_on, args=(process.stdout, printed), daemon=True)
        printer.start()

        def end(seconds: float = keeper.EXIT_SECONDS) -> None:
            connection.close()
            if os.getpid() != owner:  # Our own process has been forked since.
                return
            try:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(seconds)
            finally:
                keeper.kill_tree(process.pid, running=process.poll() is None)
                process.wait()
                with its_keeper:
                    its_keeper.kill()
            if printer is not threading.current_thread():
                printer.join(0.5)

        self._finalizer = weakref.finalize(self, end)

    def close(self, at_once: bool = False) -> None:
        """Lets it end by itself, for which it and its forks get little time; or kills it."""
        if not at_once:
            self._finalizer()
        elif pending := self._finalizer.detach():
            pending[1](0)

    def status(self) -> int | None:
        """Its exit status, or None while it runs."""
        return self._process.poll()

    def send(self, message: Message) -> None:
        with suppress(ConnectionError):  # `receive` will say how it has ended.
            self.connection.send_bytes(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))

    def receive(self) -> Reply:
        """Its next reply, once that has begun to arrive. If it has ended, this raises `Crash`."""
        try:
            return pickle.loads(self.connection.recv_bytes())
        except (EOFError, OSError):
            for _ in range(100):  # A process closes its files just before it ends.
                self.check_alive()
                time.sleep(0.005)
            raise Crash("closed its connection") from None

    def check_alive(self) -> None:
        """Raises `Crash` if it has ended. Its own child may keep the connection open after that."""
        if (status := self.status()) is not None:
            raise Crash(keeper.describe_exit(status))

    def result(self, name: str = "a bot", seconds: float | None = None) -> Any:
        """Waits for the reply to a `CONTROL` message. An error is raised."""
        waited = 0
        while not seconds or waited < seconds:
            if self.connection.poll(1):
                serial, result, _ = self.receive()
                if serial != CONTROL:
                    continue  # It answers a call that a fault has cut short.
                if isinstance(result, WizardError):
                    raise result
                return result
            self.check_alive()
            name_if_silent(name, waited, waited := waited + 1)
        raise Fault(f"did not answer in {seconds:g} s while it was loading or closing")


class _Fork(_Host):
    """A host that is forked from its `parent`, which alone can learn how it has ended."""

    def __init__(self, parent: _Host) -> None:
        self.connection, theirs = Pipe()
        with theirs, suppress(ConnectionError):
            parent.send((CONTROL, "fork", ()))
            reduction.send_handle(parent.connection, theirs.fileno(), 0)
        self._parent, self._pid, self._status = parent, parent.result(), None
        self._finalizer = weakref.finalize(self, self.connection.close)  # type: ignore[arg-type]

    def close(self, at_once: bool = False) -> None:
        if at_once and self._finalizer.alive and self._status is None:
            keeper.kill_tree(self._pid)
        self._finalizer()

    def status(self) -> int | None:
        if self._status is None:
            self._parent.send((CONTROL, "status", (self._pid,)))
            self._status = self._parent.result()
        return self._status


def _pass_on(output: Any, printed: deque[str]) -> None:
    with io.TextIOWrapper(output, errors="replace") as lines:
        while line := lines.readline(_LAST_CHARACTERS):
            printed.append(line)
            with suppress(OSError, ValueError, AttributeError):  # Ours is closed or missing.
                sys.stderr.write(line)


class HostPool:
    """A bot's playing hosts, by number. Each is started when it is first needed.

    Args:
        code: A Python bot, or a program's command.
        options: How to run it.
        folder: The current folder of its processes.
        rules: Those that a new copy is told through `check`, as the bot may prepare for them.
    """

    def __init__(self, code: Any, options: BotOptions, folder: Path, rules: Rules | None) -> None:
        self.code, self.options, self.folder, self.rules = code, options, folder, rules
        self.is_program = not isinstance(code, BotCode)
        self._spec = "the program" if self.is_program else code.spec
        self.is_an_object = not self.is_program and not isinstance(code.bot, Source)
        self._data: bytes | None = None  # the code as its hosts have it
        self._imported: list[str] = []  # by forks, and not yet by the first host
        self._printed = deque[str](maxlen=_LAST_LINES)
        self._owner = 0
        self._leave_inherited_hosts()

    def _leave_inherited_hosts(self) -> None:
        """If our own process has been forked, it must not use its parent's hosts."""
        if self._owner != os.getpid():
            self._first: _Host | None = None  # It loads the bot, and sees no card.
            self._description: Description | None = None  # None while the first is out of date
            self._playing: dict[int, _Host] = {}
            self._selector, self._owner = selectors.DefaultSelector(), os.getpid()

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled_pool, (self._pickled(), self.options, self.folder, self.rules)

    def describe(self) -> Description:
        """Loads the bot if need be. If it cannot be loaded, this raises `WizardError`."""
        self._leave_inherited_hosts()
        if self._description is None:
            self._first = self._first or self._spawn()
            self._description = self._load([self._first])
        return cast(Description, self._description)

    def check(self, rules: Rules) -> None:
        """As `Agent.check`. The hosts that play from now on have been told the `rules`."""
        self.end_games()
        self.rules, self._description = rules, None
        if not self.is_an_object:  # An object is checked in our process, and copied when needed.
            try:
                self.describe()
            except BaseException:
                self.rules = None
                raise

    def copy_again(self) -> None:
        """Lets the hosts that play from now on have an object as it is now."""
        if self.is_an_object and self._data not in (None, data := self._pickled()):
            self.end_games()
            self._data, self._description = data, None

    def expect(self, numbers: Collection[int]) -> None:
        """Hears that these hosts will be needed. Those that must load the bot do so together."""
        self._leave_inherited_hosts()
        missing = [number for number in numbers if number not in self._playing]
        if len(self._playing) + len(missing) > MAX_HOSTS:
            raise WizardError(
                f"{self._spec} would need over {MAX_HOSTS} processes, as no process may see a deal "
                "twice; play fewer tables on one deal, or load it with in_process=True"
            )
        if missing and not self.describe().can_fork:
            ready, self._first = [self._first] if self._first else [], None
            hosts = [self._spawn() for _ in missing[len(ready) :]]
            self._load(hosts)
            for number, host in zip(missing, hosts + ready, strict=True):
                self._add(number, host)

    def send(self, number: int, message: Message) -> None:
        """Sends a message to a playing host. One that has not played has nothing to forget."""
        if number not in self._playing:
            if message[1] == "game_over":
                return
            self.expect([number])
        if number not in self._playing:
            assert self._first
            with self._closing_on_error():
                self._add(number, _Fork(self._first))
        self._playing[number].send(message)

    def receive(self, seconds: float) -> Iterator[Reply]:
        """The replies that arrive first, within `seconds`."""
        ready = [key.data for key, _ in self._selector.select(seconds)]
        for number in ready or list(self._playing):
            try:
                if not ready:
                    self._playing[number].check_alive()
                elif (reply := self._playing[number].receive())[0] != IMPORTED:
                    yield reply
                elif reply[1]:
                    self._imported, self._description = self._imported + reply[1], None
            except Crash as crash:
                crash.host = number
                raise

    def end(self, number: int, at_once: bool = False) -> None:
        """Ends a playing host."""
        if host := self._playing.pop(number, None):
            self._selector.unregister(host.connection)
            host.close(at_once)

    def end_games(self, at_once: bool = False) -> None:
        """Ends the playing hosts. A program with a line left over raises `Fault`."""
        self._leave_inherited_hosts()
        if self.is_program and not at_once:
            with self._closing_on_error():
                for host in self._playing.values():
                    host.send((CONTROL, "close_program", ()))
                for host in self._playing.values():
                    host.result(self._spec, _CLOSING_SECONDS)
        for number in list(self._playing):
            self.end(number, at_once)

    def close(self, at_once: bool = False) -> None:
        """Ends all hosts."""
        self.end_games(at_once)
        if self._first:
            self._first.close(at_once)
        self._first = self._description = None

    def last_words(self) -> str:
        """Kills all hosts, and returns what they last printed, to be added to a message."""
        self.close(at_once=True)
        lines = "".join(self._printed)[-_LAST_CHARACTERS:].strip().splitlines()
        self._printed.clear()
        return "\n  ".join(["\nIts last lines of standard error:", *lines]) if lines else ""

    def _add(self, number: int, host: _Host) -> None:
        self._playing[number] = host
        self._selector.register(host.connection, selectors.EVENT_READ, number)

    def _spawn(self) -> _Host:
        self._data = self._data or self._pickled()
        # Many hosts work at a time. Threads would also keep the first one from being forked.
        return _Host(self.folder, {} if self.is_program else ONE_THREAD, self._printed)

    def _load(self, hosts: list[_Host]) -> Description | None:
        """Lets the `hosts` load the bot, all at a time."""
        limits = self.options.time_limit, self.options.concurrency
        arguments = self._spec, self._data, limits, self.rules, self._imported
        seconds = self.options.time_limit and max(self.options.time_limit, _LOADING_SECONDS)
        self._imported, description = [], None
        with self._closing_on_error(*hosts):
            for host in hosts:
                host.send((CONTROL, "load", arguments))
            for host in hosts:
                description = host.result(self._spec, seconds)
        return description

    @contextmanager
    def _closing_on_error(self, *others: _Host) -> Iterator[None]:
        """After a failure or Ctrl-C in this block, no host is left that might be out of step."""
        try:
            yield
        except BaseException:
            self.close(at_once=True)
            for host in others:
                host.close(at_once=True)
            raise

    def _pickled(self) -> bytes:
        with copying.explaining_failure(self._spec):
            return copying.dumps(self.code)


def _unpickled_pool(data: bytes, *arguments: Any) -> HostPool:
    return HostPool(copying.loads(data), *arguments)


class InProcess:
    """Stands in for a `HostPool`, with one copy of the bot for all seats, in our own process."""

    def __init__(self, code: BotCode, options: BotOptions) -> None:
        self._replies = SimpleQueue[Reply]()
        with chdir(Path.cwd()):  # The bot may change folders as it loads.
            self.bot = PythonBot(code, options.time_limit, options.concurrency)

    def expect(self, numbers: Collection[int]) -> None:
        """It is always running."""

    def send(self, number: int, message: Message) -> None:
        call_bot(self.bot, message, self._replies.put)

    def receive(self, seconds: float) -> Iterator[Reply]:
        with suppress(Empty):
            yield self._replies.get(timeout=seconds)

    def end(self, number: int, at_once: bool = False) -> None:
        """A thread cannot be ended."""
