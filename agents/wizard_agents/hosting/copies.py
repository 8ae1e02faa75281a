"""The running copies of a user's bot: in hosts of their own, or in our process."""

import os
import selectors
from collections.abc import Collection, Iterator
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from wizard_agents.hosting import copying
from wizard_agents.hosting.calls import Crash, Fault
from wizard_agents.hosting.host import Description, Message, Reply, Server, cannot_copy
from wizard_agents.hosting.options import BotOptions
from wizard_agents.hosting.processes import Host
from wizard_agents.hosting.program import Command
from wizard_agents.hosting.python_bot import PythonBot, Recipe
from wizard_agents.hosting.source import Source
from wizard_agents.workers import ONE_THREAD
from wizard_env import Rules, WizardError

MAX_HOSTS = 256  # that play for one bot at a time
_LOADING_SECONDS = 60  # Under a time limit, loading may take this long even if a move may not.
_CLOSING_SECONDS = 10


class InProcess:
    """The bot in our own process, as one copy for all seats. See `Hosts` for the methods."""

    def __init__(self, recipe: Recipe, options: BotOptions) -> None:
        self._replies = SimpleQueue[Reply]()
        with chdir(Path.cwd()):  # The bot may change folders as it loads.
            self.bot = PythonBot(recipe, options.time_limit)
        self._server = Server(self.bot, options, self._replies.put)

    def expect(self, numbers: Collection[int]) -> None:
        """It is always running."""

    def send(self, number: int, message: Message, format: object = None) -> None:
        if format:
            self._server.handle(0, "format", format)
        self._server.handle(*message)

    def receive(self, seconds: float) -> Iterator[Reply]:
        with suppress(Empty):
            yield self._replies.get(timeout=seconds)

    def kill(self, number: int) -> None:
        """A thread cannot be ended."""

    def last_words(self, number: int) -> str:
        return ""


