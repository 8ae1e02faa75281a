"""The tables that describe matches, tournaments and training runs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from wizard_agents.arena import Results, SequentialResults
from wizard_agents.arena.running.schedule import MIN_DEALS
from wizard_agents.arena.stats.tallies import columns_of
from wizard_cli.output.contests import verdicts
from wizard_cli.output.contests.measures import defined
from wizard_cli.output.contests.names import shared_card_player, short_names
from wizard_cli.output.output_table import (
    COLUMNS,
    INTERVALS,
    MISSING,
    OutputTable,
    Sample,
    format_column,
    format_number,
    from_cells,
    from_columns,
)
from wizard_env import Rules
from wizard_env.support.text import counted

OF_GAMES = ("win_share", "score", "margin", "accuracy")
_NAMED_COLUMNS = 4  # a wider matrix numbers its columns
NO_MIXED_TABLES = "No game at a mixed table has finished yet, so there are no standings."


def _matrix(
    name: str, title: str, note: str, numbers: pd.DataFrame, text: pd.Series
) -> OutputTable:
    """`text` has two index levels, for the rows and the columns; both keep their order."""
    rows, columns = (text.index.unique(level) for level in (0, 1))
    cells = text.unstack().reindex(index=rows, columns=columns).fillna(MISSING)
    return from_cells(name, title, note, _sample_of(numbers), numbers, cells)


def _sample_of(table: pd.DataFrame) -> Sample:
    """The sample behind a table that `Results` made."""
    return Sample(table.attrs["games"], table.attrs["deals"])


def span(counts: pd.Series, noun: str) -> str:
    """The range of `counts` in words, such as "8 to 12 games"."""
    low, high = counts.min(), counts.max()
    return f"{low:,} to " * int(low < high) + counted(high, noun)


def about_agents(results: Results) -> str:
    """Sentences on a shared card player and on each label, each with a space before it."""
    player = shared_card_player(results)
    labels = "".join(f" {label} is {spec}." for label, spec in results.settings["labels"].items())
    return f" The bidders' cards are played by {player}." * bool(player) + labels


def about_left_out(results: Results) -> str:
    """If the standings leave out games of a grown tournament, why, with a space before it."""
    if results.settings["kind"] != "tournament" or not results.settings["earlier_stages"]:
        return ""
    mixed, duels = (table.attrs["games"] for table in (results.standings(), results.head_to_head()))
    if not (left_out := results.games - mixed - duels):
        return ""
    return (
        f" It has grown. Of its {results.games:,} games, {mixed:,} count in the standings, "
        f"{duels:,} are duels, and {left_out:,} are left out, as they would not give all "
        "entrants the same mix of opponents."
    )


def reservations(results: Results) -> list[str]:
    """What a reader of any of the contest's tables must know."""
    lines = []
    if (deals := results.standings()["deals"].min()) < MIN_DEALS:
        lines.append(f"The figures rest on only {counted(deals, 'deal')}, so take them as rough.")
    if not results.is_finished:
        lines.append(f"The {results.settings['kind']} is unfinished.")
    return lines


def about_the_stop(results: Results) -> str:
    """For a comparison, a sentence on its ordinary intervals, with a space before it."""
    sentence = " These intervals do not allow for the stop, and are a little too narrow."
    return sentence * (results.settings["kind"] == "comparison")


def _conditions(results: Results) -> str:
    sealed = "; sealed, so no deal is repeated" * results.settings["sealed"]
    return f"{results.rules}; seed {results.settings['seed']}{sealed}.{about_agents(results)}"


def describe(results: Results) -> str:
    """The games, rules and seed of the whole contest. A table may use only some of its games."""
    planned = f" of {results.settings['games']:,}" * (results.settings["kind"] != "comparison")
    part = "" if results.is_finished else f"{planned} (unfinished)"
    return (
        f"{results.games:,} games{part} in all; {_conditions(results)}{about_left_out(results)} "
        f"{results.rules.spec.wording.about_bids}"
    ).rstrip()


def _measured(
    results: Results, name: str, title: str, note: str, table: pd.DataFrame, *columns: str
) -> OutputTable:
    """A table of entrants under their short names, with its measures defined in its note."""
    note = f"{note} {defined(columns, results.rules)}".strip()
    output = from_columns(name, title, note, _sample_of(table), table, *columns)
    return output.renamed(short_names(results))


def standings(results: Results) -> OutputTable:
    """Each entrant's results in a match, or at a tournament's mixed tables."""
    table, kind = results.standings(), results.settings["kind"]
    attrs, note = table.attrs, f"Played with {_conditions(results)} {INTERVALS}"
    note = (
        " ".join([note, *reservations(results)]) + about_the_stop(results) + about_left_out(results)
    )
    answers = results.answers()
    answers = answers[answers.index.isin(table.index)]
    counts = [column for column in ("illegal", "replaced", "differed") if answers[column].any()]
    # A bot that was not checked gets a dash, as a zero would seem to clear it.
    answers = answers.assign(differed=answers["differed"].where(answers["rechecked"] > 0))
    table = table.join(answers[counts])
    if kind == "tournament":
        title, table = "Standings at mixed tables", table.join(results.ratings())
        columns = [*OF_GAMES, "rating", *counts]
        if not (is_rated := np.isfinite(table["rating"])).all():
            table["rating"] = table["rating"].where(is_rated)
            note += " An entrant has no rating if it is always ahead of the rest, or always behind."
    else:
        *alone, rival = short_names(results).values()
        title = f"{' or '.join(alone)} alone against a table of {rival}"
        note += f" An even win share is {1 / results.rules.players:.1%} a seat."
        table, columns = table.reindex(results.settings["entrants"]), [*OF_GAMES, *counts]
    table.attrs = attrs
    return _measured(results, "standings", title, note, table, *columns)


