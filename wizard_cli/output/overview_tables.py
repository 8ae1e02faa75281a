"""The tables that set several matches or tournaments together: conditions and benchmarks."""

from collections.abc import Collection, Mapping

import pandas as pd

from wizard_agents.arena import Conditions, Results
from wizard_agents.arena.running.schedule import MIN_DEALS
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
    about_left_out,
    sample_of_matches,
    span,
)
from wizard_env.support.text import counted

Field = Mapping[str, Results]  # the conditions that the same agents played, by their names


def conditions(group: Conditions) -> list[OutputTable]:
    """A match's measures under each condition, or a tournament's margins and win shares."""
    return [it for ending, field in fields(group).items() for it in of_field(group, field, ending)]


def fields(group: Conditions) -> dict[str, Field]:
    """The conditions, split by who played them. Each key is the ending of its exports' names.

    Every figure depends on the opponents, so those of different fields never share a table.
    """
    found: dict[object, dict[str, Results]] = {}
    for name, results in group.results.items():
        settings, ranked = results.settings, frozenset(results.standings().index)
        alone = settings["entrants"][0] if settings["kind"] == "match" else None
        agents = frozenset(settings["hashes"].items()), frozenset(settings["labels"].items())
        if ranked:
            found.setdefault((ranked, alone, agents), {})[name] = results
    return {f"_{number}" * (number > 1): field for number, field in enumerate(found.values(), 1)}


def standings_of(field: Field) -> pd.DataFrame:
    """The standings of each `condition` and `entrant`."""
    return pd.concat({name: it.standings() for name, it in field.items()}, names=["condition"])


def reservations(group: Conditions, shown: Field) -> list[str]:
    """What a reader of the conditions that are `shown` must know before trusting them."""
    lines = []
    if len(fields(group)) > 1:
        lines.append("Not all conditions had the same agents, so each field has its own tables.")
    if waiting := [name for name in group.conditions if not _is_finished(group, name)]:
        lines.append(f"Not finished: {'; '.join(waiting)}.")
    deals = {name: results.standings()["deals"].min() for name, results in shown.items()}
    if few := [f"{name} (only {counted(n, 'deal')})" for name, n in deals.items() if n < MIN_DEALS]:
        lines.append(f"Take these as rough: {'; '.join(few)}.")
    return lines + [f"With {name}:{it}" for name in shown if (it := about_left_out(shown[name]))]


def of_field(group: Conditions, field: Field, ending: str) -> list[OutputTable]:
    """The tables of `conditions` for one of the `fields`."""
    table, first = standings_of(field), next(iter(field.values()))
    samples = pd.DataFrame([results.standings().attrs for results in field.values()])
    seeds = ", ".join(dict.fromkeys(str(results.settings["seed"]) for results in field.values()))
    note = f"From {span(samples['games'], 'game')} on {span(samples['deals'], 'deal')} a condition;"
    note += f" seed {seeds}. Each condition is a change to: {group.rules}.{about_agents(first)} "
    note += " ".join([INTERVALS, *reservations(group, field)])
    names = short_names(first)
    if first.settings["kind"] == "match":
        alone, rival = names
        title = f"{names[alone]} alone against a table of {names[rival]}"
        note += f" {defined(OF_GAMES, *(results.rules for results in field.values()))}"
        own = table.xs(alone, level="entrant")
        return [from_columns(f"conditions{ending}", title, note, None, own, "games", *OF_GAMES)]

    order = table["margin"].groupby("entrant").mean().sort_values(ascending=False).index
    tables = []
    for column in ("margin", "win_share"):
        cells = format_column(table, column).unstack("condition")
        cells = cells.reindex(index=order, columns=list(field)).fillna(MISSING)
        title, text = f"{COLUMNS[column][0]} at mixed tables", f"{note} {defined([column])}"
        output = from_cells(f"conditions_{column}{ending}", title, text, None, table, cells)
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
    sample, note = sample_of_matches(table, "players"), f"{note} {defined(OF_GAMES)}"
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
        f"of players. {defined(['margin'])} {INTERVALS}"
    )
    if len(smaller):
        note += f" * This agent is slow, and played only the first {SMALL_DEALS} deals of each."
    return from_cells("leaderboard", f"Leaderboard of {_suite(board)}", note, None, board, cells)
