"""Advice and regret as sheets."""

from collections.abc import Sequence

import pandas as pd

from wizard_agents.arena.stats import intervals, tallies
from wizard_cli.output.result_tables import INTERVALS, Sample, Sheet, counted, listing, make_sheet

_RARE = 0.005  # shows as 0%
_ROUND_OFF = 1e-9  # points; less regret than this is none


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


def advice(table: pd.DataFrame, bidding: bool) -> list[Sheet]:
    note = f"{_assumes(table)} They weigh as {table.attrs['effective_worlds']:,.0f} equal ones. "
    if table.attrs["weakened"]:
        note += "Few of them fit the others' moves, so the figures may be off by more than shown. "
    note += INTERVALS
    sheets = [listing("advice", "What to expect", note, None, table, "points", "behind", "margin")]
    if bidding:
        chances = table.filter(like="tricks_").rename(columns=lambda c: c.removeprefix("tricks_"))
        cells = chances.loc[:, chances.max() >= _RARE].map(lambda chance: f"{chance:.0%}")
        note = (
            f"From the same {table.attrs['worlds']:,} sampled deals. "
            "They differ by bid, because everyone plays with the bid in mind."
        )
        title = "Chances of each number of tricks"
        sheets.append(make_sheet("tricks", title, note, None, table, cells))
    return sheets


def regret_by_entrant(table: pd.DataFrame) -> Sheet:
    by_deal = tallies.total([table.assign(bids=1)], ["entrant", "deal"], ["regret", "bids"])
    measures = {"regret": ("regret", "bids", intervals.mean_interval)}
    means = tallies.estimates(by_deal, ["entrant"], measures)
    means["bids"] = table["entrant"].value_counts()
    note = f"Points that a bid gave away, on average. {_assumes(table)} {INTERVALS}"
    means = means.sort_values("regret", kind="stable")
    return listing("regret", "Regret of bids", note, _sample(table), means, "bids", "regret")


def regret_by_seat(table: pd.DataFrame, names: Sequence[str]) -> Sheet:
    calls = table["decision"].isin(["bid", "trump"])
    parts = {"in_bids": table["regret"] * calls, "in_play": table["regret"] * ~calls}
    totals = table.assign(**parts).groupby("seat")[[*parts, "regret"]].sum()
    totals = totals.rename(lambda seat: f"{seat} {names[seat]}" if names else str(seat))
    note = (
        f"Sums over {counted(len(table), 'decision')}: noisy estimates that err low, even below 0; "
        f"more worlds steady them. {_assumes(table)}"
    )
    return listing("regret", "Points given away", note, _sample(table), totals, *parts, "regret")


def worst(table: pd.DataFrame, count: int) -> Sheet:
    """It has no rows if no decision cost anything, and then its note says so."""
    labels = [c for c in table if not c.startswith("regret") and c != "deal"]
    lines = table[table["regret"] > _ROUND_OFF].nlargest(count, "regret").set_index(labels)
    note = f"Of {counted(len(table), 'decision')} judged, "
    if lines.empty:
        note += "no decision cost anything."
    else:
        note += f"these cost most. The largest of many estimates tend to be too large. {INTERVALS}"
    return listing("worst", "The costliest decisions", note, _sample(table), lines, "regret")
