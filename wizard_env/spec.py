"""What makes one game of the Wizard family. Code outside `games/` asks this, and tests no name.

`Rules` needs its game's spec, and the games need `Rules`. So that imports point one way, this
module knows neither: the games fill in `GAMES`, and their classes are loosely typed here.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from wizard_env.support.arrays import Ints
from wizard_env.vocabulary import Vocabulary

RulesT = TypeVar("RulesT")

Feature = Literal["determinization"]
"""What only some games support: deals that fit a view, which search, advice and regret need."""


@dataclass(frozen=True, eq=False, kw_only=True)
class GameSpec(Generic[RulesT]):
    """The parts of one game. `rules.spec` is the spec of the game that `rules` ask for."""

    name: str
    """The value of `rules.family`, and the key by which bots and encoders register."""
    label: str
    """The game in a sentence, whatever its options."""
    vocabulary: Vocabulary
    """Its suits, cards and actions."""

    options: tuple[str, ...]
    """The rule options that only this game has."""
    read_options: Callable[[RulesT], dict[str, Any]] = lambda rules: {}
    """Those options, each checked and in one spelling. It is called whichever game is played."""
    is_chosen: Callable[[RulesT], bool]
    """Whether the rules ask for this game. Of several that say so, the last in `GAMES` wins."""
    check: Callable[[RulesT], None]
    """Raises `WizardError` for options that this game cannot be played with."""
    refuse_option: Callable[[str, RulesT], str] = lambda name, rules: ""
    """Why one of its `options` may not be set in another game; empty for the usual words."""
    title: Callable[[RulesT], str]
    """The game in a sentence, such as "the 30-year edition"."""
    deck: Callable[[RulesT], Ints]
    """[card] the copies of each card."""
    deck_name: str = ""
    """What a message calls the deck; by default the game's title."""
    dealt_at_most: Callable[[RulesT], int]
    """How many cards the largest hands can have in all."""
    hand_sizes: Callable[[RulesT], tuple[int, ...]]
    """The hand size of each round of a schedule that is given by name."""
    deck_fits_the_table: bool = False
    """Whether the deck follows from the number of players, so that one network serves all."""

    turns_a_card: bool = True
    """Whether an undealt card is turned face up."""
    reserve: tuple[str, ...] = ()
    """The keys, in a given or recorded deal, of further undealt cards that may come into play."""
    needs_reserve: Callable[[Collection[str | None]], bool] = lambda cards: False
    """Whether they may, when the cards of these names are in play."""

    state: type[Any]
    """Its subclass of `State`, which holds the arrays."""
    game: type[Any]
    """Its subclass of `TrickTakingGame`, which changes them."""
    observe: Callable[[Any, RulesT, Ints, Ints], Ints]
    """Maps the state, the rules, `[row]` tables and `[row]` seats to `[row, feature]`."""
    view: type[Any]
    """Its subclass of `View`, which reads those observations by name."""
    wording: Any
    """Its `Wording`, which names decisions and moves in brief, for transcripts and bots."""
    guide: Any
    """Its `Guide`, which explains decisions, cards and rules to people at a table."""

    reward_scale: int
    """Dividing a round's points by this brings them near 1."""
    luck: float = 1.0
    """How widely a round's points vary, as a multiple of the base game's with that hand size."""
    supports: frozenset[Feature] = frozenset()
    """The optional features that work in this game."""


GAMES: dict[str, GameSpec[Any]] = {}
"""Every game by name. `wizard_env.games` fills it."""
