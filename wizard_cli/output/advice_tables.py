"""The tables that show advice and regret."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from wizard_agents.arena import Results
from wizard_agents.arena.stats import intervals, tallies
from wizard_cli.output.contests.names import short_names
from wizard_cli.output.contests.replay_commands import replay_commands
from wizard_cli.output.output_table import (
    INTERVALS,
    MISSING,
    OutputTable,
    Sample,
    from_cells,
    from_columns,
)
from wizard_cli.output.terminal import printable
from wizard_env.support.text import counted

_FEW_BIDS = 200  # with fewer for an entrant, a ranking by regret is mostly noise
_RARE = 0.005  # a smaller probability would show as 0%
_REGRET = "Regret: the points that the best move would have gained over the one made, on average."
_ROUND_OFF = 1e-9  # a regret of fewer points is only rounding error


def _assumes(table: pd.DataFrame) -> str:
    agent, opponents = table.attrs["agent"], table.attrs["opponents"]
    others = "at every seat" if agent == opponents else f"against {opponents}"
    worlds = f"{table.attrs['worlds']:,} sampled deals a decision"
    return f"Assumes that {agent} plays on {others}; {worlds}."


def _sample(table: pd.DataFrame) -> Sample:
    """The games that the judged decisions come from: those of a contest, or one record."""
    if "game" in table:
        return Sample(table["game"].nunique(), table["deal"].nunique())
    return Sample(1, 1)


def recommendation(table: pd.DataFrame) -> str:
    """The action to take, and why, in one sentence."""
    agent, own, recommended = (table.attrs[key] for key in ("agent", "own", "recommended"))
    if len(table) == 1:
        return f"Recommended: {own}, the only legal move."
    if recommended == own:
        return f"Recommended: {own}, as {agent} would play; no other move is clearly better."
    return f"Recommended: {recommended}, which is clearly better than the {own} of {agent}."


def advice(table: pd.DataFrame, bidding: bool) -> list[OutputTable]:
    """The expected points of each action and, when `bidding`, the distribution of tricks."""
    note = f"{_assumes(table)} They weigh as {table.attrs['effective_worlds']:,.0f} equal ones. "
    if table.attrs["weakened"]:
        note += "Few of them fit the others' moves, so the figures may be off by more than shown. "
    note += INTERVALS
    tables = [
        from_columns("advice", "What to expect", note, None, table, "points", "behind", "margin")
    ]
    if bidding:
        probs = table.filter(like="tricks_").rename(columns=lambda c: c.removeprefix("tricks_"))
        cells = probs.loc[:, probs.max() >= _RARE].map(lambda prob: f"{prob:.0%}")
        note = (
            f"From the same {table.attrs['worlds']:,} sampled deals. "
            "They differ by bid, because everyone plays with the bid in mind."
        )
        title = "Chances of each number of tricks"
        tables.append(from_cells("tricks", title, note, None, table, cells))
    return tables


def regret_by_entrant(table: pd.DataFrame) -> OutputTable:
    """The mean regret of each entrant's bids. They are ranked by it only if there are enough."""
    by_deal = tallies.total([table.assign(bids=1)], ["entrant", "deal"], ["regret", "bids"])
    measures = {"regret": ("regret", "bids", intervals.mean_interval)}
    means = tallies.estimates(by_deal, ["entrant"], measures)
    means["bids"] = table["entrant"].value_counts()
    note = f"{_REGRET} {_assumes(table)} {INTERVALS}"
    if means["bids"].min() < _FEW_BIDS:
        means = means.sort_index(key=lambda names: names.astype(str))
        note += f" Under {_FEW_BIDS} bids each are too few for a ranking, so the order is by name."
    else:
        means = means.sort_values("regret", kind="stable")
    return from_columns("regret", "Regret of bids", note, _sample(table), means, "bids", "regret")


def regret_by_seat(table: pd.DataFrame, names: Sequence[str]) -> OutputTable:
    """Each seat's total regret in one game, split into bidding and card play."""
    calls = table["decision"].isin(["bid", "trump"])
    parts = {"in_bids": table["regret"] * calls, "in_play": table["regret"] * ~calls}
    totals = table.assign(**parts).groupby("seat")[[*parts, "regret"]].sum()
    totals = totals.rename(lambda seat: f"{seat} {names[seat]}" if names else str(seat))
    note = (
        f"Sums over {counted(len(table), 'decision')}: noisy estimates that err low, even below 0; "
        f"more worlds steady them. {_assumes(table)}"
    )
    return from_columns(
        "regret", "Points given away", note, _sample(table), totals, *parts, "regret"
    )


def worst(table: pd.DataFrame, count: int) -> OutputTable:
    """The `count` decisions of highest regret. If none cost anything, only the note says so."""
    labels = [c for c in table if not c.startswith("regret") and c != "deal"]
    lines = table[table["regret"] > _ROUND_OFF].nlargest(count, "regret").set_index(labels)
    note = f"Of {counted(len(table), 'decision')} judged, "
    if lines.empty:
        note += "no decision cost anything."
    else:
        note += f"these cost most. The largest of many estimates tend to be too large. {INTERVALS}"
        note += f" {_REGRET}"
    return from_columns("worst", "The costliest decisions", note, _sample(table), lines, "regret")


def worst_bids(table: pd.DataFrame, count: int, results: Results) -> OutputTable:
    """`worst` for a contest, with the command that opens each game."""
    output = worst(table, count).renamed(short_names(results))
    if output.cells.empty:
        return output
    commands = replay_commands(results, output.numbers["game"], output.numbers["seat"])
    note = output.note
    if not all(commands):
        note += " Where a Python object played the cards, use Results.record(game, agents=[...])."
    cells = output.cells.assign(**{"Open with": [printable(it or MISSING) for it in commands]})
    return replace(output, cells=cells, note=note)
