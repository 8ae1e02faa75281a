"""The rule options. What each one means is in the folder of its game, under `games/`."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from numbers import Integral
from typing import Any, Literal, Self, get_args, get_origin

import numpy as np

from wizard_env.cards import MAX_COPIES, MAX_PLAYERS, MAX_ROUNDS, MIN_PLAYERS, RANKS
from wizard_env.spec import GAMES, Feature, GameSpec
from wizard_env.support.arrays import Ints
from wizard_env.support.checks import check_choice, check_flag, check_int
from wizard_env.support.errors import WizardError
from wizard_env.vocabulary import Vocabulary

ScheduleName = Literal["standard", "tournament", "maximus"]

_RANGES = {
    "players": (MIN_PLAYERS, MAX_PLAYERS),
    "ranks": (1, RANKS),
    "wizards": (0, MAX_COPIES),
    "jesters": (0, MAX_COPIES),
}
# Files have always listed these. Any other option is stored only where it is set, so that adding
# one changes no stored file.
_ALWAYS_STORED = (*_RANGES, "turned_wizard", "dealer_bid", "bids", "clairvoyance", "schedule")


@dataclass(frozen=True, kw_only=True)
class Rules:
    """The rules of a game. The defaults are the printed ones, for four players.

    A value out of range, or options that conflict, raise `WizardError`.
    """

    players: int = 4
    """Seats at the table, 3 to 6."""
    turned_wizard: Literal["dealer_names", "no_trump"] = "dealer_names"
    """What a turned Wizard means for trump."""
    dealer_bid: Literal["free", "no_even_sum", "championship", "canadian"] = "free"
    """When the dealer may not make the bids add up to the hand size."""
    bids: Literal["open", "hidden", "delayed"] = "open"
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
    edition: Literal["base", "20", "25", "30", "extreme"] = "base"
    """The base game, an anniversary edition, or Wizard Extreme."""
    specials: tuple[str, ...] = ()
    """Special cards by name, in place of the edition's own."""
    cloud: Literal["edition", "at_once", "round_end"] = "edition"
    """When the Cloud moves a bid; by default as in the edition."""
    seal_penalty: int = 2
    """Extreme: the cost of a coloured seal, 2 or 3."""
    black_wizard: int = 4
    """Extreme: the Black Wizard's highest cost, 4 or 5."""

    def __post_init__(self) -> None:
        self._read_options()
        self.spec.check(self)
        self._refuse_other_games_options()
        if not self.largest_hand:
            cards = self.spec.dealt_at_most(self)
            raise WizardError(f"{cards} cards are too few for {self.players} players")
        if not isinstance(self.schedule, str):
            sizes = tuple(check_int("a hand size", n, 1, self.largest_hand) for n in self.schedule)
            check_int("the number of rounds in a schedule", len(sizes), 1, MAX_ROUNDS)
            self._set(schedule=sizes)

    def _read_options(self) -> None:
        """Checks each option on its own, and stores it as a plain Python value."""
        if isinstance(self.edition, Integral | str):
            self._set(edition=str(self.edition).lower())
        for field in fields(self):
            name, value = field.name, getattr(self, field.name)
            if name in _RANGES:
                self._set(**{name: check_int(name, value, *_RANGES[name])})
            elif field.type is bool:
                self._set(**{name: check_flag(name, value)})
            elif get_origin(field.type) is Literal:
                check_choice(name, value, get_args(field.type))
        if isinstance(self.schedule, Iterable) and not isinstance(self.schedule, str):
            self._set(schedule=tuple(self.schedule))
        else:
            check_choice("schedule", self.schedule, get_args(ScheduleName))
        for game in GAMES.values():
            self._set(**game.read_options(self))

    def _refuse_other_games_options(self) -> None:
        for game in GAMES.values():
            for name in () if game is self.spec else self.changes().keys() & game.options:
                usual = f"{name} is an option of {game.label}, not of {self.title}"
                raise WizardError(game.refuse_option(name, self) or usual)

    def _set(self, **options: Any) -> None:
        vars(self).update(options)  # the dataclass is frozen for everyone else

    @classmethod
    def from_dict(cls, options: Mapping[str, Any]) -> Self:
        """Rules from `options` by name, as in a file. A misspelt name is refused."""
        if not isinstance(options, Mapping):
            raise WizardError(f"rules must be options by name, not {options!r}")
        for name in options:
            check_choice("rule option", name, OPTIONS)
        return cls(**options)

    def to_dict(self) -> dict[str, Any]:
        """The options by name, in types that JSON and TOML have. `from_dict` reads them back."""
        return {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in asdict(self).items()
            if name in _ALWAYS_STORED or value != OPTIONS[name]
        }

    def changes(self) -> dict[str, Any]:
        """The options that are not at their defaults, by name."""
        return {k: getattr(self, k) for k, usual in OPTIONS.items() if getattr(self, k) != usual}

    def __str__(self) -> str:
        changed = [f"{name}={value}" for name, value in self.changes().items() if name != "players"]
        return f"{self.players} players, {', '.join(changed) or 'standard rules'}"

    @cached_property
    def family(self) -> str:
        """The name of the game: "base", "anniversary" or "extreme".

        All rules of one family share their actions and their observation layout.
        """
        return next(game.name for game in reversed(GAMES.values()) if game.is_chosen(self))

    @property
    def spec(self) -> GameSpec["Rules"]:
        """The parts of that game. They are internal, and may change between releases."""
        return GAMES[self.family]

    @property
    def title(self) -> str:
        """The game in a sentence, such as "the 30-year edition"."""
        return self.spec.title(self)

    @property
    def vocabulary(self) -> Vocabulary:
        """Converts between the names and the numbers of this game's cards and actions."""
        return self.spec.vocabulary

    @property
    def action_names(self) -> tuple[str, ...]:
        """Each action's name, by its number."""
        return self.vocabulary.actions

    @property
    def deck(self) -> Ints:
        """[card] how many copies of each card the deck has."""
        return self.spec.deck(self)

    @cached_property
    def deck_size(self) -> int:
        """The cards in the deck."""
        return int(self.deck.sum())

    @cached_property
    def largest_hand(self) -> int:
        """The most cards that each player can be dealt."""
        return self.spec.dealt_at_most(self) // self.players

    @property
    def hand_sizes(self) -> tuple[int, ...]:
        """The hand size of each round."""
        return self.spec.hand_sizes(self) if isinstance(self.schedule, str) else self.schedule


