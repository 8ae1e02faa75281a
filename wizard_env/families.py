"""The engine's parts for each family of games. A family is loaded when it is first played."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from wizard_env import observation
from wizard_env._types import Ints
from wizard_env.course import Course
from wizard_env.editions import Family
from wizard_env.game import Game
from wizard_env.rules import Rules
from wizard_env.view import View


class Parts(NamedTuple):
    game: type[Course]
    observe: Callable[[Any, Rules, Ints, Ints], Ints]
    view: type[View]


@cache
def parts(family: Family) -> Parts:
    if family == "anniversary":
        from wizard_env.anniversary.game import AnniversaryGame
        from wizard_env.anniversary.observation import observe as observe_anniversary
        from wizard_env.anniversary.view import AnniversaryView

        return Parts(AnniversaryGame, observe_anniversary, AnniversaryView)
    if family == "extreme":
        from wizard_env.extreme.game import ExtremeGame
        from wizard_env.extreme.observation import observe as observe_extreme
        from wizard_env.extreme.view import ExtremeView

        return Parts(ExtremeGame, observe_extreme, ExtremeView)
    return Parts(Game, observation.observe, View)


def observation_layout(rules: Rules) -> dict[str, slice]:
    """Each field's place in an observation under `rules`."""
    return dict(parts(rules.family).view.layout.slices)
