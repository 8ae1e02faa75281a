"""The tables of `wizard exploitability`."""

from collections.abc import Iterable

import pandas as pd

from wizard_agents import Exploitability
from wizard_cli.output.output_table import MISSING, OutputTable, format_number, from_cells

_UNITS = {"points": "points a round", "margin": "margin a round"}


def gains(result: Exploitability) -> OutputTable:
    """What the agent and its best response earn in each position."""
    players = result.rules.players
    positions = pd.Index([*map(str, range(1, players)), f"{players} (dealer)"], name="position")
    columns = {"Agent": result.values, "Best response": result.best_response_values}
    numbers = pd.DataFrame(columns | {"Gain": result.gains}, positions)
    cells = numbers.map(format_number, style=".4f")
    title = f"NashConv of {result.agent}: {result.nash_conv:.4f} {_UNITS[result.reward]}"
    note = (
        f"NashConv is the sum of the gains. It is exact for {result.rules}: "
        f"{result.deals:,} deals, {result.nodes:,} nodes and "
        f"{result.information_states:,} information states."
    )
    return from_cells("gains", title, note, None, numbers, cells)


def situations(result: Exploitability) -> OutputTable:
    """The decisions in which the best response gains most."""
    numbers = pd.DataFrame(result.situations).set_index("position")
    cells = pd.DataFrame(
        [
            {
                "Hand": _listed(it.hand) or "?",
                "Shown": _listed(it.shown),
                "Turned": it.turned or MISSING,
                "Trump": it.trump or MISSING,
                "Bids": _listed(it.bids),
                "Played": _listed(it.played),
                "Agent": _mixture(it.policy),
                "Best": it.best,
                "Arises": f"{it.probability:.3%}",
                "Gain then": f"{it.gain / it.probability:.2f}",
                "Gain": f"{it.gain:.4f}",
            }
            for it in result.situations
        ],
        numbers.index,
    )
    if not result.rules.clairvoyance:
        del cells["Shown"]
    note = (
        "Gain is the situation's part of NashConv: how often it arises, times what the best action "
        "then gains. Bids are in the order of the positions."
    )
    return from_cells("situations", "Where it gains most", note, None, numbers, cells)


def _listed(items: Iterable[object]) -> str:
    return " ".join(MISSING if item is None else str(item) for item in items)


def _mixture(policy: dict[str, float]) -> str:
    if len(policy) == 1:
        return next(iter(policy))
    return ", ".join(f"{action} ({prob:.0%})" for action, prob in policy.items())
