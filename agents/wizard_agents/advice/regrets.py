"""The regret of decisions that were made: by an agent's judge, or by Monte Carlo rollouts.

Regret is the value of the best action, less that of the action that was taken. Both are estimated
from what the seat knew, so the luck of the real deal has no part in it.
"""

import logging
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from wizard_agents.advice.estimates import assumptions, lookahead, noise_for, weighted_mean
from wizard_agents.advice.judged import (
    NoChoiceError,
    described,
    judge_games,
    judge_of,
    network_of,
    require_judge,
    values_by,
    why_no_judge,
)
from wizard_agents.arena import Results
from wizard_agents.arena.results import all_bids, card_players, sample_bids
from wizard_agents.arena.tallies import columns_of, total
from wizard_agents.bots.heuristic import HeuristicBot
from wizard_agents.search.rollouts import Lookahead, best_few, final_points
from wizard_agents.specs.loading import Spec, load
from wizard_agents.specs.registry import with_version
from wizard_env import Phase, Record, Rules, View
from wizard_env.records.values import deal_again, steps
from wizard_env.rules import require_feature
from wizard_env.support.arrays import Floats, Ints
from wizard_env.support.errors import check_int

if TYPE_CHECKING:
    from wizard_agents.neural.judge import Judge  # Importing it loads torch.

Progress = Callable[[int, int], None]
REGRET_WORLDS, REGRET_BIDS = 32, 200
_LIKELY_BIDS = 4
_FOLDS = 4
_WORLDS_AT_ONCE = 4096
_BID_LABELS = ["entrant", "game", "deal", "round", "seat"]
_COLUMNS = ["hand", "trump", "action", "best", *columns_of("regret")]
_log = logging.getLogger(__name__)


