"""What a contest's figures show, in sentences."""

from math import ceil, isfinite

import pandas as pd

from wizard_agents.arena import Results, SequentialResults
from wizard_cli.output import cautions
from wizard_cli.output.contests.names import short_names
from wizard_cli.output.output_table import format_number, format_p
from wizard_cli.output.terminal import command_line
from wizard_env.support.text import counted

_NAMED_PAIRS = 5  # the verdict names this many pairs, and only counts the rest
_NAMED_RIVALS = 3


def points(mean: float, low: float | None, high: float | None) -> str:
    """A difference in points with its interval, such as "+3.2 [+0.4, +6.0]"."""
    if low is None or high is None or not isfinite(low):
        return f"{format_number(mean, '+.1f')} [no interval yet]"
    return "{} [{}, {}]".format(*(format_number(value, "+.1f") for value in (mean, low, high)))


def answer(results: Results) -> str:
    """Who is best, and how surely."""
    if isinstance(results, SequentialResults):
        return _of_comparison(results)
    table, names = results.differences(), short_names(results)
    if table.empty or table["difference_low"].isna().all():
        return "Too few deals have been played to say who is best."
    best = table.index[0][0]  # The pairs are in the order of the standings.
    behind = table.loc[best].rename(names)
    lead = behind.iloc[0]
    gap = points(*lead[["difference", "difference_low", "difference_high"]])
    gap = f"it leads {behind.index[0]} by {gap} points of margin a game"
    counts = {"pairs": len(table), "looks at it as it grew": table.attrs["looks"]}
    corrected = " and ".join(f"{count:,} {what}" for what, count in counts.items() if count > 1)
    corrected = corrected and f", once corrected for {corrected}"
    if not (rivals := list(behind.index[~behind["significant"]])):
        if len(behind) == 1:
            return f"{names[best]} is best: {gap}, with {_p(lead['p'])}{corrected}."
        weakest = _p(behind["p"].max())
        return f"{names[best]} is best: {gap}. Its least certain lead has {weakest}{corrected}."
    if more := rivals[_NAMED_RIVALS:]:
        rivals[_NAMED_RIVALS:] = [counted(len(more), "other")]
    listed = " or ".join(filter(None, [", ".join(rivals[:-1]), rivals[-1]]))
    return (
        f"No entrant is clearly best. {names[best]} comes first, but cannot be told from "
        f"{listed}: {gap}, with {_p(lead['p'])}{corrected}."
    )


def _p(value: float) -> str:
    text = format_p(value)
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"


def _of_comparison(results: SequentialResults) -> str:
    a, b, *table = short_names(results).values()
    within = f"within {results.settings['effect']:g} points a game"
    finding = {
        "a": f"{a} is better than {b}",
        "b": f"{b} is better than {a}",
        "equal": f"{a} and {b} are equal {within}",
        "undecided": f"It is undecided between {a} and {b}",
    }[results.verdict]
    where = f" against a table of {table[0]}" if table else ""
    return (
        f"{finding}{where}. After {counted(results.games, 'game')}, the difference in margin "
        f"({a} minus {b}) is {points(*results.difference)} points a game; this 95% interval "
        "allows for the stop."
    )


def verdict(results: Results) -> list[str]:
    """Which differences are not significant and what would settle them, and then any cautions."""
    is_sequential = results.settings["kind"] == "comparison"
    return ([] if is_sequential else _significance(results)) + cautions.about(results)


def how_to_grow(results: Results) -> list[str]:
    """The command that would settle the nearest open difference, if any: the leader's first."""
    needed = results.differences()["games_needed"].dropna()
    if results.settings["kind"] != "tournament" or not results.is_finished or needed.empty:
        return []
    needed, names = needed.loc[[needed.index[0][0]]], short_names(results)
    pair = " and ".join(names[entrant] for entrant in needed.idxmin())
    games = max(ceil(_rough(needed.min())), ceil(1.5 * results.settings["games_asked"]))
    command = command_line("tournament", "--resume", results.folder, "--games", games)
    return [f"To tell {pair} apart: {command}"]


def _rough(games: float) -> float:
    return float(f"{games:.2g}")


def _significance(results: Results) -> list[str]:
    table, names = results.differences(), short_names(results)
    if table.empty:
        return ["No deal has been played by all entrants yet, so no difference can be tested."]
    if table["difference_low"].isna().all():
        return ["One deal is too few to test any difference."]
    lines, unsettled = [], table[~table["significant"]]
    for (first, second), line in unsettled.head(_NAMED_PAIRS).iterrows():
        if pd.isna(needed := line["games_needed"]):
            advice = "they did exactly as well on these deals"
        else:
            lead = abs(line["difference"])
            size = format(lead, ".1f" if lead >= 0.1 else ".1g")
            advice = f"about {_rough(needed):,.0f} games would settle a lead of {size} points"
        lines.append(f"{names[first]} and {names[second]} do not differ significantly: {advice}.")
    if more := len(unsettled) - len(lines):
        lines.append(f"The report's Differences list {counted(more, 'more such pair')}.")
    others = "other " if lines else ""
    if len(unsettled) < len(table):
        lines.append(f"Every {others}difference in margin is significant at the 5% level.")
    return lines
