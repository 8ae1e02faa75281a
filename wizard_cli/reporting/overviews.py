"""Several contests together: under conditions, side by side, and in a benchmark."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

import pandas as pd

from wizard_agents.arena import Conditions, Results
from wizard_agents.arena.intervals import MIN_DEALS
from wizard_agents.arena.suite import GAMES, SMALL_DEALS, find_suite
from wizard_agents.arena.tallies import OF_GAMES
from wizard_agents.measures import MEASURES, definitions, format_column, who_has_which
from wizard_cli.reporting.contests import (
    about_agents,
    about_left_out,
    answer,
    other_seats,
    short_names,
    span,
    who_played,
)
from wizard_cli.reporting.tables import INTERVALS, OutputTable, Sample, joined
from wizard_env.support.text import counted

Contests = Mapping[str, Results]  # by their names, or by those of their conditions


def standings_of(contests: Contests, level: str) -> pd.DataFrame:
    """All their standings, with the contests' names as an index level."""
    return pd.concat({name: it.standings() for name, it in contests.items()}, names=[level])


def fields(group: Conditions) -> dict[str, Contests]:
    """The conditions, split by who played them. Each key is the ending of its exports' names.

    Every figure depends on the opponents, so those of different fields never share a table.
    """
    found = defaultdict[object, dict[str, Results]](dict)
    for name, results in group.results.items():
        settings = results.settings
        order = tuple(settings["entrants"]) if settings["kind"] == "match" else None
        agents = frozenset(settings["hashes"].items()), frozenset(settings["labels"].items())
        if ranked := frozenset(results.standings().index):
            found[ranked, order, agents][name] = results
    return {f"_{number}" * (number > 1): field for number, field in enumerate(found.values(), 1)}


def answers(group: Conditions) -> list[str]:
    """Who is best under each condition."""
    return [f"With {name}: {answer(results)}" for name, results in group.results.items()]


def reservations(group: Conditions, shown: Contests) -> Iterator[str]:
    """What a reader of the conditions that are `shown` must know before trusting them."""
    if len(fields(group)) > 1:
        yield "Not all conditions had the same agents, so each field has its own tables."
    finished = [name for name, results in group.results.items() if results.is_finished]
    if waiting := [name for name in group.conditions if name not in finished]:
        yield f"Not finished: {'; '.join(waiting)}."
    deals = {name: results.standings()["deals"].min() for name, results in shown.items()}
    if few := [f"{name} (only {counted(n, 'deal')})" for name, n in deals.items() if n < MIN_DEALS]:
        yield f"Take these as rough: {'; '.join(few)}."
    yield from (f"With {name}: {it}" for name in shown if (it := about_left_out(shown[name])))


def conditions(group: Conditions) -> list[OutputTable]:
    """A match's measures under each condition, or a tournament's margins and win shares."""
    return [it for ending, field in fields(group).items() for it in of_field(group, field, ending)]


def of_field(group: Conditions, field: Contests, ending: str) -> Iterator[OutputTable]:
    """The tables of `conditions` for one of the `fields`."""
    table, first = standings_of(field, "condition"), next(iter(field.values()))
    samples = pd.DataFrame([results.standings().attrs for results in field.values()])
    seeds = ", ".join(dict.fromkeys(str(results.settings["seed"]) for results in field.values()))
    note = f"From {span(samples['games'], 'game')} on {span(samples['deals'], 'deal')} a condition;"
    note += f" seed {seeds}. Each condition is a change to: {group.rules}."
    note = joined(note, about_agents(first), INTERVALS, *reservations(group, field))
    names = short_names(first)
    if first.settings["kind"] == "match":
        title = who_played(first)
        note += f" {definitions(OF_GAMES, *(results.rules for results in field.values()))}"
        own = table.xs(next(iter(names)), level="entrant")
        yield OutputTable(f"conditions{ending}", title, note, own, ["games", *OF_GAMES])
        return
    order = table["margin"].groupby("entrant").mean().sort_values(ascending=False).index
    for measure in ("margin", "win_share"):
        cells = format_column(table, measure).unstack("condition").loc[order, list(field)]
        name, title = (
            f"conditions_{measure}{ending}",
            f"{MEASURES[measure].heading} at mixed tables",
        )
        defined = joined(note, definitions([measure]))
        yield OutputTable(name, title, defined, table, cells).renamed(names)


