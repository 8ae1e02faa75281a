"""A position as a person types it.

The engine plays the typed moves at a table where each seat holds only the cards that it is known
to have been dealt. No hand is invented, and the view is the one that a real game would give.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from wizard_env import NO_BID, NO_CARD, NO_SUIT, UNDECIDED, Phase, Rules, Tables, View, WizardError
from wizard_env.cards import CARD_NAMES, CARDS, FIRST_BID, FIRST_TRUMP, JESTER, SUIT_OF, WIZARD
from wizard_env.engine.deals import Stack, opening_scores
from wizard_env.games.base.game import TRICKS, VOCABULARY
from wizard_env.names.notation import Notation
from wizard_env.names.vocabulary import clean
from wizard_env.rules import checked_rules, require_feature
from wizard_env.support.arrays import Ints
from wizard_env.support.errors import check_int
from wizard_env.support.text import counted
from wizard_env.tables import tables_on

Cards = str | Sequence[str]
"""Cards as one text, such as "W R13 B2", or as a list of their names."""
Voids = dict[tuple[int, int], str]
"""By seat and suit, the play that first showed that the seat lacks the suit."""

_TRICK_MARKS = ("/", "|")
_PLURALS = {WIZARD: "Wizards", JESTER: "Jesters"}
_suit_word = VOCABULARY.suits.word
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")


class _TypedCards(NamedTuple):
    """What was typed, as numbers. Nothing says yet that it can happen in a game."""

    hand: list[int]
    shown: list[int]
    plays: list[int]
    turned: int | None
    trump: int | None
    notation: Notation


def position(
    hand: Cards,
    *,
    trump: str | None = None,
    turned: str | None = None,
    bids: Sequence[int | None] = (),
    plays: Cards = "",
    scores: Sequence[int] | None = None,
    round: int | None = None,
    shown: Cards = "",
    rules: Rules | None = None,
) -> View:
    """Builds a position of the base game from what one player knows, for `advise`.

    Seats are numbered in the order of the bids: seat 0 sits at the dealer's left, and the last
    seat deals. Cards and suits have their colour names, in English or German, or their American
    ones, such as "AS", "10h" and "spades". `advise` answers in the names of the same deck.

    Args:
        hand: The cards that the player who is now to act still holds, such as "W R13 B2".
        trump: The trump suit, such as "R", "red" or "none". Give this, `turned`, or both, unless
            the round deals every card.
        turned: The face-up card. By default it is a card of middle rank in the trump suit.
        bids: The bids so far, in order. None stands for one that the rules keep secret.
        plays: All the cards played in this round, in order, such as "G3 G9 W". A "/" may end
            each trick.
        scores: Each seat's total before this round. By default they are all 0.
        round: The round's number, from 1. By default it is the first that has this hand size.
        shown: In a one-card round with clairvoyance, the cards that the others hold, by seat.
            The `hand` is then empty until all have bid.
        rules: The rules, with the number of players. By default they are `Rules()`.

    Returns:
        The view of the seat that acts next, with a blank score sheet. If a Wizard is turned, the
        dealer names trump and no `trump` is given, it is the view of the dealer, who is to do so.
    """
    rules = checked_rules(rules)
    require_feature(rules, "determinization", "advice")
    typed = _read_cards(hand, shown, plays, turned, trump, rules.players)
    made, totals = _as_list("bids", bids), _totals(scores, rules)
    with typed.notation.in_errors():
        view = _view(typed, made, totals, round, rules)
    view.notation = typed.notation
    return view


def _as_list(name: str, numbers: Any) -> list[Any]:
    if np.ndim(numbers) != 1:
        raise WizardError(f"{name} are a list of numbers, in bidding order, not {numbers!r}")
    return list(numbers)


def _totals(scores: Sequence[int] | None, rules: Rules) -> list[int]:
    totals = [0] * rules.players if scores is None else _as_list("scores", scores)
    if len(totals) != rules.players:
        raise WizardError(
            f"{rules.players} players have {rules.players} scores, not {len(totals)}; "
            "give them in bidding order, from the dealer's left"
        )
    return opening_scores({"scores": totals}, rules)


def _view(
    typed: _TypedCards, bids: list[int | None], totals: list[int], number: int | None, rules: Rules
) -> View:
    unseen = _unseen_cards(typed, rules)
    size, number = _hand_size_and_round(typed, number, rules)
    _check_bids(bids, typed, size, rules.players)
    turned = _turned_card(typed, unseen, size, rules)
    # Of this view, only the round's number, the totals and the blank score sheet are used.
    sheet = Tables(1, rules, rounds=number, scores=[totals]).view()

    # Who played a card depends on who won the tricks before it, and so on trump.
    known = np.zeros((rules.players, CARDS), np.int8)  # [seat, card]
    start = _open_round(sheet, known, size, turned, typed.trump).view()
    naming = start.phase[0] == Phase.TRUMP
    if naming and bids:
        raise WizardError("bids come after the dealer names trump; give the trump too")
    seat, voids = _follow_plays(typed.plays, start.trump[0], known)
    if len(bids) < rules.players:
        seat = start.dealer[0] if naming else len(bids)
    for card in typed.hand:
        if earlier := voids.get((seat, SUIT_OF[card])):
            raise WizardError(
                f"the hand cannot hold {CARD_NAMES[card]}: it belongs to {_seat_name(seat)}, who "
                f"is to play, and whose {earlier} showed that it has no {_suit_word(SUIT_OF[card])}"
            )

    np.add.at(known[seat], typed.hand, 1)
    room = size - known.sum(1)  # [seat] for the cards that the player has not seen
    known[_shown_seats(typed, seat, size, len(bids), rules), typed.shown] = 1
    tables = _open_round(sheet, known, size, turned, typed.trump)
    _make_bids(tables, bids)
    for card in typed.plays:
        tables.step([card])

    view = tables.view()
    for bidder, bid in enumerate(bids):
        if bid is None and view.bids[0, bidder] != NO_BID:
            name = _seat_name(bidder)
            raise WizardError(f"give the bid of {name}: it is no secret to seat {seat}, who acts")
    _check_room(voids, view.unseen[0], room)
    return view


def _hand_size_and_round(typed: _TypedCards, number: int | None, rules: Rules) -> tuple[int, int]:
    """The hand has lost one card to each finished trick, and none to the trick in progress."""
    held, players, sizes = len(typed.hand), rules.players, rules.hand_sizes
    if not held and not typed.shown:
        blind = "; if clairvoyance hides it, give the others' cards as shown" * rules.clairvoyance
        raise WizardError(f"the hand has no cards{blind}")
    size = max(held, 1) + len(typed.plays) // players
    most, limit = rules.largest_hand, f"{players} players hold at most {rules.largest_hand} each"
    if number is not None:
        most = sizes[check_int("the round", number, 1, len(sizes)) - 1]
        limit = f"round {number} deals {most} each"
    elif rules.schedule == "maximus":
        raise WizardError("under Maximus trump depends on the round, so give its number")

    if held > most:
        raise WizardError(f"{held} cards are too many: {limit}")
    if size > most:
        trick = most - max(held, 1) + 1
        raise WizardError(
            f"{CARD_NAMES[typed.plays[trick * players - 1]]} ends trick {trick}, so a hand that "
            f"still has {counted(held, 'card')} was dealt too many: {limit}"
        )
    # Bids may be tried on a hand of any size, but a round in play is one of the schedule's.
    if (number is not None and size < most) or (typed.plays and size not in sizes):
        raise WizardError(
            f"{counted(held, 'card')} in the hand and {counted(size - held, 'finished trick')} "
            f"make a hand size of {size}, but {limit if number else 'no round deals that many'}"
        )
    return size, number or (sizes.index(size) + 1 if size in sizes else 1)


def _check_bids(bids: list[int | None], typed: _TypedCards, size: int, players: int) -> None:
    if len(bids) > players:
        raise WizardError(
            f"{len(bids)} bids are too many for {players} players; --players sets their number"
        )
    if typed.plays and len(bids) < players:
        raise WizardError(
            f"{CARD_NAMES[typed.plays[0]]} in trick 1 is played after all {players} have bid, "
            f"so give {players} bids, not {len(bids)}"
        )
    for bid in bids:
        if bid is not None and check_int("a bid", bid, 0) > size:
            raise WizardError(f"a bid of {bid} is above the hand size, {size}")


def _turned_card(typed: _TypedCards, unseen: Ints, size: int, rules: Rules) -> int:
    """The face-up card, or NO_CARD if all are dealt. One that was not typed is among `unseen`."""
    if size * rules.players == rules.deck_size:
        if typed.turned is not None:
            raise WizardError("this round deals every card, so none is turned")
        return NO_CARD
    if typed.turned is not None:
        return typed.turned
    if (suit := typed.trump) is None:
        raise WizardError("give the trump, such as red or none, or the turned card")
    cards = [JESTER] if suit == NO_SUIT else np.flatnonzero(SUIT_OF[:CARDS] == suit).tolist()
    if free := [card for card in cards if unseen[card]]:
        return free[len(free) // 2]
    if unseen[WIZARD] and (suit == NO_SUIT) == (rules.turned_wizard == "no_trump"):
        return WIZARD
    raise WizardError(f"no card is left whose turning would make trump {_suit_word(suit)}")


def _open_round(sheet: View, known: Ints, size: int, turned: int, trump: int | None) -> Tables:
    """A table whose seats hold the `[seat, card]` `known` cards, with `trump` named if given."""
    rules = sheet.rules
    dealer, sizes, cards = np.array([[rules.players - 1], [size], [turned]])
    stack = Stack.of_rounds(rules, sheet.round, dealer, sizes, known[None], cards)
    tables = tables_on(stack, sheet.scores, noise_keys=[0])
    if trump is None:
        return tables
    if tables.phase[0] == Phase.TRUMP:
        if trump == NO_SUIT:
            raise WizardError("after a turned Wizard the dealer names a suit, so trump is not none")
        tables.step([FIRST_TRUMP + trump])
    if trump != (actual := tables.view().trump[0]):
        cause = f"after a turned {CARD_NAMES[turned]}"
        if turned == NO_CARD:
            cause = f"in round {sheet.round[0]}, which deals every card"
        raise WizardError(f"trump is {_suit_word(actual)} {cause}, not {_suit_word(trump)}")
    return tables


def _shown_seats(typed: _TypedCards, seat: int, size: int, bids: int, rules: Rules) -> list[int]:
    """The seats whose cards clairvoyance shows to `seat`, after that many `bids`."""
    if not (rules.clairvoyance and size == 1):
        if typed.shown:
            raise WizardError("the others' cards are shown only in clairvoyance's one-card round")
        return []
    if bool(typed.hand) != (bids == rules.players):
        raise WizardError(
            "clairvoyance hides your card until all have bid: before that, give only the "
            "others' cards, as shown, and after it your hand too"
        )
    seats = [other for other in range(len(typed.plays), rules.players) if other != seat]
    if len(typed.shown) != len(seats):
        raise WizardError(
            f"clairvoyance shows {counted(len(seats), 'card')} in the others' hands, "
            f"not {len(typed.shown)}; give them as shown, in bidding order"
        )
    return seats


def _make_bids(tables: Tables, bids: list[int | None]) -> None:
    for bid in bids:
        legal = tables.mask()[0]
        # Any legal bid stands in for a secret one, which the view will not show.
        action = legal.argmax() if bid is None else FIRST_BID + bid
        if not legal[action]:
            raise WizardError(
                f"the dealer may not bid {bid}: the bids would add up to the hand size, "
                f"which dealer_bid={tables.rules.dealer_bid!r} forbids here"
            )
        tables.step([action])


def _read_cards(
    hand: Cards, shown: Cards, plays: Cards, turned: str | None, trump: str | None, players: int
) -> _TypedCards:
    """Reads the arguments of `position` that have these names."""
    hand_names = _names(hand)
    shown_names, play_names = (_names(cards, may_be_sorted=False) for cards in (shown, plays))
    turned_names = [] if turned is None else _names(turned)
    if turned is not None and len(turned_names) != 1:
        raise WizardError(f"one card is turned, not {turned!r}")
    if hand_names == ["?"]:  # as the table shows a card that clairvoyance hides
        hand_names = []

    groups = hand_names, shown_names, turned_names
    held, others, face_up = (list(map(VOCABULARY.card_number, names)) for names in groups)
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
    return _TypedCards(held, others, played, face_up[0] if face_up else None, suit, notation)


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


def _seat_name(seat: int) -> str:
    """A seat in words that someone at a real table can place."""
    return f"seat {seat} (the {_ORDINALS[seat]} to bid)"


def _unseen_cards(typed: _TypedCards, rules: Rules) -> Ints:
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


def _follow_plays(cards: list[int], trump: int, played: Ints) -> tuple[int, Voids]:
    """Enters the `cards` in `[seat, card]` `played`. Returns who plays next, and the voids."""
    players, seat, voids = len(played), 0, Voids()
    for index, card in enumerate(cards):
        trick, turn = divmod(index, players)
        if turn == 0:
            follow, best, winner = UNDECIDED, NO_CARD, seat
        play = f"{CARD_NAMES[card]} in trick {trick + 1}"
        if earlier := voids.get((seat, SUIT_OF[card])):
            raise WizardError(
                f"{_seat_name(seat)} cannot play {play}: its {earlier} "
                f"showed that it has no {_suit_word(SUIT_OF[card])}"
            )
        played[seat, card] += 1
        if TRICKS.shows_void[follow, card]:
            voids.setdefault((seat, follow), play)
        if TRICKS.takes_lead[best, trump, card]:
            best, winner = card, seat
        follow = int(TRICKS.follow_after[follow, card])
        seat = winner if turn == players - 1 else (seat + 1) % players
    return seat, voids


def _check_room(voids: Voids, unseen: Ints, room: Ints) -> None:
    """Refuses the first void that leaves the `[card]` `unseen` no way to fill each `[seat]` `room`.

    By Hall's marriage theorem there is a way, unless the seats that lack all of some set of suits
    need more cards than there are outside those suits.
    """
    sets = np.array(list(product([False, True], repeat=NO_SUIT)))  # [set, suit]
    outside = unseen.sum() - sets @ np.bincount(SUIT_OF[:CARDS], unseen)[:NO_SUIT]
    lacks = np.zeros((len(room), NO_SUIT), np.bool_)
    for (seat, suit), play in voids.items():
        lacks[seat, suit] = True
        if ((lacks >= sets[:, None]).all(-1) @ room > outside).any():
            raise WizardError(
                f"no deal fits {play}: if {_seat_name(seat)} has no "
                f"{_suit_word(suit)}, too few unseen cards are left to fill the hands"
            )
