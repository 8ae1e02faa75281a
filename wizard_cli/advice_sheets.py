"""Advice and regret as sheets."""

from collections.abc import Sequence

import pandas as pd

from wizard_agents.arena import intervals, tallies
from wizard_cli.sheets import INTERVALS, Sheet, listing, make_sheet

_RARE = 0.005  # shows as 0%


def _assumes(table: pd.DataFrame) -> str:
    agent, opponents = table.attrs["agent"], table.attrs["opponents"]
    others = "at every seat" if agent == opponents else f"against {opponents}"
    return f"Assumes that {agent} plays on {others}; {table.attrs['worlds']:,} sampled deals."


def advice(table: pd.DataFrame, bidding: bool) -> list[Sheet]:
    note = f"{_assumes(table)} They weigh as {table.attrs['effective_worlds']:,.0f} equal ones. "
    if table.attrs["weakened"]:
        note += "Few of them fit the others' moves, so the figures may be off by more than shown. "
    note += INTERVALS
    sheets = [listing("advice", "What to expect", note, table, "points", "behind", "margin")]
    if bidding:
        chances = table.filter(like="tricks_").rename(columns=lambda c: c.removeprefix("tricks_"))
        cells = chances.loc[:, chances.max() >= _RARE].map(lambda chance: f"{chance:.0%}")
        note = "They differ by bid, because everyone plays with the bid in mind."
        sheets.append(make_sheet("tricks", "Chances of each number of tricks", note, table, cells))
    return sheets


def regret_by_entrant(table: pd.DataFrame) -> Sheet:
    by_deal = tallies.total([table.assign(bids=1)], ["entrant", "deal"], ["regret", "bids"])
    measures = {"regret": ("regret", "bids", intervals.mean_interval)}
    means = tallies.estimates(by_deal, ["entrant"], measures)
    means["bids"] = table["entrant"].value_counts()
    note = f"Points that a bid gave away, on average. {_assumes(table)} {INTERVALS}"
    return listing("regret", "Regret of bids", note, means.sort_values("regret"), "bids", "regret")


def regret_by_seat(table: pd.DataFrame, names: Sequence[str]) -> Sheet:
    calls = table["decision"].isin(["bid", "trump"])
    parts = {"in_bids": table["regret"] * calls, "in_play": table["regret"] * ~calls}
    totals = table.assign(**parts).groupby("seat")[[*parts, "regret"]].sum()
    totals = totals.rename(lambda seat: f"{seat} {names[seat]}" if names else str(seat))
    note = f"Noisy estimates that err low, even below 0; more worlds steady them. {_assumes(table)}"
    return listing("regret", "Points given away", note, totals, *parts, "regret")


def worst(table: pd.DataFrame, count: int) -> Sheet:
    labels = [c for c in table if not c.startswith("regret") and c != "deal"]
    lines = table[table["regret"] > 0].nlargest(count, "regret")
    note = f"The largest of many estimates tend to be too large. {INTERVALS}"
    return listing("worst", "The costliest decisions", note, lines.set_index(labels), "regret")
