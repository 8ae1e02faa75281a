"""A game's decisions and moves in brief, for transcripts and bots. `guide.py` explains them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

from wizard_env.view import View


class Wording(ABC):
    """Every method takes the view of a single table, and the seats' `names`."""

    tasks: ClassVar[Mapping[int, str]]
    """By phase, what the seat to act is to do, as the end of "Your turn to ..."."""
    about_bids: ClassVar[str] = ""
    """A sentence for tables of results, if a bid is not simply a number of tricks."""
    pieces: ClassVar[tuple[str, ...]] = ()
    """The keys of `View.details` that the browser draws, in place of the view's remarks."""

    @abstractmethod
    def deed(self, before: View, action: str, after: View, names: Sequence[str]) -> str:
        """A move without its subject, such as "bids 2", from one seat's views around it."""

    @abstractmethod
    def ends_bid(self, action: str) -> bool:
        """Whether the action says nothing that the list of the round's bids does not."""

    def on_dealing(self, view: View, names: Sequence[str]) -> list[str]:
        """Lines about what happened as the cards were dealt."""
        return []

    def on_standing(self, view: View, names: Sequence[str]) -> list[str]:
        """Lines about what the seats hold beside cards, after the bids and at the round's end."""
        return []

    def legend(self, view: View, names: Sequence[str]) -> str:
        """A line that explains the names of the legal actions, if they need one."""
        return ""