OPTIONS = {field.name: field.default for field in fields(Rules)}
"""The options' names, and their defaults."""


def checked_rules(rules: Rules | None) -> Rules:
    """A caller's `rules`, or the standard ones for None."""
    if not isinstance(rules, Rules | None):
        raise WizardError(f"rules must be a Rules, such as Rules(players=4), not {rules!r}")
    return rules or Rules()


def require_game(rules: Rules, games: Collection[str], who: str) -> None:
    """Refuses `rules` in the name of `who`, unless they are for one of the named `games`."""
    if rules.family not in games:
        labels = " and ".join(GAMES[name].label for name in games)
        raise WizardError(f"{who} is for {labels} only, not for {rules.title}")


def require_feature(rules: Rules, feature: Feature, who: str) -> None:
    """Refuses `rules` in the name of `who`, unless their game supports `feature`."""
    require_game(rules, [name for name, game in GAMES.items() if feature in game.supports], who)


def same_base_cards(first: Rules, second: Rules) -> bool:
    """Whether they are rules of one game, whose decks differ at most in their special cards."""
    counts = [(rules.ranks, rules.wizards, rules.jesters) for rules in (first, second)]
    return first.spec is second.spec and counts[0] == counts[1]


def same_cards(first: Rules, second: Rules) -> bool:
    """Whether a network that was trained under one of these rules knows the other's cards."""
    if first.spec is not second.spec:
        return False
    return first.spec.deck_fits_the_table or np.array_equal(first.deck, second.deck)
