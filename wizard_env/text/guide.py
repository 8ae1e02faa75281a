"""All that a game says: in full to people at a table, and in brief in transcripts and prompts."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from itertools import takewhile
from typing import ClassVar, Literal, NamedTuple

from wizard_env.cards import UNDECIDED
from wizard_env.rules import Rules
from wizard_env.text.phrases import Seats, capitalized, card_words, listed
from wizard_env.view import View


class Explanation(NamedTuple):
    """What a seat is told about the decision before it."""

    kind: str  # tells apart the decisions that have different causes, such as "lead" and "follow"
    ask: str  # the end of the sentence "Your turn to ..."
    why: str  # what has caused the decision, and what will follow from it


Explainer = Callable[[View, Seats], Explanation]


class Choice(NamedTuple):
    """One action as it is offered."""

    label: str  # its name on a button, which the question above it completes
    words: str  # its name in a hint or a review, where it stands alone
    emblem: str = ""  # the suit or token to draw beside the label
    note: str = ""  # what it does, if the explanation of the decision does not say that
    confirm: str = ""  # for a move that is easily made by mistake, the end of "Tap again to ..."


class Pile(NamedTuple):
    """Tokens of one kind, of which a seat may take several before it confirms its turn."""

    action: str  # the action that takes one in the usual way; it is not always legal
    otherwise: list[str]  # the legal actions that take one in another way
    label: str
    emblem: str
    supply: str  # where the next one would come from, in two or three words
    note: str  # what taking one means

    @property
    def actions(self) -> list[str]:
        return [self.action, *self.otherwise]


class Swap(NamedTuple):
    """A card that `seat` has put into a finished trick, and the one that it took out, if any."""

    seat: int
    given: str
    taken: str | None


class Paragraph(NamedTuple):
    """A part of the rules, with the card or the token that it is about, if there is one."""

    text: str
    card: str = ""
    emblem: str = ""


Rulebook = dict[str, list[Paragraph]]
"""The rules under their headings."""

Mark = Literal["met", "over", ""]
"""A bid is "met" if it is made without another trick, and "over" if it can no longer be made."""


class Guide(ABC):
    """Every `view` is one seat's, of a single table, so no sentence can give a secret away."""

    examples: ClassVar[str]  # short ways to type this game's moves
    tasks: ClassVar[Mapping[int, str]]  # by phase, the end of "Seat 1 to ..."
    last_bid_action: ClassVar[str]  # a pattern for the action that completes a seat's bid
    about_bids: ClassVar[str] = ""  # for tables of results, if a bid is no number of tricks
    pieces: ClassVar[tuple[str, ...]] = ()  # the `View.details` that the browser draws

    # Decisions

    @abstractmethod
    def explainers(self) -> Mapping[int, Explainer]:
        """By phase, the function that explains its decisions. Every phase of the game needs one."""

    def explain(self, view: View, seats: Seats) -> Explanation:
        """The decision that the view's own seat is to make."""
        return self.explainers()[view.phase[0]](view, seats)

    def choice(self, view: View, action: str, seats: Seats) -> Choice:
        """How `action` is offered at that decision. A game adds its actions that are no cards."""
        words = card_words(view.rules, action)
        return Choice(words, words)

    def barred(self, view: View) -> dict[str, str]:
        """The actions that a player would expect to be offered and is not, each with the reason."""
        return {}

    def refusal(self, view: View, action: str) -> str:
        """Why `action` is not legal, as in "you don't hold it", if there is more to say."""
        vocabulary = view.rules.vocabulary
        if action not in vocabulary.cards:
            return ""
        if not view.legal[0, : len(vocabulary.cards)].any():
            return "this is no turn for a card"
        if action not in vocabulary.card_names(view.hand[0]):
            return "you don't hold it"
        return f"you must follow {vocabulary.suits.word(view.follow[0])}"

    def piles(self, view: View) -> list[Pile]:
        """What the seat may take in this turn, in a fixed order. Taking any must reveal nothing."""
        return []

    # What has happened

    @abstractmethod
    def move(self, before: View, action: str, after: View, seats: Seats) -> str:
        """A move and what it has changed, from the views around it."""

    def trick(self, before: View, after: View, top: int, seats: Seats) -> str:
        """How a trick has ended, in which the card of the seat `top` was the highest."""
        return f"{seats.does(top, 'take')} the trick."

    def swap(self, view: View, trick: int) -> Swap | None:
        """What was exchanged with the finished trick of this number, from 0."""
        return None

    def notes(self, view: View, seats: Seats) -> list[str]:
        """Earlier events of the round that still matter, and that the table does not show."""
        return []

    def why_no_trump(self, view: View) -> str:
        """In two or three words, the cause if the round has no trump."""
        return ""

    def supply(self, view: View) -> str:
        """A sentence on what lies in the middle of the table beside cards, if anything does."""
        return ""

    # In brief, with cards by their short names and the seats called `names`

    @abstractmethod
    def deed(self, before: View, action: str, after: View, names: Sequence[str]) -> str:
        """A move without its subject, such as "bids 2", from the views around it."""

    def remarks(self, view: View, names: Sequence[str]) -> list[str]:
        """The `View.details` as sentences."""
        return []

    def on_dealing(self, view: View, names: Sequence[str]) -> list[str]:
        """Lines about what happened as the cards were dealt."""
        return []

    def on_standing(self, view: View, names: Sequence[str]) -> list[str]:
        """Lines about what the seats hold beside cards, after the bids and at the round's end."""
        return []

    def legend(self, view: View, names: Sequence[str]) -> str:
        """A line that explains the names of the legal actions, if they need one."""
        return ""

    # The score

    def scoring(self, rules: Rules, hand_size: int) -> list[str]:
        """What a round of up to this size pays, in sentences, if the scoring is a rule option."""
        return []

    @abstractmethod
    def bid(self, view: View, seat: int) -> str:
        """The bid of `seat` with its label, such as "bid 2"."""

    def mark(self, view: View, seat: int) -> Mark:
        """How the tricks of `seat` stand against its bid, if that is known and is a number."""
        return ""

    @abstractmethod
    def all_bids(self, view: View) -> tuple[str, str]:
        """A label, and the sum of the bids against the round's tricks."""

    @abstractmethod
    def result(self, end: View, seat: int) -> str:
        """What `seat` got its points for, from the view of a round's `end`."""

    # The rules

    @abstractmethod
    def rulebook(self, rules: Rules) -> Rulebook:
        """How to play under `rules`, for someone who never has."""

    def card_notes(self, rules: Rules) -> dict[str, str]:
        """What each card of the deck does that is more than a suit and a rank."""
        paragraphs = (part for parts in self.rulebook(rules).values() for part in parts)
        return {part.card: part.text for part in paragraphs if part.card}

    def piece_notes(self, rules: Rules) -> dict[str, str]:
        """What each thing means that a seat can hold beside cards, by its name in the details."""
        return {}

    def changed_card_notes(self, view: View) -> dict[str, str]:
        """Notes that replace those, for cards in the hand whose effect depends on the moment."""
        return {}