def regret(
    game: Record,
    agent: Spec = "champion",
    *,
    seat: int | None = None,
    worlds: int | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Estimates the regret of each decision of a recorded game that had several legal actions.

    Args:
        game: The record of a game. Rollouts are for the base game, and a judge for any edition.
        agent: The agent, or its spec, that is assumed to make all later moves in every seat.
        seat: The only seat to judge. By default all are judged.
        worlds: Asks for rollouts, in this many determinizations (deals of the hidden cards). By
            default the agent's judge gives the values; if it has none, rollouts in 32 worlds do.
        seed: Decides which worlds are drawn, so that a call repeats exactly.
        progress: Is called with the number of decisions judged so far, and the number in all.

    Returns:
        A row for each decision: `round`, `seat`, `decision` ("trump", "bid", the trick's number or
        an edition's phase), `hand`, `trump`, the `action` taken, the `best` one, and `regret`.
        The frame's `attrs` hold `agent`, `opponents` and `worlds`, which is 0 for a judge.

        A judge's regret is in points of margin. It samples nothing, so `regret_low` and
        `regret_high` are NaN. That of rollouts is in the seat's own points, with its 95% interval
        in those columns. It errs low, and can be negative.
    """
    if seat is not None:
        check_int("the seat", seat, 0, game.rules.players - 1)
    source = _source(game.rules, agent, worlds, seed)
    if not isinstance(source, Lookahead):
        seats = np.array([[seat in (None, one) for one in range(game.rules.players)]])
        return _listed(source, *judge_games(source, [game], seats))
    tables, seen, actions = deal_again([game]), [], []
    for _, (action,) in steps([game], tables):
        if tables.mask().sum() > 1 and seat in (None, tables.seat[0]):
            seen.append(tables.view())
            actions.append(action)
    if not seen:
        raise NoChoiceError("this record has no choice to judge")
    view = View.join(seen)
    return _listed(source, _played_out(source, view, np.array(actions), seed, progress), view)


def bid_regret(
    results: Results,
    agent: Spec | None = None,
    *,
    bids: int = REGRET_BIDS,
    worlds: int | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Estimates the regret of a sample of each entrant's bids. It needs no records.

    Args:
        results: The results of a match or tournament of the base game.
        agent: The agent, or its spec, that is assumed to make all later moves in every seat. By
            default it is `champion` if that played all the cards, and else `heuristic`.
        bids: The most bids to sample for each entrant.
        worlds: As for `regret`.
        seed: Decides which worlds are drawn, so that a call repeats exactly.
        progress: Is called with the number of decisions judged so far, and the number in all.

    Returns:
        A row for each bid, with `entrant`, `game`, `deal`, `round` and `seat`, and then the columns
        of `regret` from `hand` on. The `attrs` are those of `regret`.
    """
    require_feature(results.rules, "determinization", "the regret of a contest's bids")
    source = _source(results.rules, agent or usual_agent(results), worlds, seed)
    rows, view, actions = sample_bids(results, check_int("the number of bids", bids, 1))
    if isinstance(source, Lookahead):
        moves = _played_out(source, view, actions, seed, progress)
    else:
        moves = _judged(source, view, actions)
    return _listed_bids(source, rows, moves, view)


def usual_agent(results: Results) -> str:
    """Whose play is assumed after a contest's bids, unless the user names an agent."""
    is_champions = card_players(results) == {with_version("champion")}
    return "champion" if is_champions and judge_of("champion", results.rules) else "heuristic"


def regret_of_all_bids(
    results: Results, judge: "Judge", count: int, progress: Progress
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Judges every bid that the standings count, a few games at a time.

    Returns:
        The summed `regret` and the number of `bids` for each `entrant`, `game` and `deal`; and the
        `count` costliest bids, as rows of `bid_regret`.
    """
    require_feature(results.rules, "determinization", "the regret of a contest's bids")
    sums, costliest, done = [], None, 0
    bids = results.standings()["games"].sum() * len(results.rules.hand_sizes)
    for rows, view, actions in all_bids(results):
        moves = _judged(judge, view, actions)
        regrets = rows[_BID_LABELS].assign(regret=moves["regret"].to_numpy(), bids=1)
        sums.append(total([regrets], _BID_LABELS[:3], ["regret", "bids"]))
        top = moves.nlargest(count, "regret").index.to_numpy()
        worst = _listed_bids(judge, rows.iloc[top], moves.iloc[top], view.select(top))
        costliest = pd.concat([costliest, worst], ignore_index=True).nlargest(count, "regret")
        progress(done := done + len(rows), bids)
    by_game = pd.concat(sums, ignore_index=True)
    by_game.attrs = worst.attrs
    return by_game, costliest


def _listed(source: "Judge | Lookahead", moves: pd.DataFrame, view: View) -> pd.DataFrame:
    """Rows of `_judged` or `_played_out`, whose views are given, as `regret` returns them."""
    table = described(moves, view).join(moves.reindex(columns=["regret_low", "regret_high"]))
    if isinstance(source, Lookahead):
        table.attrs = assumptions(source)
    else:
        table.attrs = {"agent": source.agent.name, "opponents": source.agent.name, "worlds": 0}
    return table


def _listed_bids(
    source: "Judge | Lookahead", rows: pd.DataFrame, moves: pd.DataFrame, view: View
) -> pd.DataFrame:
    """The same for bids, with the labels of their `rows`, as `bid_regret` returns them."""
    table = _listed(source, moves.set_axis(rows.index), view)
    return table.assign(**{name: rows[name] for name in _BID_LABELS})[_BID_LABELS + _COLUMNS]


def _judged(judge: "Judge", view: View, actions: Ints) -> pd.DataFrame:
    """For each table, the numbers of the `action` and of the `best`, and the `regret`."""
    values = values_by(judge, view)
    lost = values.max(1) - values[np.arange(len(view)), actions]
    return pd.DataFrame({"action": actions, "best": values.argmax(1), "regret": lost})


def _played_out(
    ahead: Lookahead, view: View, actions: Ints, seed: int, progress: Progress | None
) -> pd.DataFrame:
    """As `_judged`, with the regret's interval. It takes batches of like hand size."""
    noise, step = noise_for(seed, len(view)), max(1, _WORLDS_AT_ONCE // ahead.worlds)
    order, lines = view.hand_size.argsort(kind="stable"), list[tuple[object, ...]]()
    for rows in np.split(order, range(step, len(view), step)):
        lines += _cross_validated(ahead, view.select(rows), actions[rows], noise[rows])
        if progress:
            progress(len(lines), len(view))
    moves = pd.DataFrame(lines, order, ["best", *columns_of("regret")])
    return moves.sort_index().assign(action=actions)


def _cross_validated(
    ahead: Lookahead, view: View, actions: Ints, noise: Floats
) -> Iterator[tuple[object, ...]]:
    """Yields each table's best action, and the regret of its one of `actions` with an interval."""
    bidding = (view.phase == Phase.BID)[:, None]
    candidates = np.where(bidding, best_few(HeuristicBot().values(view), _LIKELY_BIDS), view.legal)
    candidates[np.arange(len(view)), actions] = True
    rollouts = ahead.rollouts(view, noise, candidates, final_points)
    starts = np.searchsorted(rollouts.rows, range(len(view) + 1))
    for row, (start, stop) in enumerate(pairwise(starts)):
        tried, weights = rollouts.actions[start:stop], rollouts.weights[start]
        points, made = rollouts.values[start:stop], int(np.searchsorted(tried, actions[row]))
        gains = points - points[made]  # [choice, world]

        # The maximum of noisy means is biased upwards, and would find regret in perfect play. So
        # this cross-validates: each fold of worlds scores the action that the other folds favour.
        fold = np.arange(len(weights)) % _FOLDS
        elsewhere = gains @ (weights[:, None] * (fold[:, None] != np.arange(_FOLDS)))
        picks = np.where(elsewhere.max(0) > 0, elsewhere.argmax(0), made)[fold]
        totals = gains @ weights
        best = tried[totals.argmax() if totals.max() > 0 else made]
        yield best, *weighted_mean(gains[picks, np.arange(len(weights))], weights)


def _source(rules: Rules, agent: Spec, worlds: int | None, seed: int) -> "Judge | Lookahead":
    """What gives a regret's values: the agent's judge, unless it has none or worlds are asked."""
    check_int("the seed", seed, 0)
    player = load(agent, rules)
    if worlds is not None:
        return lookahead(rules, player, worlds)
    if "determinization" not in rules.spec.supports:
        return require_judge(player, rules)
    if judge := judge_of(player, rules):
        return judge
    if network_of(player):  # Its user may well count on a judge.
        _log.info("%s So rollouts give the regret.", why_no_judge(player, rules))
    return lookahead(rules, player, REGRET_WORLDS)
