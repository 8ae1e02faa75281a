"""The rule options, and the `GameSpec` through which each game gives them their meaning."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from itertools import takewhile
from numbers import Integral
from typing import Any, Literal, Self, cast, get_args, get_origin

import numpy as np

from wizard_env.cards import MAX_COPIES, MAX_PLAYERS, MAX_ROUNDS, MIN_PLAYERS, RANKS
from wizard_env.names.vocabulary import Vocabulary
from wizard_env.points import NAMED, Points, Scoring, as_text, points_of, tabulate
from wizard_env.support.arrays import Bools, Ints
from wizard_env.support.errors import WizardError, check_choice, check_flag, check_int

ScheduleName = Literal["standard", "tournament", "maximus"]
Feature = Literal["determinization", "plain bids"]
"""What only some games support. Determinization draws deals that fit a view, which search, advice
and regret need. With plain bids, a bidder does no more than bid a number and name trump."""

_RANGES = {
    "players": (MIN_PLAYERS, MAX_PLAYERS),
    "ranks": (1, RANKS),
    "wizards": (0, MAX_COPIES),
    "jesters": (0, MAX_COPIES),
    "seal_penalty": (2, 3),
    "black_wizard": (4, 5),
}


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
    scoring: Scoring = "standard"
    """A round's points: standard, oh_hell, quadratic, or a table with a row for each bid and a
    column for each number of tricks, as in "10 1/0 11". In Python, also a function of the two."""

    def __post_init__(self) -> None:
        self._read_options()
        self.spec.check(self)
        for game in GAMES.values():
            if game is not self.spec and (foreign := self.changes().keys() & game.options):
                name = min(foreign)
                raise WizardError(f"{name} is an option of {game.label}, not of {self.title}")
        if not self.largest_hand:
            cards = self.spec.dealt_at_most(self)
            raise WizardError(f"{cards} cards are too few for {self.players} players")
        if not isinstance(self.schedule, str):
            sizes = tuple(check_int("a hand size", n, 1, self.largest_hand) for n in self.schedule)
            check_int("the number of rounds in a schedule", len(sizes), 1, MAX_ROUNDS)
            vars(self)["schedule"] = sizes
        if self.scoring != "standard":
            self._fit_scoring()

    def _fit_scoring(self) -> None:
        """Tabulates a function, and checks that the table and the totals fit the schedule."""
        if callable(self.scoring):
            size = max(self.hand_sizes)
            vars(self)["scoring"] = tabulate(self.scoring, self.spec.highest_bid(self, size), size)
        if (
            total := sum(map(self.most_points, sorted(self.hand_sizes, reverse=True)))
        ) > self.max_score:
            raise WizardError(
                f"under this scoring a total could reach {total:,} points, and an observation "
                f"holds {self.max_score:,}; use smaller points or fewer rounds"
            )

    def _read_options(self) -> None:
        """Checks each option on its own, and stores it as a plain Python value."""
        options = vars(self)  # The dataclass is frozen for everyone else.
        if isinstance(self.edition, Integral | str):
            options["edition"] = str(self.edition).lower()
        for field in fields(self):
            name, value = field.name, options[field.name]
            if name in _RANGES:
                options[name] = check_int(name, value, *_RANGES[name])
            elif field.type is bool:
                options[name] = check_flag(name, value)
            elif get_origin(field.type) is Literal:
                check_choice(name, value, get_args(field.type))
        if isinstance(self.schedule, Iterable) and not isinstance(self.schedule, str):
            options["schedule"] = tuple(self.schedule)
        else:
            check_choice("schedule", self.schedule, get_args(ScheduleName))
        if not callable(self.scoring):
            options["scoring"] = as_text(self.scoring)
        for game in GAMES.values():
            options |= game.read_options(self)

    @classmethod
    def from_dict(cls, options: Mapping[str, Any]) -> Self:
        """Rules as a file gives them.

        Args:
            options: The options by name. A misspelt name is refused.
        """
        if not isinstance(options, Mapping):
            raise WizardError(f"rules must be options by name, not {options!r}")
        for name in options:
            check_choice("rule option", name, OPTIONS)
        return cls(**options)

    def to_dict(self) -> dict[str, Any]:
        """The options by name, in types that JSON and TOML have. `from_dict` reads them back."""
        # Those from `edition` on are stored only where set, so that a new one changes no file.
        always = list(takewhile(lambda name: name != "edition", OPTIONS))
        options = {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in asdict(self).items()
            if name in always or value != OPTIONS[name]
        }
        return (
            options if self.scoring in NAMED else options | {"scoring": self.points.table.tolist()}
        )

    @classmethod
    def __get_pydantic_core_schema__(cls, source: object, handler: object) -> Any:
        """Lets a pydantic model have a `Rules` field, which it reads and stores as a dict."""
        from pydantic_core import core_schema

        return core_schema.no_info_plain_validator_function(
            lambda rules: rules if isinstance(rules, cls) else cls.from_dict(rules),
            serialization=core_schema.plain_serializer_function_ser_schema(cls.to_dict),
        )

    def changes(self) -> dict[str, Any]:
        """The options that are not at their defaults, by name."""
        return {k: getattr(self, k) for k, usual in OPTIONS.items() if getattr(self, k) != usual}

    def __str__(self) -> str:
        changes = self.changes()
        if "scoring" in changes:
            changes["scoring"] = self.points.name
        changed = [f"{name}={value}" for name, value in changes.items() if name != "players"]
        return f"{self.players} players, {', '.join(changed) or 'standard rules'}"

    @cached_property
    def family(self) -> str:
        """The name of the game: "base", "anniversary" or "extreme".

        All rules of one family share their actions and their observation layout.
        """
        return next(game.name for game in reversed(GAMES.values()) if game.is_chosen(self))

    @property
    def spec(self) -> "GameSpec":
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

    @property
    def points(self) -> Points:
        """The scoring as a table: a round pays `points.table[bid, tricks]`, except in Extreme."""
        return points_of(cast(str, self.scoring))  # Every other form has been made text.

    @cached_property
    def points_scale(self) -> float:
        """How widely a game's points vary, as a multiple of how they would under `standard`."""
        return self.points.scale(self.hand_sizes, self.players)

    @property
    def reward_scale(self) -> float:
        """Dividing a round's points by this brings them near 1. It is 40 under standard rules."""
        return round(self.spec.reward_scale * self.points_scale, 9)

    @cached_property
    def score_unit(self) -> int:
        """Every total is a multiple of this, and observations show the totals in this unit."""
        return self.spec.score_unit or self.points.unit

    @property
    def max_score(self) -> int:
        """The largest total that a game may start from, or that its rounds could add up to."""
        return self.spec.max_units * self.score_unit

    def most_points(self, hand_size: int) -> int:
        """The most that one round can add to a total or take from it, except in Extreme.

        Args:
            hand_size: The cards dealt to each seat. It is refused if the scoring's table ends
                before it.
        """
        bid = self.spec.highest_bid(self, hand_size)
        self.points.check_shape(bid, hand_size)
        return int(np.abs(self.points.table[: bid + 1, : hand_size + 1]).max())


