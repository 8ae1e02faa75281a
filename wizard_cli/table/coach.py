"""Hints, the review and the rating of a game, as plain values.

Hints and the review take each move's cost from `_costs`, and so cannot disagree.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from wizard_agents import advice, levels, load
from wizard_agents.advice.judged import NoChoiceError, judge_of
from wizard_agents.measures import format_number
from wizard_cli.table.session import make_move
from wizard_env import Record, Rules, Tables, View, WizardError
from wizard_env.records.values import deal_again, steps
from wizard_env.text import views
from wizard_env.text.phrases import Seats, capitalized, listed

if TYPE_CHECKING:
    from wizard_agents.neural.judge import Judge  # Importing it loads torch.

_WORLDS = 64  # for rollouts, where there is no judge
_LISTED = 5  # decisions that a review lists
_LEAST_COST = 0.05  # in reward scales, for a review to list a decision
_FORCED = "All your moves were forced, so there is nothing to {}."


class _Cost(NamedTuple):
    """The margin that a move gives away against the advised one."""

    points: float
    noise: float = 0  # the half-width of its 95% interval, if it comes from rollouts

    def __str__(self) -> str:
        noise = f" (give or take {_figure(self.noise)})" * (_figure(self.noise) != "0")
        return f"{_figure(self.points)} point{'s' * (_figure(self.points) != '1')}{noise}"


def _figure(points: float) -> str:
    """Small costs have a decimal, as in Extreme nearly all are small."""
    return format_number(points, ".1f" if points < 10 else ".0f").removesuffix(".0")


@cache
def strongest(rules: Rules) -> str:
    """The strongest built-in agent that can play under `rules` and does not search."""
    if not rules.points.is_standard:  # The champion would aim at the wrong points.
        return "heuristic"
    try:
        load("champion", rules)
    except WizardError:
        return "heuristic"
    return "champion"


def _judge(rules: Rules) -> "Judge | None":
    return judge_of(strongest(rules), rules)


def can_review(rules: Rules) -> bool:
    """Whether a judge or rollouts can say what a move costs in this game."""
    return "determinization" in rules.spec.supports or _judge(rules) is not None


def _costs(view: View) -> dict[str, _Cost]:
    """Each legal move at a single table, the advised one first. Unless `can_review`, only that."""
    rules, agent = view.rules, strongest(view.rules)
    if judge := _judge(rules):
        values = judge.assess(view).values[0]
        order = (-values).argsort(kind="stable")[: view.legal.sum()]
        return {rules.action_names[it]: _Cost(float(values.max() - values[it])) for it in order}
    if not can_review(rules):
        return {rules.action_names[load(agent).act(view, np.zeros(1))[0]]: _Cost(0)}
    table = advice.advise(view, agent, worlds=_WORLDS).sort_values("gain", ascending=False)
    first, noise = table.attrs["recommended"], table["gain_high"] - table["gain"]
    return {str(first): _Cost(0)} | {
        action: _Cost(max(table["gain"][first] - gain, 0), noise[first] + noise[action])
        for action, gain in table["gain"].drop(first).items()
    }


def _basis(rules: Rules) -> str:
    """What the costs mean."""
    agent = strongest(rules)
    if not can_review(rules):
        return f"No judge knows these rules, so a hint is the move of {agent}, and has no costs."
    source = "a learned judge" if _judge(rules) else f"playing out {_WORLDS} possible deals"
    return (
        "A cost is what a move loses against the other players in this round, on average, if "
        f"{agent} plays on in every seat. It comes from {source}, using only what you could see."
    )


def hint(tables: Tables, names: Sequence[str] = ()) -> dict[str, Any]:
    """Advice for the seat to act at a single table, made from that seat's views alone.

    It has the advised `action`, the `costs` of the actions, those `told` as sentences, and a
    `note` on them. The `names` are those of the seats.
    """
    view, rules = tables.view(), tables.rules
    seats = Seats(names or views.seat_names(rules))
    costs, turn = _costs(view), _advised_turn(tables, seats)
    first, *others = costs
    if is_turn := bool(rules.spec.guide.piles(view)):
        told = [f"Take {listed(list(turn.values())) or _words(view, first, seats)}."]
    else:
        verdict = "is the best move" if _judge(rules) else f"is what {strongest(rules)} advises"
        verdict = "is the only move" if view.legal.sum() == 1 else verdict
        told = [f"{capitalized(_words(view, first, seats))} {verdict}."]
    for action in (other for other in others if other not in turn):
        words, cost = _words(view, action, seats), costs[action]
        if is_turn:
            words = f"{'beginning with' if _is_from_a_pile(view, action) else 'taking'} {words}"
        verdict = "is about as good" if _figure(cost.points) == "0" else f"costs {cost}"
        told.append(f"{capitalized(words)} {verdict}.")
    points = {action: cost.points for action, cost in costs.items()}
    return {"action": first, "costs": points, "told": told, "note": _basis(rules)}


def _advised_turn(tables: Tables, seats: Seats) -> dict[str, str]:
    """All that the hints would take from piles in this turn: each action, and how many in words.

    A person may take them in any order, so hints and reviews put no cost on any of them.
    """
    counts, turn = Counter[str](), dict[str, str]()
    while tables.rules.spec.guide.piles(view := tables.view()):
        if not _is_from_a_pile(view, action := next(iter(_costs(view)))):
            break
        counts[action] += 1
        one = _words(view, action, seats)
        several = f"{counts[action]} {one.removeprefix('a ').replace('seal', 'seals', 1)}"
        turn[action], tables = several if action in turn else one, make_move(tables, action).now
    return turn


def _is_from_a_pile(view: View, action: str) -> bool:
    return any(action in pile.actions for pile in view.rules.spec.guide.piles(view))


def _words(view: View, action: str, seats: Seats) -> str:
    return view.rules.spec.guide.choice(view, action, seats).words


def review(game: Record, seat: int) -> dict[str, Any]:
    """The costliest decisions of `seat` as `lines`, and a `note` on how they were judged.

    A line has the index of the `move`, the `better` action, the `cost`, and all that `told`.
    """
    rules, tables, choices = game.rules, deal_again([game]), 0
    lines: list[dict[str, Any]] = []
    if not can_review(rules):
        return {"lines": [], "note": "No judge knows these rules, so there is no review."}
    seats, least = Seats(game.names or views.seat_names(rules)), _LEAST_COST * rules.reward_scale
    for move, (_, (number,)) in enumerate(steps([game], tables)):
        if tables.seat[0] != seat or tables.mask().sum() == 1:
            continue
        choices += 1
        costs, action = _costs(view := tables.view()), rules.action_names[number]
        is_clear = (cost := costs[action]).points >= least and cost.points > cost.noise
        if is_clear and action not in _advised_turn(tables, seats):
            better, decision = next(iter(costs)), views.decision(view)
            told = (
                f"Round {view.round[0]}, {'trick ' * decision.isdigit()}{decision}: "
                f"{_words(view, better, seats)} was {cost} better than "
                f"{_words(view, action, seats)}."
            )
            lines.append({"move": move, "better": better, "cost": cost.points, "told": told})
    if not choices:
        return {"lines": [], "note": _FORCED.format("review")}
    lines.sort(key=lambda line: -line["cost"])
    none = f"No decision clearly cost {_Cost(least)} or more. " * (not lines)
    return {"lines": lines[:_LISTED], "note": none + _basis(rules)}


def rating(game: Record, seat: int) -> dict[str, Any]:
    """How well `seat` played a finished game, in `brief`, and `told` in full as paragraphs.

    Both are empty where no judge knows the rules.
    """
    rules, agent = game.rules, strongest(game.rules)
    if not (judge := _judge(rules)):
        return {"brief": "", "told": []}
    try:
        rated = advice.rate_games([(game, seat)], agent=agent)
    except NoChoiceError:
        return {"brief": _FORCED.format("rate"), "told": [_FORCED.format("rate")]}
    digits = int(rules.reward_scale < 20)  # Extreme's points are few.
    margin, low, high, result, gifts = (
        round(it, digits) for it in (*rated.margin, rated.result, _gifts(judge, game, seat))
    )

    def signed(points: float) -> str:
        return format_number(points, f"+.{digits}f")

    level = levels.nearest_level(rated.margin.mean, rules)
    near = f", nearest to level {level}" if level else ""
    interval, luck = f"{signed(low)} to {signed(high)}", signed(result - margin - gifts)
    theirs = f", the others' mistakes for {signed(gifts)}" if gifts else ""
    told = [
        f"Your rating is {signed(margin)} (95% interval: {interval}){near}. It is the margin a "
        "game that your decisions would earn at a table of champions, where a champion's is 0.",
        f"Your real margin, your score less the mean of the others', was {signed(result)}. Your "
        f"decisions account for {signed(margin)}{theirs}, and luck for the remaining {luck}.",
    ]
    return {"brief": f"Rating {signed(margin)} ({interval}){near}. Luck {luck}.", "told": told}


def _gifts(judge: "Judge", game: Record, seat: int) -> float:
    """The margin that `seat` may expect from the other seats' mistakes."""
    tables, seen, actions = deal_again([game]), [], []
    for _, (action,) in steps([game], tables):
        if tables.seat[0] != seat:
            seen.append(tables.view())
            actions.append(action)
    values = judge.assess(View.join(seen)).values[np.arange(len(seen)), actions]
    # Margins add up to 0, so on average the others share what one seat gives away.
    return -float(values.sum()) / (game.rules.players - 1)
