"""Where the cards come from: a seeded shuffle, or deals that the user gives."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from wizard_env import hands, streams
from wizard_env._types import Ints
from wizard_env.cards import CARD_NAMES, CARDS, NO_CARD, card_names, card_number
from wizard_env.errors import WizardError, check_choice, check_int
from wizard_env.rules import Rules

MAX_SCORE = 100_000


class Dealt(NamedTuple):
    """One round's cards for some tables."""

    dealer: Ints  # [table]
    hand_size: Ints  # [table]
    hands: Ints  # [table, seat] bit sets
    turned: Ints  # [table] a card, or NO_CARD


class DealSource(Protocol):
    def deal(self, games: Ints, rounds: Ints) -> Dealt: ...


class Shuffler:
    """Deals that depend only on the key, the game number and the round."""

    def __init__(self, rules: Rules, key: int) -> None:
        self._players = rules.players
        self._hand_sizes = np.array(rules.hand_sizes)
        self._cards, self._bits = hands.deck_bits(rules.deck)
        self._key = key

    def deal(self, games: Ints, rounds: Ints) -> Dealt:
        players, size = self._players, len(self._cards)
        game_keys = streams.draw(self._key, games)
        first_dealer = (game_keys % players).astype(np.int64)
        order = streams.permutations(streams.draw(game_keys, rounds), size)
        hand_size = self._hand_sizes[rounds - 1]

        # Seat s takes its cards from the top of the s-th equal pile of the shuffled deck. The
        # turned card is the deck's last, which is undealt whenever any card is.
        pile = size // players
        piles = order[:, : players * pile].reshape(-1, players, pile)[..., : hand_size.max()]
        taken = np.arange(piles.shape[-1]) < hand_size[:, None]
        held = np.einsum("tsc,tc->ts", self._bits.take(piles), taken.astype(np.int64))
        return Dealt(
            dealer=(first_dealer + rounds - 1) % players,
            hand_size=hand_size,
            hands=hands.tidy(held),
            turned=np.where(hand_size * players < size, self._cards[order[:, -1]], NO_CARD),
        )


@dataclass(frozen=True)
class Deal:
    """One round's cards by name, checked against the rules by `parse`."""

    dealer: int
    hands: tuple[tuple[str, ...], ...]
    """The cards of each seat."""
    turned: str | None
    round: int
    """Its number in the schedule, from 1."""

    @classmethod
    def parse(cls, deal: Mapping[str, Any], rules: Rules) -> Self:
        if not isinstance(deal, Mapping):
            raise WizardError(f"a deal is a dict of dealer, hands and turned, not {deal!r}")
        for key in deal:
            check_choice("key of a deal", key, ("dealer", "hands", "turned", "round", "scores"))
        dealer = check_int("the deal's dealer", deal.get("dealer"), 0, rules.players - 1)
        held = _parse_hands(deal.get("hands"), rules)
        turned = None if deal.get("turned") is None else CARD_NAMES[card_number(deal["turned"])]
        _check_deck(held, turned, rules)

        size, sizes = len(held[0]), rules.hand_sizes
        usual = sizes.index(size) + 1 if size in sizes else 1
        number = check_int("the deal's round", deal.get("round", usual), 1, len(sizes))
        if ("round" in deal or rules.schedule == "maximus") and sizes[number - 1] != size:
            raise WizardError(f"round {number} deals {sizes[number - 1]} cards each, not {size}")
        return cls(dealer, held, turned, number)


def _parse_hands(given: Any, rules: Rules) -> tuple[tuple[str, ...], ...]:
    if not isinstance(given, list | tuple) or not all(isinstance(h, list | tuple) for h in given):
        raise WizardError("a deal's hands are a list of cards for each seat, like [['R7'], ...]")
    if len(given) != rules.players:
        raise WizardError(f"the deal has {len(given)} hands for {rules.players} players")
    sizes = [len(hand) for hand in given]
    if len(set(sizes)) > 1 or not sizes[0]:
        raise WizardError(f"every hand needs the same number of cards, at least one, not {sizes}")
    return tuple(tuple(CARD_NAMES[c] for c in sorted(map(card_number, hand))) for hand in given)


def _check_deck(held: Sequence[Sequence[str]], turned: str | None, rules: Rules) -> None:
    cards = [card for hand in held for card in hand]
    deck = rules.deck.tolist()
    for card, count in Counter([*cards, turned] if turned else cards).items():
        if count > (copies := deck[card_number(card)]):
            raise WizardError(f"the deal has {count} of {card}, and the deck has {copies}")
    if turned is None and len(cards) < rules.deck_size:
        raise WizardError("the deal leaves cards undealt, so it needs a turned card")


def opening_scores(deal: Mapping[str, Any], rules: Rules) -> list[int]:
    """The totals that a given deal starts from."""
    scores = deal.get("scores", [0] * rules.players)
    if not isinstance(scores, list | tuple) or len(scores) != rules.players:
        raise WizardError(f"a deal's scores are one total for each seat, not {scores!r}")
    totals = [check_int("a score", score, -MAX_SCORE, MAX_SCORE) for score in scores]
    check_scores(np.array(totals))
    return totals


def check_scores(totals: Ints) -> None:
    if (wrong := totals[(totals % 10 != 0) | (np.abs(totals) > MAX_SCORE)]).size:
        raise WizardError(f"a score is a multiple of 10 up to {MAX_SCORE:,}, not {wrong[0]}")


def name_deals(dealt: Dealt, rounds: Ints) -> list[Deal]:
    return [
        Deal(
            int(dealer),
            tuple(tuple(card_names(hand)) for hand in hands.unpack(held)),
            None if turned == NO_CARD else CARD_NAMES[turned],
            int(number),
        )
        for dealer, _, held, turned, number in zip(*dealt, rounds, strict=True)
    ]


class Stack:
    """Given deals. A game's rounds lie together, and `starts[game] + round` finds one."""

    def __init__(self, dealt: Dealt, starts: Ints) -> None:
        self._dealt, self._starts = dealt, starts

    @classmethod
    def of(cls, games: Sequence[Sequence[Deal]], rules: Rules) -> Self:
        deals = [deal for game in games for deal in game]
        counts = np.zeros((len(deals), rules.players, CARDS), np.int8)
        for held, deal in zip(counts, deals, strict=True):
            for seat, hand in enumerate(deal.hands):
                held[seat] = np.bincount([card_number(card) for card in hand], minlength=CARDS)
        dealt = Dealt(
            dealer=np.array([deal.dealer for deal in deals]),
            hand_size=counts[:, 0].sum(-1),
            hands=hands.pack(counts),
            turned=np.array([card_number(d.turned) if d.turned else NO_CARD for d in deals]),
        )
        first = np.cumsum([0, *map(len, games)])[:-1]
        return cls(dealt, first - [game[0].round for game in games])

    def deal(self, games: Ints, rounds: Ints) -> Dealt:
        return Dealt(*(field[self._starts[games] + rounds] for field in self._dealt))
