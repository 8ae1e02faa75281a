"""What follows from the cards that a player has seen, and whether they can all have been seen."""

from collections import defaultdict
from itertools import product
from typing import NamedTuple

import numpy as np

from wizard_agents.advice.typed_cards import TypedCards
from wizard_env import NO_CARD, UNDECIDED, Rules, View, WizardError
from wizard_env.cards import CARD_NAMES, CARDS, JESTER, SUIT_OF, SUIT_WORDS, SUITS, WIZARD
from wizard_env.games.base.tricks import TRICKS
from wizard_env.support.arrays import Bools, Ints

_PLURALS = {WIZARD: "Wizards", JESTER: "Jesters"}
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")


class Play(NamedTuple):
    """One played card. Seat 0 leads the first trick."""

    card: int
    seat: int
    trick: int  # from 1
    void: int | None  # the suit that its player thereby failed to follow

    def __str__(self) -> str:
        return f"{CARD_NAMES[self.card]} in trick {self.trick}"


def seat_name(seat: int) -> str:
    """A seat in words that someone at a real table can place."""
    return f"seat {seat} (the {_ORDINALS[seat]} to bid)"


def unseen_cards(typed: TypedCards, rules: Rules) -> Ints:
    """[card] the copies that were not typed. A card that is seen too often is refused."""
    deck, held = rules.deck, np.bincount(typed.hand, minlength=CARDS)
    for card in (held > deck).nonzero()[0].tolist():
        name = _PLURALS.get(card, f"of {CARD_NAMES[card]}")
        raise WizardError(f"the hand has {held[card]} {name}, and the deck has {deck[card]}")

    sightings = [
        *((card, "in the hand") for card in typed.hand),
        *((card, "among the shown cards") for card in typed.shown),
        *((card, "as the turned card") for card in [typed.turned] if card is not None),
        *((card, f"in trick {k // rules.players + 1}") for k, card in enumerate(typed.plays)),
    ]
    places = defaultdict(list)
    for card, place in sightings:
        places[card].append(place)
        if len(places[card]) > deck[card]:
            raise WizardError(_seen_too_often(card, places[card], deck[card]))
    return deck - np.bincount([card for card, _ in sightings], minlength=CARDS)


def _seen_too_often(card: int, places: list[str], copies: int) -> str:
    name, first, last = CARD_NAMES[card], places[0], places[-1]
    if not copies:
        return f"{name} is seen {last}, but this deck has no such card"
    if copies > 1:
        return f"{name} {last} is one too many: the deck has {copies} {_PLURALS[card]}"
    if first == last:
        return f"{name} is seen twice {last}"
    played_too = first == "in the hand" and last.startswith("in trick")
    advice = "; the hand is the cards that are still held" * played_too
    return f"{name} is seen twice: {first} and {last}{advice}"


def assign_seats(cards: list[int], trump: int, players: int) -> tuple[list[Play], int]:
    """Works out who played each of the `cards`. Returns the plays, and the seat that plays next."""
    plays, seat = list[Play](), 0
    for start in range(0, len(cards), players):
        trick = cards[start : start + players]
        follow, best, winner = UNDECIDED, NO_CARD, seat
        for card in trick:
            void = follow if TRICKS.shows_void[follow, card] else None
            plays.append(Play(card, seat, start // players + 1, void))
            if TRICKS.takes_lead[best, trump, card]:
                best, winner = card, seat
            follow, seat = int(TRICKS.follow_after[follow, card]), (seat + 1) % players
        if len(trick) == players:
            seat = winner
    return plays, seat


def check_following(plays: list[Play], hand: list[int], seat: int) -> None:
    """Refuses a card of a suit that its holder has shown to lack. `seat` holds the `hand`."""
    voids: dict[tuple[int, int], Play] = {}  # by seat and suit, the first play that showed it
    for play in plays:
        if earlier := voids.get((play.seat, SUIT_OF[play.card])):
            raise WizardError(
                f"{seat_name(play.seat)} cannot play {play}: its {earlier} "
                f"showed that it has no {SUIT_WORDS[SUIT_OF[play.card]]}"
            )
        if play.void is not None:
            voids.setdefault((play.seat, play.void), play)
    for card in hand:
        if earlier := voids.get((seat, SUIT_OF[card])):
            raise WizardError(
                f"the hand cannot hold {CARD_NAMES[card]}: it belongs to {seat_name(seat)}, who "
                f"is to play, and whose {earlier} showed that it has no {SUIT_WORDS[SUIT_OF[card]]}"
            )


def check_room(plays: list[Play], view: View) -> None:
    """Refuses the first play whose void leaves no way to fill the other hands of a single view."""
    players = view.rules.players
    room = view.hand_size[0] - np.bincount([play.seat for play in plays], minlength=players)
    room[view.seat[0]] = 0
    voids = np.zeros((players, len(SUITS)), np.bool_)
    for play in plays:
        if play.void is not None:
            voids[play.seat, play.void] = True
            if not _can_be_dealt(view.unseen[0], voids, room):
                raise WizardError(
                    f"no deal fits {play}: if {seat_name(play.seat)} has no "
                    f"{SUIT_WORDS[play.void]}, too few unseen cards are left to fill the hands"
                )


def _can_be_dealt(unseen: Ints, voids: Bools, room: Ints) -> bool:
    """Whether `[card]` `unseen` cards can fill each `[seat]` `room` around `[seat, suit]` `voids`.

    By Hall's marriage theorem they can, unless the seats that lack all of some set of suits need
    more cards than there are outside those suits.
    """
    sets = np.array(list(product([False, True], repeat=len(SUITS))))  # [set, suit]
    needed = (voids[None] >= sets[:, None]).all(-1) @ room
    by_suit = np.bincount(SUIT_OF[:CARDS], unseen)[: len(SUITS)]
    return bool((needed <= unseen.sum() - sets @ by_suit).all())
