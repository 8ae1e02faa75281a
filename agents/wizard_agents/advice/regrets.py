"""Regret: the expected points of the best action, less those of the action that was taken.

Both are estimated from what the seat knew, so the luck of the real deal has no part in it.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from wizard_agents.advice.action_values import assumptions, lookahead, noise_for, weighted_estimate
from wizard_agents.arena import Results
from wizard_agents.arena.stats.bid_sampling import sample_bids
from wizard_agents.arena.stats.intervals import Estimate
from wizard_agents.bots.heuristic import HeuristicBot
from wizard_agents.search.rollouts import Lookahead, best_few
from wizard_agents.specs.loading import Spec
from wizard_env import Phase, Record, View, WizardError
from wizard_env.records.values import deal_again, steps
from wizard_env.render import text
from wizard_env.support.arrays import Floats, Ints
from wizard_env.support.checks import check_int

Progress = Callable[[int, int], None]
_LIKELY_BIDS = 4
_FOLDS = 4
_WORLDS_AT_ONCE = 4096
_COLUMNS = ["hand", "trump", "action", "best", "regret", "regret_low", "regret_high"]


class NoChoiceError(WizardError):
    """Every move was forced, such as a dealer's in a one-card round in which one bid is barred."""


def regret(
    game: Record,
    agent: Spec = "champion",
    *,
    seat: int | None = None,
    worlds: int = 32,
    seed: int = 0,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Estimates the regret of each decision of a recorded game that had several legal actions.

    Args:
        game: The record of a base game.
        agent: The agent, or its spec, that is assumed to make all later moves in every seat.
        seat: The only seat to judge. By default all are judged.
        worlds: How many determinizations (deals of the hidden cards) each action is tried in.
        seed: Decides which worlds are drawn, so that a call repeats exactly.
        progress: Is called with the number of decisions judged so far, and the number in all.

    Returns:
        A row for each decision: `round`, `seat`, `decision` ("trump", "bid" or the trick's number),
        `hand`, `trump`, the `action` taken, the `best` one, and `regret` in points, with its 95%
        interval in `regret_low` and `regret_high`. The estimate errs low, and can be negative.
        The frame's `attrs` hold `agent`, `opponents` and `worlds`.
    """
    if seat is not None:
        check_int("the seat", seat, 0, game.rules.players - 1)
    ahead, tables = lookahead(game.rules, agent, None, worlds), deal_again([game])
    views, actions = [], []
    for _, (action,) in steps([game], tables):
        if tables.mask().sum() > 1 and seat in (None, tables.seat[0]):
            views.append(tables.view())
            actions.append(action)
    if not views:
        raise NoChoiceError("this record has no choice to judge")
    view = View.join(views)
    decisions = [text.decision(view, row) for row in range(len(view))]
    labels = pd.DataFrame({"round": view.round, "seat": view.seat, "decision": decisions})
    return _judged(labels, ahead, view, np.array(actions), seed, progress)


def bid_regret(
    results: Results,
    agent: Spec = "heuristic",
    *,
    bids: int = 200,
    worlds: int = 32,
    seed: int = 0,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Estimates the regret of a sample of each entrant's bids. It needs no records.

    Args:
        results: The results of a match or tournament of the base game.
        agent: The agent, or its spec, that is assumed to make all later moves in every seat.
        bids: The most bids to sample for each entrant.
        worlds: How many determinizations (deals of the hidden cards) each action is tried in.
        seed: Decides which worlds are drawn, so that a call repeats exactly.
        progress: Is called with the number of decisions judged so far, and the number in all.

    Returns:
        A row for each bid, with `entrant`, `game`, `deal`, `round` and `seat`, and then the columns
        of `regret` from `hand` on. The `attrs` are those of `regret`.
    """
    ahead = lookahead(results.rules, agent, None, worlds)
    rows, view, actions = sample_bids(results, check_int("the number of bids", bids, 1))
    return _judged(
        rows[["entrant", "game", "deal", "round", "seat"]], ahead, view, actions, seed, progress
    )


def gains_over(
    view: View, action: str, others: Sequence[str], agent: Spec, *, worlds: int, seed: int
) -> dict[str, Estimate]:
    """The points that each of the `others` gains over `action` at a single table's decision.

    The largest of a game's regrets are partly luck of the sampled worlds. With another `seed`, this
    measures one again in worlds that had no part in singling it out.
    """
    names, candidates = view.rules.action_names, np.zeros_like(view.legal)
    candidates[0, [names.index(name) for name in (action, *others)]] = True
    ahead = lookahead(view.rules, agent, None, worlds)
    rollouts = ahead.rollouts(view, noise_for(seed, 1), candidates)
    points = dict(zip((names[tried] for tried in rollouts.actions), rollouts.points, strict=True))
    weights = rollouts.weights[0]
    return {other: weighted_estimate(points[other] - points[action], weights) for other in others}


def _judged(
    labels: pd.DataFrame,
    ahead: Lookahead,
    view: View,
    actions: Ints,
    seed: int,
    progress: Progress | None,
) -> pd.DataFrame:
    """`labels` with the regret columns of each decision, computed in batches of like hand size."""
    noise, step = noise_for(seed, len(view)), max(1, _WORLDS_AT_ONCE // ahead.worlds)
    order, lines = view.hand_size.argsort(kind="stable"), list[tuple[object, ...]]()
    for rows in np.split(order, range(step, len(view), step)):
        lines += _judge(ahead, view.select(rows), actions[rows], noise[rows])
        if progress:
            progress(len(lines), len(view))
    table = labels.join(pd.DataFrame(lines, labels.index[order], _COLUMNS))
    table.attrs = assumptions(ahead)
    return table


def _judge(
    ahead: Lookahead, view: View, actions: Ints, noise: Floats
) -> Iterator[tuple[object, ...]]:
    """Yields the values of `_COLUMNS` for each table of `view`, at which `actions` were taken."""
    bidding = (view.phase == Phase.BID)[:, None]
    candidates = np.where(bidding, best_few(HeuristicBot().values(view), _LIKELY_BIDS), view.legal)
    candidates[np.arange(len(view)), actions] = True
    rollouts = ahead.rollouts(view, noise, candidates)
    names, starts = view.rules.action_names, np.searchsorted(rollouts.rows, range(len(view) + 1))
    for row, (start, stop) in enumerate(pairwise(starts)):
        tried, weights = rollouts.actions[start:stop], rollouts.weights[start]
        points, made = rollouts.points[start:stop], int(np.searchsorted(tried, actions[row]))
        gains = points - points[made]  # [choice, world]

        # The maximum of noisy means is biased upwards, and would find regret in perfect play. So
        # this cross-validates: each fold of worlds scores the action that the other folds favour.
        fold = np.arange(len(weights)) % _FOLDS
        elsewhere = gains @ (weights[:, None] * (fold[:, None] != np.arange(_FOLDS)))
        picks = np.where(elsewhere.max(0) > 0, elsewhere.argmax(0), made)[fold]
        totals = gains @ weights
        yield (
            " ".join(text.own_cards(view, row)),
            text.trump(view, row),
            names[actions[row]],
            names[tried[totals.argmax() if totals.max() > 0 else made]],
            *weighted_estimate(gains[picks, np.arange(len(weights))], weights),
        )
