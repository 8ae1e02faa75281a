"""Hints and reviews. They are slow, so they return plain values that a worker process can send."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from wizard_agents import advice, load
from wizard_agents.advice.regrets import NoChoiceError, gains_over
from wizard_agents.arena.stats.intervals import Estimate
from wizard_cli.table.adviser import Job
from wizard_cli.table.session import GameSession
from wizard_env import Record, Rules, Tables, View, WizardError
from wizard_env.games.phrases import Seats, capitalized
from wizard_env.records.values import deal_again, steps
from wizard_env.render import narration, text
from wizard_env.support.text import counted

_HINT_WORLDS, _REVIEW_WORLDS, _CHECK_WORLDS = 64, 24, 128
_CHECK_SEED = 1  # Hints and the review's first pass have seed 0.
_LISTED, _CHECKED = 5, 10  # decisions that a review lists, and that it looks at twice
_LEAST_COST = 2  # points


class _Mistake(NamedTuple):
    round: int
    decision: str
    view: View
    action: str
    better: str
    cost: Estimate


@cache
def strongest(rules: Rules) -> str:
    """The strongest built-in agent that can play under `rules` and does not search."""
    try:
        load("champion", rules)
    except WizardError:
        return "heuristic"
    return "champion"


def can_review(rules: Rules) -> bool:
    """Whether expected points and regret can be estimated in this game."""
    return "determinization" in rules.spec.supports


def hint_job(session: GameSession) -> Job:
    """The work of a hint for the seat that is to act."""
    view = session.tables.view()
    if view.rules.spec.guide.piles(view):
        return Job(("plan", session.step), plan, (session.tables,))
    return Job(("hint", session.step), hint, (view,))


def review_job(session: GameSession, seat: int) -> Job:
    """The work of a review for `seat`."""
    return Job(("review", seat), review, (session.record, seat))


def hint(view: View) -> dict[str, Any]:
    """The best actions, with the recommended one first, and a `note` on them.

    Each of the `lines` is an action and its worth, and `told` has the same as whole sentences.
    """
    agent = strongest(view.rules)
    if not can_review(view.rules):
        action, worth = _own_action(view), f"is what {agent} would do"
        told = f"{capitalized(_words(view, action))}: that {worth}."
        note = "Expected points are for the base game only."
        return {"lines": [(action, worth)], "told": [told], "note": note}
    table = _advice(view)
    first = table.attrs["recommended"]
    lines, sentences = [], []
    for row in table.loc[[first, *table.index.drop(first)]].head(_LISTED).itertuples():
        noise, points = _give_or_take(row.points_high - row.points, ", {}"), round(row.points)
        outcome = f"{'lose' if points < 0 else 'score'} {counted(abs(points), 'point')}"
        lines.append((row.Index, f"{points:+} points{noise}"))
        sentences.append(f"{capitalized(_words(view, row.Index))}: expect to {outcome}{noise}.")
    note = f"{_why_first(table)} The points are for this round, if {agent} plays on in every seat."
    return {"lines": lines, "told": sentences, "note": note}


def _why_first(table: pd.DataFrame) -> str:
    """Why the recommended move comes first, even where others show more points."""
    first = table.loc[table.attrs["recommended"]]
    higher = table[table["points"].round() > round(first["points"])]
    if higher.empty:
        return "The first is recommended."
    if first["behind_low"] <= 0:
        reason = "they are too close to tell apart, as the gap may be luck"
    elif first["margin"] >= higher["margin"].max():
        reason = "it costs the other players more"
    else:
        reason = "counting what each costs the other players, they are too close to tell apart"
    return f"The first is recommended although another shows more points: {reason}."


def _give_or_take(reach: float, frame: str) -> str:
    """The noise of an estimate in its `frame`, or nothing if it is under half a point."""
    return frame.format(f"give or take {reach:.0f}") if round(reach) else ""


def plan(tables: Tables) -> dict[str, Any]:
    """The hint for a turn of several actions, which tells how the whole turn would end.

    The turn is played on a copy of the table, and the agent sees only the seat's own views.
    """
    tables, rules, seat = tables.select([0]), tables.rules, int(tables.seat[0])
    first, names = hint(tables.view()), list(text.seat_names(rules))
    names[seat] = strongest(rules)
    while tables.seat[0] == seat and rules.spec.guide.piles(before := tables.view()):
        last = before, _own_action(before)
        after = narration.advance(tables, last[1]).view(seat=seat)
    return first | {"told": [f"In your place, {rules.spec.guide.move(*last, after, Seats(names))}"]}


def _advice(view: View) -> pd.DataFrame:
    """The estimates behind a hint. They are seeded, so a review can tell what the hint advised."""
    return advice.advise(view, strongest(view.rules), worlds=_HINT_WORLDS)


def _own_action(view: View) -> str:
    return view.rules.action_names[load(strongest(view.rules)).act(view, np.zeros(1))[0]]


def _words(view: View, action: str) -> str:
    return view.rules.spec.guide.choice(view, action, Seats(text.seat_names(view.rules))).words


def review(game: Record, seat: int) -> dict[str, Any]:
    """The costliest decisions of `seat` as `lines`, and a `note` on how they were judged."""
    agent = strongest(game.rules)
    try:
        table = advice.regret(game, agent, seat=seat, worlds=_REVIEW_WORLDS)
    except NoChoiceError:
        return {"lines": [], "note": "All your moves were forced, so there is nothing to review."}
    tables, views = deal_again([game]), {}
    for _ in steps([game], tables):
        if tables.seat[0] == seat:
            view = tables.view()
            views[view.round[0], text.decision(view)] = view
    mistakes = []
    for row in table[table["regret"] >= _LEAST_COST].nlargest(_CHECKED, "regret").itertuples():
        view = views[row.round, row.decision]
        if found := _clearly_better(view, row.action, row.best):
            mistakes.append(_Mistake(row.round, row.decision, view, row.action, *found))
    mistakes.sort(key=lambda mistake: -mistake.cost.mean)
    note = (
        f"Judged by what you knew, if {agent} played on. Only moves that clearly cost points, and "
        "that a hint would not have advised, are listed."
        if mistakes
        else f"No decision clearly cost {_LEAST_COST} points or more."
    )
    return {"lines": [_line(mistake) for mistake in mistakes[:_LISTED]], "note": note}


def _clearly_better(view: View, action: str, suspected: str) -> tuple[str, Estimate] | None:
    """The hint's move, or else the `suspected` one, if it gains on `action` beyond the noise."""
    advised = _advice(view).attrs["recommended"]
    if advised == action:
        return None
    agent, others = strongest(view.rules), [advised, suspected]
    gains = gains_over(view, action, others, agent, worlds=_CHECK_WORLDS, seed=_CHECK_SEED)
    clear = (pair for pair in gains.items() if pair[1].low > 0 and pair[1].mean >= _LEAST_COST)
    return next(clear, None)


def _line(mistake: _Mistake) -> dict[str, Any]:
    """`text` names the moves as programs do, and `told` in words."""
    round_, decision, view, action, better, cost = mistake
    when = f"Round {round_}, {'trick ' * decision.isdigit()}{decision}"
    gap = f"was about {cost.mean:.0f} points better than"
    return {
        "round": round_,
        "decision": decision,
        "action": action,
        "better": better,
        "text": f"{when}: {better} {gap} {action}",
        "told": f"{when}: {_words(view, better)} {gap} {_words(view, action)}"
        f"{_give_or_take(cost.high - cost.mean, ' ({})')}.",
    }
