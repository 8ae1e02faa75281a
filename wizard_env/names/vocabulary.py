"""The names of one game's suits, cards and actions, and how to read them as people type them."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from wizard_env.cards import NO_CARD, UNDECIDED
from wizard_env.names import card_lists, notation
from wizard_env.names.notation import Notation, in_colours
from wizard_env.support.arrays import Bools, Ints
from wizard_env.support.errors import WizardError, unknown

MAX_TEXT = 10_000  # characters; a whole deck in words takes about 1,000
_WORD = re.compile(r"[^\W\d_]+|[0-9]+|[^\s,;'\"\[\]]")
_NUMBER_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty"
)
_DIGITS = {word: str(number) for number, word in enumerate(_NUMBER_WORDS.split())}
_GERMAN_STEMS = {
    "red": ("rot",),
    "yellow": ("gelb",),
    "green": ("grün", "gruen", "grun"),
    "blue": ("blau",),
    "violet": ("violett", "lila"),
}
_GERMAN_COLOURS = {
    stem + ending: colour
    for colour, stems in _GERMAN_STEMS.items()
    for stem in stems
    for ending in ("", "e", "er", "es", "en")
}
_VARIATION_SELECTORS = "\ufe0e\ufe0f"  # they ask for a symbol as text, or as an emoji


class Suits(NamedTuple):
    """A game's suits, numbered from 0."""

    letters: str
    words: tuple[str, ...]
    none: int  # the number that stands for "no suit"; it is no suit's own

    def letter(self, suit: int) -> str | None:
        """The suit's letter, or None if there is no suit or it is undecided."""
        return self.letters[suit] if suit < len(self.letters) else None

    def word(self, suit: int) -> str:
        """Trump in words, such as "red" or "none"."""
        return {self.none: "none", UNDECIDED: "not named yet"}.get(suit) or self.words[suit]


