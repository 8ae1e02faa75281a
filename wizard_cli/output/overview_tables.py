"""The tables that set several matches or tournaments together: conditions and benchmarks."""

from collections.abc import Collection

import pandas as pd

from wizard_agents.arena import Conditions
from wizard_agents.arena.suite import GAMES, SMALL_DEALS, find_suite
from wizard_cli.output.contests import verdicts
from wizard_cli.output.contests.measures import defined
from wizard_cli.output.contests.names import short_names
from wizard_cli.output.output_table import (
    COLUMNS,
    INTERVALS,
    MISSING,
    OutputTable,
    format_column,
    from_cells,
    from_columns,
)
from wizard_cli.output.result_tables import (
    OF_GAMES,
    about_agents,
    about_latecomers,
    sample_of_matches,
    span,
)


def conditions(group: Conditions) -> list[OutputTable]:
    """A match's measures under each condition, or a tournament's margins and win shares."""
    table, first = group.standings(), next(iter(group.results.values()))
    samples = pd.DataFrame([results.standings().attrs for results in group.results.values()])
    note = f"From {span(samples['games'], 'game')} on {span(samples['deals'], 'deal')} a condition;"
    note += f" seed {first.settings['seed']}.{about_latecomers(first)}"
    note += f" Each condition is a change to: {group.rules}."
    note += f"{about_agents(first)} {INTERVALS}"
    if waiting := [name for name in group.conditions if not _is_finished(group, name)]:
        note += f" Not finished: {'; '.join(waiting)}."
    names = short_names(first)
    if first.settings["kind"] == "match":
        alone, rival = names
        title = f"{names[alone]} alone against a table of {names[rival]}"
        own, note = table.xs(alone, level="entrant"), f"{note} {defined(*OF_GAMES)}"
        return [from_columns("conditions", title, note, None, own, "games", *OF_GAMES)]

    order = table["margin"].groupby("entrant").mean().sort_values(ascending=False).index
    tables = []
    for column in ("margin", "win_share"):
        cells = format_column(table, column).unstack("condition")
        cells = cells.reindex(index=order, columns=list(group.results)).fillna(MISSING)
        title, text = f"{COLUMNS[column][0]} at mixed tables", f"{note} {defined(column)}"
        output = from_cells(f"conditions_{column}", title, text, None, table, cells)
        tables.append(output.renamed(names))
    return tables


def _is_finished(group: Conditions, name: str) -> bool:
    return name in group.results and group.results[name].is_finished


def answers(group: Conditions) -> list[str]:
    """Who is best under each condition."""
    return [f"With {name}: {verdicts.answer(results)}" for name, results in group.results.items()]


def benchmark(table: pd.DataFrame) -> OutputTable:
    """An agent's results in each match of a benchmark suite."""
    hashes = "".join(
        f" {name} has SHA-256 {sha[:12]}." for name, sha in table.attrs["hashes"].items()
    )
    note = f"Alone against a table of each opponent, standard rules. {INTERVALS}{hashes}"
    title = f"{table.attrs['agent']} on {_suite(table)}"
    sample, note = sample_of_matches(table, "players"), f"{note} {defined(*OF_GAMES)}"
    return from_columns("benchmark", title, note, sample, table, "games", "deals", *OF_GAMES)


def _suite(table: pd.DataFrame) -> str:
    return table.attrs["suite"] + ", small size" * (table.attrs["size"] == "small")


def leaderboard(board: pd.DataFrame, own: Collection[str] = ()) -> OutputTable:
    """The agents' margins in the matches that rank a suite. Those in `own` are marked."""
    suite, agents = find_suite(board.attrs["suite"]), board.groupby("agent", sort=False).first()
    margins = format_column(board, "margin", intervals=False)
    cells = pd.DataFrame({"Mean margin": format_column(agents, "mean_margin", like="margin")})
    for opponent, players in suite.ranked:
        column = margins.xs((opponent, players), level=["opponent", "players"])
        cells[f"{opponent.removesuffix('-v1')} {players}"] = column
    smaller = agents.index[agents["size"] != board.attrs["size"]]
    cells = cells.fillna(MISSING).rename(
        lambda name: "> " * (name in own) + name + " *" * (name in smaller)
    )
    size = f"{GAMES:,} games" if board.attrs["size"] == "full" else f"{SMALL_DEALS} deals"
    note = (
        f"Each column is the margin in one match of {size}, headed by the opponent and the number "
        f"of players. {defined('margin')} {INTERVALS}"
    )
    if len(smaller):
        note += f" * This agent is slow, and played only the first {SMALL_DEALS} deals of each."
    return from_cells("leaderboard", f"Leaderboard of {_suite(board)}", note, None, board, cells)
