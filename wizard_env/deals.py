"""Where the cards come from: a seeded shuffle, or deals that the user gives."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from wizard_env import editions, streams
from wizard_env._types import Ints
from wizard_env.anniversary.cards import needs_spare
from wizard_env.cards import NO_CARD
from wizard_env.errors import WizardError, check_choice, check_int
from wizard_env.packing import packing
from wizard_env.rules import Rules

KEYS = ("round", "dealer", "hands", "turned", "spare")


class Dealt(NamedTuple):
    """One round's cards for some tables."""

    dealer: Ints  # [table]
    hand_size: Ints  # [table]
    hands: Ints  # [table, seat, ...] in the game's packing
    turned: Ints  # [table] a card, or NO_CARD
    spare: Ints  # [table] the card under it, in rules that may turn a second one; else NO_CARD


class DealSource(Protocol):
    def deal(self, games: Ints, rounds: Ints) -> Dealt: ...


class Shuffler:
    """Deals that depend only on the key, the game number and the round."""

    def __init__(self, rules: Rules, key: int) -> None:
        self._players, self._pile = rules.players, rules.largest_hand
        self._hand_sizes = np.array(rules.hand_sizes)
        self._packing, self._key = packing(rules), key
        self._turns, self._spares = _turns_a_card(rules), needs_spare(_whole_deck(rules))

    def deal(self, games: Ints, rounds: Ints) -> Dealt:
        players, pile, cards = self._players, self._pile, self._packing.cards
        game_keys = streams.draw(self._key, games)
        first_dealer = (game_keys % players).astype(np.int64)
        order = streams.permutations(streams.draw(game_keys, rounds), len(cards))
        hand_size = self._hand_sizes[rounds - 1]

        # Seat s takes its cards from the top of the s-th equal pile of the shuffled deck. The
        # turned card is the deck's last, which is undealt whenever any card is.
        piles = order[:, : players * pile].reshape(-1, players, pile)[..., : hand_size.max()]
        turns = self._turns & (hand_size * players < len(cards))
        return Dealt(
            dealer=(first_dealer + rounds - 1) % players,
            hand_size=hand_size,
            hands=self._packing.gather(piles, np.arange(piles.shape[-1]) < hand_size[:, None]),
            turned=np.where(turns, cards[order[:, -1]], NO_CARD),
            spare=np.where(self._spares, cards[order[:, -2]], NO_CARD),
        )


def _turns_a_card(rules: Rules) -> bool:
    return rules.family != "extreme"


def _whole_deck(rules: Rules) -> list[str]:
    return rules.vocabulary.card_names(rules.deck)


@dataclass(frozen=True)
class Deal:
    """One round's cards by name, checked against the rules by `parse`."""

    dealer: int
    hands: tuple[tuple[str, ...], ...]
    """The cards of each seat."""
    turned: str | None
    round: int
    """Its number in the schedule, from 1."""
    spare: str | None = None
    """The undealt card under the turned one, where the rules may turn that too."""

    @classmethod
    def parse(cls, deal: Mapping[str, Any], rules: Rules) -> Self:
        if not isinstance(deal, Mapping):
            raise WizardError(f"a deal is a dict of dealer, hands and turned, not {deal!r}")
        for key in deal:
            check_choice("key of a deal", key, (*KEYS, "scores"))
        dealer = check_int("the deal's dealer", deal.get("dealer"), 0, rules.players - 1)
        held = _parse_hands(deal.get("hands"), rules)
        names = rules.vocabulary
        turned, spare = (
            None if deal.get(key) is None else names.cards[names.card_number(deal[key])]
            for key in ("turned", "spare")
        )
        _check_deck(held, turned, spare, rules)

        size, sizes = len(held[0]), rules.hand_sizes
        usual = sizes.index(size) + 1 if size in sizes else 1
        number = check_int("the deal's round", deal.get("round", usual), 1, len(sizes))
        if ("round" in deal or rules.schedule == "maximus") and sizes[number - 1] != size:
            raise WizardError(f"round {number} deals {sizes[number - 1]} cards each, not {size}")
        return cls(dealer, held, turned, number, spare)


