"""The rule options, and what follows from them alone."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import Any, Literal, Self, get_args

from wizard_env import editions
from wizard_env._types import Ints
from wizard_env.cards import MAX_COPIES, MAX_DECK, MAX_PLAYERS, MAX_ROUNDS, RANKS, SUITS, Vocabulary
from wizard_env.editions import CloudTiming, Edition, Family
from wizard_env.errors import WizardError, check_choice, check_flag, check_int

TurnedWizard = Literal["dealer_names", "no_trump"]
DealerBid = Literal["free", "no_even_sum", "championship", "canadian"]
Bids = Literal["open", "hidden", "delayed"]
ScheduleName = Literal["standard", "tournament", "maximus"]

MAXIMUS_TRUMPS = ("B", "R", "G", "Y", None)
_TOURNAMENT = {
    3: (2, 4, 6, 8, 10, 12, 14, 16, 18, 20),
    4: (1, 3, 5, 7, 9, 11, 12, 13, 14, 15),
    5: (2, 4, 5, 6, 7, 8, 9, 10, 11, 12),
    6: (1, 2, 3, 4, 5, 6, 7, 8, 9, 10),
}


@dataclass(frozen=True, kw_only=True)
class Rules:
    """The rules of a game. The defaults are the printed ones, for four players."""

    players: int = 4
    """Seats at the table, 3 to 6."""
    turned_wizard: TurnedWizard = "dealer_names"
    """What a turned Wizard means for trump."""
    dealer_bid: DealerBid = "free"
    """When the dealer may not make the bids add up to the hand size."""
    bids: Bids = "open"
    """When others' bids are seen: at once, after the last bid, or after the last trick."""
    clairvoyance: bool = False
    """In a one-card round, players bid seeing every card but their own."""
    schedule: ScheduleName | tuple[int, ...] = "standard"
    """The rounds' hand sizes: a name, or the sizes themselves."""
    ranks: int = RANKS
    """Number cards in each suit, 1 to 13."""
    wizards: int = MAX_COPIES
    """Wizards in the deck, 0 to 4."""
    jesters: int = MAX_COPIES
    """Jesters in the deck, 0 to 4."""
    edition: Edition = "base"
    """The base game, an anniversary edition, or Wizard Extreme."""
    specials: tuple[str, ...] = ()
    """Special cards by name, in place of the edition's own."""
    cloud: CloudTiming = "edition"
    """When the Cloud moves a bid; by default as in the edition."""
    seal_penalty: int = 2
    """Extreme: the cost of a coloured seal, 2 or 3."""
    black_wizard: int = 4
    """Extreme: the Black Wizard's highest cost, 4 or 5."""

    def __post_init__(self) -> None:
        for name, low, high in (
            ("players", 3, MAX_PLAYERS),
            ("ranks", 1, RANKS),
            ("wizards", 0, MAX_COPIES),
            ("jesters", 0, MAX_COPIES),
        ):
            object.__setattr__(self, name, check_int(name, getattr(self, name), low, high))
        check_choice("turned_wizard", self.turned_wizard, get_args(TurnedWizard))
        check_choice("dealer_bid", self.dealer_bid, get_args(DealerBid))
        check_choice("bids", self.bids, get_args(Bids))
        object.__setattr__(self, "clairvoyance", check_flag("clairvoyance", self.clairvoyance))
        if isinstance(self.schedule, Iterable) and not isinstance(self.schedule, str):
            object.__setattr__(self, "schedule", tuple(self.schedule))
        for name, value in editions.settle(self).items():
            object.__setattr__(self, name, value)
        editions.check(self)
        if not self.largest_hand:
            raise WizardError(f"{self._dealt_at_most} cards are too few for {self.players} players")
        self._check_schedule()
        if self.bids != "open" and self.dealer_bid != "free":
            raise WizardError(
                f"dealer_bid={self.dealer_bid!r} conflicts with bids={self.bids!r}: "
                "the limit would give the others' bids away"
            )
        if self.clairvoyance and 1 not in self.hand_sizes:
            raise WizardError("clairvoyance needs a one-card round, and this schedule has none")

    def _check_schedule(self) -> None:
        if isinstance(self.schedule, str) or not isinstance(self.schedule, Iterable):
            check_choice("schedule", self.schedule, get_args(ScheduleName))
            if self.schedule != "standard" and self._dealt_at_most != MAX_DECK:
                raise WizardError(
                    f"the {self.schedule} schedule needs all {MAX_DECK} cards, "
                    f"and this deck has {self._dealt_at_most}"
                )
        else:
            sizes = tuple(check_int("a hand size", n, 1, self.largest_hand) for n in self.schedule)
            check_int("the number of rounds in a schedule", len(sizes), 1, MAX_ROUNDS)
            object.__setattr__(self, "schedule", sizes)

    @classmethod
    def from_dict(cls, options: Mapping[str, Any]) -> Self:
        """Rules from options by name, as in a file. A misspelt name is refused."""
        if not isinstance(options, Mapping):
            raise WizardError(f"rules must be options by name, not {options!r}")
        for name in options:
            check_choice("rule option", name, OPTIONS)
        return cls(**options)

    def to_dict(self) -> dict[str, Any]:
        """The options by name, in types that JSON and TOML have. Editions' only where set."""
        return {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in asdict(self).items()
            if name not in editions.OPTIONS or value != OPTIONS[name]
        }

    def changes(self) -> dict[str, Any]:
        """The options that are not at their defaults."""
        return {k: getattr(self, k) for k, usual in OPTIONS.items() if getattr(self, k) != usual}

    def __str__(self) -> str:
        changed = [f"{name}={value}" for name, value in self.changes().items() if name != "players"]
        return f"{self.players} players, {', '.join(changed) or 'standard rules'}"

    @property
    def family(self) -> Family:
        """The kind of game. Rules of one family share their actions and observation layout."""
        return editions.family(self)

    @property
    def vocabulary(self) -> Vocabulary:
        return editions.VOCABULARIES[self.family]

    @property
    def action_names(self) -> tuple[str, ...]:
        """Action number -> name."""
        return self.vocabulary.actions

    @property
    def deck(self) -> Ints:
        """[card] how many copies of each card the deck has."""
        suit = [rank < self.ranks for rank in range(RANKS)]
        return editions.deck(self, [*suit * len(SUITS), self.wizards, self.jesters])

    @cached_property
    def deck_size(self) -> int:
        return int(self.deck.sum())

    @property
    def _dealt_at_most(self) -> int:
        return self.deck_size - len(editions.special_cards(self))  # they add no rounds

    @property
    def largest_hand(self) -> int:
        """The most cards that each player can be dealt."""
        return self._dealt_at_most // self.players

    @cached_property
    def hand_sizes(self) -> tuple[int, ...]:
        """The hand size of each round."""
        match self.schedule:
            case "standard":
                return editions.schedule(self) or tuple(range(1, self.largest_hand + 1))
            case "tournament":
                return _TOURNAMENT[self.players]
            case "maximus":
                return (self.largest_hand,) * len(MAXIMUS_TRUMPS)
            case sizes:
                return sizes


OPTIONS = {field.name: field.default for field in fields(Rules)}  # and their defaults
