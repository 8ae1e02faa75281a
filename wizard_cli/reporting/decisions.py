"""The tables that judge decisions: advice, regret and the exact best response."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from wizard_agents import Exploitability
from wizard_agents.advice import beliefs, regrets
from wizard_agents.advice.judged import require_judge
from wizard_agents.arena import Results, intervals, tallies
from wizard_agents.arena.replaying import can_be_loaded, needed, spec_of
from wizard_agents.arena.results import marked_parts
from wizard_agents.beliefs.models import COUNTING, LEARNED
from wizard_agents.measures import MISSING, definitions, format_column, format_number
from wizard_agents.specs.loading import Spec
from wizard_cli.reporting.contests import short_names
from wizard_cli.reporting.tables import INTERVALS, OutputTable, Sample, cells_of, joined
from wizard_cli.reporting.terminal import command_line
from wizard_env import View
from wizard_env.cards import JESTER, WIZARD
from wizard_env.games.base.game import FACES
from wizard_env.support.text import counted, printable

_FEW_BIDS = 200  # with fewer for an entrant, a ranking by regret is mostly noise
_TOP_TRUMPS = 3  # unseen trumps whose whereabouts are shown one by one
_RARE = 0.005  # a smaller probability would show as 0%
_LEAST_REGRET = 0.05  # a smaller one would show as 0.0


def _assumes(table: pd.DataFrame) -> str:
    agent, opponents, worlds = (table.attrs[key] for key in ("agent", "opponents", "worlds"))
    others = "at every seat" if agent == opponents else f"against {opponents}"
    how = f"{worlds:,} sampled deals a decision" if worlds else "by its judge, in points of margin"
    return f"Assumes that {agent} plays on {others}; {how}."


def _sample(table: pd.DataFrame) -> Sample:
    """The games that the judged decisions come from: those of a contest, or one record."""
    return Sample(*table[["game", "deal"]].nunique()) if "game" in table else Sample(1, 1)


def recommendation(table: pd.DataFrame) -> str:
    """The action to take and the figure that decides, and why a hint would name another."""
    keys = "agent", "own", "hint", "favoured", "recommended"
    agent, own, hint, favoured, recommended = (table.attrs[key] for key in keys)
    if len(table) == 1:
        return f"Recommended: {recommended}, the only legal move."
    rival = favoured or table["lead"].drop(hint or own).idxmax()
    lead = format_column(table, "lead", like="margin")[rival]
    nothing_better = (
        f"no other move is clearly better. {rival} would gain {lead} in margin, and that interval "
        "is not wholly above 0."
    )
    if hint is None:
        why = f"as {agent} would play; {nothing_better}"
        if favoured:
            why = f"which clearly gains margin on {agent}'s {own}: {lead}."
        why += " This rests on these rollouts alone, so a hint at the table may differ."
    elif recommended != hint:
        why = (
            f"which clearly gains margin on {hint}: {lead}. A hint names the judge's best, {hint}, "
            "but this late in a round the rollouts see more."
        )
    elif favoured:
        why = (
            f"the judge's best, as in a hint. The rollouts favour {favoured} by {lead}, but so "
            "early in a round their gains are often not real."
        )
    else:
        why = f"the judge's best, as in a hint; {nothing_better}"
    return f"Recommended: {recommended}, {why}"


def judged_advice(view: View, agent: str) -> tuple[OutputTable, str]:
    """The judge's cost of each legal action of a single table, and its recommendation."""
    judge, legal = require_judge(agent, view.rules), view.legal[0].nonzero()[0]
    values = judge.assess(view).values[0, legal]
    names = pd.Index([view.notation.write(view.rules.action_names[it]) for it in legal])
    table = pd.DataFrame({"cost": values.max() - values}, names.rename("action"))
    table = table.sort_values("cost", kind="stable")
    table.attrs = {"agent": judge.agent.name, "opponents": judge.agent.name, "worlds": 0}
    note = joined(_assumes(table), definitions(["cost"]), "Rollouts are for the base game only.")
    why = "the only legal move" if len(table) == 1 else "the judge's best"
    output = OutputTable("advice", "What each move costs", note, table, ["cost"])
    return output, f"Recommended: {table.index[0]}, {why}."


