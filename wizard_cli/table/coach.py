"""Hints and reviews as plain values, and the process that works them out."""

import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from multiprocessing import resource_tracker
from typing import Any

import numpy as np
import pandas as pd
from loky.process_executor import ShutdownExecutorError

from wizard_agents import advice, load
from wizard_agents.advice.estimates import gains_over
from wizard_agents.advice.judged import NoChoiceError
from wizard_agents.arena.intervals import Estimate
from wizard_agents.workers import start_workers
from wizard_env import Record, Rules, Tables, View, WizardError
from wizard_env.records.values import deal_again, steps
from wizard_env.support.text import counted
from wizard_env.text import narration, views
from wizard_env.text.phrases import Seats, capitalized

_HINT_WORLDS, _REVIEW_WORLDS, _CHECK_WORLDS = 64, 24, 128
_CHECK_SEED = 1  # Hints and the review's first pass have seed 0.
_LISTED, _CHECKED = 5, 10  # decisions that a review lists, and that it looks at twice
_LEAST_COST = 2  # points of the standard scoring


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


def can_review(rules: Rules) -> bool:
    """Whether expected points and regret can be estimated in this game."""
    return "determinization" in rules.spec.supports


def hint(tables: Tables) -> dict[str, Any]:
    """Advice for the seat to act at a single table, made from that seat's views alone.

    It has the recommended `action`, the best actions `told` as sentences, and a `note` on them.
    """
    view, agent = tables.view(), strongest(tables.rules)
    if not can_review(view.rules):
        action = _own_action(view)
        if view.rules.spec.guide.piles(view):
            told = f"In your place, {_whole_turn(tables)}"
        else:
            told = f"{capitalized(_words(view, action))}: that is what {agent} would do."
        note = "Expected points are for the base game only."
        return {"action": action, "told": [told], "note": note}
    table, sentences = _advice(view), []
    first = table.attrs["recommended"]
    for row in table.loc[[first, *table.index.drop(first)]].head(_LISTED).itertuples():
        noise, points = _give_or_take(row.points_high - row.points, ", {}"), round(row.points)
        outcome = f"{'lose' if points < 0 else 'score'} {counted(abs(points), 'point')}"
        sentences.append(f"{capitalized(_words(view, row.Index))}: expect to {outcome}{noise}.")
    note = f"{_why_first(table)} The points are for this round, if {agent} plays on in every seat."
    return {"action": first, "told": sentences, "note": note}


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


def _whole_turn(tables: Tables) -> str:
    """How the agent would end a turn of several actions, which it plays on a copy of the table."""
    tables, rules, seat = tables.select([0]), tables.rules, int(tables.seat[0])
    while tables.seat[0] == seat and rules.spec.guide.piles(before := tables.view()):
        last = before, _own_action(before)
        after = narration.advance(tables, last[1]).view(seat=seat)
    names = list(views.seat_names(rules))
    names[seat] = strongest(rules)
    return str(rules.spec.guide.move(*last, after, Seats(names)))


def _advice(view: View) -> pd.DataFrame:
    """The estimates behind a hint. They are seeded, so a review can tell what the hint advised."""
    return advice.advise(view, strongest(view.rules), worlds=_HINT_WORLDS)


def _own_action(view: View) -> str:
    return view.rules.action_names[load(strongest(view.rules)).act(view, np.zeros(1))[0]]


def _words(view: View, action: str) -> str:
    return view.rules.spec.guide.choice(view, action, Seats(views.seat_names(view.rules))).words


