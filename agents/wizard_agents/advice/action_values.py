"""The expected points of each legal action, from Monte Carlo rollouts over determinizations."""

import numpy as np
import pandas as pd

from wizard_agents.arena.stats.intervals import Estimate, student
from wizard_agents.arena.stats.tallies import columns_of
from wizard_agents.search.beliefs import effective_sample_size
from wizard_agents.search.rollouts import MAX_WORLDS, Lookahead, Rollouts
from wizard_agents.seating import remembers
from wizard_agents.specs.loading import Spec, load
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
    ahead = lookahead(view.rules, agent, opponents, worlds)
    noise = noise_for(seed, 1)
    rollouts, own = ahead.rollouts(view, noise, view.legal), int(ahead.player.act(view, noise)[0])
    order = (-rollouts.mean(rollouts.points)).argsort(kind="stable")
    measures = {
        "points": rollouts.points,
        "behind": rollouts.points[order[0]] - rollouts.points,
        "margin": rollouts.margins,
    }
    columns: dict[str, Floats] = {}
    for name, values in measures.items():
        estimates = [
            weighted_estimate(*pair) for pair in zip(values, rollouts.weights, strict=True)
        ]
        columns |= dict(zip(columns_of(name), np.transpose(estimates), strict=True))
    columns |= {
        f"tricks_{n}": rollouts.mean(rollouts.tricks == n) for n in range(view.hand_size[0] + 1)
    }
    names = {a: view.notation.write(view.rules.action_names[a]) for a in rollouts.actions.tolist()}
    table = pd.DataFrame(columns, pd.Index(names.values(), name="action")).iloc[order]
    table.attrs = assumptions(ahead) | {
        "effective_worlds": float(effective_sample_size(rollouts.weights[0])),
        "weakened": bool(rollouts.tempered[0]),
        "own": names[own],
        "recommended": names[_recommended(rollouts, own)],
    }
    return table


def _recommended(rollouts: Rollouts, own: int) -> int:
    """Of the actions that clearly gain on `own`, the one that gains most; without any, `own`."""
    gains = rollouts.margins - rollouts.margins[rollouts.actions == own]  # [choice, world]
    estimates = [weighted_estimate(*pair) for pair in zip(gains, rollouts.weights, strict=True)]
    clear = [estimate.mean if estimate.low > 0 else 0 for estimate in estimates]
    return int(rollouts.actions[np.argmax(clear)]) if any(clear) else own


def lookahead(rules: Rules, agent: Spec, opponents: Spec | None, worlds: int) -> Lookahead:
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
    return Lookahead(player, worlds, dealt, known)


def assumptions(ahead: Lookahead) -> dict[str, str | int]:
    """Whose play an estimate rests on, for a data frame's `attrs`."""
    opponents = ahead.opponent or ahead.player
    return {"agent": ahead.player.name, "opponents": opponents.name, "worlds": ahead.worlds}


def noise_for(seed: int, count: int) -> Floats:
    """[count] the noise for each of `count` decisions, derived from `seed`."""
    key = rng.stream_key("noise", "advice", check_int("the seed", seed, 0))
    return rng.uniform(rng.draw(key, np.arange(count)))


def weighted_estimate(values: Floats, weights: Floats) -> Estimate:
    """The mean of `[world]` values under weights that sum to 1, and its 95% interval."""
    mean, worlds = float(weights @ values), max(float(effective_sample_size(weights)), 2)
    variance = ((weights * (values - mean)) ** 2).sum() * worlds / (worlds - 1)
    reach = student(round(worlds)) * variance**0.5
    return Estimate(mean, mean - reach, mean + reach)
