"""A user's bot as an agent: its positions are shared out, and every answer is checked."""

import copy
import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count, pairwise
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from wizard_agents.agent import Agent, BotError, blaming, uniform
from wizard_agents.bots.simple import RandomBot
from wizard_agents.hosting import python_bot
from wizard_agents.hosting.errors import Crash, Fault, shortened
from wizard_agents.hosting.host import CONTROL
from wizard_agents.hosting.options import BotOptions
from wizard_agents.hosting.processes import HostPool, InProcess, name_if_silent
from wizard_agents.hosting.turn import Positions
from wizard_agents.mixture import parts
from wizard_env import Phase, Rules, View, WizardError
from wizard_env.support.arrays import Floats, Ints

_MAX_REJECTED = 1000  # answers that are kept from one chunk of games
_FORKS, _OTHERS = 128, 12  # hosts at a time; forks share their memory, and the others do not
_SHARED = -1  # the number of the host that serves a caller who may show it any hand
_SUM_TOLERANCE = 1e-5  # enough for probabilities in single precision
_WARM_UP = 50  # A bot is surely slow only after the time of this many slow decisions.
_GRACE = 0.5  # seconds past the time limit after which a call that ignores its alarm is given up
_SERIALS = count(CONTROL + 1)  # A reply to a call that a fault has cut short is known by these.


class CrashError(BotError):
    """The process of a Python bot has ended."""


class Seats(NamedTuple):
    """The seats in which a user's bot is asked. The bot itself is told only the `keys`."""

    games: Ints  # [table] the game's number, for the results
    seats: Ints  # [table] the seat's number
    keys: Ints  # [table] stands for that seat of that game, and tells nothing else
    hosts: Ints | None  # [table] which process serves the seat, or None if one may serve all

    def select(self, rows: Ints) -> "Seats":
        hosts = None if self.hosts is None else self.hosts[rows]
        return Seats(self.games[rows], self.seats[rows], self.keys[rows], hosts)


def new_keys(count: int) -> Ints:
    """[count] keys for `Seats`. They are not seeded, so that they tell nothing."""
    return np.random.default_rng().integers(1, 2**63, count)


