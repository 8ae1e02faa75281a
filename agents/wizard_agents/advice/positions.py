"""A position as a person types it."""

from collections.abc import Sequence

import numpy as np

from wizard_env import NO_SUIT, Phase, Rules, Tables, View, WizardError
from wizard_env.cards import (
    CARD_NAMES,
    CARDS,
    FIRST_BID,
    FIRST_TRUMP,
    JESTER,
    SUIT_OF,
    WIZARD,
)
from wizard_env.games.base.cards import VOCABULARY
from wizard_env.rules import checked_rules, require_feature
from wizard_env.support.arrays import Ints
from wizard_env.support.checks import check_int


def position(
    hand: str,
    *,
    trump: str | None = None,
    turned: str | None = None,
    bids: Sequence[int] = (),
    rules: Rules | None = None,
) -> View:
    """Builds a bidding position of the base game from text, for `advise`.

    Args:
        hand: The seat's cards, such as "W R13 B2". Their number is the round's hand size.
        trump: The trump suit, such as "R", "red" or "none". Give this, `turned`, or both, unless
            the round deals every card.
        turned: The face-up card. By default it is a card of middle rank in the trump suit.
        bids: The bids made before this seat's, in order.
        rules: The rules, with the number of players. By default they are `Rules()`.

    Returns:
        The view of the seat that bids next, with all scores at 0. If a Wizard is turned, the
        dealer names trump and no `trump` is given, it is the view of the dealer, who is to do so.
    """
    rules = checked_rules(rules)
    require_feature(rules, "determinization", "advice")
    held = np.bincount(VOCABULARY.read_cards(hand), minlength=CARDS)
    size, players = int(held.sum()), rules.players
    _check_hand(held, rules)
    if rules.schedule == "maximus" or (rules.clairvoyance and size == 1):
        raise WizardError("a typed hand says too little for Maximus or clairvoyance; use a record")
    if len(bids) >= players:
        raise WizardError(f"{len(bids)} bids are too many: at most {players - 1} come before yours")
    for bid in bids:
        if check_int("a bid", bid, 0) > size:
            raise WizardError(f"a bid of {bid} is above the hand size, {size}")

    suit = None if trump is None else VOCABULARY.read_trump(trump)
    rest = rules.deck - held
    card = _turned_card(turned, suit, rest, rules, size)
    naming = card == WIZARD and suit is None and rules.turned_wizard == "dealer_names"
    if naming and bids:
        raise WizardError("bids come after the dealer names trump; give the trump too")

    # The other hands are placeholders, which no view shows.
    others = VOCABULARY.card_names(rest - (np.arange(CARDS) == card))
    hands = [others[k * size : (k + 1) * size] for k in range(players - 1)]
    hands.insert(players - 1 if naming else len(bids), VOCABULARY.card_names(held))
    name = None if card is None else CARD_NAMES[card]
    tables = Tables.from_deals([{"dealer": players - 1, "hands": hands, "turned": name}], rules)
    if tables.phase[0] == Phase.TRUMP and suit not in (None, NO_SUIT):
        tables.step([FIRST_TRUMP + suit])
    if suit not in (None, actual := tables.view().trump[0]):
        cause = f"a turned {name}" if name else "a round that deals every card"
        raise WizardError(f"trump is {VOCABULARY.suits.word(actual)} after {cause}, not {trump!r}")
    for bid in bids:
        tables.step([FIRST_BID + bid])
    return tables.view()


def _check_hand(held: Ints, rules: Rules) -> None:
    if not held.any():
        raise WizardError("the hand has no cards")
    for card in (held > rules.deck).nonzero()[0].tolist():
        name = {WIZARD: "Wizards", JESTER: "Jesters"}.get(card, f"of {CARD_NAMES[card]}")
        raise WizardError(f"the hand has {held[card]} {name}, and the deck has {rules.deck[card]}")
    if held.sum() > rules.largest_hand:
        raise WizardError(
            f"{held.sum()} cards are too many: {rules.players} players hold "
            f"at most {rules.largest_hand} each"
        )


def _turned_card(
    text: str | None, suit: int | None, rest: Ints, rules: Rules, size: int
) -> int | None:
    """The face-up card, or None if all are dealt. `rest` is the `[card]` deck without the hand."""
    if size * rules.players == rules.deck_size:
        if text is not None:
            raise WizardError("this round deals every card, so none is turned")
        return None
    if text is not None:
        if len(cards := VOCABULARY.read_cards(text)) != 1:
            raise WizardError(f"one card is turned, not {text!r}")
        if not rest[cards[0]]:
            raise WizardError(f"{CARD_NAMES[cards[0]]} cannot be turned: the deck has none left")
        return cards[0]
    if suit is None:
        raise WizardError("give the trump, such as red or none, or the turned card")
    cards = [JESTER] if suit == NO_SUIT else np.flatnonzero(SUIT_OF[:CARDS] == suit).tolist()
    if free := [card for card in cards if rest[card]]:
        return free[len(free) // 2]
    if rest[WIZARD] and (suit == NO_SUIT) == (rules.turned_wizard == "no_trump"):
        return WIZARD
    raise WizardError(
        f"no card is left whose turning would make trump {VOCABULARY.suits.word(suit)}"
    )