def head_to_head(results: Results, intervals: bool = True) -> list[OutputTable]:
    """The margins and the win shares of the duels as two matrices, if any duel was played."""
    duels = results.head_to_head()
    if duels.empty:
        return []
    # An unfinished tournament may have duels of entrants that are not in the standings yet.
    order = list(dict.fromkeys([*results.standings().index, *results.settings["entrants"]]))
    grid = pd.MultiIndex.from_product([order, order], names=duels.index.names)
    note = (
        "The row's entrant alone against a table of the column's, "
        f"{span(duels['games'], 'game')} on {span(duels['deals'], 'deal')} a cell."
    )
    if duels["deals"].min() < MIN_DEALS:
        note += " That is few, so take them as rough."
    rows = headings = list(map(short_names(results).__getitem__, order))
    if len(order) > _NAMED_COLUMNS:
        headings = [str(place + 1) for place in range(len(order))]
        rows = [f"{number}. {name}" for number, name in zip(headings, rows, strict=True)]
    labels = pd.MultiIndex.from_product([rows, headings], names=grid.names)
    return [
        _matrix(
            f"head_to_head_{column}",
            f"{COLUMNS[column][0]} head to head",
            f"{note} {defined([column])}",
            duels,
            format_column(duels, column, intervals).reindex(grid).set_axis(labels),
        )
        for column in ("margin", "win_share")
    ]


def pairings(results: Results) -> list[OutputTable]:
    """A matrix of bidders by card players, if the entrants are such pairs."""
    table = results.pairings()
    table = table[~table.index.duplicated()]
    if max(len(table.index.unique(level)) for level in (0, 1)) == len(table):
        return []
    note = "Margins at mixed tables. Rows are bidders, and columns are card players."
    note += f" {defined(['margin'])}"
    return [
        _matrix("pairings", "Bidders by card players", note, table, format_column(table, "margin"))
    ]


def differences(results: Results) -> OutputTable:
    """The difference in margin between each two entrants, with its significance."""
    paired = (
        "Paired on the same games" if results.settings["sealed"] else "Paired on the same deals"
    )
    note = (
        f"{paired}. Each interval is for its own pair; p is adjusted for all pairs "
        "(Holm), and is significant under 0.05."
    )
    table, columns = results.differences(), ("difference", "p", "games_needed")
    if (looks := table.attrs.get("looks", 1)) > 1:
        note += f" The contest has grown, so the intervals and p allow for {looks} looks at it."
    return _measured(results, "differences", "Differences", note, table, *columns)


def comparison(results: SequentialResults) -> OutputTable:
    """The result of a comparison, which unlike its other tables allows for the stop."""
    pair = pd.MultiIndex.from_tuples([results.settings["entrants"][:2]], names=["first", "second"])
    table = pd.DataFrame([results.difference], pair).set_axis(columns_of("difference"), axis=1)
    table = table.replace([-np.inf, np.inf], np.nan).assign(verdict=results.verdict)
    table.attrs = results.standings().attrs
    note = f"{verdicts.answer(results)} Played with {_conditions(results)}"
    return _measured(results, "comparison", "The comparison", note, table, "difference")


def bidding(results: Results, by: str = "") -> OutputTable:
    """Each entrant's bids against its tricks, split by the column `by` if one is given."""
    table = results.bidding([by] if by else [])
    places = results.standings().index
    table = table.iloc[places.get_indexer(table.index.get_level_values(0)).argsort(kind="stable")]
    title = f"Bidding by {by.replace('_', ' ')}" if by else "Bidding"
    note = "Position 1 bids first." * (by == "position") + about_the_stop(results)
    shares = ["accuracy", "over", "under"]
    if (rest := (1 - table[shares].sum(axis=1)).round(12)).any():  # as with seals of other colours
        table, shares = table.assign(otherwise=rest), [*shares, "otherwise"]
    columns = "rounds", "mean_bid", "mean_tricks", "bias", *shares, "points"
    return _measured(results, f"bidding_by_{by}" if by else "bidding", title, note, table, *columns)


def sample_of_matches(table: pd.DataFrame, same_deals: str) -> Sample:
    """The sample behind a table that has a match in each row.

    Rows that agree in the column `same_deals` were played on the same deals.
    """
    return Sample(int(table["games"].sum()), int(table.groupby(same_deals)["deals"].max().sum()))


def evaluations(lines: pd.DataFrame, rules: Sequence[Rules]) -> OutputTable:
    """The last evaluation of each training run against each opponent."""
    note = (
        "No checkpoint is chosen by these games. If you choose a run or its settings by them, "
        f"confirm it with a match. {INTERVALS} {defined(OF_GAMES, *rules)}"
    )
    title, sample = "The last evaluation", sample_of_matches(lines, "run")
    return from_columns("evaluation", title, note, sample, lines, "games", "deals", *OF_GAMES)


def gain(manifest: Mapping[str, Any]) -> str:
    """An exploiter's result as a sentence, from its run's manifest. Other runs give ""."""
    if "gain" not in manifest:
        return ""
    gain, margin = manifest["gain"], manifest["gain"]["margin_a_round"]
    mean, low, high = (format_number(margin[key], "+.2f") for key in ("mean", "low", "high"))
    interval = "" if low == MISSING else f" [{low}, {high}]"
    return (
        f"It gains {mean}{interval} points of margin a round against {gain['against']}, "
        f"over {gain['games']:,} games: a lower bound on how exploitable that agent is."
    )
