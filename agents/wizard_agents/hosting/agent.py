"""A user's bot as an agent. Every answer is checked and counted."""

import copy
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Self

import numpy as np

from wizard_agents.agent import (
    Agent,
    BotError,
    SeatedAgent,
    Seats,
    action_probs,
    blaming,
    new_keys,
    roles,
    uniform,
)
from wizard_agents.bots.random import RandomBot
from wizard_agents.hosting.calls import Crash, Fault, Kind, check_probabilities, shortened
from wizard_agents.hosting.copies import Hosts, InProcess
from wizard_agents.hosting.dispatch import Caller, Dispatch
from wizard_agents.hosting.options import BotKeywords
from wizard_agents.hosting.python_bot import Recipe
from wizard_agents.hosting.turn import pack
from wizard_agents.identity import fingerprint
from wizard_env import Phase, Rules, View, WizardError
from wizard_env.support.arrays import Floats, Ints

_MAX_REJECTED = 1000  # answers that are kept from one chunk of games
_FORKS, _OTHERS = 128, 12  # hosts at a time; forks share their memory, and the others do not
_SHARED = -1  # the number of the host that serves a caller who may show it any hand


class CrashError(BotError):
    """The process of a Python bot has ended."""


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Turns a `Fault` into a `BotError` whose message begins with `name`."""
    try:
        yield
    except Fault as fault:
        error = (CrashError if isinstance(fault, Crash) else BotError)(f"{name} {fault}")
        error.row = fault.row
        raise error from fault.__cause__


class UserAgent(SeatedAgent):
    """Puts positions to a user's bot, and deals with its illegal answers.

    Args:
        name: What results and errors call it.
        hosts: The bot, its options, and its processes.
        digest: The SHA-256 of its code.
        kind: How the bot is written. If this is not given, the bot is loaded to find out.

    Attributes:
        counts: Its decisions and illegal answers, by the names of `Results.answers`.
        rejected: Its first illegal answers, with the columns of `Results.rejected`.
        memories: By game, what a slow `Player` remembers after the answers to the latest `ask`.
    """

    is_users_code = True

    def __init__(self, name: str, hosts: Hosts, digest: str, kind: Kind | None = None) -> None:
        self.name, self.hosts, self.digest = name, hosts, digest
        self.spec = name
        """The name that it was made with, whatever it is called now."""
        self.digest_v1 = digest
        """What version 1 of the results format has instead, which left out a bot's imports."""
        self.kind, self._inner_hashes = kind or "function", dict[str, str]()
        self._start_afresh()
        if not kind:
            with naming(name):
                loaded = self._here().bot if self._stays_here(True) else hosts.describe()
            self.kind, self._inner_hashes = loaded.kind, loaded.hashes

    def _start_afresh(self) -> None:
        self.counts, self.rejected = Counter[str](), list[dict[str, Any]]()
        self.memories: dict[int, bytes | None] = {}
        self._in_process: InProcess | None = None
        self._caller: Caller | None = None
        self._last_deal = -1  # the highest that its playing hosts have seen

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_in_process": None}

    def with_options(self, keywords: BotKeywords) -> Self:
        """Another agent for the same bot, which shares no process with this one."""
        agent, old = copy.copy(self), self.hosts
        agent.hosts = Hosts(old.recipe, old.options.but(keywords), old.folder, old.rules)
        agent._start_afresh()
        return agent

    @property
    def bot(self) -> object:
        """The user's own function or object, if it was passed as one."""
        return getattr(self.hosts.recipe, "code", None)

    @property
    def hashes(self) -> dict[str, str]:
        inner = self.bot.hashes if isinstance(self.bot, Agent) else self._inner_hashes
        return inner | {self.name: self.digest}

    @property
    def remembers(self) -> bool:
        return self.kind in ("player", "program")

    @property
    def overlaps_calls(self) -> bool:
        return self.hosts.options.concurrency > 1 and self.kind != "batched"

    @property
    def is_slow(self) -> bool:
        return bool(self._caller and self._caller.is_surely_slow)

    @property
    def has_hosts(self) -> bool:
        """Whether it plays its seats in processes of its own."""
        return not self._stays_here(False)

    @property
    def most_hosts(self) -> int:
        """How many playing hosts a contest should give it at a time."""
        with naming(self.name):
            is_light = self.kind != "program" and self.hosts.describe().can_fork
        return max(_FORKS if is_light else _OTHERS, min(self.hosts.options.concurrency, _FORKS))

    def _stays_here(self, is_shared: bool) -> bool:
        """An object is only copied to keep hands apart, so that it can still be changed or read."""
        if self.kind == "program":
            return False
        asked = self.hosts.options.in_process or not self.is_users_code
        return asked or (is_shared and self.hosts.is_an_object)

    def _here(self) -> InProcess:
        if not self._in_process:
            assert isinstance(self.hosts.recipe, Recipe)
            self._in_process = InProcess(self.hosts.recipe, self.hosts.options)
            if self.hosts.rules:
                self._in_process.bot.check(self.hosts.rules)
        return self._in_process

    def check(self, rules: Rules) -> None:
        if self.kind == "batched":
            with naming(self.name):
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
            view, noise, stated = view.select(rows), noise[rows], False
            with blaming(rows), naming(self.name):
                seats = Seats(rows, view.seat, rows, None)
                for some, values, _ in self._dispatch("probabilities", view, noise, seats):
                    if stated := values[0] is not None:
                        probs[rows[some]] = values
                if stated:
                    check_probabilities(view, probs[rows])
                else:
                    probs[rows] = super().probabilities(view, noise)
        return probs

    def ask(self, view: View, noise: Floats, seats: Seats) -> Iterator[tuple[Ints, Any]]:
        self.memories.clear()
        choices = view.legal.sum(1) > 1 if self.hosts.options.skip_forced else True
        is_asked = (view.phase != Phase.OVER) & choices
        (rows,), (others,) = is_asked.nonzero(), (~is_asked).nonzero()
        unasked = [(others, view.legal[others].argmax(1))] if others.size else []
        if not rows.size:
            return iter(unasked)
        if others.size:
            view, noise, seats = view.select(rows), noise[rows], seats.select(rows)
        with naming(self.name):
            dispatch = self._dispatch("ask", view, noise, seats)

        def answers() -> Iterator[tuple[Ints, Any]]:
            yield from unasked
            with blaming(rows), naming(self.name):
                for some, actions in self._legal_answers(dispatch, view, noise, seats):
                    self.counts["decisions"] += len(some)
                    for row in some.tolist() if dispatch.memories else ():
                        self.memories[int(seats.games[row])] = dispatch.memories.get(row)
                    yield rows[some], actions

        return answers()

    def _legal_answers(
        self, dispatch: Dispatch, view: View, noise: Floats, seats: Seats
    ) -> Iterator[tuple[Ints, Any]]:
        """Tables and their actions, once the bot's illegal answers there are dealt with."""
        options, tries = self.hosts.options, np.zeros(len(view), np.int64)
        for rows, actions, illegal in dispatch:
            if not illegal:
                yield rows, actions
                continue
            places, wrong = list(illegal), rows[list(illegal)]
            if len(wrong) < len(rows):
                yield np.delete(rows, places), np.delete(actions, places)
            said = dict(zip(wrong.tolist(), illegal.values(), strict=True))
            for row, answer in said.items():
                legal = ", ".join(view.rules.vocabulary.legal_names(view.legal[row]))
                if options.on_illegal == "stop":
                    program = self.kind == "program"
                    words = self.hosts.last_words(dispatch.numbers[row]) if program else ""
                    raise Fault(f"answered {shortened(answer)}; legal: {legal}{words}").at(row)
                if len(self.rejected) < _MAX_REJECTED:
                    where = {"game": int(seats.games[row]), "seat": int(view.seat[row])}
                    where["round"] = int(view.round[row])
                    self.rejected.append(where | {"answer": answer, "legal": legal})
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
        with naming(self.name):
            for _ in self._dispatch("round_over", view, noise, seats):
                pass

    def restore(self, view: View, seats: Seats, memories: list[bytes]) -> Ints:
        """Gives a `Player` its [table] `memories` at these seats, and returns where it could."""
        with naming(self.name):
            replies = self._dispatch("restore", view, np.zeros(len(view)), seats, memories)
            return np.concatenate([rows[np.array(could)] for rows, could, _ in replies])

    def game_over(self, seats: Seats) -> None:
        copies, numbers = self._copies_for(seats)
        for number in np.unique(numbers).tolist() if self.remembers else ():
            copies.send(number, (0, "game_over", seats.keys[numbers == number].tolist()))

    def _copies_for(self, seats: Seats) -> tuple[Hosts | InProcess, Ints]:
        """Where the bot runs, and [table] the number of the copy that serves each seat."""
        numbers = (
            seats.seats if seats.copies is None and self.hosts.options.sealed else seats.copies
        )
        shared = np.full(len(seats.keys), _SHARED)
        if self._stays_here(numbers is None):
            return self._here(), shared
        return self.hosts, shared if numbers is None else numbers

    def _dispatch(
        self, method: str, view: View, noise: Floats, seats: Seats, notes: Sequence[Any] = ()
    ) -> Dispatch:
        self._caller = self._caller or Caller(self.name, self.kind, self.hosts.options)
        keys = seats.keys if self.remembers else np.zeros(len(view), np.int64)
        positions = pack(view, noise, keys, for_turns=self.kind != "batched")
        copies, numbers = self._copies_for(seats)
        return Dispatch(self._caller, copies, method, positions, numbers, notes)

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
        with naming(self.name):
            self.hosts.end_games()

    def close(self, at_once: bool = False) -> None:
        """Ends all its processes. They are started again if it is asked to move."""
        self._last_deal, self._in_process = -1, None
        with naming(self.name):
            self.hosts.close(at_once)


class ModifiedAgent(UserAgent):
    """One of our agents whose attributes or weights a user has changed."""

    bot: Agent
    is_users_code = False

    @property
    def hashes(self) -> dict[str, str]:
        return {self.name: fingerprint(self.bot)}

    def _probs(self, view: View, noise: Floats) -> Floats:
        return action_probs(self.bot, view, noise)


def user_agents(agents: Iterable[Agent]) -> list[UserAgent]:
    """The users' bots among these agents and the halves of their pairs, each once."""
    parts = {id(part): part for agent in agents for part in roles(agent)}
    return [part for part in parts.values() if isinstance(part, UserAgent)]


def close_bots(agents: Iterable[Agent], at_once: bool = False) -> None:
    """Ends the processes of the users' bots among these agents, whatever they have left to say."""
    for bot in user_agents(agents):
        with suppress(BotError):
            bot.close(at_once)
