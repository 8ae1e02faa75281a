"""The agents that search. Each stays tied to a policy, which it leaves only on evidence."""

from abc import abstractmethod

import numpy as np

from wizard_agents.agent import Agent, Chooser
from wizard_agents.bots.heuristic import HeuristicBot
from wizard_agents.counting import Count, where
from wizard_agents.identity import name_by_settings
from wizard_agents.search.rollouts import Branches, Lookahead, best_few
from wizard_agents.seating import OPEN
from wizard_env import Rules, View, WizardError
from wizard_env.cards import ACTIONS, SUIT_OF, WIZARD
from wizard_env.games.base.tricks import overtakes
from wizard_env.rules import require_feature
from wizard_env.support.arrays import Floats, Ints
from wizard_env.support.checks import check_int

_DEALT_PER_WORLD = 3
_REACH = 3.5  # points: an action that the policy rates this far below its best is not tried


class Searcher(Chooser):
    """Takes the action with the highest prior plus mean margin, both in points."""

    def __init__(
        self, policy: Agent, worlds: int, actions: int, beliefs: bool, endgame: int
    ) -> None:
        if not isinstance(beliefs, bool | np.bool_):
            raise WizardError(f"beliefs must be true or false, not {beliefs!r}")
        dealt = _DEALT_PER_WORLD * check_int("worlds", worlds, 1) * bool(beliefs)
        # Early in a round, reading the others' moves takes time that more worlds use better.
        self._early, self._late = Lookahead(policy, worlds), Lookahead(policy, worlds, dealt)
        self._actions = check_int("actions", actions, 1, ACTIONS)
        self._endgame = check_int("endgame", endgame, 0)

    @abstractmethod
    def _priors(self, view: View, noise: Floats) -> Floats:
        """[table, action] -inf where illegal."""

    def _margins(self, branches: Branches) -> Floats:
        """[choice and world] the deciding seat's margin in this round."""
        branches.seating.play(branches.tables)
        return branches.margins()

    def choose(self, view: View, noise: Floats) -> Ints:
        require_feature(view.rules, "determinization", self.name)
        priors = _without_equals(view, self._priors(view, noise))
        close = priors > priors.max(1, keepdims=True) - _REACH
        tried = best_few(priors, self._actions) & close
        values = np.where(tried, priors, -np.inf)
        unsure = tried.sum(1) > 1
        late = view.hand_size - view.plays // view.rules.players <= self._endgame
        for ahead, tables in ((self._early, unsure & ~late), (self._late, unsure & late)):
            if (rows := np.flatnonzero(tables)).size:
                for batch in ahead.branches(view.select(rows), noise[rows], tried[rows]):
                    margins = self._margins(batch).reshape(batch.weights.shape)
                    values[rows[batch.rows], batch.actions] += (batch.weights * margins).sum(1)
        return values.argmax(1)

    def check(self, rules: Rules) -> None:
        require_feature(rules, "determinization", self.name)
        self._late.player.check(rules)

    @property
    def hashes(self) -> dict[str, str]:
        return self._late.player.hashes


def _without_equals(view: View, priors: Floats) -> Floats:
    """Of cards that would win and lose the same tricks, only the best rated keeps its prior."""
    rows, cards = where(view.legal[:, :WIZARD])
    order = (-priors[rows, cards]).argsort(kind="stable")
    rows, cards = rows[order], cards[order]
    above = Count(view).unseen.around(rows, cards)[0]
    ahead = overtakes(view.trump[rows], view.best[rows], cards)
    firsts = np.unique([rows, SUIT_OF[cards], above, ahead], axis=1, return_index=True)[1]
    priors = priors.copy()
    priors[np.delete(rows, firsts), np.delete(cards, firsts)] = -np.inf
    return priors


class RolloutAgent(Searcher):
    """`heuristic` rates the actions, and plays every world out."""

    name = "rollout-v1"

    def __init__(
        self, worlds: int = 32, actions: int = 3, beliefs: bool = True, endgame: int = 3
    ) -> None:
        self._bot = HeuristicBot()
        super().__init__(self._bot, worlds, actions, beliefs, endgame)
        name_by_settings(self, locals())

    def _priors(self, view: View, noise: Floats) -> Floats:
        return self._bot.values(view) / 2  # its own expected points, half trusted


class SearchAgent(Searcher):
    """Half of a network's log-probabilities are the priors, and it plays the worlds on.

    At the seat's `horizon`-th later choice, the network's value stands in for the rest of the
    round, if it was trained to be that. A horizon of 0 always plays to the end.
    """

    name = "search-v1"

    def __init__(
        self,
        network: str = "champion-v1",
        worlds: int = 128,
        actions: int = 3,
        horizon: int = 4,
        beliefs: bool = True,
        endgame: int = 3,
    ) -> None:
        from wizard_agents.loading.specs import load  # which lists this class
        from wizard_agents.neural.agent import NetworkAgent  # loads torch

        policy = load(network) if isinstance(network, str) else None
        if not isinstance(policy, NetworkAgent):
            raise WizardError(f"search needs a trained agent as its network, not {network!r}")
        super().__init__(policy, worlds, actions, beliefs, endgame)
        self._policy, self._horizon = policy, check_int("horizon", horizon, 0)
        name_by_settings(self, locals())

    def _priors(self, view: View, noise: Floats) -> Floats:
        return self._policy.scores(view) / 2

    def _margins(self, branches: Branches) -> Floats:
        if not (self._horizon and self._policy.for_rules(branches.tables.rules).margin_scale):
            return super()._margins(branches)
        tables, seating = branches.tables, branches.seating
        choices, me = np.zeros(len(tables), np.int64), branches.mine.argmax(1)
        while True:
            choices += (tables.seat == me) & (tables.mask().sum(1, dtype=np.int8) > 1)
            seating.seats[choices >= self._horizon] = OPEN
            if not seating.step(tables):
                break
        margins = branches.margins()
        if (rows := np.flatnonzero(~tables.done)).size:
            margins[rows] = self._policy.margins(tables.view(rows))
        return margins
