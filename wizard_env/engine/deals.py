"""Where the cards come from: a seeded shuffle, or deals that the user gives."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from wizard_env.cards import NO_CARD
from wizard_env.engine import rng
from wizard_env.engine.hands import HandFormat
from wizard_env.rules import Rules
from wizard_env.spec import GAMES
from wizard_env.support.arrays import Bools, Ints
from wizard_env.support.checks import check_choice, check_int
from wizard_env.support.errors import WizardError

_HANDS_ARE = "a deal's hands are the cards of each seat, like [['R7', 'W'], ...] or ['R7 W', ...]"


def deal_keys() -> list[str]:
    """The keys that a deal may have, in a record or from a user."""
    return ["round", "dealer", "hands", "turned", *_reserve_keys()]


def _reserve_keys() -> list[str]:
    return [key for game in GAMES.values() for key in game.reserve]


def hand_format(rules: Rules) -> HandFormat:
    """How the game of `rules` stores its hands."""
    return rules.spec.state.hand_format(rules.deck)


def turns_a_card(rules: Rules, hand_size: Ints) -> Bools:
    """Whether a card is turned, for each hand size. None can be when all are dealt."""
    return rules.spec.turns_a_card & (hand_size * rules.players < rules.deck_size)


class Dealt(NamedTuple):
    """One round's cards for some tables."""

    dealer: Ints  # [table]
    hand_size: Ints  # [table]
    hands: Ints  # [table, seat, ...] in the game's hand format
    turned: Ints  # [table] a card, or NO_CARD
    reserve: Ints  # [table, key] the cards under it, for the keys of `GameSpec.reserve`, or NO_CARD


class DealSource(Protocol):
    def deal(self, games: Ints, rounds: Ints) -> Dealt:
        """The cards of these `[table]` game numbers and rounds."""


class Shuffler:
    """Deals that depend only on the key, the game number and the round."""

    def __init__(self, rules: Rules, key: int) -> None:
        self._players, self._pile = rules.players, rules.largest_hand
        self._hand_sizes = np.array(rules.hand_sizes)
        self._format, self._key = hand_format(rules), key
        self._turns = turns_a_card(rules, self._hand_sizes)  # [round]
        self._reserved = len(rules.spec.reserve)
        self._reserves = rules.spec.needs_reserve(rules.vocabulary.card_names(rules.deck))

    def deal(self, games: Ints, rounds: Ints) -> Dealt:
        players, pile, cards = self._players, self._pile, self._format.cards
        game_keys = rng.draw(self._key, games)
        first_dealer = (game_keys % players).astype(np.int64)
        order = rng.permutations(rng.draw(game_keys, rounds), len(cards))
        hand_size = self._hand_sizes[rounds - 1]

        # Seat s takes its cards from the top of the s-th equal pile of the shuffled deck. The
        # turned card is the deck's last, which is undealt whenever any card is.
        piles = order[:, : players * pile].reshape(-1, players, pile)[..., : hand_size.max()]
        return Dealt(
            dealer=(first_dealer + rounds - 1) % players,
            hand_size=hand_size,
            hands=self._format.gather(piles, np.arange(piles.shape[-1]) < hand_size[:, None]),
            turned=np.where(self._turns[rounds - 1], cards[order[:, -1]], NO_CARD),
            reserve=np.where(
                self._reserves, cards[order[:, -2 : -2 - self._reserved : -1]], NO_CARD
            ),
        )


@dataclass(frozen=True)
class Deal:
    """One round's cards by name, checked against the rules by `parse`."""

    dealer: int
    """The dealer's seat."""
    hands: tuple[tuple[str, ...], ...]
    """The cards of each seat."""
    turned: str | None
    """The face-up card, if there is one."""
    round: int
    """Its number in the schedule, from 1."""
    reserve: tuple[tuple[str, str], ...] = ()
    """Further undealt cards that the game may turn, by their keys. Each is an attribute too."""

    def __getattr__(self, key: str) -> str | None:
        if key not in _reserve_keys():
            raise AttributeError(key)
        return dict(self.reserve).get(key)

    def to_dict(self) -> dict[str, Any]:
        """As a record stores it, and as `parse` reads it."""
        named = {key: getattr(self, key) for key in ("round", "dealer", "hands", "turned")}
        return named | dict(self.reserve)

    @classmethod
    def parse(cls, deal: Mapping[str, Any], rules: Rules) -> Self:
        if not isinstance(deal, Mapping):
            raise WizardError(f"a deal is a dict of dealer, hands and turned, not {deal!r}")
        for key in deal:
            check_choice("key of a deal", key, (*deal_keys(), "scores"))
        dealer = check_int("the deal's dealer", deal.get("dealer"), 0, rules.players - 1)
        held = _parse_hands(deal.get("hands"), rules)
        names = rules.vocabulary
        undealt = {
            key: names.cards[names.card_number(deal[key])]
            for key in ("turned", *_reserve_keys())
            if deal.get(key) is not None
        }
        with names.notation(typed_cards(deal, rules)).in_errors():
            _check_deck(held, undealt, rules)

        size, sizes = len(held[0]), rules.hand_sizes
        usual = sizes.index(size) + 1 if size in sizes else 1
        number = check_int("the deal's round", deal.get("round", usual), 1, len(sizes))
        # Under Maximus, trump depends on the round, so the hands must fit one of its rounds.
        if ("round" in deal or rules.schedule == "maximus") and sizes[number - 1] != size:
            raise WizardError(f"round {number} deals {sizes[number - 1]} cards each, not {size}")
        reserve = tuple((key, undealt[key]) for key in rules.spec.reserve if key in undealt)
        return cls(dealer, held, undealt.get("turned"), number, reserve)


