"""Results as titled tables of text, for the terminal and the report alike."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from wizard_agents.arena import Results
from wizard_agents.arena.schedule import MIN_DEALS
from wizard_agents.arena.tallies import columns_of
from wizard_cli.terminal import printable

# column -> its heading and number format
COLUMNS = {
    "games": ("Games", ",.0f"),
    "rounds": ("Rounds", ",.0f"),
    "win_share": ("Win share", ".1%"),
    "score": ("Score", ".1f"),
    "margin": ("Margin", "+.1f"),
    "accuracy": ("Bids made", ".1%"),
    "rating": ("Rating", "+.0f"),
    "difference": ("Margin ahead", "+.1f"),
    "p": ("p", ".3f"),
    "games_needed": ("Games to settle", ",.0f"),
    "mean_bid": ("Bid", ".2f"),
    "mean_tricks": ("Tricks", ".2f"),
    "bias": ("Bias", "+.2f"),
    "over": ("Too high", ".1%"),
    "under": ("Too low", ".1%"),
    "points": ("Points a round", ".1f"),
    "behind": ("Behind the best", ".1f"),
    "bids": ("Bids judged", ",.0f"),
    "regret": ("Regret", ".1f"),
    "in_bids": ("In bids and trump", ".1f"),
    "in_play": ("In card play", ".1f"),
}
_OF_GAMES = ("win_share", "score", "margin", "accuracy")
INTERVALS = "Brackets hold 95% intervals."
_EXTREME = " A bid is the number of seals taken, and is made if the round brings no penalty."
_MISSING = "-"
_NAMED_COLUMNS = 4  # a wider matrix numbers its columns


@dataclass(frozen=True)
class Sheet:
    name: str  # of its files
    title: str
    note: str
    numbers: pd.DataFrame  # in full precision
    cells: pd.DataFrame  # as text
    labels: int  # how many columns, from the left, name a row


def _number(value: float, style: str) -> str:
    return (
        _MISSING
        if pd.isna(value)
        else format(value, f"{style[0]}z{style[1:]}" if style[0] == "+" else f"z{style}")
    )


def _cells(numbers: pd.DataFrame, column: str, intervals: bool = True) -> pd.Series:
    style = COLUMNS[column][1]
    text = numbers[column].map(lambda value: _number(value, style))
    if not intervals or f"{column}_low" not in numbers:
        return text
    low, high = (
        numbers[c].map(lambda v: _number(v, style).rstrip("%")) for c in columns_of(column)[1:]
    )
    return text.where(low == _MISSING, text + " [" + low + ", " + high + "]")


def make_sheet(
    name: str, title: str, note: str, numbers: pd.DataFrame, cells: pd.DataFrame
) -> Sheet:
    cells = cells.rename_axis(
        index=lambda level: level.replace("_", " ").capitalize(), columns=None
    )
    flat = cells.reset_index(allow_duplicates=True).astype(str).map(printable)
    flat.columns = [printable(str(heading)) for heading in flat.columns]
    return Sheet(
        name, printable(title), printable(note), numbers.reset_index(), flat, cells.index.nlevels
    )


def listing(name: str, title: str, note: str, numbers: pd.DataFrame, *columns: str) -> Sheet:
    cells = pd.DataFrame({COLUMNS[column][0]: _cells(numbers, column) for column in columns})
    return make_sheet(name, title, note, numbers, cells)


def _matrix(name: str, title: str, note: str, numbers: pd.DataFrame, text: pd.Series) -> Sheet:
    """`text` has two index levels, for the rows and the columns; both keep their order."""
    rows, columns = (text.index.unique(level) for level in (0, 1))
    return make_sheet(
        name,
        title,
        note,
        numbers,
        text.unstack().reindex(index=rows, columns=columns).fillna(_MISSING),
    )


def describe(results: Results) -> str:
    settings, extreme = results.settings, results.rules.family == "extreme"
    part = "" if results.games == settings["games"] else f" of {settings['games']:,} (unfinished)"
    return (
        f"{results.games:,} games{part}; {results.rules}; seed {settings['seed']}."
        + _EXTREME * extreme
    )


def standings(results: Results) -> Sheet:
    table, note = results.standings(), f"{describe(results)} {INTERVALS}"
    if (deals := table["deals"].min()) < MIN_DEALS:
        note += f" They rest on only {deals} deal{'s' * int(deals > 1)}, so take them as rough."
    if results.settings["kind"] == "match":
        alone, rival = results.settings["entrants"]
        title = f"{alone} alone against a table of {rival}"
        note += f" An even win share is {1 / results.rules.players:.1%} a seat."
        return listing("standings", title, note, table.reindex([alone, rival]), *_OF_GAMES)
    table = table.join(results.ratings())
    return listing("standings", "Standings at mixed tables", note, table, *_OF_GAMES, "rating")


def head_to_head(results: Results, intervals: bool = True) -> list[Sheet]:
    duels, order = results.head_to_head(), list(results.standings().index)
    if duels.empty:
        return []
    grid = pd.MultiIndex.from_product([order, order], names=duels.index.names)
    games = " to ".join(f"{count:,}" for count in sorted({*duels["games"].agg(["min", "max"])}))
    labels = grid
    if len(order) > _NAMED_COLUMNS:
        numbers = [str(place + 1) for place in range(len(order))]
        rows = [f"{number}. {name}" for number, name in zip(numbers, order, strict=True)]
        labels = pd.MultiIndex.from_product([rows, numbers], names=grid.names)
    return [
        _matrix(
            f"head_to_head_{column}",
            f"{COLUMNS[column][0]} head to head",
            f"The row's entrant alone against a table of the column's, {games} games a cell.",
            duels,
            _cells(duels, column, intervals).reindex(grid).set_axis(labels),
        )
        for column in ("margin", "win_share")
    ]


def pairings(results: Results) -> list[Sheet]:
    """Bidders by card players, if the entrants are such pairs."""
    table = results.pairings()
    table = table[~table.index.duplicated()]
    if max(len(table.index.unique(level)) for level in (0, 1)) == len(table):
        return []
    note = "Margins at mixed tables. Rows are bidders, and columns are card players."
    return [_matrix("pairings", "Bidders by card players", note, table, _cells(table, "margin"))]


def differences(results: Results) -> Sheet:
    note = (
        "Paired on the same deals. Each interval is for its own pair; p is adjusted for all pairs "
        "(Holm), and is significant under 0.05."
    )
    table = results.differences()
    return listing("differences", "Differences", note, table, "difference", "p", "games_needed")


def verdict(results: Results) -> list[str]:
    """In plain words, which differences the games do not settle."""
    table = results.differences()
    if table.empty or table["difference_low"].isna().all():
        return ["One deal is too few to test any difference."]
    lines = []
    for (first, second), line in table[~table["significant"]].iterrows():
        if pd.isna(needed := line["games_needed"]):
            advice = "they did exactly as well on these deals"
        else:
            rough = float(f"{needed:.2g}")
            advice = (
                f"about {rough:,.0f} games would settle a lead of {line['difference']:.1f} points"
            )
        lines.append(f"{first} and {second} do not differ significantly: {advice}.")
    others = "other " if lines else ""
    if len(lines) < len(table):
        lines.append(f"Every {others}difference in margin is significant at the 5% level.")
    return lines


def bidding(results: Results, by: str = "") -> Sheet:
    table = results.bidding([by] if by else [])
    table = table.reindex(list(results.standings().index), level=0 if by else None)
    title = f"Bidding by {by.replace('_', ' ')}" if by else "Bidding"
    note = "Bias is the bid less the tricks taken." + " Position 1 bids first." * (by == "position")
    columns = "rounds", "mean_bid", "mean_tricks", "bias", "accuracy", "over", "under", "points"
    return listing(f"bidding_by_{by}" if by else "bidding", title, note, table, *columns)


def benchmark(table: pd.DataFrame) -> Sheet:
    hashes = "".join(
        f" {name} has SHA-256 {sha[:12]}." for name, sha in table.attrs["hashes"].items()
    )
    note = f"Alone against a table of each opponent, standard rules. {INTERVALS}{hashes}"
    title = f"{table.attrs['agent']} on {table.attrs['suite']}"
    return listing("benchmark", title, note, table, "games", *_OF_GAMES)


def evaluations(lines: pd.DataFrame) -> Sheet:
    note = f"On the deals used for selection; a match gives figures to publish. {INTERVALS}"
    return listing("evaluation", "The last evaluation", note, lines, *_OF_GAMES)


def gain(manifest: Mapping[str, Any]) -> str:
    """An exploiter's result as a sentence; nothing for other runs."""
    if "gain" not in manifest:
        return ""
    gain, margin = manifest["gain"], manifest["gain"]["margin_a_round"]
    mean, low, high = (_number(margin[key], "+.2f") for key in ("mean", "low", "high"))
    return (
        f"It gains {mean} [{low}, {high}] points of margin a round against {gain['against']}, "
        f"over {gain['games']:,} games: a lower bound on how exploitable that agent is."
    )