class UserAgent(Agent):
    """Puts positions to a user's bot, and deals with its illegal answers.

    A `Seating` calls `ask`, `round_over` and `game_over`, and not `act`.

    Args:
        name: What results and errors call it.
        code: A Python bot's `BotCode`, or the words of a program's command.
        options: How to run it.
        digest: The SHA-256 of its code.

    Attributes:
        hosts: Its processes.
        spec: The name that it was made with, whatever it is called now.
        digest_v1: The hash in version 1 of the results format, which left out a bot's imports.
        kind: How the bot is written.
        counts: Its decisions and illegal answers, by the names of `Results.answers`.
        rejected: Its first illegal answers, with the columns of `Results.rejected`.
        memories: By game, what a slow `Player` remembers after the answers to the latest `ask`.
        seconds, decisions: The time that its calls have taken, and the moves that it made in them.
    """

    def __init__(self, name: str, code: Any, options: BotOptions, digest: str) -> None:
        hosts = HostPool(code, options, Path.cwd(), None)
        self.name = self.spec = name
        self.digest = self.digest_v1 = digest
        self.kind: python_bot.Kind = "program" if hosts.is_program else "function"
        self._inner_hashes: dict[str, str] = {}
        self._start_afresh(hosts)
        if not hosts.is_program:
            with self._naming():
                loaded = self._here().bot if self._stays_here(True) else hosts.describe()
            self.kind, self._inner_hashes = loaded.kind, loaded.hashes

    def _start_afresh(self, hosts: HostPool) -> None:
        self.hosts, self.counts, self.rejected = hosts, Counter[str](), list[dict[str, Any]]()
        self.memories: dict[int, bytes | None] = {}
        self.seconds, self.decisions = 0.0, 0
        self._in_process: InProcess | None = None
        self._last_deal = -1  # the highest that its playing hosts have seen

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_in_process": None}

    def with_options(self, keywords: dict[str, Any]) -> Self:
        """Another agent for the same bot, which shares no process with this one."""
        agent, old = copy.copy(self), self.hosts
        agent._start_afresh(HostPool(old.code, old.options.but(keywords), old.folder, old.rules))
        return agent

    @property
    def bot(self) -> object:
        """The user's own function or object, if it was passed as one."""
        return self.hosts.code.bot if self.hosts.is_an_object else None

    @property
    def hashes(self) -> dict[str, str]:
        inner = self.bot.hashes if isinstance(self.bot, Agent) else self._inner_hashes
        return inner | {self.name: self.digest}

    @property
    def remembers(self) -> bool:
        """Whether it is meant to have a memory, and so hears how rounds and games end."""
        return self.kind in ("player", "program")

    @property
    def overlaps_calls(self) -> bool:
        """Whether it waits for several tables' answers at a time, and so wants many at once."""
        return self.hosts.options.concurrency > 1 and self.kind != "batched"

    @property
    def is_slow(self) -> bool:
        """Whether its answers are worth saving one by one. A process's first call says little."""
        return self.seconds >= python_bot.SLOW_SECONDS * max(self.decisions, _WARM_UP)

    @property
    def has_hosts(self) -> bool:
        """Whether it plays its seats in processes of its own."""
        return not self._stays_here(False)

    @property
    def most_hosts(self) -> int:
        """How many playing hosts a contest should give it at a time."""
        with self._naming():
            is_light = self.kind != "program" and self.hosts.describe().can_fork
        return max(_FORKS if is_light else _OTHERS, min(self.hosts.options.concurrency, _FORKS))

    def check(self, rules: Rules) -> None:
        if self.kind == "batched":
            with self._naming():
                if self._stays_here(True):
                    self._here().bot.check(rules)
                if self.has_hosts:
                    self.hosts.check(rules)
                self.hosts.rules = rules

    def act(self, view: View, noise: Floats) -> Ints:
        if self.kind == "player":
            raise WizardError(
                f"{self.name} is a Player, which must sit through whole games; "
                "use it in a match, in an environment or through `policy`"
            )
        # To a program, a position that is part of no game is a game of its own.
        tables, actions = np.arange(len(view)), np.zeros(len(view), np.int64)
        seats = Seats(tables, view.seat, new_keys(len(view)) if self.remembers else tables, None)
        for rows, chosen in self.ask(view, noise, seats):
            actions[rows] = chosen
        self.game_over(seats)
        return actions

    def probabilities(self, view: View, noise: Floats) -> Floats:
        if self.remembers:
            raise WizardError(f"{self.name} has a memory, so a view does not tell how it chooses")
        probs, (rows,) = uniform(view), (view.legal.sum(1) > 1).nonzero()
        if rows.size:
            view, noise = view.select(rows), noise[rows]
            with blaming(rows), self._naming():
                seats = Seats(rows, view.seat, rows, None)
                for some, stated in self._dispatch("probabilities", view, noise, seats):
                    if is_stated := stated[0] is not None:
                        probs[rows[some]] = stated
                if is_stated:
                    _check_probabilities(view, probs[rows])
                else:
                    probs[rows] = super().probabilities(view, noise)
        return probs

    def ask(self, view: View, noise: Floats, seats: Seats) -> Iterator[tuple[Ints, Any]]:
        """Sets it to work, and returns. The result yields tables and their actions as they come."""
        self.memories.clear()
        choices = view.legal.sum(1) > 1 if self.hosts.options.skip_forced else True
        is_asked = (view.phase != Phase.OVER) & choices
        (rows,), (others,) = is_asked.nonzero(), (~is_asked).nonzero()
        unasked = [(others, view.legal[others].argmax(1))] if others.size else []
        if not rows.size:
            return iter(unasked)
        if others.size:
            view, noise, seats = view.select(rows), noise[rows], seats.select(rows)
        dispatch = self._dispatch("ask", view, noise, seats)

        def answers() -> Iterator[tuple[Ints, Any]]:
            yield from unasked
            with blaming(rows), self._naming():
                for some, actions in self._legal_answers(dispatch, view, noise, seats):
                    self.counts["decisions"] += len(some)
                    yield rows[some], actions

        return answers()

    def _legal_answers(
        self, dispatch: "_Dispatch", view: View, noise: Floats, seats: Seats
    ) -> Iterator[tuple[Ints, Any]]:
        """Tables and their actions, once the bot's illegal answers there are dealt with."""
        options, tries = self.hosts.options, np.zeros(len(view), np.int64)
        for rows, answers in dispatch:
            if self.kind == "player":
                answers, memories = map(list, zip(*answers, strict=True))
                self.memories.update(zip(seats.games[rows].tolist(), memories, strict=True))
            if str not in set(map(type, answers)):
                yield rows, answers
                continue
            is_legal = np.array([not isinstance(answer, str) for answer in answers])
            if is_legal.any():
                yield rows[is_legal], [it for it in answers if not isinstance(it, str)]
            wrong = rows[~is_legal]
            said = dict(zip(rows.tolist(), answers, strict=True))
            for row in wrong.tolist():
                legal = ", ".join(view.rules.vocabulary.legal_names(view.legal[row]))
                if options.on_illegal == "stop":
                    hint = ". Logs belong on standard error." if self.kind == "program" else ""
                    raise Fault(f"answered {shortened(said[row])}; legal: {legal}{hint}", row)
                if len(self.rejected) < _MAX_REJECTED:
                    where = {"game": int(seats.games[row]), "seat": int(view.seat[row])}
                    where["round"] = int(view.round[row])
                    self.rejected.append(where | {"answer": said[row], "legal": legal})
            tries[wrong] += 1
            is_last = tries[wrong] > options.second_chances
            again, given_up = wrong[~is_last], wrong[is_last]
            self.counts.update(illegal=len(wrong), retried=len(again), replaced=len(given_up))
            if again.size:
                told = "Your answer {} is not a legal move."
                dispatch.add(again, [told.format(shortened(said[row])) for row in again.tolist()])
            if given_up.size:  # The stand-in plays at random, so that it lends the bot no skill.
                yield given_up, RandomBot().act(view.select(given_up), noise[given_up])

    def round_over(self, view: View, noise: Floats, seats: Seats) -> None:
        """Tells it how a round ended. `view` shows the round after its last move."""
        with self._naming():
            list(self._dispatch("round_over", view, noise, seats))

    def restore(self, view: View, seats: Seats, memories: list[bytes]) -> Ints:
        """Gives a `Player` its [table] `memories` at these seats, and returns where it could."""
        with self._naming():
            replies = self._dispatch("restore", view, np.zeros(len(view)), seats, memories)
            return np.concatenate([rows[np.array(could)] for rows, could in replies])

    def game_over(self, seats: Seats) -> None:
        """Lets it forget these seats."""
        pool, hosts = self._hosts_for(seats)
        for host in np.unique(hosts).tolist() if self.remembers else ():
            pool.send(host, (next(_SERIALS), "game_over", seats.keys[hosts == host].tolist()))

    @contextmanager
    def uncounted(self) -> Iterator[Self]:
        """The answers that it gives in this block are left out of `counts` and `rejected`."""
        kept, self.counts, self.rejected = (self.counts, self.rejected), Counter(), []
        try:
            yield self
        finally:
            self.counts, self.rejected = kept

    def prepare_for(self, deals: Ints) -> None:
        """Ends its playing hosts, unless these [table] `deals` of a contest are all new to them."""
        if deals.min() <= self._last_deal:
            self.end_games()
        self._last_deal = max(self._last_deal, int(deals.max()))

    def end_games(self) -> None:
        """Ends its playing hosts. Those that take their place have seen no card.

        Raises:
            BotError: A program has written a line too many, so its answers were out of step.
        """
        self._last_deal = -1
        with self._naming():
            self.hosts.end_games()

    def close(self, at_once: bool = False) -> None:
        """Ends all its processes. They are started again if it is asked to move."""
        self._last_deal, self._in_process = -1, None
        with self._naming():
            self.hosts.close(at_once)

    @contextmanager
    def _naming(self) -> Iterator[None]:
        """Turns a `Fault` into a `BotError` with the bot's name, and any process's last words."""
        try:
            yield
        except Fault as fault:
            is_crash = isinstance(fault, Crash)
            words = self.hosts.last_words() if is_crash or self.kind == "program" else ""
            error = (CrashError if is_crash else BotError)(f"{self.name} {fault}{words}")
            error.row = fault.row or 0
            raise error from fault.__cause__

    def _stays_here(self, is_shared: bool) -> bool:
        """An object is only copied to keep hands apart, so that it can still be changed or read."""
        is_asked = self.hosts.options.in_process and self.kind != "program"
        return is_asked or (is_shared and self.hosts.is_an_object)

    def _here(self) -> InProcess:
        if not self._in_process:
            self._in_process = InProcess(self.hosts.code, self.hosts.options)
            if self.hosts.rules:
                self._in_process.bot.check(self.hosts.rules)
        return self._in_process

    def _hosts_for(self, seats: Seats) -> tuple[HostPool | InProcess, Ints]:
        """Where the bot runs, and [table] the number of the host that serves each seat."""
        hosts = seats.seats if seats.hosts is None and self.hosts.options.sealed else seats.hosts
        shared = np.full(len(seats.keys), _SHARED)
        if self._stays_here(hosts is None):
            return self._here(), shared
        return self.hosts, shared if hosts is None else hosts

    def _dispatch(
        self, method: str, view: View, noise: Floats, seats: Seats, notes: Sequence[Any] = ()
    ) -> "_Dispatch":
        keys = seats.keys if self.remembers else np.zeros(len(view), np.int64)
        positions = Positions.of(view, noise, keys, for_turns=self.kind != "batched")
        positions.notes = notes
        with self._naming():
            return _Dispatch(self, method, positions, *self._hosts_for(seats))


