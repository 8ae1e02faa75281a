"""What actions are worth, from Monte Carlo rollouts over determinizations, and so their regret.

Regret is the expected points of the best action, less those of the action that was taken. Both are
estimated from what the seat knew, so the luck of the real deal has no part in it.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from wizard_agents.advice.judged import NoChoiceError
from wizard_agents.arena import Results
from wizard_agents.arena.intervals import Estimate, student
from wizard_agents.arena.results import sample_bids
from wizard_agents.arena.tallies import columns_of
from wizard_agents.bots.heuristic import HeuristicBot
from wizard_agents.search.rollouts import (
    MAX_WORLDS,
    Branches,
    Lookahead,
    best_few,
    effective_sample_size,
    final_points,
)
from wizard_agents.seating import remembers
from wizard_agents.specs.loading import Spec, load
from wizard_agents.transfer import warn_of_transfer
from wizard_env import Phase, Record, Rules, Tables, View, WizardError
from wizard_env.engine import rng
from wizard_env.records.values import deal_again, steps
from wizard_env.rules import require_feature
from wizard_env.support.arrays import Floats, Ints
from wizard_env.support.errors import check_int
from wizard_env.text import views

Progress = Callable[[int, int], None]
_DEALT_PER_WORLD = 4
_LIKELY_BIDS = 4
_FOLDS = 4
_WORLDS_AT_ONCE = 4096
_COLUMNS = ["hand", "trump", "action", "best", "regret", "regret_low", "regret_high"]


def advise(
    position: View | Tables,
    agent: Spec = "champion",
    *,
    opponents: Spec | None = None,
    worlds: int = 256,
    seed: int = 0,
) -> pd.DataFrame:
    """Estimates what each legal action of one position is worth. It is for the base game.

    Args:
        position: A single table or its view, such as `advice.position` returns.
        agent: The agent, or its spec, that is assumed to make all later moves.
        opponents: The agent known to hold the other seats. Without one, `agent` plays them.
        worlds: How many determinizations (deals of the hidden cards) each action is tried in.
        seed: Decides which worlds are drawn, so that a call repeats exactly.

    Returns:
        A row for each legal action, by name, with the most expected points first. `points` is the
        seat's points in this round, `behind` is how many fewer that is than the first row's, and
        `margin` is `points` less the mean of the others'. Each has a 95% interval in columns that
        end in `_low` and `_high`. `tricks_N` is the probability of ending with N tricks. The
        actions have American names if the position was typed in those.

        The frame's `attrs` hold `agent`, `opponents`, `worlds`, `effective_worlds` (the effective
        sample size), `weakened` (whether the importance weights were tempered, a bias), `own` (the
        action that `agent` would take) and `recommended`. That is `own` too, unless another action
        is clearly better: its gain in margin has a 95% interval above 0.
    """
    view = position.view() if isinstance(position, Tables) else position
    if not isinstance(view, View) or len(view) != 1:
        raise WizardError("advice is for one position: the view of a single table")
    if not view.legal.any():
        raise WizardError("this seat has no decision to make")
    ahead = _lookahead(view.rules, agent, opponents, worlds)
    noise = _noise(seed, 1)
    rollouts = ahead.rollouts(view, noise, view.legal, _outcomes)
    points, margins, tricks = np.moveaxis(rollouts.values, 2, 0).copy()  # [choice, world]
    actions, weights = rollouts.actions.tolist(), rollouts.weights[0]
    own = actions.index(ahead.player.act(view, noise)[0])
    order = (-rollouts.mean(points)).argsort(kind="stable")
    measures = {"points": points, "behind": points[order[0]] - points, "margin": margins}
    columns: dict[str, Floats] = {}
    for name, values in measures.items():
        estimates = [_estimate(row, weights) for row in values]
        columns |= dict(zip(columns_of(name), np.transpose(estimates), strict=True))
    columns |= {f"tricks_{n}": rollouts.mean(tricks == n) for n in range(view.hand_size[0] + 1)}
    names = [view.notation.write(view.rules.action_names[action]) for action in actions]
    gains = [_estimate(row - margins[own], weights) for row in margins]
    clear_gains = [gain.mean if gain.low > 0 else 0 for gain in gains]
    table = pd.DataFrame(columns, pd.Index(names, name="action")).iloc[order]
    table.attrs = _assumptions(ahead) | {
        "effective_worlds": float(effective_sample_size(weights)),
        "weakened": bool(rollouts.tempered[0]),
        "own": names[own],
        "recommended": names[np.argmax(clear_gains) if any(clear_gains) else own],
    }
    return table


def _outcomes(branches: Branches) -> Floats:
    """[branch, 3] the deciding seat's points, margin and tricks at the end of the round."""
    points, tables = final_points(branches), branches.tables
    tricks = tables.sheet().tricks[np.arange(len(tables)), tables.round - 1][branches.mine]
    return np.column_stack([points, branches.margins(), tricks])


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
    ahead, tables = _lookahead(game.rules, agent, None, worlds), deal_again([game])
    seen, actions = [], []
    for _, (action,) in steps([game], tables):
        if tables.mask().sum() > 1 and seat in (None, tables.seat[0]):
            seen.append(tables.view())
            actions.append(action)
    if not seen:
        raise NoChoiceError("this record has no choice to judge")
    view = View.join(seen)
    decisions = [views.decision(view, row) for row in range(len(view))]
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
    ahead = _lookahead(results.rules, agent, None, worlds)
    rows, view, actions = sample_bids(results, check_int("the number of bids", bids, 1))
    labels = rows[["entrant", "game", "deal", "round", "seat"]]
    return _judged(labels, ahead, view, actions, seed, progress)


