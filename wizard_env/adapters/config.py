"""What the adapters share: how episodes start, what they pay, and what an illegal action does."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, Self, get_args

import numpy as np

from wizard_env.engine import rng
from wizard_env.engine.observation import Layout
from wizard_env.engine.scoring import Episode, Reward
from wizard_env.rules import OPTIONS, Rules
from wizard_env.support.arrays import Array, Bools, Floats, Ints
from wizard_env.support.errors import check_choice, check_int
from wizard_env.tables import Tables
from wizard_env.text.views import describe

OnIllegal = Literal["raise", "substitute"]
RENDER_MODES = ["ansi", "human", "rgb_array"]


@dataclass(frozen=True)
class EnvConfig:
    """The options of an environment. `wizard_env.env` explains each."""

    rules: Rules
    episode: Episode = "game"
    reward: Reward = "points"
    on_illegal: OnIllegal = "raise"
    render_mode: str | None = None

    def __post_init__(self) -> None:
        check_choice("episode", self.episode, get_args(Episode))
        check_choice("reward", self.reward, get_args(Reward))
        check_choice("on_illegal", self.on_illegal, get_args(OnIllegal))
        if self.render_mode is not None:
            check_choice("render_mode", self.render_mode, RENDER_MODES)

    @classmethod
    def from_options(cls, options: Mapping[str, Any], others: Sequence[str] = ()) -> Self:
        """From an environment's keywords: this class's fields beside those of `Rules`.

        `others` are the keywords that the environment took itself, to suggest for a misspelling.
        """
        own = [field.name for field in fields(cls)]
        rules = options.get("rules", Rules())
        rules = rules if isinstance(rules, Rules) else Rules.from_dict(rules)
        for name in options:
            check_choice("option", name, [*others, *own, *OPTIONS])
        rules = Rules(**{name: options.get(name, getattr(rules, name)) for name in OPTIONS})
        return cls(rules, **{name: options[name] for name in own[1:] if name in options})

    @property
    def layout(self) -> Layout:
        return self.rules.spec.layout

    def hand_sizes(self, seed: int, games: Ints) -> Ints | None:
        """[game] for single rounds, a hand size drawn uniformly from the schedule."""
        if self.episode == "game":
            return None
        sizes = np.array(self.rules.hand_sizes)
        return sizes[rng.draw(rng.stream_key("hand sizes", seed), games) % len(sizes)]

    def start(self, seed: int, games: Ints, options: Mapping[str, Any] | None) -> Tables:
        """Tables for `games`, or for the deal in `reset`'s options."""
        check_reset_options(options)
        if options and "deal" in options:
            return Tables.from_deals([options["deal"]] * len(games), self.rules, seed)
        sizes = self.hand_sizes(seed, games)
        return Tables(len(games), self.rules, seed, games=games, hand_sizes=sizes)

    def rewards(self, paid: Ints, tables: Tables) -> Floats:
        """[table, seat] if each table has just ended a round that `paid` these points."""
        return tables.rewards(self.reward, paid)

    def screen(self, actions: Array, tables: Tables) -> tuple[Array, Bools]:
        """The actions to play, and which of them stand in for illegal ones."""
        whole = actions.dtype.kind in "iu" and actions.shape == (len(tables),)
        if self.on_illegal == "raise" or not whole:
            return actions, np.zeros(len(tables), np.bool_)
        mask = tables.mask()
        illegal = ~(mask & (actions[:, None] == np.arange(mask.shape[1]))).any(1) & ~tables.done
        return np.where(illegal, mask.argmax(1), actions.astype(np.int64)), illegal

    def render(self, tables: Tables, table: int, seat: int) -> str | Array | None:
        """One table as `seat` sees it, in the chosen mode."""
        if self.render_mode is None:
            return None
        view = tables.view([table], seat)
        if self.render_mode == "rgb_array":
            from wizard_env.text.drawing import draw  # Pillow is slow to load and rarely needed

            return draw(view)
        if self.render_mode == "ansi":
            return describe(view)
        print(describe(view), end="\n\n")
        return None


def check_reset_options(options: Mapping[str, Any] | None) -> None:
    for name in options or ():
        if name != "options":  # the junk key that PettingZoo's api_test passes
            check_choice("reset option", name, ["deal"])


def next_games(seed: int | None, previous: tuple[int, int] | None, count: int) -> tuple[int, int]:
    """The seed and first game number for a reset, from those of the `previous` reset."""
    if seed is not None:
        return check_int("the seed", seed, 0), 0
    if previous is None:
        return secrets.randbits(63), 0
    return previous[0], previous[1] + count
