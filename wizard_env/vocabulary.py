"""The names of one game's suits, cards and actions, and how to read them as people type them."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from wizard_env.cards import NO_CARD, UNDECIDED
from wizard_env.support.arrays import Bools, Ints
from wizard_env.support.errors import WizardError, unknown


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
    """Maps names to numbers and back. It reads "R7", "r 7" and "Red 07" as the same card.

    `calls` are the actions that are not cards, `examples` ends the message about an unknown
    name, and `synonyms` maps further words to the ones that the names use.
    """

    def __init__(
        self,
        suits: Suits,
        cards: Sequence[str],
        calls: Sequence[str],
        examples: str,
        synonyms: Mapping[str, str],
    ) -> None:
        self.suits, self.cards, self.actions = suits, tuple(cards), (*cards, *calls)
        self._examples = examples
        self._synonyms = dict(zip(suits.words, suits.letters.lower(), strict=True)) | {**synonyms}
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
            raise WizardError(f"{name!r} is not an action of {self._examples}")
        return number

    def card_number(self, name: object) -> int:
        if (number := self._look_up_card(name)) is None:
            raise WizardError(f"{name!r} is not a card of {self._examples.partition(' or ')[0]}")
        return number

    def read_cards(self, text: str) -> list[int]:
        """The cards in text such as "r13, Blue 2 wizard" or "13 red"."""
        words, cards = _words(text), []
        while words:
            count = 2 if self._look_up_card(words[0]) is None else 1
            name, words = words[:count], words[count:]
            if (card := self._look_up_card(" ".join(sorted(name, key=str.isdigit)))) is None:
                ranks = max(int(card[1:]) for card in self.cards if card[1:].isdigit())
                raise WizardError(
                    f"{' '.join(name)!r} is not a card: write a colour and a rank from 1 to "
                    f"{ranks}, as in R7 or red 7, or wizard or jester"
                )
            cards.append(card)
        return cards

    def read_trump(self, text: str) -> int:
        """The suit that `text` names, or `suits.none` for no trump."""
        suits = {letter: suit for suit, letter in enumerate(self.suits.letters.lower())}
        suits |= dict.fromkeys(("none", "no"), self.suits.none)
        if (spelling := self._spelling(text)) not in suits:
            raise unknown("trump", text, [*self.suits.words, "none"])
        return suits[spelling]

    def read_move(self, typed: str, legal: Sequence[str]) -> str:
        """The one of the `legal` actions that `typed` names, in full or without its first word."""
        if not typed and len(legal) == 1:
            return legal[0]
        spelling = self._spelling(typed.rstrip(".!"))

        def names(action: str) -> bool:
            forms = action, action.partition(" ")[2]
            return bool(spelling) and spelling in map(self._spelling, forms)

        for action in filter(names, legal):
            return action
        problem = "is not legal now" if any(map(names, self.actions)) else "is not a move"
        raise WizardError(f"{typed!r} {problem}. Choose from: {', '.join(legal)}")

    def _look_up(self, name: object) -> int | None:
        if not isinstance(name, str):
            return None
        return self._numbers.get(name if name in self._numbers else self._spelling(name))

    def _look_up_card(self, name: object) -> int | None:
        number = self._look_up(name)
        return number if number is not None and number < len(self.cards) else None

    def _spelling(self, text: str) -> str:
        """One spelling for all ways to type a name."""
        words = " ".join(self._synonyms.get(word, word) for word in _words(text))
        words = re.sub(r"\b0+(?=\d)", "", words.replace("no trump", "none"))
        return re.sub(r"(?<!\d) | (?!\d)", "", words)  # two numbers stay apart: "1 0" is not 10


def _words(text: str) -> list[str]:
    """Words, numbers and signs in lower case, without separators and invisible characters."""
    if not isinstance(text, str):
        raise WizardError(f"cards and suits are text, such as 'W R13 B2', not {text!r}")
    letters = unicodedata.normalize("NFKC", text).casefold()
    visible = "".join(c for c in letters if unicodedata.category(c) != "Cf")
    return re.findall(r"[^\W\d_]+|[0-9]+|[^\s,;'\"\[\]]", visible)
