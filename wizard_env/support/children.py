"""A child process behind pipes, which can neither block its parent, flood it nor outlive it."""

import codecs
import os
import signal
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO

from wizard_env.support import keeper

_BLOCK = 1 << 16  # bytes read at a time
_MAX_BLOCKS = 64  # of unread output; a child that writes more has to wait
_LAST_LINES, _LAST_CHARACTERS = 10, 2000  # of standard error, kept for messages
_EXIT_SECONDS = 2  # that a child gets to end by itself once its input has ended


class Child:
    """Starts a command, never through a shell. Its standard error is passed on to ours.

    Args:
        command: The program and its arguments.
        folder: Its current folder. On a machine that lacks it, ours is used.
        quiet: Whether to drop its standard error instead.
    """

    def __init__(self, command: Sequence[str], folder: Path, quiet: bool = False) -> None:
        pipes = self._pipes = _Pipes(command, folder, quiet)
        # The pipes' threads do not refer to this object, so dropping it ends the process.
        self._end = weakref.finalize(self, pipes.end, _EXIT_SECONDS)

    @property
    def is_closed(self) -> bool:
        """Whether we have ended it."""
        return not self._end.alive

    def send(self, data: bytes) -> None:
        """Queues `data` for its standard input, and returns at once."""
        self._pipes.input.put(data)

    def receive(self, seconds: float) -> bytes | None:
        """Its next block of output; empty if that has ended, and None if none comes in time."""
        deadline = time.monotonic() + seconds
        while not self.is_closed:
            left = deadline - time.monotonic()
            with suppress(Empty):
                return self._pipes.output.get(timeout=min(max(left, 0), 0.1))
            if self._pipes.process.poll() is not None:
                # A process that it started may hold the pipe open, so the end must not be awaited.
                with suppress(Empty):
                    return self._pipes.output.get(timeout=0.1)
                break
            if left <= 0:
                return None
        return b""

    def close(self) -> bytes:
        """Ends its input, and then the process. Returns the start of any output left unread."""
        if self.is_closed:
            return b""
        self._end()
        return b"" if self._pipes.output.empty() else self._pipes.output.get()

    def kill(self) -> None:
        """Ends it at once."""
        if self._end.detach():
            self._pipes.end(0)

    def obituary(self) -> str:
        """How it has ended, as a sentence without its subject. Call it once its output has."""
        with suppress(subprocess.TimeoutExpired):
            self._pipes.process.wait(0.5)
        status = self._pipes.process.returncode
        if status is None:
            return f"closed its output{self.last_words()}"
        if status < 0:
            return f"was ended by signal {-status}, {signal.strsignal(-status)}{self.last_words()}"
        return f"exited with status {status}{self.last_words()}"

    def last_words(self) -> str:
        """Ends it, and returns its last lines of standard error as text to append to a message."""
        self.kill()
        lines = self._pipes.errors.strip().splitlines()[-_LAST_LINES:]
        return "\n  ".join(["\nIts last lines of standard error:", *lines]) if lines else ""


class _Pipes:
    """The process and its keeper, and a thread for each of its three pipes."""

    def __init__(self, command: Sequence[str], folder: Path, quiet: bool) -> None:
        pipe, null = subprocess.PIPE, subprocess.DEVNULL
        # In a session of its own it gets no Ctrl-C from the terminal, and leads a process group.
        self.process = subprocess.Popen(
            command,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            bufsize=0,
            cwd=folder if folder.is_dir() else None,
            start_new_session=True,
        )
        self._keeper = subprocess.Popen(
            [sys.executable, "-P", keeper.__file__, str(self.process.pid)],
            stdin=pipe,
            stdout=null,
            stderr=null,
            start_new_session=True,
        )
        self.input, self.output = SimpleQueue[bytes | None](), SimpleQueue[bytes]()
        self.errors = ""  # the end of its standard error
        self._quiet, self._owner, self._ended = quiet, os.getpid(), threading.Event()
        self._threads = [
            _serve(self._write, self.process.stdin),
            _serve(self._read, self.process.stdout),
            _serve(self._pass_on, self.process.stderr),
        ]

    def end(self, seconds: float) -> None:
        """Ends its input, waits up to `seconds` for it to exit, and kills whatever is left."""
        if os.getpid() != self._owner:  # We are a forked copy of its parent.
            return
        self.input.put(None)
        try:
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(seconds)
        finally:
            keeper.end_family(self.process.pid, running=self.process.poll() is None)
            self.process.wait()
            with self._keeper:
                self._keeper.kill()
            self._ended.set()
        for thread in set(self._threads) - {threading.current_thread()}:
            thread.join(0.5)

    def _write(self, pipe: IO[bytes]) -> None:
        while (data := self.input.get()) is not None:
            left = memoryview(data)
            while left:
                left = left[pipe.write(left) :]

    def _read(self, pipe: IO[bytes]) -> None:
        while block := pipe.read(_BLOCK):
            self.output.put(block)
            while self.output.qsize() > _MAX_BLOCKS:
                if self._ended.wait(0.01):
                    return
        self.output.put(b"")

    def _pass_on(self, pipe: IO[bytes]) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        while block := pipe.read(_BLOCK):
            text = decoder.decode(block)
            self.errors = (self.errors + text)[-_LAST_CHARACTERS:]
            if not self._quiet:
                with suppress(OSError, ValueError, AttributeError):  # Ours is closed or missing.
                    sys.stderr.write(text)


def _serve(work: Callable[[IO[bytes]], None], pipe: IO[bytes] | None) -> threading.Thread:
    """Runs `work(pipe)` in a thread, until it returns or the pipe breaks, and closes the pipe."""

    def run() -> None:
        assert pipe
        with suppress(OSError), pipe:
            work(pipe)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread
