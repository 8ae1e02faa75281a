"""The names of the American deck, which has an ordinary pack's suits and ranks in place of colours.

They are only other names for the same cards: hearts are red, diamonds yellow, clubs green and
spades blue, and the ranks from 2 to the ace are 1 to 13. The lab itself always uses the colours.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum

from wizard_env.cards import SUIT_WORDS, SUITS
from wizard_env.support.errors import WizardError

_SUIT_WORDS = ("hearts", "diamonds", "clubs", "spades")
_RANKS = (*map(str, range(2, 11)), "J", "Q", "K", "A")
_RANK_WORDS = "two three four five six seven eight nine ten jack queen king ace"


class Notation(StrEnum):
    """A way to write cards. Its value is the sign of each suit."""

    COLOURS = SUITS
    LETTERS = "HDCS"
    SYMBOLS = "♥♦♣♠"

    def write(self, text: str) -> str:
        """The lab's own `text`, with the cards and suits in it renamed to this notation."""
        if self is Notation.COLOURS:
            return text
        names = dict(zip(SUIT_WORDS, _SUIT_WORDS, strict=True))
        for colour, sign in zip(SUITS, self.value, strict=True):
            names |= {f"{colour}{number}": rank + sign for number, rank in enumerate(_RANKS, 1)}
            names |= {f"{call} {colour}": f"{call} {sign}" for call in ("trump", "as")}
        return re.sub(rf"\b(?:{'|'.join(names)})\b", lambda name: names[name[0]], text)

    @contextmanager
    def in_errors(self) -> Iterator[None]:
        """Renames the cards and suits in any `WizardError` that the block raises."""
        try:
            yield
        except WizardError as error:
            error.args = (self.write(str(error)),)
            raise


# Each suit's symbol comes filled and hollow, and phones offer an emoji for the heart.
_SYMBOLS = ("♥♡❤", "♦♢", "♣♧", "♠♤")
COLOUR_OF = {
    name: colour.lower()
    for colour, word, symbols in zip(SUITS, _SUIT_WORDS, _SYMBOLS, strict=True)
    for name in (word, word[:-1], word[0], *symbols)
}
"""Every lower-case name of an American suit, and the lower-case letter of its colour."""
_NUMBER_OF = {
    name: number
    for number, (rank, word) in enumerate(zip(_RANKS, _RANK_WORDS.split(), strict=True), 1)
    for name in (rank.lower(), word)
}
_NUMBER_OF["t"] = _NUMBER_OF["10"]
SYMBOL = f"[{''.join(_SYMBOLS)}]"  # a pattern for any suit's symbol


def american_kind(word: str) -> str | None:
    """A lower-case `word`'s character in the shape of a list of cards, if it is an American one."""
    if word in COLOUR_OF:
        return "s" if word.isalpha() else "y"
    if word in _NUMBER_OF:
        return "j" if word == "j" else "r"
    return None


def in_colours(words: list[str]) -> list[str] | None:
    """The lower-case `words` of an American name as those of the colour name, or else None.

    The name is a card, or it ends in a suit, as "trump spades" does. A J alone is a Jester.
    """
    parts = list(words[0]) if len(words) == 1 else [word for word in words if word != "of"]
    if len(parts) == 2:
        rank, suit = sorted(parts, key=lambda part: part in COLOUR_OF)
        if suit in COLOUR_OF and (rank in _NUMBER_OF or rank.isdigit()):
            # No card has rank 0, so a rank that the American deck lacks stays unreadable.
            return [COLOUR_OF[suit], str(_NUMBER_OF.get(rank.lstrip("0"), 0))]
    if words and words[-1] in COLOUR_OF:
        return [*words[:-1], COLOUR_OF[words[-1]]]
    return None


def is_half_american(words: list[str]) -> bool:
    """Whether the `words` of a card take its suit from one deck and its rank from the other."""
    parts = set(words[0] if len(words) == 1 and len(words[0]) == 2 else words)
    colours, faces = {*SUITS.lower(), *SUIT_WORDS}, {*"jqka", "jack", "queen", "king", "ace"}
    colour_with_face = parts & colours and parts & faces
    return bool(colour_with_face or (parts & COLOUR_OF.keys() and parts & {"1", "11", "12", "13"}))
