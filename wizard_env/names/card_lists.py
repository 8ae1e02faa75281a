"""Splitting typed text into cards. Ranks may share a suit: "clubs 3 7, K 4 of hearts".

Every way to read the text is tried, and it is refused if two of them fit. So nothing is guessed:
in "spades K J" the J could be a jack or a Jester, but in "spades K J 4" the order shows a jack.

The grammar is matched against the text's *shape*, which has a character for each word and one for
each gap before, between and after the words.

    Words:  c  a colour             Gaps:  -  none, as in "R7"
            s  an American suit            _  spaces
            y  its symbol                  :  a colon
            r  a rank                      o  "of"
            j  a J                         ,  a comma
            x  anything else               &  "and"
                                           ;  a semicolon, a full stop, or the end of a line
                                           |  spaces that no card may reach across
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from wizard_env.names.notation import SYMBOL
from wizard_env.support.errors import WizardError

# Where a gap has several of these signs, the first one here counts.
_GAPS = {";": ";", ".": ";", "\n": ";", "and": "&", "und": "&", ":": ":", ",": ",", "of": "o"}
_IGNORED = {"the", *"'\"()[]{}\u2018\u2019\u201c\u201d\u201e"}
_TOKEN = re.compile(r"[^\W\d_]+|[0-9]+|[\S\n]")
_LONGEST_GROUP = 16  # words: a suit, and all of Extreme's ranks
_ORDER = (*"23456789", "10", *"TJQKA")
_RANK = re.compile("|".join(_ORDER), re.IGNORECASE)
_COMPACT = re.compile(rf"({SYMBOL} ?)((?:{_RANK.pattern}){{2,}})\b", re.IGNORECASE)  # "♠AK4"


def _group_pattern(suit: str, rank: str) -> str:
    """The shapes of one suit with its ranks, and with the gaps around them."""
    row = f"{rank}(_{rank})*"
    # A row with commas must end at one, or with a J. In "red 5, 1 wizard" the 1 is no rank.
    listed = f"({row}&{rank}|{rank}([,&]{rank})+)"
    suit_first = f"({suit}[_:]|y-)({row}.|{listed}([,&;]|(?<=j).))"
    suit_last = f"(.{row}|([,&;]|.(?=j)){listed})[_o]{suit}."
    return f".{suit_first}|{suit_last}|.{suit}-{rank}.|.{rank}-{suit}."


_GROUP = re.compile(f"{_group_pattern('[csy]', 'r')}|{_group_pattern('[sy]', '[rj]')}")
# A suit that touches a rank on one side has nothing to do with the other: "J ♠7", "J♠ J".
_AWAY_FROM_A_SUIT = re.compile(r"(?<=[rj]-[csy])_|_(?=[csy]-[rj])")


class _Reading(NamedTuple):
    names: tuple[str, ...]
    strays: int  # the suits and ranks that are left over, each among the names by itself


def split(text: str, kind_of: Callable[[str], str], may_be_sorted: bool) -> list[str]:
    """The name of each card in `text`. `kind_of` gives a word's character in the shape.

    A word that is part of no card is returned as a name too, for the caller to refuse.
    """
    text = _COMPACT.sub(lambda suit: suit[1] + " ".join(_RANK.findall(suit[2])), text)
    words, shape = _words_and_shape(text, kind_of)
    # For each number of words from the start, the two best ways to read that many.
    readings = [[_Reading((), 0)], *([] for _ in words)]
    for start in range(len(words)):
        for end, names, strays in _steps(words, shape, start, may_be_sorted):
            longer = [_Reading(so.names + names, so.strays + strays) for so in readings[start]]
            found = dict.fromkeys(readings[end] + longer)
            readings[end] = sorted(found, key=lambda reading: reading.strays)[:2]
    best, *others = readings[-1]
    if others and not others[0].strays:
        raise _ambiguous(best.names, others[0].names)
    return list(best.names)


def _words_and_shape(text: str, kind_of: Callable[[str], str]) -> tuple[list[str], str]:
    words, shape, signs, last_end = list[str](), "", {";"}, 0
    for token in _TOKEN.finditer(text):
        if (word := token[0].casefold()) in _GAPS:
            signs.add(word)
        elif word not in _IGNORED:
            blank = "-" if token.start() == last_end else "_"
            shape += next((gap for sign, gap in _GAPS.items() if sign in signs), blank)
            shape += kind_of(word)
            words.append(token[0])
            signs, last_end = set(), token.end()
    return words, _AWAY_FROM_A_SUIT.sub("|", shape + ";")


def _steps(
    words: list[str], shape: str, start: int, may_be_sorted: bool
) -> Iterator[tuple[int, tuple[str, ...], int]]:
    """Each way to read on from the word at `start`: where it ends, its names and its strays."""
    yield start + 1, (words[start],), shape[2 * start + 1] not in "jx"
    if words[start] == "a" and re.match("r_[rj][_o][sy]", shape[2 * start + 1 :]):
        yield start + 1, (), 0  # It may be an article, as in "a king of hearts".
    for end in range(start + 2, min(start + _LONGEST_GROUP, len(words)) + 1):
        if _GROUP.fullmatch(part := shape[2 * start : 2 * end + 1]):
            group = words[start:end]
            if part[1] in "csy":
                gap, ranks, nearest = " " * (part[2] != "-"), group[1:], 0
                names = tuple(group[0] + gap + rank for rank in ranks)
            else:
                gap, ranks, nearest = {"-": "", "_": " ", "o": " of "}[part[-3]], group[:-1], -1
                names = tuple(rank + gap + group[-1] for rank in ranks)
            yield end, names, 0
            if not (may_be_sorted and _is_sorted(ranks)):
                # Any J may then be a Jester, except for one that stands next to the suit.
                others = [it if it in "Jj" else name for it, name in zip(ranks, names, strict=True)]
                others[nearest] = names[nearest]
                yield end, tuple(others), 0


def _is_sorted(ranks: list[str]) -> bool:
    """Whether these are American ranks in rising or falling order."""
    places = [_ORDER.index(rank.upper()) for rank in ranks if rank.upper() in _ORDER]
    return len(set(places)) == len(ranks) and sorted(places) in (places, places[::-1])


def _ambiguous(*readings: tuple[str, ...]) -> WizardError:
    one, other = (
        ", ".join("Jester" if name.upper() == "J" else name for name in names) for names in readings
    )
    return WizardError(
        f"the cards could be {one!r} or {other!r}; give each card its own suit, as in JS or R7, "
        "and write a Jester as jester"
    )
