"""The tables that judge decisions: advice, regret and the exact best response."""

from collections.abc import Iterable, Sequence

import pandas as pd

from wizard_agents import Exploitability
from wizard_agents.arena import Results, intervals, tallies
from wizard_agents.arena.replaying import can_be_loaded, needed, spec_of
from wizard_agents.arena.results import marked_parts
from wizard_agents.measures import MISSING, definitions, format_number
from wizard_cli.reporting.contests import short_names
from wizard_cli.reporting.tables import INTERVALS, OutputTable, Sample
from wizard_cli.reporting.terminal import command_line
from wizard_env.support.text import counted, printable

_FEW_BIDS = 200  # with fewer for an entrant, a ranking by regret is mostly noise
_RARE = 0.005  # a smaller probability would show as 0%
_ROUND_OFF = 1e-9  # a regret of fewer points is only rounding error


def _assumes(table: pd.DataFrame) -> str:
    agent, opponents, worlds = (table.attrs[key] for key in ("agent", "opponents", "worlds"))
    others = "at every seat" if agent == opponents else f"against {opponents}"
    return f"Assumes that {agent} plays on {others}; {worlds:,} sampled deals a decision."


def _sample(table: pd.DataFrame) -> Sample:
    """The games that the judged decisions come from: those of a contest, or one record."""
    return Sample(*table[["game", "deal"]].nunique()) if "game" in table else Sample(1, 1)


def recommendation(table: pd.DataFrame) -> str:
    """The action to take, and why, in one sentence."""
    agent, own, recommended = (table.attrs[key] for key in ("agent", "own", "recommended"))
    if len(table) == 1:
        return f"Recommended: {own}, the only legal move."
    if recommended == own:
        return f"Recommended: {own}, as {agent} would play; no other move is clearly better."
    return f"Recommended: {recommended}, whose margin is clearly above that of {agent}'s {own}."


def advice(table: pd.DataFrame, bidding: bool) -> Iterable[OutputTable]:
    """The expected points of each action and, when `bidding`, the distribution of tricks."""
    note = f"{_assumes(table)} They weigh as {table.attrs['effective_worlds']:,.0f} equal ones."
    if table.attrs["weakened"]:
        note += " Few of them fit the others' moves, so the figures may be off by more than shown."
    columns = "points", "behind", "margin"
    yield OutputTable("advice", "What to expect", f"{note} {INTERVALS}", table, columns)
    if bidding:
        probs = table.filter(like="tricks_").rename(columns=lambda c: c.removeprefix("tricks_"))
        cells = probs.loc[:, probs.max() >= _RARE].map(format_number, style=".0%")
        note = f"From the same {table.attrs['worlds']:,} sampled deals."
        note += " They differ by bid, because everyone plays with the bid in mind."
        yield OutputTable("tricks", "Chances of each number of tricks", note, table, cells)


def regret_by_entrant(table: pd.DataFrame) -> OutputTable:
    """The mean regret of each entrant's bids. They are ranked by it only if there are enough."""
    by_deal = tallies.total([table.assign(bids=1)], ["entrant", "deal"], ["regret", "bids"])
    measures = {"regret": ("regret", "bids", intervals.mean_interval)}
    means = tallies.estimates(by_deal, ["entrant"], measures)
    means["bids"] = table["entrant"].value_counts()
    note = f"{definitions(['regret'])} {_assumes(table)} {INTERVALS}"
    if means["bids"].min() < _FEW_BIDS:
        means = means.sort_index(key=lambda names: names.astype(str))
        note += f" Under {_FEW_BIDS} bids each are too few for a ranking, so the order is by name."
    else:
        means = means.sort_values("regret", kind="stable")
    return OutputTable("regret", "Regret of bids", note, means, ["bids", "regret"], _sample(table))