@dataclass(slots=True)
class _Call:
    host: int
    rows: list[int]  # its tables in the batch
    notes: Sequence[Any] = ()
    answered: int = 0
    since: float = 0  # when it was last heard of


class _Dispatch:
    """Calls a bot's `method` for a batch. Iterating gives tables and results, as these arrive.

    All hosts of a fast bot work at once. A slow one may be waiting for a server with a rate limit,
    so it gets `concurrency` calls at a time. It is also asked about each table apart, as is a bot
    with a time limit, unless it takes whole batches. `hosts` has the one that serves each table.
    """

    def __init__(
        self, bot: UserAgent, method: str, batch: Positions, pool: HostPool | InProcess, hosts: Ints
    ) -> None:
        self._bot, self._method, self._batch = bot, method, batch
        self._pool, self._hosts = pool, hosts
        self._waiting, self._open = deque[_Call](), dict[int, _Call]()  # the latter by serial
        # A program's host keeps the time itself, line by line.
        self._limit = None if bot.kind == "program" else bot.hosts.options.time_limit
        # A bot counts as slow until it has shown otherwise.
        is_paced = bool(self._limit) or bot.seconds >= python_bot.SLOW_SECONDS * bot.decisions
        self._most = bot.hosts.options.concurrency if is_paced else len(hosts)
        self._is_one_by_one = is_paced and bot.kind in ("function", "player")
        pool.expect(np.unique(hosts).tolist())
        self.add(np.arange(len(hosts)), batch.notes)
        self._send()

    def add(self, rows: Ints, notes: Sequence[Any]) -> None:
        """Adds calls about these tables."""
        order = self._hosts[rows].argsort(kind="stable")
        hosts, tables = self._hosts[rows[order]], rows[order].tolist()
        notes = notes and [notes[place] for place in order]
        ends = np.flatnonzero(np.diff(hosts).astype(bool) | self._is_one_by_one) + 1
        for start, end in pairwise([0, *ends.tolist(), len(tables)]):
            self._waiting.append(_Call(int(hosts[start]), tables[start:end], notes[start:end]))

    def __iter__(self) -> Iterator[tuple[Ints, list[Any]]]:
        while self._send():
            rows, results, failures = self._receive()
            if rows:
                yield np.array(rows), results
            for call, fault in failures:
                fault.row = self._find_table(call) if fault.row is None else call.rows[fault.row]
                raise fault

    def _send(self) -> bool:
        """Sends the calls for which there is room. False if none is left to wait for."""
        while self._waiting and len(self._open) < self._most:
            call = self._open[serial := next(_SERIALS)] = self._waiting.popleft()
            some = Positions(self._batch.rules, self._batch.records.take(call.rows), call.notes)
            self._pool.send(call.host, (serial, self._method, some))
            call.since = time.monotonic()
        return bool(self._open)

    def _receive(self) -> tuple[list[int], list[Any], list[tuple[_Call, Fault]]]:
        """The next tables with their results, and the calls that failed. There may be none yet."""
        rows, results, failures, before = list[int](), list[Any](), list[Any](), time.monotonic()
        try:
            for serial, reply, seconds in self._pool.receive(0.1 if self._limit else 1):
                if not (call := self._open.get(serial)):
                    continue
                if isinstance(reply, Fault):
                    failures.append((self._open.pop(serial), reply))
                    continue
                rows += call.rows[call.answered : call.answered + len(reply)]
                results.extend(reply)
                call.answered, call.since = call.answered + len(reply), time.monotonic()
                self._bot.seconds += seconds
                self._bot.decisions += len(reply) * (self._method == "ask")
                if call.answered == len(call.rows):
                    del self._open[serial]
        except Crash as crash:
            calls = (call for call in self._open.values() if call.host == crash.host)
            failures.append((next(calls, _Call(crash.host, [0])), crash))
        if self._open:
            oldest, now = next(iter(self._open.values())), time.monotonic()
            name_if_silent(self._bot.name, before - oldest.since, now - oldest.since)
            if self._limit and not (rows or failures) and now > oldest.since + self._limit + _GRACE:
                words = self._bot.hosts.last_words()
                failures.append((oldest, Fault(f"took longer than {self._limit:g} s{words}", 0)))
        return rows, results, failures

    def _find_table(self, call: _Call) -> int:
        """Finds a table that makes a whole call fail, by bisection in new processes."""
        rows = call.rows
        while len(rows) > 1:
            half, rest = rows[: len(rows) // 2], rows[len(rows) // 2 :]
            for other in (call, *self._open.values()):
                self._pool.end(other.host, at_once=True)
            self._open, self._waiting, failed = {}, deque([_Call(call.host, half)]), False
            while not failed and self._send():
                failed = bool(self._receive()[2])
            rows = half if failed else rest
        return rows[0]


def _check_probabilities(view: View, probs: Floats) -> None:
    """Refuses what a bot states, unless each row is a distribution over the legal actions."""
    for wrong, fault in (
        (~(probs >= 0).all(1), "a probability that is negative or not a number"),
        (((probs > 0) & ~view.legal).any(1), "a probability above 0 for an illegal action"),
        (abs(probs.sum(1) - 1) > _SUM_TOLERANCE, "probabilities whose sum is not 1"),
    ):
        if wrong.any():
            raise Fault(f"stated {fault}", int(wrong.argmax()))


def user_agents(agents: Iterable[Agent]) -> list[UserAgent]:
    """The users' bots among these agents and their halves and members, each once."""
    distinct = {id(part): part for agent in agents for part in parts(agent)}
    return [part for part in distinct.values() if isinstance(part, UserAgent)]


def close_bots(agents: Iterable[Agent], at_once: bool = False) -> None:
    """Ends the processes of the users' bots among these agents, whatever they have left to say."""
    for bot in user_agents(agents):
        with suppress(BotError):
            bot.close(at_once)
