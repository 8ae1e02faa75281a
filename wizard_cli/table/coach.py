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
from wizard_cli.table.session import is_from_a_pile, make_move
from wizard_env import Record, Rules, Tables, View, WizardError
from wizard_env.records.values import deal_again, steps
from wizard_env.text import views
from wizard_env.text.phrases import Seats, capitalized, listed, sentences

if TYPE_CHECKING:
    from wizard_agents.neural.judge import Judge  # Importing it loads torch.

_WORLDS = 64  # for rollouts, where there is no judge
_LISTED = 5  # decisions that a review lists
_LEAST_COST = 0.05  # in reward scales, for a review to list a decision
_VERBS = {"as": "playing it ", "up": "moving the bid ", "down": "moving the bid "}  # by first word
_ROUGH = "The levels were measured under other rules, so their margins are only scaled to these."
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


def hint(tables: Tables, names: Sequence[str] = (), draft: Sequence[str] = ()) -> dict[str, Any]:
    """Advice for the seat to act at a single table, made from that seat's views alone.

    It has the `action` to make next, the `costs` of the actions, those `told` as sentences, and a
    `note` on them. The `names` are those of the seats. The `draft` is what the seat has taken from
    piles since `tables`; while some of that is to be put back, the `action` is None.
    """
    view, rules = tables.view(), tables.rules
    seats, costs = Seats(names or views.seat_names(rules)), _costs(view)
    first, *others = costs
    turn, ending = _advised_turn(tables, first)
    if is_turn := bool(rules.spec.guide.piles(view)):
        advised, sentence = _from_draft(view, Counter(draft), turn, ending, seats)
    else:
        verdict = "is the best move" if _judge(rules) else f"is what {strongest(rules)} advises"
        verdict = "is the only move" if view.legal.sum() == 1 else verdict
        advised, sentence = first, f"{_words(view, first, seats)} {verdict}."
    told = [capitalized(sentence)]
    for action in (other for other in others if other not in turn):
        words, cost = _words(view, action, seats), costs[action]
        if is_turn:
            words = f"{'beginning with' if is_from_a_pile(view, action) else 'taking'} {words}"
        verdict = "is about as good" if _figure(cost.points) == "0" else f"costs {cost}"
        told.append(f"{capitalized(words)} {verdict}.")
    points = {action: cost.points for action, cost in costs.items()}
    return {"action": advised, "costs": points, "told": told, "note": _basis(rules)}


def _advised_turn(tables: Tables, action: str) -> tuple[Counter[str], str]:
    """All that the hints would take from piles, from their first `action` on, and their last move.

    A person may take them in any order, so hints and reviews put no cost on any of them.
    """
    turn = Counter[str]()
    while is_from_a_pile(tables.view(), action):
        turn[action] += 1
        tables = make_move(tables, action).now
        action = next(iter(_costs(tables.view())))
    return turn, action


def _from_draft(
    view: View, draft: Counter[str], turn: Counter[str], ending: str, seats: Seats
) -> tuple[str | None, str]:
    """The way from a `draft` to the advised `turn` and its `ending`: a move, and a sentence."""
    surplus, missing = draft - turn, turn - draft
    if turn and not missing:
        rest = f"confirm {'the rest' if surplus else 'what you have taken'}"
    else:
        rest = f"take {_seals(view, missing, seats) or _words(view, ending, seats)}"
    if not surplus:
        return next(iter(missing), ending), f"{rest}{' as well' if draft and missing else ''}."
    back = "all your seals" if surplus == draft and len(draft) > 1 else _seals(view, surplus, seats)
    return None, f"put back {back}, and {rest}."


def _seals(view: View, counts: Counter[str], seats: Seats) -> str:
    """Actions that take from piles, as in "2 red seals and a green seal from Ann"."""
    parts = []
    for action, count in counts.items():
        one = _words(view, action, seats)
        several = f"{count} {one.removeprefix('a ').replace('seal', 'seals', 1)}"
        parts.append(one if count == 1 else several)
    return listed(parts)


def _words(view: View, action: str, seats: Seats) -> str:
    """A move as the subject of a sentence, which "as red" or "up to 2" alone cannot be."""
    words = view.rules.spec.guide.choice(view, action, seats).words
    return _VERBS.get(words.split()[0], "") + words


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
        better, cost = next(iter(costs)), costs[action]
        if cost.points < least or cost.points <= cost.noise:
            continue
        turn, _ = _advised_turn(tables, better)
        if action not in turn:
            told = _blame(view, action, better, turn, cost, seats)
            lines.append({"move": move, "better": better, "cost": cost.points, "told": told})
    if not choices:
        return {"lines": [], "note": _FORCED.format("review")}
    lines.sort(key=lambda line: -line["cost"])
    none = f"No decision clearly cost {_Cost(least)} or more. " * (not lines)
    return {"lines": lines[:_LISTED], "note": none + _basis(rules)}


def _blame(
    view: View, action: str, better: str, turn: Counter[str], cost: _Cost, seats: Seats
) -> str:
    """A review's sentence on an `action`. Like a hint, it names the whole advised `turn`."""
    advised, made = (_words(view, it, seats) for it in (better, action))
    if view.rules.spec.guide.piles(view):
        advised, made = f"taking {_seals(view, turn, seats) or advised}", f"taking {made}"
    decision = views.decision(view)
    moment = f"Round {view.round[0]}, {'trick ' * decision.isdigit()}{decision}"
    return f"{moment}: {advised} was {cost} better than {made}."


def rating(game: Record, seat: int) -> dict[str, Any]:
    """How well `seat` played a finished game, in `brief`, and `told` in full as paragraphs.

    Both are empty where no judge knows the rules.
    """
    rules = game.rules
    if not (judge := _judge(rules)):
        return {"brief": "", "told": []}
    try:
        rated = advice.rate_games([(game, seat)], agent=strongest(rules))
    except NoChoiceError:
        return {"brief": _FORCED.format("rate"), "told": [_FORCED.format("rate")]}
    digits = int(rules.reward_scale < 20)  # Extreme's points are few.
    margin, low, high, result, gifts = (
        round(it, digits) for it in (*rated.margin, rated.result, _gifts(judge, game, seat))
    )

    def signed(points: float) -> str:
        return format_number(points, f"+.{digits}f")

    level = levels.nearest_level(rated.margin.mean, rules)
    is_rough = bool(level) and levels.measured_margins(rules).empty
    near = f", {'roughly' if is_rough else 'nearest to'} level {level}" if level else ""
    interval, luck = f"{signed(low)} to {signed(high)}", signed(result - margin - gifts)
    theirs = f", the others' mistakes for {signed(gifts)}" if gifts else ""
    meaning = (
        f"Your rating is {signed(margin)} (95% interval: {interval}){near}. It is the margin a "
        "game that your decisions would earn at a table of champions, where a champion's is 0."
    )
    told = [
        sentences(meaning, _ROUGH * is_rough),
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