def review(game: Record, seat: int) -> dict[str, Any]:
    """The costliest decisions of `seat` as `lines`, and a `note` on how they were judged.

    A line has the `round`, the `decision`, the `better` action, and all that `told` in words.
    """
    agent, least = strongest(game.rules), _least_cost(game.rules)
    try:
        table = advice.regret(game, agent, seat=seat, worlds=_REVIEW_WORLDS)
    except NoChoiceError:
        return {"lines": [], "note": "All your moves were forced, so there is nothing to review."}
    tables, seen, lines = deal_again([game]), {}, []
    for _ in steps([game], tables):
        view = tables.view()
        seen[view.seat[0], view.round[0], views.decision(view)] = view
    for row in table[table["regret"] >= least].nlargest(_CHECKED, "regret").itertuples():
        view = seen[seat, row.round, row.decision]
        if found := _clearly_better(view, row.action, row.best):
            better, cost = found
            told = (
                f"Round {row.round}, {'trick ' * row.decision.isdigit()}{row.decision}: "
                f"{_words(view, better)} was about {counted(round(cost.mean), 'point')} better "
                f"than {_words(view, row.action)}{_give_or_take(cost.high - cost.mean, ' ({})')}."
            )
            line = {"round": row.round, "decision": row.decision, "better": better, "told": told}
            lines.append((cost.mean, line))
    if not lines:
        return {"lines": [], "note": f"No decision clearly cost {counted(least, 'point')} or more."}
    lines.sort(key=lambda pair: -pair[0])
    note = (
        f"Judged by what you knew, if {agent} played on. Only moves that clearly cost points, and "
        "that a hint would not have advised, are listed."
    )
    return {"lines": [line for _, line in lines[:_LISTED]], "note": note}


def _least_cost(rules: Rules) -> int:
    """The fewest points that a decision must have cost for a review to list it."""
    return max(1, round(_LEAST_COST * rules.points_scale))


def _clearly_better(view: View, action: str, suspected: str) -> tuple[str, Estimate] | None:
    """The hint's move, or else the `suspected` one, if it gains on `action` beyond the noise."""
    advised = _advice(view).attrs["recommended"]
    if advised == action:
        return None
    agent, others = strongest(view.rules), [advised, suspected]
    gains = gains_over(view, action, others, agent, worlds=_CHECK_WORLDS, seed=_CHECK_SEED)
    least = _least_cost(view.rules)
    clear = (pair for pair in gains.items() if pair[1].low > 0 and pair[1].mean >= least)
    return next(clear, None)


class Adviser:
    """A process for hints and reviews. In a thread, they would slow the bots and the server.

    It does one job at a time. It starts with the first, and again if it has died.
    """

    def __init__(self) -> None:
        # Jobs wait in a thread's queue and not in the process's, where they could not be cancelled.
        self._queue = ThreadPoolExecutor(1)
        self._process: Any = None
        self._starting = threading.Lock()  # so that no process starts after `close`
        self._closed = False
        self._job: tuple[Any, ...] = ()  # the latest function and its arguments
        self._answer = Future[Any]()
        self._awaited = False  # whether someone has asked for that answer

    def ask(self, function: Callable[..., Any], *given: Any, ahead: bool = False) -> Future[Any]:
        """The answer of `function(*given)`. Asking again gives the same one, unless it has failed.

        A job that is only begun `ahead` of being wanted is dropped if another overtakes it.
        """
        if (function, *given) != self._job or (self._answer.done() and self._answer.exception()):
            if not self._awaited:
                self._answer.cancel()
            self._job, self._awaited = (function, *given), False
            self._answer = self._queue.submit(self._run, *self._job)
        self._awaited |= not ahead
        return self._answer

    def _run(self, *job: Any) -> Any:
        for _ in range(2):  # The first try may only find that the process has died since its last.
            with suppress(BrokenExecutor, ShutdownExecutorError):
                with self._starting:
                    if self._closed:
                        break
                    self._process = self._process or start_workers(1)
                    _block_ctrl_c()
                    answer = self._process.submit(*job)
                return answer.result()
            self._process = None
        raise WizardError("The adviser has stopped; please ask again.")

    def close(self) -> None:
        """Ends the process. Jobs that are not done, and later ones, fail."""
        with self._starting:
            self._closed = True
            if process := self._process:
                process.shutdown(wait=False, kill_workers=True)


def _block_ctrl_c() -> None:
    """Blocks Ctrl-C in this thread, and so in any process that it starts.

    Ctrl-C reaches every process of a terminal, and one that is still starting would print a
    traceback. The main thread gets the signal as before.
    """
    if hasattr(signal, "pthread_sigmask"):  # Windows has none.
        resource_tracker.ensure_running()  # It would lift the block if it started later.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
