"""A user's bot as an agent. Every answer is checked and counted."""

import copy
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self

import numpy as np

from wizard_agents.agent import (
    Agent,
    BotError,
    SeatedAgent,
    action_probs,
    blaming,
    new_keys,
    roles,
    uniform,
)
from wizard_agents.bots.random import RandomBot
from wizard_agents.identity import fingerprint
from wizard_agents.loading.users.calls import (
    Bot,
    Crash,
    Fault,
    Kind,
    Request,
    ask_again,
    check_probabilities,
    refusal,
)
from wizard_agents.loading.users.copies import Copies
from wizard_agents.loading.users.hosted import HostedBot
from wizard_agents.loading.users.options import BotKeywords
from wizard_agents.loading.users.spot_check import SpotCheck
from wizard_env import Phase, Rules, View, WizardError
from wizard_env.support.arrays import Floats, Ints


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
        copies: Runs the bot.
        kind: How the bot is written.
        digest: The SHA-256 of its code.
        inner_hashes: The bot's own `hashes`, if it is an `Agent`.
    """

    def __init__(
        self, name: str, copies: Copies, kind: Kind, digest: str, inner_hashes: dict[str, str]
    ) -> None:
        self.name, self.copies, self.kind = name, copies, kind
        self.spec = name
        """The name that it was made with, whatever it is called now."""
        self.digest, self._inner_hashes = digest, inner_hashes
        self.digest_v1 = digest
        """What version 1 of the results format has instead, which left out a bot's imports."""
        self.counts = Counter[str]()
        self._spot_check: SpotCheck | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"counts": Counter(), "_spot_check": None}

    def with_options(self, keywords: BotKeywords) -> Self:
        """Another agent for the same bot, which shares no process with this one."""
        agent, old = copy.copy(self), self.copies
        agent.copies = Copies(old.recipe, old.options.updated(keywords), old.folder, old.rules)
        return agent

    @property
    def bot(self) -> object:
        """The user's own function or object, if it was passed as one."""
        return getattr(self.copies.recipe, "code", None)

    @property
    def hashes(self) -> dict[str, str]:
        inner = self.bot.hashes if isinstance(self.bot, Agent) else self._inner_hashes
        return inner | {self.name: self.digest}

    @property
    def remembers(self) -> bool:
        return self.kind in ("player", "program")

    @property
    def overlaps_calls(self) -> bool:
        return self.copies.options.concurrency > 1 and self.kind != "batched"

    def check(self, rules: Rules) -> None:
        if self.kind == "batched":
            with naming(self.name):
                self.copies.rules = None  # so that a copy which starts now is told only once
                self.copies.for_seat(0).check(rules)
            self.copies.rules = rules

    def act(self, view: View, noise: Floats) -> Ints:
        if self.kind == "player":
            raise WizardError(
                f"{self.name} is a Player, which must sit through whole games; "
                "use it in a match, in an environment or through `policy`"
            )
        # To a program, a position that is part of no game is a game of its own.
        keys = new_keys(len(view)).tolist() if self.remembers else []
        actions = self.act_in_seats(view, noise, keys)
        if keys:
            self.game_over(view.seat, keys)
        return actions

    def probabilities(self, view: View, noise: Floats) -> Floats:
        if self.remembers:
            raise WizardError(f"{self.name} has a memory, so a view does not tell how it chooses")
        probs, (rows,) = uniform(view), (view.legal.sum(1) > 1).nonzero()
        if rows.size:
            view, noise = view.select(rows), noise[rows]
            with blaming(rows), naming(self.name):
                stated = self.copies.for_seat(0).probabilities(Request(view, noise, [], []))
                if stated is not None:
                    check_probabilities(view, stated)
                probs[rows] = super().probabilities(view, noise) if stated is None else stated
        return probs

    def begin_to_act(self, view: View, noise: Floats) -> None:
        options = self.copies.options
        # In these cases the bot will be asked about other rows, or with keys.
        if self.remembers or options.sealed or options.skip_forced:
            return
        with naming(self.name):
            if isinstance(bot := self.copies.for_seat(0), HostedBot):
                bot.ask_early(Request(view, noise, [], []))

    def act_in_seats(self, view: View, noise: Floats, keys: list[int]) -> Ints:
        request, actions = Request(view, noise, keys, []), np.zeros(len(view), np.int64)
        (wanted,) = (view.phase != Phase.OVER).nonzero()
        if self.copies.options.skip_forced:
            actions, wanted = view.legal.argmax(1), np.flatnonzero(view.legal.sum(1) > 1)
        with naming(self.name):
            for bot, rows in self.copies.share_out(view.seat, wanted):
                with blaming(rows):
                    actions[rows] = self._decide(bot, request.select(rows))
        return actions

    def round_over(self, view: View, noise: Floats, keys: list[int]) -> None:
        with naming(self.name):
            for bot, rows in self.copies.share_out(view.seat, np.arange(len(view))):
                with blaming(rows):
                    bot.round_over(Request(view, noise, keys, []).select(rows))

    def game_over(self, seats: Ints, keys: list[int]) -> None:
        with naming(self.name):
            for bot, rows in self.copies.share_out(seats, np.arange(len(seats))):
                bot.game_over([keys[row] for row in rows])

    def _decide(self, bot: Bot, request: Request) -> Ints:
        """[table] the bot's actions, once its illegal answers are dealt with."""
        view, options = request.view, self.copies.options
        answers = bot.ask(request)
        self.counts.update(decisions=len(view), illegal=len(answers.illegal))
        if answers.illegal and options.illegal == "stop":
            row = min(answers.illegal)
            raise Fault(refusal(view, row, answers.illegal[row]), row)
        for _ in range(options.second_chances):
            if answers.illegal:
                self.counts.update(retried=len(answers.illegal))
                answers = ask_again(bot, request, answers)
                self.counts.update(illegal=len(answers.illegal))
        actions, illegal = answers
        if self._spot_check:
            actions[list(illegal)] = -1
            self._spot_check.note(request, actions)
        if illegal:
            # The stand-in plays at random, so that it lends the bot no skill.
            rows = np.array(list(illegal))
            actions[rows] = RandomBot().act(view.select(rows), request.noise[rows])
            self.counts.update(replaced=len(rows))
        return actions

    def begin_chunk(self, spot_checks: int) -> None:
        """Starts to count afresh, and to sample up to `spot_checks` decisions to ask again."""
        self.counts = Counter()
        if spot_checks and self._needs_spot_check and not self._spot_check:
            # A batched bot gets one table at a time, or it could look across the batch again.
            at_once = 1 if self.kind == "batched" else self.copies.options.concurrency
            self._spot_check = SpotCheck(self.copies, spot_checks, at_once)

    def end_chunk(self) -> Counter[str]:
        """Runs the spot check, and returns the counts by the names of `Results.answers`."""
        if self.kind == "program":
            self.close()  # Only its end shows for certain that it has not answered too much.
        return self.counts + (self._spot_check.run() if self._spot_check else Counter())

    @property
    def _needs_spot_check(self) -> bool:
        """A bot with a memory is meant to differ from a fresh copy; a sealed one cannot cheat."""
        return not (self.remembers or self.copies.options.sealed)

    def close(self) -> None:
        """Ends its processes. They are started again if it is asked to move.

        Raises:
            BotError: A program has written a line too many, so its answers were out of step.
        """
        if self._spot_check:
            self._spot_check.close()
            self._spot_check = None
        with naming(self.name):
            self.copies.close()


class ModifiedAgent(UserAgent):
    """One of our agents whose attributes or weights a user has changed."""

    bot: Agent
    _needs_spot_check = False  # Its code is ours, which keeps nothing between moves.

    @property
    def hashes(self) -> dict[str, str]:
        return {self.name: fingerprint(self.bot)}

    def _probs(self, view: View, noise: Floats) -> Floats:
        return action_probs(self.bot, view, noise)


def user_agents(agents: Iterable[Agent]) -> list[UserAgent]:
    """The users' bots among these agents and the halves of their pairs, each once."""
    parts = {id(part): part for agent in agents for part in roles(agent)}
    return [part for part in parts.values() if isinstance(part, UserAgent)]


def close_bots(agents: Iterable[Agent]) -> None:
    """Ends the processes of the users' bots among these agents, whatever they have left to say."""
    for bot in user_agents(agents):
        with suppress(BotError):
            bot.close()
