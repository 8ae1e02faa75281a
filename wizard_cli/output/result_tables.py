"""Results as titled tables of text, for the terminal and the report alike."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from wizard_agents.arena import Results
from wizard_agents.arena.running.schedule import MIN_DEALS
from wizard_agents.arena.stats.tallies import columns_of
from wizard_cli.output.terminal import printable

# column -> its heading and number format
COLUMNS = {
    "games": ("Games", ",.0f"),
    "deals": ("Deals", ",.0f"),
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
_NAMED_PAIRS = 10  # the verdict only counts further pairs, of which 60 entrants have 1,770
NO_MIXED_TABLES = "No game at a mixed table has finished yet, so there are no standings."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * int(count != 1)}"


class Sample(NamedTuple):
    """The distinct games and deals that a whole table rests on."""

    games: int
    deals: int

    def __str__(self) -> str:
        return f"From {counted(self.games, 'game')} on {counted(self.deals, 'deal')}."


@dataclass(frozen=True)
class Sheet:
    name: str  # of its files
    title: str
    note: str  # it starts with the sample
    numbers: pd.DataFrame  # in full precision
    cells: pd.DataFrame  # as text
    labels: int  # how many columns, from the left, name a row
    sample: Sample | None  # advice on a position rests on no played games


def _number(value: float, style: str) -> str:
    return (
        _MISSING
        if pd.isna(value)
        else format(value, f"{style[0]}z{style[1:]}" if style[0] == "+" else f"z{style}")
    )


def _cells(numbers: pd.DataFrame, column: str, intervals: bool = True) -> pd.Series:
    style = COLUMNS[column][1]

    def cell(value: float, low: float, high: float) -> str:
        if not intervals or pd.isna(low):
            return _number(value, style)
        bounds = ", ".join(_number(bound, style).rstrip("%") for bound in (low, high))
        return f"{_number(value, style)} [{bounds}]"

    estimates = numbers.reindex(columns=columns_of(column)).to_numpy(float)
    return pd.Series([cell(*estimate) for estimate in estimates], numbers.index, dtype=object)


def make_sheet(
    name: str,
    title: str,
    note: str,
    sample: Sample | None,
    numbers: pd.DataFrame,
    cells: pd.DataFrame,
) -> Sheet:
    cells = cells.rename_axis(
        index=lambda level: level.replace("_", " ").capitalize(), columns=None
    )
    flat = cells.reset_index(allow_duplicates=True).astype(str).map(printable)
    flat.columns = [printable(str(heading)) for heading in flat.columns]
    note = printable(note if sample is None else f"{sample} {note}")
    labels = cells.index.nlevels
    return Sheet(name, printable(title), note, numbers.reset_index(), flat, labels, sample)


def listing(
    name: str, title: str, note: str, sample: Sample | None, numbers: pd.DataFrame, *columns: str
) -> Sheet:
    cells = pd.DataFrame({COLUMNS[column][0]: _cells(numbers, column) for column in columns})
    return make_sheet(name, title, note, sample, numbers, cells)


def _matrix(name: str, title: str, note: str, numbers: pd.DataFrame, text: pd.Series) -> Sheet:
    """`text` has two index levels, for the rows and the columns; both keep their order."""
    rows, columns = (text.index.unique(level) for level in (0, 1))
    cells = text.unstack().reindex(index=rows, columns=columns).fillna(_MISSING)
    return make_sheet(name, title, note, _sample_of(numbers), numbers, cells)


def _sample_of(table: pd.DataFrame) -> Sample:
    """Of a table that `Results` made."""
    return Sample(table.attrs["games"], table.attrs["deals"])


def _span(counts: pd.Series, noun: str) -> str:
    low, high = counts.min(), counts.max()
    return f"{low:,} to " * int(low < high) + counted(high, noun)


def _conditions(results: Results) -> str:
    extreme = results.rules.family == "extreme"
    return f"{results.rules}; seed {results.settings['seed']}.{_EXTREME * extreme}"


def describe(results: Results) -> str:
    """The whole contest, of which a table may rest on only a part."""
    planned = results.settings["games"]
    part = "" if results.games == planned else f" of {planned:,} (unfinished)"
    return f"{results.games:,} games{part} in all; {_conditions(results)}"


def standings(results: Results) -> Sheet:
    table, kind = results.standings(), results.settings["kind"]
    sample, note = _sample_of(table), f"Played with {_conditions(results)} {INTERVALS}"
    if (deals := table["deals"].min()) < MIN_DEALS:
        note += f" They rest on only {counted(deals, 'deal')}, so take them as rough."
    if results.games < results.settings["games"]:
        note += f" The {kind} is unfinished."
    if kind == "match":
        alone, rival = results.settings["entrants"]
        title = f"{alone} alone against a table of {rival}"
        note += f" An even win share is {1 / results.rules.players:.1%} a seat."
        return listing("standings", title, note, sample, table.reindex([alone, rival]), *_OF_GAMES)
    title, table = "Standings at mixed tables", table.join(results.ratings())
    return listing("standings", title, note, sample, table, *_OF_GAMES, "rating")


def head_to_head(results: Results, intervals: bool = True) -> list[Sheet]:
    duels = results.head_to_head()
    if duels.empty:
        return []
    # An unfinished tournament may have duels of entrants that are not in the standings yet.
    order = list(dict.fromkeys([*results.standings().index, *results.settings["entrants"]]))
    grid = pd.MultiIndex.from_product([order, order], names=duels.index.names)
    note = (
        "The row's entrant alone against a table of the column's, "
        f"{_span(duels['games'], 'game')} on {_span(duels['deals'], 'deal')} a cell."
    )
    labels = grid
    if len(order) > _NAMED_COLUMNS:
        numbers = [str(place + 1) for place in range(len(order))]
        rows = [f"{number}. {name}" for number, name in zip(numbers, order, strict=True)]
        labels = pd.MultiIndex.from_product([rows, numbers], names=grid.names)
    return [
        _matrix(
            f"head_to_head_{column}",
            f"{COLUMNS[column][0]} head to head",
            note,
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
    table, columns = results.differences(), ("difference", "p", "games_needed")
    return listing("differences", "Differences", note, _sample_of(table), table, *columns)


def verdict(results: Results) -> list[str]:
    """In plain words, which differences the games do not settle."""
    table = results.differences()
    if table.empty:
        return ["No deal has been played by all entrants yet, so no difference can be tested."]
    if table["difference_low"].isna().all():
        return ["One deal is too few to test any difference."]
    lines, unsettled = [], table[~table["significant"]]
    for (first, second), line in unsettled.head(_NAMED_PAIRS).iterrows():
        if pd.isna(needed := line["games_needed"]):
            advice = "they did exactly as well on these deals"
        else:
            rough, lead = float(f"{needed:.2g}"), abs(line["difference"])
            points = format(lead, ".1f" if lead >= 0.1 else ".1g")
            advice = f"about {rough:,.0f} games would settle a lead of {points} points"
        lines.append(f"{first} and {second} do not differ significantly: {advice}.")
    if more := len(unsettled) - len(lines):
        lines.append(f"The report's Differences list {counted(more, 'more such pair')}.")
    others = "other " if lines else ""
    if len(unsettled) < len(table):
        lines.append(f"Every {others}difference in margin is significant at the 5% level.")
    return lines


def bidding(results: Results, by: str = "") -> Sheet:
    table = results.bidding([by] if by else [])
    sample, places = _sample_of(table), results.standings().index
    table = table.iloc[places.get_indexer(table.index.get_level_values(0)).argsort(kind="stable")]
    title = f"Bidding by {by.replace('_', ' ')}" if by else "Bidding"
    note = "Bias is the bid less the tricks taken." + " Position 1 bids first." * (by == "position")
    columns = "rounds", "mean_bid", "mean_tricks", "bias", "accuracy", "over", "under", "points"
    return listing(f"bidding_by_{by}" if by else "bidding", title, note, sample, table, *columns)


def _sample_of_matches(table: pd.DataFrame, same_deals: str) -> Sample:
    """Of a table with a match in each row. Rows that agree in `same_deals` share their deals."""
    return Sample(int(table["games"].sum()), int(table.groupby(same_deals)["deals"].max().sum()))


def benchmark(table: pd.DataFrame) -> Sheet:
    hashes = "".join(
        f" {name} has SHA-256 {sha[:12]}." for name, sha in table.attrs["hashes"].items()
    )
    note = f"Alone against a table of each opponent, standard rules. {INTERVALS}{hashes}"
    title = f"{table.attrs['agent']} on {table.attrs['suite']}"
    sample = _sample_of_matches(table, "players")
    return listing("benchmark", title, note, sample, table, "games", "deals", *_OF_GAMES)


def evaluations(lines: pd.DataFrame) -> Sheet:
    note = f"These deals are used for selection; a match gives figures to publish. {INTERVALS}"
    title, sample = "The last evaluation", _sample_of_matches(lines, "run")
    return listing("evaluation", title, note, sample, lines, "games", "deals", *_OF_GAMES)


def gain(manifest: Mapping[str, Any]) -> str:
    """An exploiter's result as a sentence; nothing for other runs."""
    if "gain" not in manifest:
        return ""
    gain, margin = manifest["gain"], manifest["gain"]["margin_a_round"]
    mean, low, high = (_number(margin[key], "+.2f") for key in ("mean", "low", "high"))
    interval = "" if low == _MISSING else f" [{low}, {high}]"
    return (
        f"It gains {mean}{interval} points of margin a round against {gain['against']}, "
        f"over {gain['games']:,} games: a lower bound on how exploitable that agent is."
    )