def side_by_side(contests: Contests) -> OutputTable:
    """The standings of several matches or tournaments."""
    table, columns = standings_of(contests, "contest"), ["games", "deals", *OF_GAMES]
    table["rules"] = [str(contests[name].rules) for name, _ in table.index]
    note = (
        "Of all games of a match, or of a tournament's mixed tables. Games: a game counts "
        f"once for each seat that the entrant had in it. {INTERVALS}"
    )
    if table["rules"].nunique() == 1:  # Otherwise a warning gives them.
        note += f" Rules: {table['rules'].iloc[0]}."
    note += f" {definitions(columns, *(results.rules for results in contests.values()))}"
    return OutputTable("contests", "Standings", note, table, columns)


def unlike(contests: Contests) -> Iterator[str]:
    """Warnings on whatever keeps the figures of one contest from being read beside another's."""
    opponents, versions = {}, defaultdict(set)
    for name, results in contests.items():
        entrants = results.settings["entrants"]
        mixed, kind = f"mixed tables of {', '.join(sorted(entrants))}", results.settings["kind"]
        opponents[name] = mixed if kind == "tournament" else other_seats(kind, entrants)
        for agent, digest in results.settings["hashes"].items():
            versions[agent].add(digest)
    if rules := who_has_which({name: str(results.rules) for name, results in contests.items()}):
        yield f"The contests have different rules, so their figures cannot be compared. {rules}"
    if played := who_has_which(opponents):
        yield f"The opponents differ, and every figure depends on them. {played}"
    for agent in (agent for agent, digests in versions.items() if len(digests) > 1):
        yield f"The code or weights of {agent} differ between the contests."


def of_matches(
    name: str, title: str, note: str, table: pd.DataFrame, same_deals: str
) -> OutputTable:
    """A table with a match in each row. Rows that agree in `same_deals` had the same deals."""
    sample = Sample(int(table["games"].sum()), int(table.groupby(same_deals)["deals"].max().sum()))
    return OutputTable(name, title, note, table, ["games", "deals", *OF_GAMES], sample)


def benchmark(table: pd.DataFrame) -> OutputTable:
    """An agent's results in each match of a benchmark suite."""
    hashes = (f"{name} has SHA-256 {sha[:12]}." for name, sha in table.attrs["hashes"].items())
    note = "Alone against a table of each opponent, standard rules."
    note = joined(note, INTERVALS, *hashes, definitions(OF_GAMES))
    title = f"{table.attrs['agent']} on {_suite(table)}"
    return of_matches("benchmark", title, note, table, "players")


def _suite(table: pd.DataFrame) -> str:
    return table.attrs["suite"] + ", small size" * (table.attrs["size"] == "small")


def leaderboard(board: pd.DataFrame, own: Collection[str] = ()) -> OutputTable:
    """The agents' margins in the matches that rank a suite. Those in `own` are marked."""
    agents, margins = board.groupby("agent", sort=False).first(), board[["margin"]]
    cells = pd.DataFrame({"Mean margin": format_column(agents, "mean_margin", like="margin")})
    for opponent, players in find_suite(board.attrs["suite"]).ranked:
        match = margins.xs((opponent, players), level=["opponent", "players"])
        cells[f"{opponent.removesuffix('-v1')} {players}"] = format_column(match, "margin")
    smaller = agents.index[agents["size"] != board.attrs["size"]]
    cells = cells.rename(lambda name: "> " * (name in own) + name + " *" * (name in smaller))
    size = f"{GAMES:,} games" if board.attrs["size"] == "full" else f"{SMALL_DEALS} deals"
    note = (
        f"Each column is the margin in one match of {size}, headed by the opponent and the number "
        f"of players. {definitions(['margin'])} {INTERVALS}"
    )
    if len(smaller):
        note += f" * This agent is slow, and played only the first {SMALL_DEALS} deals of each."
    return OutputTable("leaderboard", f"Leaderboard of {_suite(board)}", note, board, cells)
