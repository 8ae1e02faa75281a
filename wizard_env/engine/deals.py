"""Where the cards come from: a seeded shuffle, or deals that the user gives."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from wizard_env.cards import NO_CARD
from wizard_env.engine import rng
from wizard_env.engine.state import HandFormat
from wizard_env.rules import Rules
from wizard_env.support.arrays import Bools, Ints
from wizard_env.support.errors import WizardError, check_choice, check_int

DEAL_KEYS = ("round", "dealer", "hands", "turned", "spare")
_HANDS_ARE = "a deal's hands are the cards of each seat, like [['R7', 'W'], ...] or ['R7 W', ...]"


def hand_format(rules: Rules) -> HandFormat:
    """How the game of `rules` stores its hands."""
    return rules.spec.state.hand_format(rules.deck)


def turns_a_card(rules: Rules, hand_size: Ints) -> Bools:
    """Whether a card is turned, for each hand size. None can be when all are dealt."""
    return rules.spec.turns_a_card & (hand_size * rules.players < rules.deck_size)


class DealArrays(NamedTuple):
    """One round's cards for some tables."""

    dealer: Ints  # [table]
    hand_size: Ints  # [table]
    hands: Ints  # [table, seat, ...] in the game's hand format
    turned: Ints  # [table] a card, or NO_CARD
    spare: Ints  # [table] the card under it, if it may come into play, or NO_CARD


class Shuffler:
    """Deals that depend only on the key, the game number and the round."""

    def __init__(self, rules: Rules, key: int) -> None:
        self._players, self._pile = rules.players, rules.largest_hand
        self._hand_sizes = np.array(rules.hand_sizes)
        self._format, self._key = hand_format(rules), key
        self._turns = turns_a_card(rules, self._hand_sizes)  # [round]
        self._has_spare = rules.spec.needs_spare(rules.vocabulary.card_names(rules.deck))

    def deal(self, games: Ints, rounds: Ints) -> DealArrays:
        """The cards of these `[table]` game numbers and rounds."""
        players, pile, cards = self._players, self._pile, self._format.cards
        game_keys = rng.draw(self._key, games)
        first_dealer = (game_keys % players).astype(np.int64)
        order = rng.permutations(rng.draw(game_keys, rounds), len(cards))
        hand_size = self._hand_sizes[rounds - 1]

        # Seat s takes its cards from the top of the s-th equal pile of the shuffled deck. The
        # turned card is the deck's last, which is undealt whenever any card is.
        piles = order[:, : players * pile].reshape(-1, players, pile)[..., : hand_size.max()]
        return DealArrays(
            dealer=(first_dealer + rounds - 1) % players,
            hand_size=hand_size,
            hands=self._format.gather(piles, np.arange(piles.shape[-1]) < hand_size[:, None]),
            turned=np.where(self._turns[rounds - 1], cards[order[:, -1]], NO_CARD),
            spare=np.where(self._has_spare, cards[order[:, -2]], NO_CARD),
        )


class Stack:
    """Given deals. `dealt` has each game's rounds in turn, from `[game]` `first` to `last`."""

    def __init__(self, rules: Rules, dealt: DealArrays, first: Ints, last: Ints) -> None:
        self.rules, self.first, self.last = rules, first, last
        self._dealt, self._ends = dealt, np.cumsum(last - first + 1) - 1

    @classmethod
    def of_rounds(
        cls, rules: Rules, rounds: Ints, dealer: Ints, hand_size: Ints, held: Ints, turned: Ints
    ) -> Self:
        """Games of one round each, with the unchecked `[game, seat, card]` counts `held`."""
        hands, spare = hand_format(rules).pack(held), np.full(len(rounds), NO_CARD)
        return cls(rules, DealArrays(dealer, hand_size, hands, turned, spare), rounds, rounds)

    @classmethod
    def of_games(cls, rules: Rules, games: Sequence[Sequence["Deal"]]) -> Self:
        """Games with these deals, whose rounds follow one another."""
        deals = [deal for game in games for deal in game]
        number, kinds = rules.vocabulary.card_number, len(rules.deck)
        counts = np.zeros((len(deals), rules.players, kinds), np.int8)
        for held, deal in zip(counts, deals, strict=True):
            for seat, hand in enumerate(deal.hands):
                held[seat] = np.bincount([number(card) for card in hand], minlength=kinds)
        dealt = DealArrays(
            dealer=np.array([deal.dealer for deal in deals]),
            hand_size=counts[:, 0].sum(-1),
            hands=hand_format(rules).pack(counts),
            turned=np.array([number(deal.turned) if deal.turned else NO_CARD for deal in deals]),
            spare=np.array([number(deal.spare) if deal.spare else NO_CARD for deal in deals]),
        )
        return cls(rules, dealt, *np.array([(game[0].round, game[-1].round) for game in games]).T)

    def deal(self, games: Ints, rounds: Ints) -> DealArrays:
        """The cards of these `[table]` games and rounds."""
        rows = self._ends[games] - self.last[games] + rounds
        return DealArrays(*(field[rows] for field in self._dealt))


