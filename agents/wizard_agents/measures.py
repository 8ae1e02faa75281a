"""How a figure is written: each measure's heading, format and meaning, and its interval.

It lies this low because the sentences of `wizard_train`'s `Comparison` use it, as do all tables.
"""

from collections.abc import Iterable, Mapping
from math import isfinite, isnan, nan
from typing import NamedTuple

import pandas as pd

from wizard_agents.arena.tallies import columns_of
from wizard_env import Rules

MISSING = "-"
_COUNTS = ("games", "deals", "rounds", "seeds", "decisions", "seconds")
_LISTED = 6  # a list names this many items, and counts the rest


class Measure(NamedTuple):
    """A column's heading, its number format, and its meaning unless that is self-evident."""

    heading: str
    style: str = ",.0f"
    meaning: str = ""


MEASURES = {
    **{count: Measure(count.capitalize()) for count in _COUNTS},
    "win_share": Measure("Win share", ".1%", "the share of games won, with ties split"),
    "score": Measure("Score", ".1f", "points a game"),
    "margin": Measure("Margin", "+.1f", "the score less the mean of the other seats' scores"),
    "accuracy": Measure(
        "Bids made", ".1%", "the share of rounds with exactly as many tricks as were bid"
    ),
    "illegal": Measure("Illegal answers", meaning="those that named no legal move"),
    "replaced": Measure("Moves replaced", meaning="random legal moves played in their place"),
    "differed": Measure(
        "Not repeated", meaning="the moves that a fresh copy of the bot did not repeat"
    ),
    "rating": Measure(
        "Rating", "+.0f", "on the Elo scale, where 400 more means odds of 10 to 1 to finish ahead"
    ),
    "difference": Measure("Margin ahead", "+.1f", "the first's margin a game less the second's"),
    "p": Measure("p", ".3f", "how likely so large a difference is between equal entrants"),
    "games_needed": Measure(
        "Games to settle", meaning="the size of a contest that would show it with 80% power"
    ),
    "mean_bid": Measure("Bid", ".2f", "the mean of a round"),
    "mean_tricks": Measure("Tricks", ".2f", "the mean number taken"),
    "bias": Measure("Bias", "+.2f", "the bid less the tricks taken"),
    "over": Measure("Too high", ".1%", "the share of rounds with a missed bid above the tricks"),
    "under": Measure("Too low", ".1%", "the share with a missed bid below them"),
    "otherwise": Measure("Missed otherwise", ".1%", "the share with a missed bid equal to them"),
    "points": Measure("Points a round", ".1f"),
    "margin_a_round": Measure("Margin a round", "+.2f"),
    "behind": Measure("Behind the best", ".1f"),
    "cost": Measure("Judge's cost", ".1f", "the margin that a move gives away, as a hint has it"),
    "bids": Measure("Bids judged"),
    "regret": Measure(
        "Regret",
        ".1f",
        "the points that the best move would have gained over the one made, on average",
    ),
    "regret_a_game": Measure("Given away a game", ".1f", "the regret of all of a game's bids"),
    "in_bids": Measure("In bids and trump", ".1f"),
    "in_play": Measure("In card play", ".1f"),
    "nash_conv": Measure("NashConv", ".2f"),
    "sampled_nash_conv": Measure("Sampled NashConv", ".2f"),
    "probability": Measure("Probability of improvement", ".0%"),
}
PERFORMANCE = {
    "margin": "margin a game",
    "win_share": "win share",
    "nash_conv": "NashConv",
    "sampled_nash_conv": "the sampled policy's NashConv",
}
"""What training runs can be compared in, with the words for it in a sentence."""


def definitions(columns: Iterable[str], *rules: Rules) -> str:
    """Sentences on what these columns mean under the `rules`."""
    meanings = {column: MEASURES[column].meaning for column in columns}
    special = {it.edition: text for it in rules if (text := it.spec.guide.about_bids)}
    if special and "accuracy" in meanings:
        editions = " ".join(f"In the {edition} edition: {it}" for edition, it in special.items())
        meanings["accuracy"] = f"the share of rounds in which the bid was made. {editions}"
    sentences = (f"{MEASURES[column].heading}: {text}" for column, text in meanings.items() if text)
    return " ".join(sentence.removesuffix(".") + "." for sentence in sentences)


def format_number(value: float, style: str) -> str:
    """`value` in the format `style`, never as a negative zero. A missing value is a dash."""
    sign = "+" if style.startswith("+") else ""
    return MISSING if isnan(value) else format(value, f"{sign}z{style.removeprefix(sign)}")


def format_estimate(measure: str, value: float, low: float = nan, high: float = nan) -> str:
    """A value of a measure with its interval if it has one, such as "+3.2 [+0.4, +6.0]"."""
    if measure == "p" and value < 0.001:
        return "<0.001"  # It would round to 0, which no p-value is.
    mean, *bounds = (format_number(it, MEASURES[measure].style) for it in (value, low, high))
    return f"{mean} [{', '.join(bounds).replace('%', '')}]" if isfinite(low) else mean


def format_column(numbers: pd.DataFrame, column: str, like: str | None = None) -> pd.Series:
    """A column as text, each value with its interval. It is a measure, or is written `like` one."""
    estimates = numbers.reindex(columns=columns_of(column)).to_numpy(float)
    cells = [format_estimate(like or column, *estimate) for estimate in estimates]
    return pd.Series(cells, numbers.index, dtype=object)


def format_p(value: float) -> str:
    """A p-value for a sentence: "p = 0.012" or "p < 0.001"."""
    return f"p = {format_estimate('p', value)}".replace("= <", "< ")


def listed(items: Iterable[str]) -> str:
    """The first few items with semicolons between them, since a name may hold commas."""
    names = list(items)
    more = len(names) - _LISTED
    return "; ".join(names[:_LISTED]) + (f"; and {more:,} more" if more > 0 else "")


def who_has_which(values: Mapping[str, str]) -> str:
    """Sentences on which names have which value, or "" if all have the same."""
    alike = pd.Series(list(values)).groupby(pd.Series(list(values.values())), sort=False)
    sentences = [f"For {listed(names)}: {value}." for value, names in alike]
    return " ".join(sentences) if len(sentences) > 1 else ""
