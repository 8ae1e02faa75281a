"""What passes between a `UserAgent` and the bot behind it, wherever that runs."""

import reprlib
from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import Literal, NamedTuple, Protocol

import numpy as np

from wizard_agents.agent import BotError, blaming
from wizard_agents.loading.users.turn import Turn, turns_of
from wizard_env import Rules, View, WizardError
from wizard_env.support.arrays import Floats, Ints

Kind = Literal["function", "batched", "player", "program"]
_UNREADABLE = -1  # an answer that is no action of this game
_SUM_TOLERANCE = 1e-5  # enough for probabilities in single precision
_QUOTER = reprlib.Repr()
_QUOTER.maxstring = 80


class Request(NamedTuple):
    """Some positions, each as one seat sees it."""

    view: View
    noise: Floats  # [table]
    keys: list[int]  # [table] stands for that seat of that game; empty for a bot without memory
    rejections: list[str]  # [table] why the last answer was refused; empty on a first try

    def select(self, rows: Ints) -> "Request":
        """The request for some of its tables, whose indices ascend."""
        if len(rows) == len(self.view):
            return self
        keys = self.keys and [self.keys[row] for row in rows]
        rejections = self.rejections and [self.rejections[row] for row in rows]
        return Request(self.view.select(rows), self.noise[rows], keys, rejections)

    def turns(self) -> Iterator[Turn]:
        for turn, rejection in zip_longest(turns_of(self.view, self.noise), self.rejections):
            if rejection:
                turn.rejection = rejection
            yield turn


class Answers(NamedTuple):
    actions: Ints  # [table] It has no meaning where the answer is illegal.
    illegal: dict[int, str]  # by table: the answer that was not legal, as a message quotes it


class Fault(BotError):
    """A bot's failure. The message lacks its subject, as in "raised KeyError"."""

    def __init__(self, message: str, row: int = 0) -> None:
        super().__init__(message)
        self.row = row


class Crash(Fault):
    """The process of a Python bot has ended."""


class Bot(Protocol):
    """One running copy of a user's bot. Its methods raise `Fault`."""

    @property
    def is_closed(self) -> bool:
        """Whether we have ended its process."""

    def describe(self) -> tuple[Kind, dict[str, str]]:
        """Its kind and its own `Agent.hashes`. Raises `WizardError` if it cannot be loaded."""

    def check(self, rules: Rules) -> None:
        """As `Agent.check`."""

    def ask(self, request: Request) -> Answers:
        """Its move in each position."""

    def probabilities(self, request: Request) -> Floats | None:
        """As `Agent.probabilities`, or None if it does not state them."""

    def round_over(self, request: Request) -> None:
        """Shows it finished rounds."""

    def game_over(self, keys: list[int]) -> None:
        """Lets it forget these seats."""

    def close(self) -> None:
        """Ends its process, if it has one."""


def read_answers(view: View, answers: list[object]) -> Answers:
    """Reads the action's name that a bot gave at each table."""
    vocabulary, numbers = view.rules.vocabulary, []
    for answer in answers:
        try:
            numbers.append(vocabulary.action_number(answer))
        except WizardError:
            numbers.append(_UNREADABLE)
    return screen(view, np.array(numbers, np.int64), lambda row: _QUOTER.repr(answers[row]))


def screen(view: View, actions: Ints, quote: Callable[[int], str]) -> Answers:
    """Finds the illegal ones of these [table] `actions`. `quote` words one for a message."""
    known = (actions >= 0) & (actions < view.legal.shape[1])
    legal = known & view.legal[np.arange(len(view)), np.where(known, actions, 0)]
    return Answers(actions, {row: quote(row) for row in np.flatnonzero(~legal).tolist()})


def check_probabilities(view: View, probs: Floats) -> None:
    """Refuses what a bot states, unless each row is a distribution over the legal actions."""
    if probs.shape != view.legal.shape:
        raise Fault(f"stated probabilities of shape {probs.shape}, not {view.legal.shape}")
    for wrong, fault in (
        (~(probs >= 0).all(1), "a probability that is negative or not a number"),
        (((probs > 0) & ~view.legal).any(1), "a probability above 0 for an illegal action"),
        (np.abs(probs.sum(1) - 1) > _SUM_TOLERANCE, "probabilities whose sum is not 1"),
    ):
        if wrong.any():
            raise Fault(f"stated {fault}", int(wrong.argmax()))


def ask_again(bot: Bot, request: Request, answers: Answers) -> Answers:
    """`answers`, with each illegal one replaced by what the bot says when told the reason."""
    rows, actions = np.array(list(answers.illegal)), answers.actions.copy()
    reasons = [f"Your answer {said} is not a legal move." for said in answers.illegal.values()]
    with blaming(rows):
        actions[rows], illegal = bot.ask(request.select(rows)._replace(rejections=reasons))
    return Answers(actions, {int(rows[row]): said for row, said in illegal.items()})


def refusal(view: View, row: int, answer: str) -> str:
    """A `Fault`'s message about the illegal `answer` at one table."""
    return (
        f"answered {answer}; legal: {', '.join(view.rules.vocabulary.legal_names(view.legal[row]))}"
    )
