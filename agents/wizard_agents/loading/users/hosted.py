"""A Python bot in a process of its own, the *host*. This module has both ends of the pipe.

The host's standard input carries pickled `(method, argument)` calls, and its standard output the
pickled results. The bot sees neither: what it prints goes to standard error. Both processes also
map one file. It carries a call's arrays, which a pipe would copy several times, and in it the host
notes the table that it is at.
"""

import gc
import mmap
import os
import pickle
import sys
import tempfile
import threading
import time
import weakref
from contextlib import suppress
from dataclasses import fields
from itertools import pairwise
from pathlib import Path
from typing import Any

import cloudpickle

from wizard_agents.loading.tracebacks import explain
from wizard_agents.loading.users import guard
from wizard_agents.loading.users.calls import Answers, Crash, Fault, Kind, Request
from wizard_agents.loading.users.options import BotOptions
from wizard_agents.loading.users.python_bot import PythonBot, Recipe
from wizard_env import Rules, WizardError
from wizard_env.support.arrays import Floats
from wizard_env.support.children import Child

LOADING_SECONDS = 60  # Under a time limit, loading may take this long even if a move may not.
_SHARED = 1 << 22  # bytes for arrays, enough for a usual chunk; the pipe takes what does not fit
_HEADER = 8  # bytes that give the length of a result
_START = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve(sys.argv[1])"


class HostedBot:
    """Starts a host, and passes on to it the methods of `Bot`. It loads while the caller goes on.

    Args:
        recipe: The bot.
        options: Its time limit and concurrency.
        folder: The host's current folder.
        quiet: Whether to drop what the bot prints.
    """

    def __init__(self, recipe: Recipe, options: BotOptions, folder: Path, quiet: bool) -> None:
        try:
            packed = cloudpickle.dumps(recipe)
        except Exception as error:
            raise _cannot_travel(recipe.spec, error) from None
        self._limit, self._lock = options.time_limit, threading.Lock()
        self._rules: Rules | None = None  # those that the host has
        self._description: tuple[Kind, dict[str, str]] | None = None
        self._early: Request | None = None  # what `ask_early` sent, until its answer is read

        with tempfile.NamedTemporaryFile(prefix="wizard-", delete=False) as file:
            self._file = Path(file.name)
            weakref.finalize(self, _remove, self._file)
            # It is written out, so that a full disk is an error now and not a crash later.
            file.write(bytes(_SHARED + guard.Calls.size(options.concurrency)))
        self._shared, self._calls = _map(self._file)
        self._child = Child([sys.executable, "-c", _START, file.name, *sys.path], folder, quiet)
        self._child.send(pickle.dumps((recipe.spec, packed, options)))

    @property
    def is_closed(self) -> bool:
        return self._child.is_closed

    def describe(self) -> tuple[Kind, dict[str, str]]:
        if self._description is None:
            self._description = self._receive(loading=True)
            _remove(self._file)
        return self._description

    def check(self, rules: Rules) -> None:
        self._call("check", rules)

    def ask_early(self, request: Request) -> None:
        """Sets the host to work, and returns. An `ask` about the same view collects the answers."""
        with self._lock:
            self._post("ask", request)
            self._early = request

    def ask(self, request: Request) -> Answers:
        return self._call("ask", request)

    def probabilities(self, request: Request) -> Floats | None:
        return self._call("probabilities", request)

    def round_over(self, request: Request) -> None:
        self._call("round_over", request)

    def game_over(self, keys: list[int]) -> None:
        self._call("game_over", keys)

    def close(self) -> None:
        self._child.close()

    def _call(self, method: str, argument: Any) -> Any:
        with self._lock:
            if not (method == "ask" and self._early and self._early.view is argument.view):
                self._post(method, argument)
            self._early = None
            return self._receive(loading=method == "check")

    def _post(self, method: str, argument: Any) -> None:
        self.describe()
        if self._early:  # Another bot's fault has cut its step short, so the answer is not wanted.
            self._early = None
            with suppress(Fault):
                self._receive(loading=False)
        if isinstance(argument, Request):
            # Only the view's own arrays travel, and its rules if they are new to the host.
            view = argument.view
            rules, *arrays = (getattr(view, field.name) for field in fields(view))
            argument = None if rules is self._rules else rules, arrays, *argument[1:]
            self._rules = rules
        self._send((method, argument))

    def _send(self, call: object) -> None:
        ends = [0]  # of the arrays in the shared file

        def keep_in_pickle(buffer: pickle.PickleBuffer) -> bool:
            data = buffer.raw()
            if (end := ends[-1] + len(data)) > _SHARED:
                return True
            self._shared[ends[-1] : end] = data
            ends.append(end)
            return False

        pickled = pickle.dumps(call, pickle.HIGHEST_PROTOCOL, buffer_callback=keep_in_pickle)
        self._child.send(pickle.dumps(ends) + pickled)

    def _receive(self, loading: bool) -> Any:
        """The next result. If it is an error, or the host dies or hangs, this raises."""
        data, started = bytearray(), time.monotonic()
        try:
            while len(data) < _HEADER + int.from_bytes(data[:_HEADER]):
                if block := self._child.receive(0.05):
                    data += block
                    continue
                age, row = self._calls.oldest()
                if block is not None:
                    raise Crash(self._child.obituary(), row)
                if not self._limit:
                    continue
                if not loading and age > self._limit + guard.GRACE:
                    raise guard.too_slow(self._limit, row, self._child.last_words())
                if loading and time.monotonic() - started > max(self._limit, LOADING_SECONDS):
                    raise Fault(f"did not finish loading{self._child.last_words()}")
        except BaseException:
            self._child.kill()
            raise
        result = pickle.loads(data[_HEADER:])
        if isinstance(result, WizardError):
            if self._description is None:  # It could not load the bot.
                self.close()
            raise result
        return result