def typed_cards(deal: Mapping[str, Any], rules: Rules) -> list[str]:
    """The cards of a deal whose names have been read, as they were typed."""
    undealt = (deal.get(key) for key in ("turned", *_reserve_keys()))
    held = (card for hand in deal["hands"] for card in _names(hand, rules))
    return [*held, *filter(None, undealt)]


def _names(hand: Any, rules: Rules) -> Sequence[Any]:
    """The cards of a hand that is a list of their names, or one text."""
    if not isinstance(hand, str | list | tuple):
        raise WizardError(_HANDS_ARE)
    return rules.vocabulary.split_cards(hand) if isinstance(hand, str) else hand


def _parse_hands(given: Any, rules: Rules) -> tuple[tuple[str, ...], ...]:
    if not isinstance(given, list | tuple):
        raise WizardError(_HANDS_ARE)
    given = [_names(hand, rules) for hand in given]
    if len(given) != rules.players:
        raise WizardError(f"the deal has {len(given)} hands for {rules.players} players")
    sizes = [len(hand) for hand in given]
    if len(set(sizes)) > 1 or not sizes[0]:
        raise WizardError(f"every hand needs the same number of cards, at least one, not {sizes}")
    names = rules.vocabulary
    return tuple(tuple(names.cards[c] for c in sorted(map(names.card_number, h))) for h in given)


def _check_deck(held: Sequence[Sequence[str]], undealt: Mapping[str, str], rules: Rules) -> None:
    cards, deck = [card for hand in held for card in hand], rules.deck.tolist()
    for card, count in Counter([*cards, *undealt.values()]).items():
        if count > (copies := deck[rules.vocabulary.card_number(card)]):
            whole = rules.spec.deck_name or rules.title
            raise WizardError(f"the deal has {count} of {card}, and {whole} has {copies}")
    if len(held[0]) > rules.largest_hand:
        raise WizardError(f"a hand has at most {rules.largest_hand} cards, not {len(held[0])}")
    if not rules.spec.turns_a_card:
        if undealt:
            raise WizardError("this game turns no card")
    elif "turned" not in undealt and len(cards) < rules.deck_size:
        raise WizardError("the deal leaves cards undealt, so it needs a turned card")
    elif rules.spec.needs_reserve([*cards, undealt.get("turned")]):
        for key in set(rules.spec.reserve) - undealt.keys():
            raise WizardError(f"a second card may be turned in this deal; give it as its {key}")


def name_deals(dealt: Dealt, rounds: Ints, rules: Rules) -> list[Deal]:
    """The cards of each table by name. `rounds` are the `[table]` numbers of the rounds."""
    names, counts = rules.vocabulary, hand_format(rules).unpack(dealt.hands)
    return [
        Deal(
            int(dealer),
            tuple(tuple(names.card_names(hand)) for hand in held),
            names.card_name(turned),
            int(number),
            tuple(
                (key, names.cards[card])
                for key, card in zip(rules.spec.reserve, reserve, strict=True)
                if card != NO_CARD
            ),
        )
        for dealer, _, _, turned, reserve, held, number in zip(*dealt, counts, rounds, strict=True)
    ]


def opening_scores(deal: Mapping[str, Any], rules: Rules) -> list[int]:
    """The totals that a given deal starts from."""
    scores, most = deal.get("scores", [0] * rules.players), rules.spec.state.max_score
    if not isinstance(scores, list | tuple) or len(scores) != rules.players:
        raise WizardError(f"a deal's scores are one total for each seat, not {scores!r}")
    totals = [check_int("a score", score, -most, most) for score in scores]
    check_scores(np.array(totals), rules)
    return totals


def check_scores(totals: Ints, rules: Rules) -> None:
    """Refuses opening totals that the game's observation could not show."""
    unit, most = rules.spec.state.score_unit, rules.spec.state.max_score
    if (wrong := totals[(totals % unit != 0) | (np.abs(totals) > most)]).size:
        kind = f"a multiple of {unit}" if unit > 1 else "a whole number"
        raise WizardError(f"a score is {kind} up to {most:,}, not {wrong[0]}")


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
        named = [[getattr(deal, key) for key in ("turned", *rules.spec.reserve)] for deal in deals]
        undealt = np.array([[number(card) if card else NO_CARD for card in row] for row in named])
        dealt = Dealt(
            dealer=np.array([deal.dealer for deal in deals]),
            hand_size=counts[:, 0].sum(-1),
            hands=hand_format(rules).pack(counts),
            turned=undealt[:, 0],
            reserve=undealt[:, 1:],
        )
        first = np.cumsum([0, *map(len, games)])[:-1]
        return cls(dealt, first - [game[0].round for game in games])

    def deal(self, games: Ints, rounds: Ints) -> Dealt:
        return Dealt(*(field[self._starts[games] + rounds] for field in self._dealt))
