"""What actions are worth, and so their regret: by an agent's judge, or by Monte Carlo rollouts.

Regret is the value of the best action, less that of the action that was taken. Both are estimated
from what the seat knew, so the luck of the real deal has no part in it.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from wizard_agents.advice.judged import (
    NoChoiceError,
    described,
    judge_games,
    judge_of,
    require_judge,
)
from wizard_agents.arena import Results
from wizard_agents.arena.intervals import ALPHA, Estimate, student
from wizard_agents.arena.results import all_bids, card_players, sample_bids
from wizard_agents.arena.tallies import columns_of, total
from wizard_agents.beliefs.likelihood import effective_sample_size
from wizard_agents.beliefs.models import LEARNED
from wizard_agents.bots.heuristic import HeuristicBot
from wizard_agents.search.rollouts import (
    MAX_WORLDS,
    Branches,
    Lookahead,
    best_few,
    final_points,
)
from wizard_agents.seating import remembers
from wizard_agents.specs.beliefs import ModelSpec, load_belief_model
from wizard_agents.specs.loading import Spec, load
from wizard_agents.specs.registry import with_version
from wizard_agents.transfer import warn_of_transfer
from wizard_env import Phase, Record, Rules, Tables, View, WizardError
from wizard_env.engine import rng
from wizard_env.records.values import deal_again, steps
from wizard_env.rules import require_feature
from wizard_env.support.arrays import Floats, Ints
from wizard_env.support.errors import check_int
from wizard_env.text import views

if TYPE_CHECKING:
    from wizard_agents.neural.judge import Judge  # Importing it loads torch.

Progress = Callable[[int, int], None]
REGRET_WORLDS, REGRET_BIDS = 32, 200
_DEALT_PER_WORLD = 4
_LIKELY_BIDS = 4
_FOLDS = 4
_WORLDS_AT_ONCE = 4096
_ENDGAME = 3  # With more cards in hand, what these rollouts gain on a network is seldom real.
_BID_LABELS = ["entrant", "game", "deal", "round", "seat"]
_COLUMNS = ["hand", "trump", "action", "best", *columns_of("regret")]


def advise(
    position: View | Tables,
    agent: Spec = "champion",
    *,
    opponents: Spec | None = None,
    belief_model: ModelSpec | None = None,
    worlds: int = 256,
    seed: int = 0,
) -> pd.DataFrame:
    """Estimates what each legal action of one position is worth. It is for the base game.

    Args:
        position: A single table or its view, such as `advice.position` returns.
        agent: The agent, or its spec, that is assumed to make all later moves.
        opponents: The agent known to hold the other seats. Without one, `agent` plays them.
        belief_model: Where the worlds come from: "learned", "counting" or your own, as for
            `beliefs`. The default is "learned". But with `opponents`, or a deck that it does not
            know, uniform worlds are weighted by the likelihood of the others' moves.
        worlds: How many determinizations (deals of the hidden cards) each action is tried in.
        seed: Decides which worlds are drawn, so that a call repeats exactly.

    Returns:
        A row for each legal action, by name, with the most expected points first. `points` is the
        seat's points in this round, `behind` is how many fewer that is than the first row's,
        `margin` is `points` less the mean of the others', and `gain` is `margin` less that of the
        agent's own move. Each has a 95% interval in columns that end in `_low` and `_high`.
        `tricks_N` is the probability of ending with N tricks. If `agent` has a judge and plays
        every seat, `value` is the judge's estimate of `gain`, and `cost` is the best `value` less
        this one, as in a hint. The actions have American names if the position was typed in those.

        The frame's `attrs` hold `agent`, `opponents`, `worlds`, `belief_model` (None for weighted
        worlds), `effective_worlds` (the effective sample size), `weakened` (whether the weights
        were tempered, a bias) and four actions. `own` is the one that `agent` would take. `hint`
        is the judge's best, or None. `favoured` is the one whose margin in the rollouts is clearly
        above that of `hint`, or without a judge that of `own`; it is None if there is none.
        `recommended` is `favoured`, or else `hint`, or else `own`. But rollouts overrule a judge
        only in a round's last three tricks.
    """
    view = position.view() if isinstance(position, Tables) else position
    if not isinstance(view, View) or len(view) != 1:
        raise WizardError("advice is for one position: the view of a single table")
    if not view.legal.any():
        raise WizardError("this seat has no decision to make")
    ahead = _lookahead(view.rules, agent, worlds, opponents, belief_model)
    noise, assumed = _noise(seed, 1), _assumptions(ahead)
    rollouts = ahead.rollouts(view, noise, view.legal, _outcomes)
    points, margins, tricks = np.moveaxis(rollouts.values, 2, 0).copy()  # [choice, world]
    actions, weights = rollouts.actions.tolist(), rollouts.weights[0]
    own = actions.index(ahead.player.act(view, noise)[0])
    order = (-rollouts.mean(points)).argsort(kind="stable")
    measures = {"points": points, "behind": points[order[0]] - points, "margin": margins}
    measures["gain"] = margins - margins[own]
    columns: dict[str, Floats] = {}
    for name, values in measures.items():
        estimates = [_estimate(row, weights) for row in values]
        columns |= dict(zip(columns_of(name), np.transpose(estimates), strict=True))
    columns |= {f"tricks_{n}": rollouts.mean(tricks == n) for n in range(view.hand_size[0] + 1)}
    names = [view.notation.write(view.rules.action_names[action]) for action in actions]

    judge = judge_of(ahead.player, view.rules) if assumed["agent"] == assumed["opponents"] else None
    usual, alpha, may_overrule = own, ALPHA, True
    if judge:
        values = judge.assess(view).values[0, actions]
        columns |= {"value": values, "cost": values.max() - values}
        # Each further action is one more chance for the luck of the worlds to overrule the judge.
        usual, alpha = int(values.argmax()), ALPHA / max(len(actions) - 1, 1)
        may_overrule = view.phase[0] == Phase.PLAY and view.hand[0].sum() <= _ENDGAME
    gains = [_estimate(row - margins[usual], weights, alpha) for row in margins]
    clear_gains = [gain.mean if gain.low > 0 else 0 for gain in gains]
    favoured = names[np.argmax(clear_gains)] if any(clear_gains) else None
    table = pd.DataFrame(columns, pd.Index(names, name="action")).iloc[order]
    table.attrs = assumed | {
        "belief_model": ahead.model.name if ahead.model else None,
        "effective_worlds": float(effective_sample_size(weights)),
        "weakened": bool(rollouts.tempered[0]),
        "own": names[own],
        "hint": names[usual] if judge else None,
        "favoured": favoured,
        "recommended": favoured if favoured and may_overrule else names[usual],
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
    decisions = [views.decision(view, row) for row in range(len(view))]
    labels = pd.DataFrame({"round": view.round, "seat": view.seat, "decision": decisions})
    return _played_out(labels, source, view, np.array(actions), seed, progress)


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
        return _played_out(rows[_BID_LABELS], source, view, actions, seed, progress)
    return _listed_bids(source, _judged_bids(source, rows, view, actions), view)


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
        judged = _judged_bids(judge, rows, view, actions)
        sums.append(total([judged.assign(bids=1)], _BID_LABELS[:3], ["regret", "bids"]))
        worst = judged.nlargest(count, "regret")
        worst = _listed_bids(judge, worst, view.select(worst.index.to_numpy()))
        costliest = pd.concat([costliest, worst], ignore_index=True).nlargest(count, "regret")
        progress(done := done + len(rows), bids)
    by_game = pd.concat(sums, ignore_index=True)
    by_game.attrs = worst.attrs
    return by_game, costliest


def _judged_bids(judge: "Judge", rows: pd.DataFrame, view: View, actions: Ints) -> pd.DataFrame:
    """The labels of `rows`, with the numbers of the `action` and the `best`, and the `regret`."""
    parts = np.split(np.arange(len(view)), range(_WORLDS_AT_ONCE, len(view), _WORLDS_AT_ONCE))
    values = np.concatenate([judge.assess(view.select(part)).values for part in parts])
    lost = values.max(1) - values[np.arange(len(view)), actions]
    return rows[_BID_LABELS].assign(action=actions, best=values.argmax(1), regret=lost)


def _listed_bids(judge: "Judge", bids: pd.DataFrame, view: View) -> pd.DataFrame:
    """Rows of `_judged_bids`, whose views are given, as `bid_regret` returns them."""
    table = _listed(judge, bids, view).assign(**{name: bids[name] for name in _BID_LABELS})
    return table[_BID_LABELS + _COLUMNS]


def _listed(judge: "Judge", moves: pd.DataFrame, view: View) -> pd.DataFrame:
    """Judged moves, whose views are given, as `regret` returns them."""
    table = described(moves, view).assign(regret_low=np.nan, regret_high=np.nan)
    table.attrs = {"agent": judge.agent.name, "opponents": judge.agent.name, "worlds": 0}
    return table


def _played_out(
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
        lines += _cross_validated(ahead, view.select(rows), actions[rows], noise[rows])
        if progress:
            progress(len(lines), len(view))
    table = labels.join(pd.DataFrame(lines, labels.index[order], _COLUMNS))
    table.attrs = _assumptions(ahead)
    return table


def _cross_validated(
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


def _source(rules: Rules, agent: Spec, worlds: int | None, seed: int) -> "Judge | Lookahead":
    """What gives a regret's values: the agent's judge, unless it has none or worlds are asked."""
    check_int("the seed", seed, 0)
    player = load(agent, rules)
    if worlds is None and (judge := judge_of(player, rules)):
        return judge
    if worlds is None and "determinization" not in rules.spec.supports:
        return require_judge(player, rules)
    return _lookahead(rules, player, REGRET_WORLDS if worlds is None else worlds)


def _lookahead(
    rules: Rules,
    agent: Spec,
    worlds: int,
    opponents: Spec | None = None,
    belief_model: ModelSpec | None = None,
) -> Lookahead:
    """Loads the agents and checks the settings that advice and regret share."""
    require_feature(rules, "determinization", "search, and so advice and regret by rollouts,")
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
    usual = None if known else LEARNED
    model = usual if belief_model is None else load_belief_model(belief_model)
    return Lookahead(player, worlds, dealt, known, model if model and model.knows(rules) else None)


def _assumptions(ahead: Lookahead) -> dict[str, Any]:
    """Whose play an estimate rests on, for a data frame's `attrs`."""
    opponents = ahead.opponent or ahead.player
    return {"agent": ahead.player.name, "opponents": opponents.name, "worlds": ahead.worlds}


def _noise(seed: int, count: int) -> Floats:
    """[count] the noise for each of `count` decisions, derived from `seed`."""
    key = rng.stream_key("noise", "advice", check_int("the seed", seed, 0))
    return rng.uniform(rng.draw(key, np.arange(count)))


def _estimate(values: Floats, weights: Floats, alpha: float = ALPHA) -> Estimate:
    """The mean of `[world]` values under weights that sum to 1, and its interval."""
    mean, worlds = float(weights @ values), max(float(effective_sample_size(weights)), 2)
    variance = ((weights * (values - mean)) ** 2).sum() * worlds / (worlds - 1)
    reach = student(round(worlds), alpha) * variance**0.5
    return Estimate(mean, mean - reach, mean + reach)
