"""Search that plays its policy's action unless the rollouts clearly favour another.

Each other action is compared with the policy's in the same worlds, so that the luck of the deal
cancels, and the spread of those paired differences tells how far their mean can be trusted.
"""

from typing import TYPE_CHECKING

import numpy as np

from wizard_agents.counting.standings import win_prob_gains
from wizard_agents.search.agents import SearchAgent
from wizard_agents.search.rollouts import Branches
from wizard_env import View
from wizard_env.support.arrays import Floats, Ints

if TYPE_CHECKING:
    from wizard_agents.neural.agent import NetworkAgent  # Importing it loads torch.

_CLEAR = 0.75  # An action must lead by this many standard errors to replace the policy's.


class PairedSearch(SearchAgent):
    """The arguments are those of `SearchAgent`, but it searches only in the endgame.

    Before that, rollouts say too little about which action is better. Its defaults spend the time
    on beliefs and keep the rollouts short. A long rollout follows its sampled deal, however badly
    that fits the others' moves, whereas the network's value weighs what the seat has seen.

    A network that was trained with a win bonus keeps that aim: its rollouts are scored with it.
    """

    name = "search-v2"

    def __init__(
        self,
        network: "NetworkAgent",
        worlds: int = 40,
        actions: int = 3,
        horizon: int = 2,
        beliefs: bool = True,
        endgame: int = 7,
    ) -> None:
        super().__init__(network, worlds, actions, horizon, beliefs, endgame)
        self._name_by(locals())

    def choose(self, view: View, noise: Floats) -> Ints:
        priors = self._candidates(view, noise)
        own, tried = priors.argmax(1), np.isfinite(priors) & self._in_endgame(view)[:, None]
        leads = priors - priors.max(1, keepdims=True)  # [table, action] over the policy's action
        parts = [
            (rows, batch.actions, batch.weights, self._margins(batch).reshape(batch.weights.shape))
            for rows, batch in self._branches(view, noise, tried)
        ]
        if not parts:
            return own
        rows, actions, weights, margins = map(np.concatenate, zip(*parts, strict=True))
        is_own, baselines = actions == own[rows], np.zeros((len(view), weights.shape[1]))
        baselines[rows[is_own]] = margins[is_own]
        gains = margins - baselines[rows]  # [choice, world]
        means = (weights * gains).sum(1)
        errors = np.linalg.norm(weights * (gains - means[:, None]), axis=1)
        leads[rows, actions] += means - _CLEAR * errors
        return leads.argmax(1)

    def _margins(self, branches: Branches) -> Floats:
        tables, rules = branches.tables, branches.tables.rules
        if not (bonus := self._policy.for_rules(rules).win_bonus):
            return super()._margins(branches)
        rows = branches.play_until(self._horizon or len(rules.deck))
        gains = win_prob_gains(tables.scores - branches.opening, tables.scores, tables.round, rules)
        # Without any totals, the round counts as one that is played on its own.
        margins = branches.margins() + bonus * gains[branches.mine] * branches.opening.any(1)
        if rows.size:
            margins[rows] = rules.spec.reward_scale * self._policy.values(tables.view(rows))
        return margins
