"""What passes between a `UserAgent` and the bot behind it, wherever that runs."""

import reprlib
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple, Protocol

from wizard_agents.agent import BotError
from wizard_agents.hosting.turn import Format, Turn
from wizard_env import Rules, View, WizardError
from wizard_env.support.arrays import Floats

Kind = Literal["function", "batched", "player", "program"]
_SUM_TOLERANCE = 1e-5  # enough for probabilities in single precision
_QUOTER = reprlib.Repr()
_QUOTER.maxstring = 2000


class Request(NamedTuple):
    """Some positions, each as one seat sees it."""

    format: Format
    data: bytes  # a record for each table
    notes: Sequence[
        Any
    ]  # [table] why the last answer was refused, or a memory to restore; or empty

    @property
    def size(self) -> int:
        return len(self.data) // self.format.size

    def turns(self) -> Iterator[tuple[Turn, int]]:
        """Each table's turn and key."""
        for row, (turn, key) in enumerate(self.format.turns(self.data)):
            if self.notes:
                turn.rejection = self.notes[row]
            yield turn, key


Answers = tuple[Sequence[Any], dict[int, str], dict[int, bytes]]
"""A bot's reply about the next tables of a request: for each its action, or whatever else was asked
for. Then, by their places among these, the answers that were not legal, quoted, and what a slow
`Player` now remembers."""


class Fault(BotError):
    """A bot's failure. The message lacks its subject, as in "raised KeyError"."""

    is_placed = False
    """Whether `row` is known to be the table at which it failed."""

    def at(self, row: int) -> "Fault":
        self.row, self.is_placed = row, True
        return self


class Crash(Fault):
    """The process of a Python bot has ended."""


def too_slow(seconds: float, where: str = "") -> Fault:
    return Fault(f"took longer than {seconds:g} s{where}")


class Bot(Protocol):
    """One running copy of a user's bot. Its methods raise `Fault`.

    Those that take a request yield their answers in the order of its tables, as they arrive.
    """

    kind: Kind
    hashes: dict[str, str]
    """Its own `Agent.hashes`."""

    def check(self, rules: Rules) -> None:
        """As `Agent.check`."""

    def ask(self, request: Request) -> Iterator[Answers]:
        """Its move in each position."""

    def round_over(self, request: Request) -> Iterator[Answers]:
        """Shows it finished rounds."""

    def game_over(self, keys: list[int]) -> None:
        """Lets it forget these seats."""

    def close(self) -> None:
        """Ends its games."""


def read_answers(request: Request, said: Sequence[object], first: int = 0) -> Answers:
    """Reads the actions' names that a bot gave for the request's tables from `first` on."""
    format, actions, illegal = request.format, [0] * len(said), {}
    for place, answer in enumerate(said):
        try:
            number = format.numbers.get(answer) if type(answer) is str else None
            number = format.rules.vocabulary.action_number(answer) if number is None else number
            if request.data[(first + place) * format.size + format.legal_at + number]:
                actions[place] = number
                continue
        except WizardError:
            pass
        illegal[place] = _QUOTER.repr(answer)
    return actions, illegal, {}


def shortened(answer: str) -> str:
    """A quoted answer of any length, as a message shows it."""
    return answer if len(answer) <= 80 else f"{answer[:38]}...{answer[-39:]}"


def check_probabilities(view: View, probs: Floats) -> None:
    """Refuses what a bot states, unless each row is a distribution over the legal actions."""
    for wrong, fault in (
        (~(probs >= 0).all(1), "a probability that is negative or not a number"),
        (((probs > 0) & ~view.legal).any(1), "a probability above 0 for an illegal action"),
        (abs(probs.sum(1) - 1) > _SUM_TOLERANCE, "probabilities whose sum is not 1"),
    ):
        if wrong.any():
            raise Fault(f"stated {fault}").at(int(wrong.argmax()))