def gains_over(
    view: View, action: str, others: Sequence[str], agent: Spec, *, worlds: int, seed: int
) -> dict[str, Estimate]:
    """The points that each of the `others` gains over `action` at a single table's decision.

    The largest of a game's regrets are partly luck of the sampled worlds. With another `seed`, this
    measures one again in worlds that had no part in singling it out.
    """
    names, candidates = view.rules.action_names, np.zeros_like(view.legal)
    candidates[0, [names.index(name) for name in (action, *others)]] = True
    ahead = _lookahead(view.rules, agent, None, worlds)
    rollouts = ahead.rollouts(view, _noise(seed, 1), candidates, final_points)
    points = dict(zip((names[tried] for tried in rollouts.actions), rollouts.values, strict=True))
    weights = rollouts.weights[0]
    return {other: _estimate(points[other] - points[action], weights) for other in others}


def _judged(
    labels: pd.DataFrame,
    ahead: Lookahead,
    view: View,
    actions: Ints,
    seed: int,
    progress: Progress | None,
) -> pd.DataFrame:
    """`labels` with the regret columns of each decision, computed in batches of like hand size."""
    noise, step = _noise(seed, len(view)), max(1, _WORLDS_AT_ONCE // ahead.worlds)
    order, lines = view.hand_size.argsort(kind="stable"), list[tuple[object, ...]]()
    for rows in np.split(order, range(step, len(view), step)):
        lines += _judge(ahead, view.select(rows), actions[rows], noise[rows])
        if progress:
            progress(len(lines), len(view))
    table = labels.join(pd.DataFrame(lines, labels.index[order], _COLUMNS))
    table.attrs = _assumptions(ahead)
    return table


def _judge(
    ahead: Lookahead, view: View, actions: Ints, noise: Floats
) -> Iterator[tuple[object, ...]]:
    """Yields the values of `_COLUMNS` for each table of `view`, at which `actions` were taken."""
    bidding = (view.phase == Phase.BID)[:, None]
    candidates = np.where(bidding, best_few(HeuristicBot().values(view), _LIKELY_BIDS), view.legal)
    candidates[np.arange(len(view)), actions] = True
    rollouts = ahead.rollouts(view, noise, candidates, final_points)
    names, starts = view.rules.action_names, np.searchsorted(rollouts.rows, range(len(view) + 1))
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
        yield (
            " ".join(views.own_cards(view, row)),
            views.trump(view, row),
            names[actions[row]],
            names[tried[totals.argmax() if totals.max() > 0 else made]],
            *_estimate(gains[picks, np.arange(len(weights))], weights),
        )


def _lookahead(rules: Rules, agent: Spec, opponents: Spec | None, worlds: int) -> Lookahead:
    """Loads the agents and checks the settings that advice and regret share."""
    require_feature(rules, "determinization", "search, and so advice and regret,")
    known = None if opponents is None else load(opponents, rules)
    dealt = _DEALT_PER_WORLD * check_int("worlds", worlds, 2, MAX_WORLDS)
    player = load(agent, rules)
    for one in (player, known):
        if one and remembers(one):
            raise WizardError(
                f"{one.name} keeps a memory of its game, so it cannot play out sampled deals, "
                "which start in the middle of a round; name a function, a batched agent or a "
                "built-in one"
            )
    warn_of_transfer([player, known or player], rules)
    return Lookahead(player, worlds, dealt, known)


def _assumptions(ahead: Lookahead) -> dict[str, str | int]:
    """Whose play an estimate rests on, for a data frame's `attrs`."""
    opponents = ahead.opponent or ahead.player
    return {"agent": ahead.player.name, "opponents": opponents.name, "worlds": ahead.worlds}


def _noise(seed: int, count: int) -> Floats:
    """[count] the noise for each of `count` decisions, derived from `seed`."""
    key = rng.stream_key("noise", "advice", check_int("the seed", seed, 0))
    return rng.uniform(rng.draw(key, np.arange(count)))


def _estimate(values: Floats, weights: Floats) -> Estimate:
    """The mean of `[world]` values under weights that sum to 1, and its 95% interval."""
    mean, worlds = float(weights @ values), max(float(effective_sample_size(weights)), 2)
    variance = ((weights * (values - mean)) ** 2).sum() * worlds / (worlds - 1)
    reach = student(round(worlds)) * variance**0.5
    return Estimate(mean, mean - reach, mean + reach)