@dataclass(frozen=True)
class Deal:
    """One round's cards by name."""

    round: int  # its number in the schedule, from 1
    dealer: int
    hands: tuple[tuple[str, ...], ...]  # by seat
    turned: str | None  # the face-up card
    spare: str | None = None  # the card under it, if it may come into play

    def to_dict(self) -> dict[str, Any]:
        """As a record stores it, and as `parse` reads it."""
        return {key: value for key, value in vars(self).items() if key != "spare" or value}

    @classmethod
    def parse(cls, deal: Mapping[str, Any], rules: Rules) -> Self:
        """A deal as a user gives it, if it is possible under `rules`."""
        if not isinstance(deal, Mapping):
            raise WizardError(f"a deal is a dict of dealer, hands and turned, not {deal!r}")
        for key in deal:
            check_choice("key of a deal", key, (*DEAL_KEYS, "scores"))
        dealer = check_int("the deal's dealer", deal.get("dealer"), 0, rules.players - 1)
        names = rules.vocabulary
        numbers = (sorted(map(names.card_number, hand)) for hand in _typed_hands(deal, rules))
        held = tuple(tuple(names.cards[card] for card in hand) for hand in numbers)
        turned, spare = (
            None if deal.get(key) is None else names.cards[names.card_number(deal[key])]
            for key in ("turned", "spare")
        )
        with names.notation(typed_cards(deal, rules)).in_errors():
            _check_deck(held, turned, spare, rules)

        size, sizes = len(held[0]), rules.hand_sizes
        usual = sizes.index(size) + 1 if size in sizes else 1
        number = check_int("the deal's round", deal.get("round", usual), 1, len(sizes))
        # Under Maximus, trump depends on the round, so the hands must fit one of its rounds.
        if ("round" in deal or rules.schedule == "maximus") and sizes[number - 1] != size:
            raise WizardError(f"round {number} deals {sizes[number - 1]} cards each, not {size}")
        return cls(number, dealer, held, turned, spare)


def typed_cards(deal: Mapping[str, Any], rules: Rules) -> list[str]:
    """All cards of a valid deal, as they were typed."""
    held = (card for hand in _typed_hands(deal, rules) for card in hand)
    return [*held, *filter(None, (deal.get("turned"), deal.get("spare")))]


def _typed_hands(deal: Mapping[str, Any], rules: Rules) -> list[Sequence[Any]]:
    """The cards of each hand, which is a list of their names or one text."""
    given, lists = deal.get("hands"), (list, tuple)
    if not isinstance(given, lists) or not all(isinstance(h, (str, *lists)) for h in given):
        raise WizardError(_HANDS_ARE)
    hands = [rules.vocabulary.split_cards(h) if isinstance(h, str) else h for h in given]
    if len(hands) != rules.players:
        raise WizardError(f"the deal has {len(hands)} hands for {rules.players} players")
    sizes = [len(hand) for hand in hands]
    if len(set(sizes)) > 1 or not sizes[0]:
        raise WizardError(f"every hand needs the same number of cards, at least one, not {sizes}")
    return hands


def _check_deck(
    held: Sequence[Sequence[str]], turned: str | None, spare: str | None, rules: Rules
) -> None:
    cards, deck = [card for hand in held for card in hand], rules.deck.tolist()
    for card, count in Counter(filter(None, [*cards, turned, spare])).items():
        if count > (copies := deck[rules.vocabulary.card_number(card)]):
            problem = f"the deal has {count} of {card}, and the deck has {copies}"
            raise WizardError(f"{problem} in {rules.title}")
    if len(held[0]) > rules.largest_hand:
        raise WizardError(f"a hand has at most {rules.largest_hand} cards, not {len(held[0])}")
    if (turned or spare) and not rules.spec.turns_a_card:
        raise WizardError("this game turns no card")
    if not turned and turns_a_card(rules, np.array(len(held[0]))):
        raise WizardError("the deal leaves cards undealt, so it needs a turned card")
    if not spare and rules.spec.needs_spare([*cards, turned]):
        raise WizardError("a second card may be turned in this deal; give it as its spare")


def name_deals(dealt: DealArrays, rounds: Ints, rules: Rules) -> Iterator[Deal]:
    """The cards of each table by name. `rounds` are the `[table]` numbers of the rounds."""
    names, counts = rules.vocabulary, hand_format(rules).unpack(dealt.hands)
    for dealer, _, _, turned, spare, held, number in zip(*dealt, counts, rounds, strict=True):
        hands = tuple(tuple(names.card_names(hand)) for hand in held)
        yield Deal(int(number), int(dealer), hands, names.card_name(turned), names.card_name(spare))


def opening_scores(deal: Mapping[str, Any], rules: Rules) -> list[int]:
    """The totals that a given deal starts from."""
    scores, most = deal.get("scores", [0] * rules.players), rules.max_score
    if not isinstance(scores, list | tuple) or len(scores) != rules.players:
        raise WizardError(f"a deal's scores are one total for each seat, not {scores!r}")
    totals = [check_int("a score", score, -most, most) for score in scores]
    check_scores(np.array(totals), rules)
    return totals


def check_scores(totals: Ints, rules: Rules) -> None:
    """Refuses opening totals that the game's observation could not show."""
    unit, most = rules.score_unit, rules.max_score
    if (wrong := totals[(totals % unit != 0) | (np.abs(totals) > most)]).size:
        kind = f"a multiple of {unit}" if unit > 1 else "a whole number"
        hint = "; other totals need another scoring, which --scoring sets" * bool(wrong[0] % unit)
        raise WizardError(f"a score is {kind} up to {most:,}, not {wrong[0]}{hint}")