def regret_by_seat(table: pd.DataFrame, names: Sequence[str]) -> OutputTable:
    """Each seat's total regret in one game, split into bidding and card play."""
    calls, regret = table["decision"].isin(["bid", "trump"]), table["regret"]
    parts = pd.DataFrame({"in_bids": regret * calls, "in_play": regret * ~calls, "regret": regret})
    totals = parts.groupby(table["seat"]).sum()
    totals = totals.rename(lambda seat: f"{seat} {names[seat]}" if names else str(seat))
    note = (
        f"Sums over {counted(len(table), 'decision')}: noisy estimates that err low, even below 0;"
    )
    note += f" more worlds steady them. {_assumes(table)}"
    return OutputTable("regret", "Points given away", note, totals, list(parts), _sample(table))


def worst(table: pd.DataFrame, count: int) -> OutputTable:
    """The `count` decisions of highest regret. If none cost anything, only the note says so."""
    labels = [c for c in table if not c.startswith("regret") and c != "deal"]
    lines = table[table["regret"] > _ROUND_OFF].nlargest(count, "regret").set_index(labels)
    note = f"Of {counted(len(table), 'decision')} judged, "
    if lines.empty:
        note += "no decision cost anything."
    else:
        note += "these cost most. The largest of many estimates tend to be too large."
        note += f" {INTERVALS} {definitions(['regret'])}"
    return OutputTable("worst", "The costliest decisions", note, lines, ["regret"], _sample(table))


def worst_bids(table: pd.DataFrame, count: int, results: Results) -> OutputTable:
    """`worst` for a contest, with the command that opens each game where a command can."""
    output, settings = worst(table, count).renamed(short_names(results)), results.settings
    if (lines := output.numbers).empty:
        return output
    rows = pd.concat(part[part["game"].isin(lines["game"])] for part in marked_parts(results))

    def command(game: int, seat: int) -> str:
        names = [] if settings["records"] else needed(rows[rows["game"] == game], results.rules)
        if not all(can_be_loaded(spec_of(name, settings["labels"])) for name in names):
            return MISSING
        return printable(command_line("replay", results.folder, "--game", game, "--seat", seat))

    output.cells["Open with"] = commands = list(map(command, lines["game"], lines["seat"]))
    if MISSING in commands:
        output.note += (
            " Where a Python object played the cards, use Results.record(game, agents=[...])."
        )
    return output


def gains(result: Exploitability) -> OutputTable:
    """What the agent and its best response earn in each position."""
    players = result.rules.players
    positions = pd.Index([*map(str, range(1, players)), f"{players} (dealer)"], name="position")
    columns = {"Agent": result.values, "Best response": result.best_response_values}
    numbers = pd.DataFrame(columns | {"Gain": result.gains}, positions)
    title = f"NashConv of {result.agent}: {result.nash_conv:.4f} {result.reward} a round"
    note = (
        f"NashConv is the sum of the gains. It is exact for {result.rules}: {result.deals:,} "
        f"deals, {result.nodes:,} nodes and {result.information_states:,} information states."
    )
    return OutputTable("gains", title, note, numbers, numbers.map(format_number, style=".4f"))


def situations(result: Exploitability) -> OutputTable:
    """The decisions in which the best response gains most."""
    numbers = pd.DataFrame(result.situations).set_index("position")
    rows = [
        {
            "Hand": _spaced(it.hand) or "?",
            **({"Shown": _spaced(it.shown)} if result.rules.clairvoyance else {}),
            "Turned": it.turned or MISSING,
            "Trump": it.trump or MISSING,
            "Bids": _spaced(it.bids),
            "Played": _spaced(it.played),
            "Agent": _mixture(it.policy),
            "Best": it.best,
            "Arises": f"{it.probability:.3%}",
            "Gain then": f"{it.gain / it.probability:.2f}",
            "Gain": f"{it.gain:.4f}",
        }
        for it in result.situations
    ]
    note = (
        "Gain is the situation's part of NashConv: how often it arises, times what the best action "
        "then gains. Bids are in the order of the positions."
    )
    cells = pd.DataFrame(rows, numbers.index)
    return OutputTable("situations", "Where it gains most", note, numbers, cells)


def _spaced(items: Iterable[object]) -> str:
    return " ".join(MISSING if item is None else str(item) for item in items)


def _mixture(policy: dict[str, float]) -> str:
    shares = [f"{action} ({prob:.0%})" for action, prob in policy.items()]
    return ", ".join(shares if len(policy) > 1 else policy)