def _map(path: Path) -> tuple[memoryview, guard.Calls]:
    with path.open("r+b") as file:
        memory = memoryview(mmap.mmap(file.fileno(), 0))
    return memory[:_SHARED], guard.Calls(memory[_SHARED:])


def _remove(file: Path) -> None:
    with suppress(OSError):  # It may be gone already, and Windows keeps a file that is mapped.
        file.unlink()


def _cannot_travel(spec: str, error: Exception) -> WizardError:
    return WizardError(
        f"{spec} cannot be copied to a process of its own ({explain(error)}); "
        "put it in a file, and name it as file.py:name"
    )


def serve(shared_file: str) -> None:
    """The host's main function. It returns when its standard input ends."""
    requests, results = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout, sys.argv[1:] = sys.stderr, []
    import numpy.random  # noqa: F401 (It must be loaded before a user's `random.py` can be found.)

    def reply(result: object) -> None:
        data = pickle.dumps(result, pickle.HIGHEST_PROTOCOL)
        results.write(len(data).to_bytes(_HEADER) + data)
        results.flush()

    shared, calls = _map(Path(shared_file))
    spec, packed, options = pickle.load(requests)
    try:
        try:
            recipe = pickle.loads(packed)
        except Exception as error:
            raise _cannot_travel(spec, error) from None
        bot = PythonBot(recipe, options, calls)
    except WizardError as error:
        return reply(error)
    reply(bot.describe())
    # A batch of turns is tens of thousands of lists, which the collector would scan over and over.
    gc.freeze()
    gc.set_threshold(200_000)

    rules: Any = None
    while requests.peek(1):
        # The next call overwrites these arrays, so a `PythonBot` gives the bot only copies.
        arrays = [shared[start:end] for start, end in pairwise(pickle.load(requests))]
        method, argument = pickle.load(requests, buffers=arrays)
        if isinstance(argument, tuple):
            rules = argument[0] or rules
            argument = Request(rules.spec.view(rules, *argument[1]), *argument[2:])
        try:
            reply(getattr(bot, method)(argument))
        except Fault as fault:
            reply(fault)
    return None