class Vocabulary:
    """Maps names to numbers and back. It reads "R7", "7 r", "Red 07" and "rot 7" as one card.

    `calls` are the actions that are not cards, `examples` ends the message about an unknown
    name, and `synonyms` maps further words to the ones that the names use. With `american`, the
    names of the American deck are read too.
    """

    def __init__(
        self,
        suits: Suits,
        cards: Sequence[str],
        calls: Sequence[str],
        examples: str,
        synonyms: Mapping[str, str],
        american: bool,
    ) -> None:
        self.suits, self.cards, self.actions = suits, tuple(cards), (*cards, *calls)
        self._examples, self._american = examples, american
        letters = dict(zip(suits.words, suits.letters.lower(), strict=True))
        german = {word: letters[it] for word, it in _GERMAN_COLOURS.items() if it in letters}
        self._colours = {*letters, *letters.values(), *german}
        self._synonyms = {**letters, **german, **_DIGITS, **synonyms}
        self._numbers = {
            spelling: number
            for number, name in enumerate(self.actions)
            for spelling in (name, name.replace(" ", "").lower(), self._spelling(name))
        }

    def card_name(self, card: int) -> str | None:
        return None if card == NO_CARD else self.cards[card]

    def card_names(self, counts: Ints) -> list[str]:
        """The cards of one `[card]` row of counts, with a name for each copy."""
        return [self.cards[card] for card in np.repeat(np.arange(len(counts)), counts).tolist()]

    def legal_names(self, mask: Bools) -> list[str]:
        """The names of the actions that one `[action]` mask allows."""
        return [self.actions[action] for action in mask.nonzero()[0].tolist()]

    def action_number(self, name: object) -> int:
        if (number := self._look_up(name)) is None:
            raise WizardError(f"{name!r} is not an action of {self._examples}{self._doubt(name)}")
        return number

    def card_number(self, name: object) -> int:
        if (number := self._look_up(name)) is not None and number < len(self.cards):
            return number
        ranks = max(int(card[1:]) for card in self.cards if card[1:].isdigit())
        usual = (
            f"; write a colour and a rank from 1 to {ranks}, as in R7 or red 7"
            + "; an American card, as in 10H or queen of spades" * self._american
            + "; or wizard or jester" * ("W" in self.cards)
        )
        game = self._examples.partition(",")[0]
        raise WizardError(f"{name!r} is not a card of {game}{self._doubt(name) or usual}")

    def split_cards(self, text: str, may_be_sorted: bool = True) -> list[str]:
        """The name of each card in text such as "r13, Blue 2 5 wizard" or "J♠ ace of hearts".

        A hand `may_be_sorted`, so that a J between a king and a 4 is a jack. Plays are not.
        """
        return card_lists.split(clean(text), self._kind_of, may_be_sorted)

    def _kind_of(self, word: str) -> str:
        if word in self._colours:
            return "c"
        return notation.american_kind(word) or ("r" if word.isdigit() or word in _DIGITS else "x")

    def read_trump(self, text: str) -> int:
        """The suit that `text` names, or `suits.none` for no trump."""
        suits = {letter: suit for suit, letter in enumerate(self.suits.letters.lower())}
        suits |= dict.fromkeys(("none", "no"), self.suits.none)
        if (spelling := self._spelling(text)) not in suits:
            american = [Notation.LETTERS.write(word) for word in self.suits.words] * self._american
            raise unknown("trump", text, [*self.suits.words, *american, "none"])
        return suits[spelling]

    def read_move(
        self, typed: str, legal: Sequence[str], why_not: Callable[[str], str] = lambda action: ""
    ) -> str:
        """The one of the `legal` actions that `typed` names, in full or by enough of its words.

        `why_not` gives the reason why an action is not legal, if it knows one.
        """
        if not typed and len(legal) == 1:
            return legal[0]
        spelling = self._spelling(typed.rstrip(".!"))
        meant = self._named(spelling, legal)
        if len(meant) == 1:
            return meant[0]
        if meant:
            problem, legal = "fits several moves", meant
        elif known := self._named(spelling, self.actions):
            reason = next(filter(None, map(why_not, known)), "")
            problem = f"is not legal now: {reason}" if reason else "is not legal now"
        else:
            problem = f"is not a move{self._doubt(typed)}"
        # The table shows colours, so someone who types American names is given both.
        write = self.notation([typed.rstrip(".!")]).write
        choices = [name if write(name) == name else f"{write(name)} ({name})" for name in legal]
        raise WizardError(f"{typed!r} {problem}. Choose from: {', '.join(choices)}")

    def _named(self, spelling: str, actions: Sequence[str]) -> list[str]:
        """The `actions` spelt so, with or without their first word; or else those with such a part.

        A number alone is no part, as it could be a card's rank as well as a seat.
        """
        whole, partly = [], []
        for action in actions if spelling else ():
            words = action.split()
            spans = combinations(range(len(words) + 1), 2)
            parts = (" ".join(words[start:end]) for start, end in spans)
            if spelling in map(self._spelling, (action, " ".join(words[1:]))):
                whole.append(action)
            elif not spelling.isdigit() and spelling in map(self._spelling, parts):
                partly.append(action)
        return [action for action in whole if self._spelling(action) == spelling] or whole or partly

    def notation(self, names: Iterable[str]) -> Notation:
        """How these `names` of cards, suits or actions are written. They may not mix two decks.

        Of American names, the first decides between letters and symbols.
        """
        names = list(dict.fromkeys(names))
        unusual = [name for name in names if name not in self._numbers]
        _check_german(unusual, names)
        american = next((name for name in unusual if in_colours(_words(name))), None)
        if american is None or not self._american:
            return Notation.COLOURS
        for name in names:
            if self._colours.intersection(_words(name)):
                raise WizardError(
                    f"{american!r} is an American name and {name!r} a colour name. The mix is "
                    "ambiguous, because the decks differ in their suits and ranks; use one of them"
                )
        return Notation.SYMBOLS if re.search(notation.SYMBOL, american) else Notation.LETTERS

    def _doubt(self, name: object) -> str:
        """The end of a message about an unreadable `name`, if the American deck is the cause."""
        words = _words(name) if isinstance(name, str) else []
        if not self._american:
            return "; this game has no American names" if in_colours(words) else ""
        if notation.is_half_american(words):
            return (
                "; it is an ambiguous mix of American and colour names: colours have the ranks "
                "1 to 13, and American suits 2 to 10, J, Q, K and A"
            )
        return ""

    def _look_up(self, name: object) -> int | None:
        if not isinstance(name, str):
            return None
        return self._numbers.get(name if name in self._numbers else self._spelling(name))

    def _spelling(self, text: str) -> str:
        """One spelling for all ways to type a name."""
        typed = _words(text)
        typed = (self._american and in_colours(typed)) or typed
        words = " ".join(self._synonyms.get(word, word) for word in typed)
        words = re.sub(r"\b0+(?=\d)", "", words.replace("no trump", "none"))
        words = re.sub(r"^(\d+) (?:of )?(\w)$(?<!\d)", r"\2 \1", words)  # "13 red" is R13.
        return re.sub(r"(?<!\d) | (?!\d)", "", words)  # two numbers stay apart: "1 0" is not 10


def _check_german(unusual: list[str], names: list[str]) -> None:
    """Refuses the letter G beside German colours, which are among the `unusual` names."""
    if german := [name for name in unusual if _GERMAN_COLOURS.keys() & _words(name)]:
        for name in (name for name in names if "g" in _words(name)):
            raise WizardError(
                f"{german[0]!r} is German, so {name!r} could be gelb or grün; write its colour out"
            )


def clean(text: str) -> str:
    """`text` without the invisible characters that pasting and emoji keyboards bring."""
    if not isinstance(text, str):
        raise WizardError(f"cards and suits are text, such as 'W R13 B2', not {text!r}")
    if len(text) > MAX_TEXT:
        raise WizardError(f"typed text has at most {MAX_TEXT:,} characters, not {len(text):,}")
    return "".join(
        letter
        for letter in unicodedata.normalize("NFKC", text)
        if unicodedata.category(letter) != "Cf" and letter not in _VARIATION_SELECTORS
    )


def _words(text: str) -> list[str]:
    """Words, numbers and signs in lower case, without separators and invisible characters."""
    return _WORD.findall(clean(text).casefold())
