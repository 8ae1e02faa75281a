"""The points to expect from each legal action."""

import numpy as np
import pandas as pd

from wizard_agents.arena.stats.intervals import Estimate, student
from wizard_agents.arena.stats.tallies import columns_of
from wizard_agents.loading.specs import Spec, load
from wizard_agents.search.beliefs import effective_worlds
from wizard_agents.search.rollouts import MAX_WORLDS, Lookahead
from wizard_env import Rules, Tables, View, WizardError
from wizard_env.engine import rng
from wizard_env.rules import require_feature
from wizard_env.support.arrays import Floats
from wizard_env.support.checks import check_int

_DEALT_PER_WORLD = 4


def advise(
    position: View | Tables,
    agent: Spec = "champion",
    *,
    opponents: Spec | None = None,
    worlds: int = 256,
    seed: int = 0,
) -> pd.DataFrame:
    """Each legal action of one position, best first, if `agent` makes all the later moves.

    Known `opponents` take the other seats from it. `points`, `margin` and `behind` (the points
    less than the first action's) have 95% intervals; `tricks_N` is the chance of taking N in all.
    """
    view = position.view() if isinstance(position, Tables) else position
    if not isinstance(view, View) or len(view) != 1:
        raise WizardError("advice is for one position: the view of a single table")
    if not view.legal.any():
        raise WizardError("this seat has no decision to make")
    ahead = lookahead(view.rules, agent, opponents, worlds)
    trials = ahead.trials(view, noise_for(seed, 1), view.legal)
    order = (-trials.mean(trials.points)).argsort(kind="stable")
    measures = {
        "points": trials.points,
        "behind": trials.points[order[0]] - trials.points,
        "margin": trials.margins,
    }
    columns: dict[str, Floats] = {}
    for name, values in measures.items():
        estimates = [weighted(*pair) for pair in zip(values, trials.weights, strict=True)]
        columns |= dict(zip(columns_of(name), np.transpose(estimates), strict=True))
    columns |= {
        f"tricks_{n}": trials.mean(trials.tricks == n) for n in range(view.hand_size[0] + 1)
    }
    names = pd.Index([view.rules.action_names[a] for a in trials.actions], name="action")
    table = pd.DataFrame(columns, names).iloc[order]
    table.attrs = assumptions(ahead) | {
        "effective_worlds": float(effective_worlds(trials.weights[0])),
        "weakened": bool(trials.weakened[0]),
    }
    return table


def lookahead(rules: Rules, agent: Spec, opponents: Spec | None, worlds: int) -> Lookahead:
    require_feature(rules, "determinization", "search, and so advice and regret,")
    known = None if opponents is None else load(opponents, rules)
    dealt = _DEALT_PER_WORLD * check_int("worlds", worlds, 2, MAX_WORLDS)
    return Lookahead(load(agent, rules), worlds, dealt, known)


def assumptions(ahead: Lookahead) -> dict[str, str | int]:
    """Whose play an estimate rests on, for a data frame's `attrs`."""
    opponents = ahead.opponent or ahead.player
    return {"agent": ahead.player.name, "opponents": opponents.name, "worlds": ahead.worlds}


def noise_for(seed: int, count: int) -> Floats:
    key = rng.stream_key("noise", "advice", check_int("the seed", seed, 0))
    return rng.uniform(rng.draw(key, np.arange(count)))


def weighted(values: Floats, weights: Floats) -> Estimate:
    """The mean of `[world]` values under weights that sum to 1, and its 95% interval."""
    mean, worlds = float(weights @ values), max(float(effective_worlds(weights)), 2)
    variance = ((weights * (values - mean)) ** 2).sum() * worlds / (worlds - 1)
    reach = student(round(worlds)) * variance**0.5
    return Estimate(mean, mean - reach, mean + reach)
