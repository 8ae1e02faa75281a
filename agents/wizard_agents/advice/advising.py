"""Advice: what each action of one position is worth, by rollouts and by the agent's judge."""

import numpy as np
import pandas as pd

from wizard_agents.advice.estimates import assumptions, lookahead, noise_for, weighted_mean
from wizard_agents.advice.judged import (
    judge_of,
    why_no_judge,
)
from wizard_agents.arena.intervals import ALPHA
from wizard_agents.arena.tallies import columns_of
from wizard_agents.beliefs.likelihood import effective_sample_size
from wizard_agents.search.rollouts import (
    Branches,
    final_points,
)
from wizard_agents.specs.beliefs import ModelSpec
from wizard_agents.specs.loading import Spec
from wizard_env import Phase, Tables, View, WizardError
from wizard_env.support.arrays import Floats

_ENDGAME = 3  # With more cards in hand, what these rollouts gain on a network is seldom real.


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

        `lead` decides the advice. It is `margin` less that of the judge's best action, paired by
        world, and its interval is widened for the number of actions (Bonferroni). Without a judge
        it is `gain`.

        The frame's `attrs` hold `agent`, `opponents`, `worlds`, `belief_model` (None for weighted
        worlds), `effective_worlds` (the effective sample size), `weakened` (whether the weights
        were tempered, a bias), `no_judge` (why there is no `cost`, or None) and four actions. `own`
        is the one that `agent` would take. `hint` is the judge's best, or None. `favoured` has the
        highest `lead` of those whose interval is above 0; it is None if there is none.
        `recommended` is `favoured`, or else `hint`, or else `own`. But rollouts overrule a judge
        only in a round's last three tricks.
    """
    view = position.view() if isinstance(position, Tables) else position
    if not isinstance(view, View) or len(view) != 1:
        raise WizardError("advice is for one position: the view of a single table")
    if not view.legal.any():
        raise WizardError("this seat has no decision to make")
    ahead = lookahead(view.rules, agent, worlds, opponents, belief_model)
    noise, assumed = noise_for(seed, 1), assumptions(ahead)
    rollouts = ahead.rollouts(view, noise, view.legal, _outcomes)
    points, margins, tricks = np.moveaxis(rollouts.values, 2, 0).copy()  # [choice, world]
    actions, weights = rollouts.actions.tolist(), rollouts.weights[0]
    own = actions.index(ahead.player.act(view, noise)[0])
    order = (-rollouts.mean(points)).argsort(kind="stable")
    measures = {"points": points, "behind": points[order[0]] - points, "margin": margins}
    measures["gain"] = margins - margins[own]
    columns: dict[str, Floats] = {}
    for name, values in measures.items():
        estimates = [weighted_mean(row, weights) for row in values]
        columns |= dict(zip(columns_of(name), np.transpose(estimates), strict=True))
    columns |= {f"tricks_{n}": rollouts.mean(tricks == n) for n in range(view.hand_size[0] + 1)}
    names = [view.notation.write(view.rules.action_names[action]) for action in actions]

    is_alone = assumed["agent"] == assumed["opponents"]
    judge, no_judge = judge_of(ahead.player, view.rules) if is_alone else None, None
    if not is_alone:
        no_judge = "A judge assumes that its agent plays in every seat."
    elif not judge:
        no_judge = why_no_judge(ahead.player, view.rules)
    usual, alpha, may_overrule = own, ALPHA, True
    if judge:
        values = judge.assess(view).values[0, actions]
        columns |= {"value": values, "cost": values.max() - values}
        # Each further action is one more chance for the luck of the worlds to overrule the judge.
        usual, alpha = int(values.argmax()), ALPHA / max(len(actions) - 1, 1)
        may_overrule = view.phase[0] == Phase.PLAY and view.hand[0].sum() <= _ENDGAME
    leads = [weighted_mean(row - margins[usual], weights, alpha) for row in margins]
    columns |= dict(zip(columns_of("lead"), np.transpose(leads), strict=True))
    clear_leads = [lead.mean if lead.low > 0 else 0 for lead in leads]
    favoured = names[np.argmax(clear_leads)] if any(clear_leads) else None
    table = pd.DataFrame(columns, pd.Index(names, name="action")).iloc[order]
    table.attrs = assumed | {
        "belief_model": ahead.model.name if ahead.model else None,
        "effective_worlds": float(effective_sample_size(weights)),
        "weakened": bool(rollouts.tempered[0]),
        "no_judge": no_judge,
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
