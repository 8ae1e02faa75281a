"""Five levels of opponent for people, and what they and some bots score against the champion.

A level is the champion at a temperature. It draws each move from the softmax of its scores, so it
often errs where two moves are close, and seldom makes one that is plainly bad.
"""

from pathlib import Path

import pandas as pd

from wizard_env import Rules, WizardError
from wizard_env.support.errors import check_int

CHAMPION = "champion-v2"
LEVELS = (1, 2, 3, 4, 5)
SHIPPED = Path(__file__).with_name("levels.csv")  # benchmarks/levels.py writes it
# By family of game, the temperatures of all levels but the last, which is the champion itself.
_TEMPERATURES = {
    "base": (15, 10, 7, 4.5),
    "anniversary": (15, 10, 7, 4.5),
    "extreme": (12, 9, 6.5, 4),
}


def has_levels(rules: Rules) -> bool:
    """Whether the champion knows this game: it needs the full deck and the standard scoring."""
    return rules.points.is_standard and not rules.changes().keys() & {"ranks", "wizards", "jesters"}


def level_spec(level: int, rules: Rules) -> str:
    """The agent spec of a level, which is also the name that results record.

    Args:
        level: From 1, which a beginner can beat, to 5, the champion.
        rules: The game that it is to play.
    """
    check_int("the level", level, LEVELS[0], LEVELS[-1])
    if not has_levels(rules):
        raise WizardError("the levels need the full deck and the standard scoring")
    if level == LEVELS[-1]:
        return CHAMPION
    return f"{CHAMPION}(temperature={_TEMPERATURES[rules.family][level - 1]})"


def level_of(name: str, rules: Rules) -> int | None:
    """The level that an agent is, if any.

    Args:
        name: The agent's full name, as results record it.
        rules: The game that it plays.
    """
    return next((n for n in LEVELS if has_levels(rules) and level_spec(n, rules) == name), None)


def measured_margins(rules: Rules) -> pd.DataFrame:
    """What the levels and some bots score alone at a table of the champion, the weakest first.

    Args:
        rules: The game. There are no rows unless just these rules were measured, and so none
            for another schedule or with any option but the edition and the players.

    Returns:
        A row for each `agent`, with its `level` if it is one, the `games` played, and its `margin`
        in points a game with the 95% interval from `margin_low` to `margin_high`.
    """
    rows = pd.read_csv(SHIPPED, dtype={"edition": str, "level": "Int64"})
    is_plain = rules.changes().keys() <= {"edition", "players"}
    fits = (rows["edition"] == rules.edition) & (rows["players"] == rules.players) & is_plain
    return rows[fits].sort_values("margin", ignore_index=True)


def nearest_level(margin: float, rules: Rules) -> int | None:
    """The level whose margin at a table of the champion is nearest, or None if there are no levels.

    For rules that were not measured the answer is rough: it takes the margins of that edition
    with four players, in proportion to the tricks of a game.

    Args:
        margin: A player's margin at such a table, in points a game.
        rules: The game.
    """
    if not has_levels(rules):
        return None
    measured = Rules(edition=rules.edition) if measured_margins(rules).empty else rules
    margins = measured_margins(measured).dropna(subset="level").set_index("level")["margin"]
    scale = sum(rules.hand_sizes) / sum(measured.hand_sizes)
    return int((margins * scale - margin).abs().idxmin())
