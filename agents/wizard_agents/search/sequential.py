"""Search that plays its policy's action unless the rollouts clearly favour another.

Each other action is compared with the policy's in the same worlds. A first, small set of worlds
settles most decisions, and only the actions that are still in the running get a larger one.
"""

from typing import TYPE_CHECKING

import numpy as np

from wizard_agents.counting.standings import win_prob_gains
from wizard_agents.search.agents import SearchAgent
from wizard_agents.search.rollouts import Branches
from wizard_env import View
from wizard_env.engine import rng
from wizard_env.support.arrays import Bools, Floats, Ints
from wizard_env.support.checks import check_int

if TYPE_CHECKING:
    from wizard_agents.neural.agent import NetworkAgent  # Importing it loads torch.

_CLEAR = 1.0  # An action must lead by this many standard errors to replace the policy's.
_HOPEFUL = 1.0  # It gets more worlds while it is within this many of doing so.


class SequentialSearch(SearchAgent):
    """The arguments are those of `SearchAgent`, and the number of `stages`.

    A network that was trained with a win bonus keeps that aim: its rollouts are scored with it.

    Args:
        worlds: How many determinizations each action is tried in at one stage.
        stages: The most sets of worlds to draw for one decision.
    """

    name = "search-v2"

    def __init__(
        self,
        network: "NetworkAgent",
        worlds: int = 64,
        actions: int = 3,
        horizon: int = 4,
        beliefs: bool = True,
        endgame: int = 3,
        stages: int = 3,
    ) -> None:
        self._stages = check_int("stages", stages, 1, 100)
        super().__init__(network, worlds, actions, horizon, beliefs, endgame)
        self._name_by(locals())

    def choose(self, view: View, noise: Floats) -> Ints:
        priors = self._candidates(view, noise)
        own, tried = priors.argmax(1), np.isfinite(priors)
        handicaps = priors - priors.max(1, keepdims=True)
        sums, variances = np.zeros((2, *priors.shape))
        draws = rng.uniform(rng.draw(rng.stream_key("stages"), rng.spread(noise, self._stages)))
        for stage in range(1, self._stages + 1):
            self._add_gains(view, draws[:, stage - 1], tried, own, sums, variances)
            leads, errors = sums / stage + handicaps, np.sqrt(variances) / stage
            tried &= leads + _HOPEFUL * errors >= 0
        return np.where(tried & (leads >= _CLEAR * errors), leads, -np.inf).argmax(1)

    def _add_gains(
        self, view: View, noise: Floats, tried: Bools, own: Ints, sums: Floats, variances: Floats
    ) -> None:
        """Adds each `tried` action's mean gain over the policy's `own`, and its variance."""
        parts = [
            (rows, batch.actions, batch.weights, self._margins(batch).reshape(batch.weights.shape))
            for rows, batch in self._branches(view, noise, tried)
        ]
        if not parts:
            return
        rows, actions, weights, margins = map(np.concatenate, zip(*parts, strict=True))
        choice_of_own = np.zeros(len(view), np.int64)
        choice_of_own[rows[actions == own[rows]]] = np.flatnonzero(actions == own[rows])
        gains = margins - margins[choice_of_own[rows]]  # [choice, world]
        means = (weights * gains).sum(1)
        sums[rows, actions] += means
        variances[rows, actions] += np.square(weights * (gains - means[:, None])).sum(1)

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
