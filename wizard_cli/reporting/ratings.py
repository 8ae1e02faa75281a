"""The tables and sentences that show a player's rating."""

from collections.abc import Iterator

import pandas as pd

from wizard_agents import levels
from wizard_agents.advice import Rating
from wizard_agents.arena.tallies import columns_of
from wizard_agents.measures import format_column
from wizard_cli.reporting.decisions import costliest
from wizard_cli.reporting.tables import INTERVALS, OutputTable
from wizard_env.support.text import counted

_PARTS = {"margin": "Margin", "bids": "From bids and trump", "cards": "From card play"}


def tables(name: str, rating: Rating, worst: int) -> Iterator[OutputTable]:
    """The margin and its parts, by hand size, the `worst` decisions, and the player's place."""
    figures = [figure for part in _PARTS for figure in getattr(rating, part)]
    columns = [column for part in _PARTS for column in columns_of(part)]
    numbers = pd.DataFrame([figures], pd.Index([name], name="player"), columns)
    unit = "a game" if _is_whole(rating) else f"in {counted(rating.rounds, 'round')}"
    title = f"The rating of {name}, in points {unit} at a table of {rating.agent}"
    note = f"From {counted(rating.games, 'game')} of {rating.rules}. {INTERVALS}"
    yield OutputTable("rating", title, note, numbers, _cells(numbers))

    note = "These add up to the figures above."
    sizes = rating.by_hand_size
    yield OutputTable("by_hand_size", "By hand size", note, sizes, _cells(sizes))

    by_game = rating.costliest[["game", *rating.costliest.columns.drop("game")]]
    if len(lines := costliest(by_game, worst)):
        note = "Regret is what the judge's best move would have gained, in points."
        yield OutputTable("worst", "The costliest decisions", note, lines, ["regret"])

    if _has_a_place(rating) and len(ours := levels.measured_margins(rating.rules)):
        called = ours["agent"].where(ours["level"].isna(), "level " + ours["level"].astype(str))
        rows = [ours.set_axis(called), numbers.set_axis([f"> {name}"])]
        places = pd.concat(it[list(columns_of("margin"))] for it in rows).rename_axis("agent")
        places = places.sort_values("margin", ascending=False, kind="stable")
        note = f"Ours were measured in matches, each alone at a table of {rating.agent}."
        yield OutputTable("place", "Among our agents", note, places, ["margin"])


def meaning(rating: Rating) -> Iterator[str]:
    """Sentences on what the figure means, and on the nearest level."""
    if rating.at_its_table:
        yield f"In these games its margin was {rating.result:+z.1f}, luck included."
    else:
        yield (
            f"The other seats did not all play as {rating.agent} does. So the rating is what the "
            "same decisions would give away at its table, by the judge alone, and a move that "
            f"exploits these opponents counts as a loss. The margin here was {rating.result:+z.1f}."
        )
    if not rating.judge_is_measured:
        so = "the margins rest on replays of the rounds, and only the regrets on the judge"
        so = so if rating.at_its_table else "the intervals may be far too narrow"
        yield f"The error of this judge has not been measured, so {so}."
    if not _is_whole(rating):
        rounds = len(rating.rules.hand_sizes)
        yield f"The figures are sums over {rating.rounds} of a game's {rounds} rounds."
    if _has_a_place(rating) and levels.has_levels(rating.rules):
        _, low, high = (levels.nearest_level(it, rating.rules) for it in rating.margin)
        rough = ", roughly, as the levels were measured under other rules"
        rough *= levels.measured_margins(rating.rules).empty
        which = f"the nearest is {low}" if low == high else f"the interval reaches {low} to {high}"
        yield f"Of the {len(levels.LEVELS)} levels of wizard play, {which}{rough}."


def _cells(numbers: pd.DataFrame) -> dict[str, pd.Series]:
    return {title: format_column(numbers, part, like="margin") for part, title in _PARTS.items()}


def _is_whole(rating: Rating) -> bool:
    return rating.rounds == len(rating.rules.hand_sizes)


def _has_a_place(rating: Rating) -> bool:
    """Our agents' margins are those of whole games at the champion's table."""
    return rating.agent == levels.CHAMPION and _is_whole(rating)