class Hosts:
    """The bot's playing hosts, by number. Each is started when it is first needed.

    Args:
        recipe: The bot.
        options: How to run it.
        folder: The current folder of its processes.
        rules: Those that a new copy is told through `check`, as the bot may prepare for them.
    """

    def __init__(
        self, recipe: Recipe | Command, options: BotOptions, folder: Path, rules: Rules | None
    ) -> None:
        self.recipe, self.options, self.folder, self.rules = recipe, options, folder, rules
        self._spec = "the program" if isinstance(recipe, Command) else recipe.spec
        self._packed: bytes | None = None  # the recipe as its hosts have it
        self._imported: list[str] = []  # by playing hosts, and not yet by the first
        self._owner = 0
        self._disown_parents()

    def _disown_parents(self) -> None:
        """If our own process has been forked, it must not use its parent's hosts."""
        if self._owner != os.getpid():
            self._first: Host | None = None  # It has loaded the bot, and has seen no card.
            self._description: Description | None = None
            self._playing: dict[int, Host] = {}
            self._selector, self._owner = selectors.DefaultSelector(), os.getpid()

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpacked, (self._pack(), self.options, self.folder, self.rules)

    @property
    def is_an_object(self) -> bool:
        """Whether it was passed from Python, and not named as a file or a program."""
        return isinstance(self.recipe, Recipe) and not isinstance(self.recipe.code, Source)

    def describe(self) -> Description:
        """Loads the bot if need be. If it cannot be loaded, this raises `WizardError`."""
        self._disown_parents()
        if self._description is None:
            self._first = self._first or self._spawn()
            self._description = self._load([self._first])
        return self._description

    def check(self, rules: Rules) -> None:
        """As `Agent.check`. The hosts that play from now on have been told the `rules`."""
        self.end_games()
        if self.is_an_object:  # It has been checked in our process, and is copied when needed.
            self.rules, self._description = rules, None
            return
        self._description = self._description if self._first else None
        self.describe()
        self._tell_first("check", rules)
        self.rules = rules

    def copy_again(self) -> None:
        """Lets the hosts that play from now on have an object as it is now."""
        if self.is_an_object and self._packed not in (None, packed := self._pack()):
            self.end_games()
            self._packed, self._description = packed, None

    def expect(self, numbers: Collection[int]) -> None:
        """Hears that these hosts will be needed. Those that must load the bot do so together."""
        self._disown_parents()
        if not (missing := [number for number in numbers if number not in self._playing]):
            return
        if len(self._playing) + len(missing) > MAX_HOSTS:
            raise WizardError(
                f"{self._spec} would need over {MAX_HOSTS} processes, as no process may see a deal "
                "twice; play fewer tables on one deal, or load it with in_process=True"
            )
        if not self.describe().can_fork:
            ready, self._first = [self._first] if self._first else [], None
            hosts = [self._spawn() for _ in missing[len(ready) :]]
            self._load(hosts)
            for number, host in zip(missing, hosts + ready, strict=True):
                self._seat(number, host)

    def send(self, number: int, message: Message, format: object = None) -> None:
        """Sends a message to a playing host. A request, which has a `format`, starts that host."""
        if format and number not in self._playing:
            self._start(number)
        if host := self._playing.get(number):
            if format and format is not host.format:
                host.format = format
                host.send((0, "format", format))
            host.send(message)

    def _start(self, number: int) -> None:
        if self.describe().can_fork and self._imported:
            self._tell_first("prepare", self._imported)
            self._imported = []
        self.expect([number])
        if number not in self._playing:
            assert self._first
            with self._failing(self._first) as first:
                self._seat(number, first.fork())

    def _seat(self, number: int, host: Host) -> None:
        self._playing[number] = host
        self._selector.register(host.connection, selectors.EVENT_READ, number)

    def _tell_first(self, method: str, argument: object) -> None:
        assert self._first
        with self._failing(self._first) as first:
            first.send((1, method, argument))
            self._description = first.result(self._spec, self._patience)

    def receive(self, seconds: float) -> Iterator[Reply]:
        """The replies that arrive first, within `seconds`. A `Crash` has its host as its `row`."""
        ready = [key.data for key, _ in self._selector.select(seconds)]
        for number in ready or list(self._playing):
            try:
                if not ready:
                    self._playing[number].check_alive()
                elif (reply := self._playing[number].receive())[0]:
                    yield reply
                else:
                    self._imported += reply[1]
            except Crash as crash:
                crash.row = number
                raise

    def kill(self, number: int) -> None:
        """Ends a playing host at once."""
        if host := self._playing.pop(number, None):
            self._selector.unregister(host.connection)
            host.kill()

    def last_words(self, number: int) -> str:
        """Ends all hosts at once, and returns what this one last printed."""
        host = self._playing.get(number, self._first)
        self.close(at_once=True)
        return host.last_words() if host else ""

    def end_games(self) -> None:
        """Ends the playing hosts, so that the next ones have seen no card.

        Raises:
            Fault: A program has written a line too many, so its answers were out of step.
        """
        self._disown_parents()
        if isinstance(self.recipe, Command):
            for host in self._playing.values():
                host.send((1, "close", None))
            for host in list(self._playing.values()):
                with self._failing(host):
                    host.result(self._spec, _CLOSING_SECONDS)
        for host in self._playing.values():
            self._selector.unregister(host.connection)
            host.close()
        self._playing = {}

    def close(self, at_once: bool = False) -> None:
        """Ends all hosts."""
        self._disown_parents()
        try:
            for number in list(self._playing) if at_once else ():
                self.kill(number)
            self.end_games()
        finally:
            if first := self._first:
                self._first = None
                first.kill() if at_once else first.close()
            self._description = None

    @property
    def _patience(self) -> float | None:
        return self.options.time_limit and max(self.options.time_limit, _LOADING_SECONDS)

    def _spawn(self) -> Host:
        self._packed = self._packed or self._pack()
        # Many hosts work at a time. Threads would also keep the first one from being forked.
        return Host.spawn(self.folder, {} if isinstance(self.recipe, Command) else ONE_THREAD)

    def _load(self, hosts: list[Host]) -> Any:
        """Lets the `hosts` load the bot, all at a time, and returns its `Description`."""
        messages: list[Message] = [(1, "load", (self._spec, self._packed, self.options))]
        messages += [(1, "check", self.rules)] if self.rules else []
        description = None
        for message in messages:
            for host in hosts:
                host.send(message)
            for host in hosts:
                with self._failing(host):
                    description = host.result(self._spec, self._patience)
        return description

    @contextmanager
    def _failing(self, host: Host) -> Iterator[Host]:
        """After a failure or Ctrl-C in this block, no host is left that might be out of step."""
        try:
            yield host
        except BaseException as error:
            if isinstance(error, Crash) or (type(error) is Fault and error.is_placed):
                error.args = (f"{error}{host.last_words()}",)
            host.kill()
            self.close(at_once=True)
            raise

    def _pack(self) -> bytes:
        try:
            return copying.dumps(self.recipe)
        except Exception as error:
            raise cannot_copy(self._spec, error) from None


def _unpacked(packed: bytes, *arguments: Any) -> Hosts:
    return Hosts(copying.loads(packed), *arguments)
