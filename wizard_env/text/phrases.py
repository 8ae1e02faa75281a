"""Small parts of sentences, which the guides of all games share."""

from collections.abc import Sequence
from dataclasses import dataclass

from wizard_env.rules import Rules

LETTERS = {"W": "Wizard", "J": "Jester"}
"""The cards whose short name is a single letter."""


@dataclass(frozen=True)
class Seats:
    """What sentences call the seats. The seat `you`, if there is one, is spoken to directly."""

    names: Sequence[str]
    you: int | None = None

    def name(self, seat: int) -> str:
        """The seat in the middle of a sentence: "you" or "Ann"."""
        return "you" if seat == self.you else self.names[seat]

    def does(self, seat: int, verb: str, *, opening: bool = True) -> str:
        """A seat and a regular verb, such as "You pass" or "Ann passes", `opening` a sentence."""
        if seat == self.you:
            return f"{'You' if opening else 'you'} {verb}"
        return f"{self.names[seat]} {verb}{'es' if verb.endswith('s') else 's'}"


def card_words(rules: Rules, card: str) -> str:
    """A card's name as it is spoken: "red 7", "a Wizard" or "the Dragon"."""
    suits = rules.vocabulary.suits
    if card[1:].isdigit():
        return f"{suits.words[suits.letters.index(card[0])]} {card[1:]}"
    return f"a {LETTERS[card]}" if card in LETTERS else f"the {card}"


def listed(parts: Sequence[str], joint: str = "and") -> str:
    """The parts as in "red, green and blue"."""
    return f" {joint} ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))


def sentences(*parts: str) -> str:
    """The parts that are not empty, as one paragraph."""
    return " ".join(filter(None, parts))


def capitalized(words: str) -> str:
    """`words` with a capital first letter. Unlike `str.capitalize`, it keeps the other capitals."""
    return words[:1].upper() + words[1:]