def advice(table: pd.DataFrame, bidding: bool) -> Iterable[OutputTable]:
    """The expected points of each action and, when `bidding`, the distribution of tricks."""
    note = f"{_assumes(table)} They weigh as {table.attrs['effective_worlds']:,.0f} equal ones."
    if model := table.attrs["belief_model"]:
        note = f"{_assumes(table)} They come from the belief model {model}."
    if table.attrs["weakened"]:
        note += " Few of them fit the others' moves, so the figures may be off by more than shown."
    hint, judged = table.attrs["hint"], ["cost"] * ("cost" in table)
    gain = f"Gain on {hint or table.attrs['own']}"
    shown = cells_of(table, "points", "behind", "margin")
    shown |= {gain: format_column(table, "lead", like="margin")} | cells_of(table, *judged)
    note = joined(
        note,
        INTERVALS,
        f"Behind the best: in the seat's own points. {gain}: in margin, which is what decides.",
        "Its interval allows for the number of moves." * bool(hint),
        definitions(judged) or f"There are no judge's costs. {table.attrs['no_judge']}",
    )
    yield OutputTable("advice", "What to expect", note, table, shown)
    if bidding:
        probs = table.filter(like="tricks_").rename(columns=lambda c: c.removeprefix("tricks_"))
        cells = probs.loc[:, probs.max() >= _RARE].map(format_number, style=".0%")
        note = f"From the same {table.attrs['worlds']:,} sampled deals."
        note += " They differ by bid, because everyone plays with the bid in mind."
        yield OutputTable("tricks", "Chances of each number of tricks", note, table, cells)


def whereabouts(view: View, model: str | None) -> Iterable[OutputTable]:
    """Who is likely to hold the cards that matter to a single table's seat, if any are unseen."""
    unseen, names = view.unseen[0], view.rules.action_names
    groups = {"Wizards": [WIZARD], "Jesters": [JESTER]}
    suits = range(len(view.rules.vocabulary.suits.letters))
    for suit in sorted(suits, key=lambda suit: suit != view.trump[0]):
        cards = [card for card, face in enumerate(FACES) if face.suit == suit]
        if suit == view.trump[0]:
            highest = [card for card in reversed(cards) if unseen[card]][:_TOP_TRUMPS]
            groups |= {names[card]: [card] for card in highest} | {"All trumps": cards}
        if held := [card for card in cards if view.hand[0, card]]:
            groups[f"Above {names[held[-1]]}"] = [card for card in cards if card > held[-1]]
    model = model or (LEARNED if LEARNED.knows(view.rules) else COUNTING).name
    copies = beliefs(view, model)[0]
    others = np.delete(np.arange(view.rules.players), view.seat[0])
    lines = {
        view.notation.write(label): [unseen[cards].sum(), *copies[others][:, cards].sum(1)]
        for label, cards in groups.items()
        if unseen[cards].any()
    }
    # Clairvoyance shows the other hands, and at a round's last card they are empty.
    if not lines or (view.shown >= 0).any() or not copies[others].any():
        return
    seats = [f"Seat {seat}" for seat in others]
    numbers = pd.DataFrame.from_dict(lines, "index", columns=["Unseen", *seats])
    numbers["Undealt"] = numbers["Unseen"] - numbers[seats].sum(axis=1)
    numbers = numbers.rename_axis("cards")
    cells = numbers.map(format_number, style=".2f").assign(Unseen=numbers["Unseen"])
    note = (
        f"The expected number in each hand, by the belief model {model}; for one card, its "
        "probability. Above: the higher cards of that suit."
    )
    yield OutputTable("whereabouts", "Where the cards that matter are", note, numbers, cells)


