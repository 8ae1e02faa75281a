"""Reading the cards and the trump of a typed position."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from wizard_env import WizardError
from wizard_env.games.base.cards import VOCABULARY
from wizard_env.notation import Notation
from wizard_env.support.text import counted
from wizard_env.vocabulary import clean

Cards = str | Sequence[str]
"""Cards as one text, such as "W R13 B2", or as a list of their names."""

_TRICK_MARKS = ("/", "|")


class TypedCards(NamedTuple):
    """What was typed, as numbers. Nothing says yet that it can happen in a game."""

    hand: list[int]
    shown: list[int]
    plays: list[int]
    turned: int | None
    trump: int | None
    notation: Notation


def read_cards(
    hand: Cards, shown: Cards, plays: Cards, turned: str | None, trump: str | None, players: int
) -> TypedCards:
    """Reads the arguments of `position` that have these names."""
    hand_names = _names(hand)
    shown_names, play_names = (_names(cards, may_be_sorted=False) for cards in (shown, plays))
    turned_names = [] if turned is None else _names(turned)
    if turned is not None and len(turned_names) != 1:
        raise WizardError(f"one card is turned, not {turned!r}")
    if hand_names == ["?"]:  # as the table shows a card that clairvoyance hides
        hand_names = []

    held, others, face_up = (
        list(map(VOCABULARY.card_number, names))
        for names in (hand_names, shown_names, turned_names)
    )
    play_names = _without_trick_marks(play_names, players)
    played = []
    for index, name in enumerate(play_names):
        try:
            played.append(VOCABULARY.card_number(name))
        except WizardError as error:
            raise WizardError(f"in trick {index // players + 1}, {error}") from None
    suit = None if trump is None else VOCABULARY.read_trump(trump)
    names = [*hand_names, *shown_names, *play_names, *turned_names, *filter(None, [trump])]
    notation = VOCABULARY.notation(names)
    return TypedCards(held, others, played, face_up[0] if face_up else None, suit, notation)


def _names(cards: Cards, may_be_sorted: bool = True) -> list[str]:
    texts: Sequence[Any] = cards if isinstance(cards, list | tuple) else [cards]
    return VOCABULARY.split_cards("; ".join(map(clean, texts)), may_be_sorted)


def _without_trick_marks(names: list[str], players: int) -> list[str]:
    """The cards among `names`. A mark that comes too early or late gives away a slip in typing."""
    tricks: list[list[str]] = [[]]
    for name in names:
        if name not in _TRICK_MARKS:
            tricks[-1].append(name)
        elif tricks[-1]:
            tricks.append([])
    # Without any mark, or with one after every card, the text does not say where tricks end.
    if len(tricks) > 1 and max(map(len, tricks)) > 1:
        for number, trick in enumerate(tricks, 1):
            if len(trick) > players or (len(trick) < players and number < len(tricks)):
                raise WizardError(
                    f"trick {number} has {counted(len(trick), 'card')} for {players} players: "
                    f"{' '.join(trick)!r}"
                )
    return [name for trick in tricks for name in trick]