OPTIONS = {field.name: field.default for field in fields(Rules)}
"""The options' names, and their defaults."""


class GameSpec(ABC):
    """What makes one game of the Wizard family. Code outside `games/` asks this, and tests no name.

    The engine, the view and the guide all import `Rules`, so their classes are loosely typed here.
    """

    name: str  # the value of `rules.family`, and the key by which bots and encoders register
    label: str  # the game in a sentence, whatever its options
    options: tuple[str, ...] = ()  # the rule options that only this game has
    vocabulary: Vocabulary  # the names of its suits, cards and actions
    state: type[Any]  # its `State`, which holds the arrays
    game: type[Any]  # its `TrickTakingGame`, which changes them
    layout: Any  # the `Layout` of its observations
    observe: Callable[..., Ints]  # (state, rules, [row] tables, [row] seats) -> [row, feature]
    view: type[Any]  # its `View`, which reads those observations by name
    guide: Any  # its `Guide`, which puts the game into words
    turns_a_card = True  # whether an undealt card is turned face up
    deck_fits_the_table = False  # whether the deck follows from the number of players
    supports: tuple[Feature, ...] = ()
    score_unit = 0  # what every total is a multiple of, if the scoring's table does not decide it
    max_units = 10_000  # `rules.max_score` in that unit
    # The next two hold under the standard scoring. Any other multiplies them by its scale.
    reward_scale: int  # dividing a round's points by this brings them near 1
    luck = 1.0  # how widely a round's points vary, as a multiple of the base game's

    @abstractmethod
    def is_chosen(self, rules: Rules) -> bool:
        """Whether the rules ask for this game. Of several that say so, the last in `GAMES` wins."""

    def read_options(self, rules: Rules) -> dict[str, Any]:
        """Its options that can be spelt in several ways, in one. It is called under all rules."""
        return {}

    @abstractmethod
    def check(self, rules: Rules) -> None:
        """Raises `WizardError` for options that this game cannot be played with."""

    def title(self, rules: Rules) -> str:
        """The game in a sentence, such as "the 30-year edition"."""
        return self.label

    @abstractmethod
    def deck(self, rules: Rules) -> Ints:
        """[card] the copies of each card."""

    def dealt_at_most(self, rules: Rules) -> int:
        """How many cards the largest hands can have in all."""
        return rules.deck_size

    @abstractmethod
    def hand_sizes(self, rules: Rules) -> tuple[int, ...]:
        """The hand size of each round of a schedule that is given by name."""

    def highest_bid(self, rules: Rules, hand_size: int) -> int:
        """The highest bid by which a round can be scored."""
        return hand_size

    def made(self, bids: Ints, tricks: Ints, points: Ints) -> Bools:
        """Whether the bids were made in these lines of a score sheet, which have any one shape."""
        return bids == tricks

    def needs_spare(self, cards: Collection[str | None]) -> bool:
        """Whether the card under the turned one may come into play, when these cards are in it."""
        return False


GAMES: dict[str, GameSpec] = {}
"""Every game by name. `wizard_env.games` fills it."""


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