def _parse_hands(given: Any, rules: Rules) -> tuple[tuple[str, ...], ...]:
    if not isinstance(given, list | tuple) or not all(isinstance(h, list | tuple) for h in given):
        raise WizardError("a deal's hands are a list of cards for each seat, like [['R7'], ...]")
    if len(given) != rules.players:
        raise WizardError(f"the deal has {len(given)} hands for {rules.players} players")
    sizes = [len(hand) for hand in given]
    if len(set(sizes)) > 1 or not sizes[0]:
        raise WizardError(f"every hand needs the same number of cards, at least one, not {sizes}")
    names = rules.vocabulary
    return tuple(tuple(names.cards[c] for c in sorted(map(names.card_number, h))) for h in given)


def _check_deck(
    held: Sequence[Sequence[str]], turned: str | None, spare: str | None, rules: Rules
) -> None:
    cards, deck = [card for hand in held for card in hand], rules.deck.tolist()
    for card, count in Counter(filter(None, [*cards, turned, spare])).items():
        if count > (copies := deck[rules.vocabulary.card_number(card)]):
            whole = "the deck" if rules.family == "base" else editions.title(rules)
            raise WizardError(f"the deal has {count} of {card}, and {whole} has {copies}")
    if len(held[0]) > rules.largest_hand:
        raise WizardError(f"a hand has at most {rules.largest_hand} cards, not {len(held[0])}")
    if not _turns_a_card(rules):
        if turned or spare:
            raise WizardError("this game turns no card")
    elif turned is None and len(cards) < rules.deck_size:
        raise WizardError("the deal leaves cards undealt, so it needs a turned card")
    elif spare is None and needs_spare([*cards, turned]):
        raise WizardError("a second card may be turned in this deal; give it as its spare")


def name_deals(dealt: Dealt, rounds: Ints, rules: Rules) -> list[Deal]:
    names, counts = rules.vocabulary, packing(rules).unpack(dealt.hands)
    return [
        Deal(
            int(dealer),
            tuple(tuple(names.card_names(hand)) for hand in held),
            names.card_name(turned),
            int(number),
            names.card_name(spare),
        )
        for dealer, _, _, turned, spare, held, number in zip(*dealt, counts, rounds, strict=True)
    ]


class Stack:
    """Given deals. A game's rounds lie together, and `starts[game] + round` finds one."""

    def __init__(self, dealt: Dealt, starts: Ints) -> None:
        self._dealt, self._starts = dealt, starts

    @classmethod
    def of(cls, games: Sequence[Sequence[Deal]], rules: Rules) -> Self:
        deals = [deal for game in games for deal in game]
        number, kinds = rules.vocabulary.card_number, len(rules.deck)
        counts = np.zeros((len(deals), rules.players, kinds), np.int8)
        for held, deal in zip(counts, deals, strict=True):
            for seat, hand in enumerate(deal.hands):
                held[seat] = np.bincount([number(card) for card in hand], minlength=kinds)
        dealt = Dealt(
            dealer=np.array([deal.dealer for deal in deals]),
            hand_size=counts[:, 0].sum(-1),
            hands=packing(rules).pack(counts),
            turned=np.array([number(deal.turned) if deal.turned else NO_CARD for deal in deals]),
            spare=np.array([number(deal.spare) if deal.spare else NO_CARD for deal in deals]),
        )
        first = np.cumsum([0, *map(len, games)])[:-1]
        return cls(dealt, first - [game[0].round for game in games])

    def deal(self, games: Ints, rounds: Ints) -> Dealt:
        return Dealt(*(field[self._starts[games] + rounds] for field in self._dealt))