def trick_so_far(view: View) -> list[tuple[str, str]]:
    """Each card of the trick in progress, and the card that it counts as."""
    plays, names = view.plays[0], view.rules.vocabulary.cards
    cards = [names[card] for card in view.history[0, :plays]]
    meanings = view.details(0).get("meanings", cards)
    return [(cards[i], meanings[i]) for i in range(plays - plays % view.rules.players, plays)]


def explain_following(view: View, instead: str = "") -> tuple[str, str]:
    """The kind of a turn to play a card, and a sentence on which cards may be played and why.

    `instead` names the cards in the hand that may be played in place of the suit to follow.
    """
    vocabulary = view.rules.vocabulary
    if view.plays[0] % view.rules.players == 0:
        return "lead", "You lead, so play any card; the others must follow its suit."
    if not (letter := vocabulary.suits.letter(view.follow[0])):
        return "free", f"{capitalized(_why_no_suit(view))}, so play any card."
    suit = vocabulary.suits.word(view.follow[0])
    held = vocabulary.card_names(view.hand[0])
    if not any(card[0] == letter and card[1:].isdigit() for card in held):
        return "void", f"{capitalized(suit)} was led and you have none, so play any card."
    exception = f", or play {instead}" if instead else ""
    return "follow", f"{capitalized(suit)} was led, so you must follow it{exception}."


def _why_no_suit(view: View) -> str:
    """Names the cards that leave the trick in progress without a suit to follow."""
    rules, trick = view.rules, trick_so_far(view)
    before_any_suit = takewhile(lambda play: play[1].isalpha(), trick)
    names = [
        card_words(rules, card) + f" as {card_words(rules, meaning)}" * (meaning != card)
        for card, meaning in dict.fromkeys(before_any_suit)
    ]
    if view.follow[0] == UNDECIDED:
        return f"no suit is set yet after {listed(names)}"
    return f"the trick began with {listed(names)} and has no suit to follow"
