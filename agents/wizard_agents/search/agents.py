"""The agents that choose by Monte Carlo rollouts over determinizations (PIMC).

They improve on a fixed policy by one step of lookahead, as in Tesauro and Galperin (1996),
"On-line Policy Improvement using Monte-Carlo Search".
"""

from abc import abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from wizard_agents.agent import Agent, Chooser
from wizard_agents.bots.base import BIDS
from wizard_agents.bots.heuristic import HeuristicBot
from wizard_agents.counting.arrays import where
from wizard_agents.counting.base import above, count_cards
from wizard_agents.identity import is_unchanged, name_by_settings, original_name
from wizard_agents.search.rollouts import Branches, Lookahead, best_few
from wizard_env import Rules, View
from wizard_env.cards import ACTIONS, FIRST_BID, SUIT_OF, WIZARD
from wizard_env.games.base.tricks import overtakes
from wizard_env.rules import require_feature
from wizard_env.support.arrays import Bools, Floats, Ints
from wizard_env.support.checks import check_flag, check_int

if TYPE_CHECKING:
    from wizard_agents.neural.agent import NetworkAgent  # Importing it loads torch.

_DEALT_PER_WORLD = 3
_MAX_PRIOR_GAP = 3.5  # An action whose prior is this many points below the best is not tried.


class Searcher(Chooser):
    """Takes the action with the highest sum of its prior and its mean margin in the rollouts.

    The prior is the policy's own rating of the action, in points. It keeps the agent with the
    policy's choice unless the rollouts clearly favour another.

    Args:
        policy: Plays every seat of the rollouts, and is the model of the opponents.
        worlds: How many determinizations each action is tried in.
        actions: The most actions to try at one decision.
        beliefs: Whether the other seats' moves give the worlds importance weights in the endgame.
        endgame: The number of cards in hand at which the endgame begins.
    """

    def __init__(
        self, policy: Agent, worlds: int, actions: int, beliefs: bool, endgame: int
    ) -> None:
        beliefs = check_flag("beliefs", beliefs)
        dealt = _DEALT_PER_WORLD * check_int("worlds", worlds, 1) * beliefs
        # Early in a round, time is better spent on more worlds than on importance weights.
        self._early, self._late = Lookahead(policy, worlds), Lookahead(policy, worlds, dealt)
        self._actions = check_int("actions", actions, 1, ACTIONS)
        self._endgame = check_int("endgame", endgame, 0)

    @abstractmethod
    def _priors(self, view: View, noise: Floats) -> Floats:
        """[table, action] the policy's rating of each action in points, and -inf if illegal."""

    def _margins(self, branches: Branches) -> Floats:
        """[choice and world] the deciding seat's margin in this round."""
        branches.seating.play(branches.tables)
        return branches.margins()

    def choose(self, view: View, noise: Floats) -> Ints:
        values = self._candidates(view, noise)
        for rows, batch in self._branches(view, noise, np.isfinite(values)):
            margins = self._margins(batch).reshape(batch.weights.shape)
            values[rows, batch.actions] += (batch.weights * margins).sum(1)
        return values.argmax(1)

    def _candidates(self, view: View, noise: Floats) -> Floats:
        """[table, action] the priors of the actions that are worth trying, and else -inf."""
        require_feature(view.rules, "determinization", self.name)
        priors = _drop_equivalent_cards(view, self._priors(view, noise))
        close = priors > priors.max(1, keepdims=True) - _MAX_PRIOR_GAP
        return np.where(best_few(priors, self._actions) & close, priors, -np.inf)

    def _in_endgame(self, view: View) -> Bools:
        return view.hand_size - view.plays // view.rules.players <= self._endgame

    def _branches(self, view: View, noise: Floats, tried: Bools) -> Iterator[tuple[Ints, Branches]]:
        """Batches of worlds and their `[choice]` tables, wherever several actions are tried."""
        unsure, late = tried.sum(1) > 1, self._in_endgame(view)
        for ahead, tables in ((self._early, unsure & ~late), (self._late, unsure & late)):
            if (rows := np.flatnonzero(tables)).size:
                for batch in ahead.branches(view.select(rows), noise[rows], tried[rows]):
                    yield rows[batch.rows], batch

    def check(self, rules: Rules) -> None:
        require_feature(rules, "determinization", self.name)
        self._late.player.check(rules)

    @property
    def hashes(self) -> dict[str, str]:
        return self._late.player.hashes


