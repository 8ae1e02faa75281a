"""The points that decisions gave away, by what their seat knew and not by how the cards fell."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from wizard_agents.advice.worth import assumptions, lookahead, noise_for, weighted
from wizard_agents.arena import Results
from wizard_agents.arena.moments import sample_bids
from wizard_agents.bots.heuristic import HeuristicBot
from wizard_agents.search.trials import Lookahead, best_few
from wizard_agents.specs import Spec
from wizard_env import Phase, Record, View, WizardError, text
from wizard_env._types import Ints
from wizard_env.cards import card_names
from wizard_env.errors import check_int
from wizard_env.records import deal_again, steps

_LIKELY_BIDS = 4
_COLUMNS = ["hand", "trump", "action", "best", "regret", "regret_low", "regret_high"]


def regret(
    game: Record,
    agent: Spec = "champion",
    *,
    seat: int | None = None,
    worlds: int = 64,
    seed: int = 0,
) -> pd.DataFrame:
    """One row for each real choice of `game`, or of one seat, if `agent` made all later moves.

    `decision` is "trump", "bid" or the trick's number.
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
        raise WizardError("this record has no choice to judge")
    view = View.join(views)
    decisions = [text.decision(view, row) for row in range(len(view))]
    labels = pd.DataFrame({"round": view.round, "seat": view.seat, "decision": decisions})
    return _judged(labels, ahead, view, np.array(actions), seed)


def bid_regret(
    results: Results,
    agent: Spec = "heuristic",
    *,
    bids: int = 200,
    worlds: int = 32,
    seed: int = 0,
) -> pd.DataFrame:
    """The same for a sample of up to `bids` of each entrant's bids in a match or tournament."""
    ahead = lookahead(results.rules, agent, None, worlds)
    rows, view, actions = sample_bids(results, check_int("bids", bids, 1, 1_000_000))
    return _judged(rows[["entrant", "game", "deal", "round", "seat"]], ahead, view, actions, seed)


def _judged(
    labels: pd.DataFrame, ahead: Lookahead, view: View, actions: Ints, seed: int
) -> pd.DataFrame:
    lines = pd.DataFrame(_judge(ahead, view, actions, seed), labels.index, _COLUMNS)
    table = labels.join(lines)
    table.attrs = assumptions(ahead)
    return table


def _judge(ahead: Lookahead, view: View, actions: Ints, seed: int) -> Iterator[tuple[object, ...]]:
    bidding = (view.phase == Phase.BID)[:, None]
    candidates = np.where(bidding, best_few(HeuristicBot().values(view), _LIKELY_BIDS), view.legal)
    candidates[np.arange(len(view)), actions] = True
    trials = ahead.trials(view, noise_for(seed, len(view)), candidates)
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
            " ".join(card_names(view.hand[row])),
            text.TRUMP_WORDS[view.trump[row]],
            names[actions[row]],
            names[tried[totals.argmax() if totals.max() > 0 else made]],
            *weighted(gains[picks, np.arange(len(weights))], weights),
        )