def regret_by_entrant(table: pd.DataFrame, rounds: int = 0) -> OutputTable:
    """The mean regret of each entrant's bids. They are ranked by it only if there are enough.

    A row is one bid, or the sum of its number of `bids`. With the `rounds` of a game, the table
    also has the regret a game.
    """
    table = table if "bids" in table else table.assign(bids=1)
    by_deal = tallies.total([table], ["entrant", "deal"], ["regret", "bids"])
    measures = {"regret": ("regret", "bids", intervals.mean_interval)}
    if rounds:
        by_deal["games"] = by_deal["bids"] / rounds
        measures["regret_a_game"] = "regret", "games", intervals.mean_interval
    means = tallies.estimates(by_deal, ["entrant"], measures)
    means["bids"] = by_deal.groupby("entrant", observed=True)["bids"].sum()
    note = f"{definitions(measures)} {_assumes(table)} {INTERVALS}"
    if not table.attrs["worlds"]:
        note += " They cover the luck of the deals, but not the judge's own error."
    if means["bids"].min() < _FEW_BIDS:
        means = means.sort_index(key=lambda names: names.astype(str))
        note += f" Under {_FEW_BIDS} bids each are too few for a ranking, so the order is by name."
    else:
        means = means.sort_values("regret", kind="stable")
    return OutputTable("regret", "Regret of bids", note, means, ["bids", *measures], _sample(table))


def regret_by_seat(table: pd.DataFrame, names: Sequence[str]) -> OutputTable:
    """Each seat's total regret in one game, split into bidding and card play."""
    calls, regret = table["decision"].isin(["bid", "trump"]), table["regret"]
    parts = pd.DataFrame({"in_bids": regret * calls, "in_play": regret * ~calls, "regret": regret})
    totals = parts.groupby(table["seat"]).sum()
    totals = totals.rename(lambda seat: f"{seat} {names[seat]}" if names else str(seat))
    note = f"Sums over {counted(len(table), 'decision')}"
    if table.attrs["worlds"]:
        note += ": noisy estimates that err low, even below 0; more worlds steady them"
    note += f". {_assumes(table)}"
    return OutputTable("regret", "Points given away", note, totals, list(parts), _sample(table))


def costliest(table: pd.DataFrame, count: int) -> pd.DataFrame:
    """Up to `count` decisions whose regret is large enough to show, with their labels as index."""
    lines = table[table["regret"] >= _LEAST_REGRET].nlargest(count, "regret")
    if "decision" in lines:
        lines["decision"] = [f"trick {it}" if it.isdigit() else it for it in lines["decision"]]
    return lines.set_index([it for it in lines if not it.startswith("regret") and it != "deal"])


def worst(table: pd.DataFrame, count: int, sums: pd.DataFrame | None = None) -> OutputTable:
    """The `count` decisions of highest regret. If none cost anything, only the note says so.

    If `table` has only the costliest of a contest's bids, `sums` has the number of all `bids`.
    """
    whole, judged = (table, len(table)) if sums is None else (sums, int(sums["bids"].sum()))
    lines = costliest(table, count)
    note = f"Of {counted(judged, 'decision')} judged, "
    if lines.empty:
        note += "no decision cost anything."
    else:
        note += "these cost most. The largest of many estimates tend to be too large."
        note = joined(note, INTERVALS * bool(table.attrs["worlds"]), definitions(["regret"]))
    return OutputTable("worst", "The costliest decisions", note, lines, ["regret"], _sample(whole))


def of_bids(
    results: Results, agent: Spec, count: int, sample: int | None, **effort: Any
) -> tuple[OutputTable, OutputTable]:
    """The entrants by the regret of their bids, and the `count` costliest of those bids.

    It takes a `sample` of so many bids of each, with the `effort` of `bid_regret`. Without one,
    the agent's judge takes them all.
    """
    if sample is None:
        judge = require_judge(agent, results.rules)
        sums, table = regrets.regret_of_all_bids(results, judge, count, effort["progress"])
        ranking = regret_by_entrant(sums, len(results.rules.hand_sizes))
    else:
        sums, table = None, regrets.bid_regret(results, agent, bids=sample, **effort)
        ranking = regret_by_entrant(table)
    names = short_names(results)
    return ranking.renamed(names), _with_commands(worst(table, count, sums).renamed(names), results)


def _with_commands(output: OutputTable, results: Results) -> OutputTable:
    """A contest's costliest bids, with the command that opens each game where a command can."""
    settings = results.settings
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