def _drop_equivalent_cards(view: View, priors: Floats) -> Floats:
    """Of cards that would win and lose the same tricks, only the best rated keeps its prior."""
    rows, cards = where(view.legal[:, :WIZARD])
    order = (-priors[rows, cards]).argsort(kind="stable")
    rows, cards = rows[order], cards[order]
    higher = above(count_cards(view)["unseen"][rows, SUIT_OF[cards]], cards)
    ahead = overtakes(view.trump[rows], view.best[rows], cards)
    firsts = np.unique([rows, SUIT_OF[cards], higher, ahead], axis=1, return_index=True)[1]
    priors = priors.copy()
    priors[np.delete(rows, firsts), np.delete(cards, firsts)] = -np.inf
    return priors


class RolloutAgent(Searcher):
    """Search with `heuristic` as the policy. The arguments are those of `Searcher`."""

    name = "rollout-v1"

    def __init__(
        self, worlds: int = 32, actions: int = 3, beliefs: bool = True, endgame: int = 3
    ) -> None:
        self._bot = HeuristicBot()
        super().__init__(self._bot, worlds, actions, beliefs, endgame)
        name_by_settings(self, locals())

    def _priors(self, view: View, noise: Floats) -> Floats:
        # The bot's expected points are rough, so they count half as much as the rollouts.
        return self._bot.values(view) / 2


class SearchAgent(Searcher):
    """Search with a trained network as the policy. The priors are half of its logits.

    Args:
        network: The trained agent, as `wizard_agents.load` returns it.
        worlds: As in `Searcher`, like `actions`, `beliefs` and `endgame`.
        horizon: At the seat's `horizon`-th later choice, a rollout stops and takes the network's
            value as its margin. With 0, or a network whose value is not the round's margin,
            rollouts go to the end of the round.
    """

    name = "search-v1"

    def __init__(
        self,
        network: "NetworkAgent",
        worlds: int = 128,
        actions: int = 3,
        horizon: int = 4,
        beliefs: bool = True,
        endgame: int = 3,
    ) -> None:
        super().__init__(network, worlds, actions, beliefs, endgame)
        self._policy, self._horizon = network, check_int("horizon", horizon, 0)
        if type(self) is SearchAgent:
            self._name_by(locals())

    def _name_by(self, settings: dict[str, Any]) -> None:
        # The name must not promise the play of a network whose weights have since been changed.
        source = original_name(self._policy) if is_unchanged(self._policy) else None
        name_by_settings(self, settings | {"network": source or "modified"})

    def _priors(self, view: View, noise: Floats) -> Floats:
        return self._policy.scores(view) / 2

    def _margins(self, branches: Branches) -> Floats:
        if not (self._horizon and self._policy.for_rules(branches.tables.rules).margin_scale):
            return super()._margins(branches)
        rows, margins = branches.play_until(self._horizon), branches.margins()
        if rows.size:
            margins[rows] = self._policy.margins(branches.tables.view(rows))
        return margins


class SimulatingBidder(HeuristicBot):
    """Plays the round out for each likely bid, and takes the bid with the most points on average.

    `heuristic-v1` plays every seat of the rollouts, and this agent's real cards too.

    Args:
        worlds: How many uniformly drawn determinizations each bid is tried in.
        bids: How many bids to try: those that `heuristic-v1` rates highest.
    """

    name = "simulate-v1"

    def __init__(self, worlds: int = 24, bids: int = 3) -> None:
        self._lookahead = Lookahead(HeuristicBot(), worlds)
        self._bids = check_int("bids", bids, 1, len(BIDS))
        name_by_settings(self, locals())

    def bid(self, view: View, noise: Floats) -> Ints:
        rollouts = self._lookahead.rollouts(view, noise, best_few(self.values(view), self._bids))
        points = np.full(view.legal.shape, -np.inf)
        points[rollouts.rows, rollouts.actions] = rollouts.points.mean(1)
        return points.argmax(1) - FIRST_BID
