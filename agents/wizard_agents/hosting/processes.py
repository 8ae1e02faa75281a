"""Our end of a host: a process that can neither block us nor outlive us."""

import io
import logging
import os
import pickle
import socket
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Mapping
from contextlib import suppress
from multiprocessing import reduction
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from wizard_agents import keeper
from wizard_agents.hosting import host
from wizard_agents.hosting.calls import Crash, Fault
from wizard_env import WizardError

SILENT_SECONDS = 60  # after which a bot that we are waiting for is named
_LAST_LINES, _LAST_CHARACTERS = 10, 2000  # of standard error, kept for messages
_START = (
    f"import sys; sys.path[:] = sys.argv[2:]; import {host.__name__} as h; h.serve(sys.argv[1])"
)
# A host leads a process group, which the terminal's Ctrl-C does not reach. On Windows,
# `start_new_session` is ignored, and this flag does the same.
_APART: dict[str, Any] = {
    "start_new_session": True,
    "creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
}


def name_if_silent(name: str, before: float, now: float) -> None:
    """Says whom we are waiting for, if the wait has just passed `SILENT_SECONDS`."""
    if before < SILENT_SECONDS <= now:
        logging.getLogger(__name__).warning(
            "Still waiting: %s has not answered for %g seconds.", name, SILENT_SECONDS
        )


class Host:
    """A running host. Get one from `spawn` or `fork`. Dropping it ends the process."""

    def __init__(self, ours: socket.socket, pid: int, family: "_Family", parent: "Host | None"):
        ours.setblocking(True)
        self.connection, self._pid = Connection(ours.detach()), pid
        self._family, self._parent, self._status = family, parent, None
        self.format: object = None
        """That of the positions which it was last sent."""
        # The family's thread does not refer to this object, which can therefore be collected.
        self._end = weakref.finalize(self, _end, self.connection, None if parent else family)

    @classmethod
    def spawn(cls, folder: Path, settings: Mapping[str, str]) -> "Host":
        """A new interpreter in `folder`, with these defaults for its environment variables."""
        ours, theirs = socket.socketpair()
        with theirs:
            family = _Family(theirs, folder, settings)
        return cls(ours, family.process.pid, family, None)

    def fork(self) -> "Host":
        ours, theirs = socket.socketpair()
        with theirs, suppress(ConnectionError):
            theirs.setblocking(True)
            self.send((1, "fork", None))
            reduction.send_handle(self.connection, theirs.fileno(), self._pid)
        return Host(ours, self.result(), self._family, self)

    def send(self, message: host.Message) -> None:
        with suppress(ConnectionError):  # `receive` will say how it has ended.
            self.connection.send_bytes(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))

    def receive(self) -> host.Reply:
        """Its next reply, once that has begun to arrive. If it has ended, this raises `Crash`."""
        try:
            return pickle.loads(self.connection.recv_bytes())
        except (EOFError, OSError):
            deadline = time.monotonic() + 0.5  # A process closes its files just before it ends.
            while time.monotonic() < deadline:
                self.check_alive()
                time.sleep(0.005)
            raise Crash("closed its connection") from None

    def check_alive(self) -> None:
        """Raises `Crash` if it has ended. Its own child may keep the connection open after that."""
        if self._status is None and self._parent:
            self._parent.send((1, "status", self._pid))
            self._status = self._parent.result()
        elif self._status is None:
            self._status = self._family.process.poll()  # type: ignore[assignment]
        if self._status is not None:
            raise Crash(keeper.describe_exit(self._status))

    def result(self, name: str = "a bot", seconds: float | None = None) -> Any:
        """Waits for the reply to a message with the serial number 1. An error is raised."""
        waited = 0
        while True:
            if self.connection.poll(1):
                serial, result, _ = self.receive()
                if serial != 1:
                    continue  # It answers a request that a fault has cut short.
                if isinstance(result, WizardError):
                    raise result
                return result
            self.check_alive()
            name_if_silent(name, waited, waited := waited + 1)
            if seconds and waited >= seconds:
                raise Fault(f"did not answer in {seconds:g} s while it was loading or closing")

    def close(self) -> None:
        """Lets it end by itself. A spawned host gets little time for that, and its forks too."""
        self._end()

    def kill(self) -> None:
        """Ends it at once, with all that it has started."""
        if self._end.detach():
            self.connection.close()
            if not self._parent:
                self._family.end(0)
            elif self._status is None:
                keeper.end_family(self._pid)

    def last_words(self) -> str:
        """Ends it and its relatives, and returns their last output, to be added to a message."""
        self._family.end(0)
        lines = self._family.output.strip().splitlines()[-_LAST_LINES:]
        return "\n  ".join(["\nIts last lines of standard error:", *lines]) if lines else ""


def _end(connection: Connection, family: "_Family | None") -> None:
    connection.close()
    if family:
        family.end(keeper.EXIT_SECONDS)


class _Family:
    """A spawned host with all that it starts, its keeper, and a thread for its prints."""

    def __init__(self, theirs: socket.socket, folder: Path, settings: Mapping[str, str]) -> None:
        pipe, null, handle = subprocess.PIPE, subprocess.DEVNULL, theirs.fileno()
        self.process = subprocess.Popen(
            [sys.executable, "-Pu", "-c", _START, str(handle), *sys.path],
            stdin=pipe,
            stdout=pipe,
            stderr=subprocess.STDOUT,
            pass_fds=[] if sys.platform == "win32" else [handle],
            cwd=folder if folder.is_dir() else None,  # A Ray node may lack the folder.
            env={**settings, **os.environ},
            **_APART,
        )
        assert self.process.stdin
        with self.process.stdin as stdin:
            if sys.platform == "win32":
                stdin.write(theirs.share(self.process.pid))
            stdin.flush()
        command = [sys.executable, "-P", keeper.__file__, str(self.process.pid)]
        self._keeper = subprocess.Popen(command, stdin=pipe, stdout=null, stderr=null, **_APART)
        self.output, self._owner = "", os.getpid()  # the end of what it has printed
        self._thread = threading.Thread(target=self._pass_on, daemon=True)
        self._thread.start()

    def end(self, seconds: float) -> None:
        """Waits up to `seconds` for the host to exit, and kills whatever is left."""
        if os.getpid() != self._owner or self._keeper.returncode is not None:
            return  # We are a forked copy of its parent, or it has been ended before.
        try:
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(seconds)
        finally:
            keeper.end_family(self.process.pid, running=self.process.poll() is None)
            self.process.wait()
            with self._keeper:
                self._keeper.kill()
        if self._thread is not threading.current_thread():
            self._thread.join(0.5)

    def _pass_on(self) -> None:
        with io.TextIOWrapper(self.process.stdout, errors="replace") as lines:  # type: ignore[type-var]
            while line := lines.readline(_LAST_CHARACTERS):
                self.output = (self.output + line)[-_LAST_CHARACTERS:]
                with suppress(OSError, ValueError, AttributeError):  # Ours is closed or missing.
                    sys.stderr.write(line)
