"""The points that decisions gave away, by what their seat knew and not by how the cards fell."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from wizard_agents.advice.worth import assumptions, lookahead, noise_for, weighted
from wizard_agents.arena import Results
from wizard_agents.arena.stats.bid_sampling import sample_bids
from wizard_agents.bots.heuristic import HeuristicBot
from wizard_agents.loading.specs import Spec
from wizard_agents.search.rollouts import Lookahead, best_few
from wizard_env import Phase, Record, View, WizardError
from wizard_env.records.values import deal_again, steps
from wizard_env.render import text
from wizard_env.support.arrays import Floats, Ints
from wizard_env.support.checks import check_int

Progress = Callable[[int, int], None]
_LIKELY_BIDS = 4
_WORLDS_AT_ONCE = 4096
_COLUMNS = ["hand", "trump", "action", "best", "regret", "regret_low", "regret_high"]


class NoChoiceError(WizardError):
    """Every move was forced, as a dealer's are in a one-card round with a barred bid."""


def regret(
    game: Record,
    agent: Spec = "champion",
    *,
    seat: int | None = None,
    worlds: int = 32,
    seed: int = 0,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """One row for each real choice of `game`, or of one seat, if `agent` made all later moves.

    `decision` is "trump", "bid" or the trick's number. `progress` is told the decisions judged
    and the decisions in all.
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
    """The same for a sample of up to `bids` of each entrant's bids in a match or tournament."""
    ahead = lookahead(results.rules, agent, None, worlds)
    rows, view, actions = sample_bids(results, check_int("the number of bids", bids, 1))
    return _judged(
        rows[["entrant", "game", "deal", "round", "seat"]], ahead, view, actions, seed, progress
    )


def _judged(
    labels: pd.DataFrame,
    ahead: Lookahead,
    view: View,
    actions: Ints,
    seed: int,
    progress: Progress | None,
) -> pd.DataFrame:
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
    bidding = (view.phase == Phase.BID)[:, None]
    candidates = np.where(bidding, best_few(HeuristicBot().values(view), _LIKELY_BIDS), view.legal)
    candidates[np.arange(len(view)), actions] = True
    trials = ahead.trials(view, noise, candidates)
    names, starts = view.rules.action_names, np.searchsorted(trials.rows, range(len(view) + 1))
    for row, (start, stop) in enumerate(pairwise(starts)):
        tried, weights = trials.actions[start:stop], trials.weights[start]
        points, made = trials.points[start:stop], int(np.searchsorted(tried, actions[row]))
        gains = points - points[made]  # [choice, world]

        # Each world is scored with the action that the other worlds favour: the best of noisy
        # means, scored on its own worlds, would find regret in perfect play.
        fold = np.arange(len(weights)) % 4
        elsewhere = gains @ (weights[:, None] * (fold[:, None] != np.arange(4)))
        picks = np.where(elsewhere.max(0) > 0, elsewhere.argmax(0), made)[fold]
        totals = gains @ weights
        yield (
            " ".join(text.own_cards(view, row)),
            text.trump(view, row),
            names[actions[row]],
            names[tried[totals.argmax() if totals.max() > 0 else made]],
            *weighted(gains[picks, np.arange(len(weights))], weights),
        )
