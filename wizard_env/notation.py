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


def _whole_word(pattern: str) -> str:
    return rf"(?<![a-z])(?:{pattern})(?![a-z])"


_SYMBOL = f"[{''.join(_SYMBOLS)}]"
_SUIT = rf"(?:{_whole_word('|'.join(filter(str.isalpha, COLOUR_OF)))}|{_SYMBOL})"
_RANK = rf"(?:{_whole_word('|'.join(filter(str.isalpha, _NUMBER_OF)))}|(?<!\d)\d+)"
_FORMS = (
    _whole_word("[akqjt][hdcs]|[hdcs][akqjt]"),  # AS, SA
    _RANK + _SUIT,  # 10h, Q♦
    _SUIT + _RANK,  # h10, ♦Q
    # "J ♠7" is a Jester and a seven, so a suit that touches a rank belongs to that rank.
    rf"{_RANK}\s+(?:of\s+)?{_SUIT}(?!{_RANK})",  # ace of spades, 10 h
    rf"{_SUIT}\s+{_RANK}(?!{_SUIT})",  # hearts 10
)
AMERICAN_CARD = re.compile(f"({'|'.join(_FORMS)})", re.IGNORECASE | re.ASCII)
"""Matches a rank with an American suit. A J without a suit is a Jester, and does not match."""


def in_colours(words: list[str]) -> list[str] | None:
    """The lower-case `words` of an American name as those of the colour name, or else None.

    The name is a card, or it ends in a suit, as "trump spades" does.
    """
    if AMERICAN_CARD.fullmatch(" ".join(words)):
        parts = list(words[0]) if len(words) == 1 else [word for word in words if word != "of"]
        rank, suit = sorted(parts, key=lambda part: part in COLOUR_OF)
        # No card has rank 0, so a rank that the American deck lacks stays unreadable.
        return [COLOUR_OF[suit], str(_NUMBER_OF.get(rank.lstrip("0"), 0))]
    if words and words[-1] in COLOUR_OF:
        return [*words[:-1], COLOUR_OF[words[-1]]]
    return None


def share_suit(names: list[str], card: str) -> list[str]:
    """`names` and then `card`, whose suit goes to the bare ranks before it: "A K Q of spades".

    A J that opens such a row is still a Jester.
    """
    _, of, suit = " ".join(card.lower().split()).partition(" of ")
    start = len(names)
    while of and start and names[start - 1].lower() in _NUMBER_OF:
        start -= 1
    while start < len(names) and names[start].lower() == "j":
        start += 1
    return [*names[:start], *(f"{rank} of {suit}" for rank in names[start:]), card]


def american_notation(name: str) -> Notation:
    """The notation of an American `name`."""
    return Notation.SYMBOLS if re.search(_SYMBOL, name) else Notation.LETTERS


def is_half_american(words: list[str]) -> bool:
    """Whether the `words` of a card take its suit from one deck and its rank from the other."""
    parts = set(words[0] if len(words) == 1 and len(words[0]) == 2 else words)
    colours, faces = {*SUITS.lower(), *SUIT_WORDS}, {*"jqka", "jack", "queen", "king", "ace"}
    colour_with_face = parts & colours and parts & faces
    return bool(colour_with_face or (parts & COLOUR_OF.keys() and parts & {"1", "11", "12", "13"}))
