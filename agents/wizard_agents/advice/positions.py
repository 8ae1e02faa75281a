"""A position as a person types it.

The engine plays the typed moves at a table where each seat holds only the cards that it is known
to have been dealt. No hand is invented, and the view is the one that a real game would give.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wizard_agents.advice import seen_cards
from wizard_agents.advice.typed_cards import Cards, TypedCards, read_cards
from wizard_env import NO_BID, NO_CARD, NO_SUIT, Phase, Rules, Tables, View, WizardError
from wizard_env.cards import CARD_NAMES, CARDS, FIRST_BID, FIRST_TRUMP, JESTER, SUIT_OF, WIZARD
from wizard_env.engine.deals import Dealt, hand_format, opening_scores
from wizard_env.rules import checked_rules, require_feature
from wizard_env.support.arrays import Ints
from wizard_env.support.checks import check_int
from wizard_env.support.text import counted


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
    typed = read_cards(hand, shown, plays, turned, trump, rules.players)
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
    typed: TypedCards, bids: list[int | None], totals: list[int], number: int | None, rules: Rules
) -> View:
    unseen = seen_cards.unseen_cards(typed, rules)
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
    plays, seat = seen_cards.assign_seats(typed.plays, start.trump[0], rules.players)
    if len(bids) < rules.players:
        seat = start.dealer[0] if naming else len(bids)
    seen_cards.check_following(plays, typed.hand, seat)

    np.add.at(known[seat], typed.hand, 1)
    known[_shown_seats(typed, seat, size, len(bids), rules), typed.shown] = 1
    for play in plays:
        known[play.seat, play.card] += 1
    tables = _open_round(sheet, known, size, turned, typed.trump)
    _make_bids(tables, bids)
    for card in typed.plays:
        tables.step([card])

    view = tables.view()
    for bidder, bid in enumerate(bids):
        if bid is None and view.bids[0, bidder] != NO_BID:
            name = seen_cards.seat_name(bidder)
            raise WizardError(f"give the bid of {name}: it is no secret to seat {seat}, who acts")
    seen_cards.check_room(plays, view)
    return view


def _hand_size_and_round(typed: TypedCards, number: int | None, rules: Rules) -> tuple[int, int]:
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


def _check_bids(bids: list[int | None], typed: TypedCards, size: int, players: int) -> None:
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


def _turned_card(typed: TypedCards, unseen: Ints, size: int, rules: Rules) -> int:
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
    raise WizardError(
        f"no card is left whose turning would make trump {rules.vocabulary.suits.word(suit)}"
    )


def _open_round(sheet: View, known: Ints, size: int, turned: int, trump: int | None) -> Tables:
    """A table whose seats hold the `[seat, card]` `known` cards, with `trump` named if given."""
    rules = sheet.rules
    dealt = Dealt(
        dealer=np.array([rules.players - 1]),
        hand_size=np.array([size]),
        hands=hand_format(rules).pack(known[None]),
        turned=np.array([turned]),
        reserve=np.zeros((1, 0), np.int64),
    )
    tables = Tables.from_view(sheet, np.array([0]), dealt, noise_keys=[0])
    if trump is None:
        return tables
    if tables.phase[0] == Phase.TRUMP:
        if trump == NO_SUIT:
            raise WizardError("after a turned Wizard the dealer names a suit, so trump is not none")
        tables.step([FIRST_TRUMP + trump])
    if trump != (actual := tables.view().trump[0]):
        word, cause = rules.vocabulary.suits.word, f"after a turned {CARD_NAMES[turned]}"
        if turned == NO_CARD:
            cause = f"in round {sheet.round[0]}, which deals every card"
        raise WizardError(f"trump is {word(actual)} {cause}, not {word(trump)}")
    return tables


def _shown_seats(typed: TypedCards, seat: int, size: int, bids: int, rules: Rules) -> list[int]:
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
