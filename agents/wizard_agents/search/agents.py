"""The agents that choose by Monte Carlo rollouts over determinizations (PIMC).

They improve on a fixed policy by one step of lookahead, as in Tesauro and Galperin (1996),
"On-line Policy Improvement using Monte-Carlo Search".
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from wizard_agents.agent import Agent, Chooser
from wizard_agents.beliefs.models import LEARNED, BeliefModel
from wizard_agents.bots.heuristic import HeuristicBot
from wizard_agents.bots.simple import BIDS
from wizard_agents.counting.base import above, count_cards, where
from wizard_agents.features.standings import win_prob_gains
from wizard_agents.naming import is_unchanged, name_by_settings, original_name
from wizard_agents.search import rollouts
from wizard_agents.search.rollouts import Branches, Lookahead, Rollouts, best_few, final_margins
from wizard_env import Rules, View, WizardError
from wizard_env.cards import ACTIONS, FIRST_BID, SUIT_OF, WIZARD, is_card_play
from wizard_env.games.base.game import overtakes
from wizard_env.rules import require_feature
from wizard_env.support.arrays import Floats, Ints
from wizard_env.support.errors import check_flag, check_int

if TYPE_CHECKING:
    from wizard_agents.neural.agent import NetworkAgent  # Importing it loads torch.

_DEALT_PER_WORLD = 3
_MAX_PRIOR_GAP = 3.5  # An action whose prior is this many points below the best is not tried.
_CLEAR = 0.75  # An action must lead by this many standard errors to replace the policy's.

Selection = Callable[[Floats, Rollouts], Ints]
"""Chooses `[table]` actions from their `[table, action]` priors and the margins of the rollouts."""


def highest_sum(priors: Floats, found: Rollouts) -> Ints:
    """The action with the highest sum of its prior and its mean margin."""
    priors[found.rows, found.actions] += found.mean(found.values)
    return priors.argmax(1)


def clear_gain(priors: Floats, found: Rollouts) -> Ints:
    """The policy's action, unless the rollouts clearly favour another.

    Each other action is compared with the policy's in the same worlds, so that the luck of the deal
    cancels, and the spread of those paired differences tells how far their mean can be trusted.
    """
    rows, actions, weights, _, margins = found
    gains = margins - margins[actions == priors.argmax(1)[rows]][rows]  # [choice, world]
    means = found.mean(gains)
    errors = np.linalg.norm(weights * (gains - means[:, None]), axis=1)
    leads = priors - priors.max(1, keepdims=True)
    leads[rows, actions] += means - _CLEAR * errors
    return leads.argmax(1)


class Search(Chooser):
    """Tries the actions that its policy rates highest, and selects one by their rollouts.

    Args:
        policy: Plays every seat of the rollouts, and is the model of the opponents.
        ratings: Gives the policy's `[table, action]` ratings. They are rough, so an action's prior,
            in points, is half of its rating times the scoring's scale.
        evaluate: Gives the margin of each rollout.
        select: The selection rule.
        worlds: How many determinizations each action is tried in.
        actions: The most actions to try at one decision.
        beliefs: Whether the other seats' moves give the worlds importance weights in the endgame.
        endgame: The number of cards in hand at which the endgame begins.
        early: Whether it searches before the endgame too.
        model: The belief model that the endgame's worlds come from, in place of uniform ones.
        refine: Whether the others' moves refine that model's worlds.
    """

    def __init__(
        self,
        policy: Agent,
        ratings: Callable[[View], Floats],
        evaluate: rollouts.Evaluator,
        select: Selection,
        worlds: int,
        actions: int,
        beliefs: bool,
        endgame: int,
        early: bool = True,
        model: BeliefModel | None = None,
        refine: bool = False,
    ) -> None:
        self._policy, self._ratings = policy, ratings
        self._evaluate, self._select = evaluate, select
        dealt = check_flag("beliefs", beliefs) * _DEALT_PER_WORLD * check_int("worlds", worlds, 1)
        # Early in a round, time is better spent on more worlds than on importance weights.
        self._early = Lookahead(policy, worlds) if early else None
        self._late = Lookahead(
            policy, worlds, dealt, model=model, refine=check_flag("refine", refine)
        )
        self._actions = check_int("actions", actions, 1, ACTIONS)
        self._endgame = check_int("endgame", endgame, 0)

    def choose(self, view: View, noise: Floats) -> Ints:
        require_feature(view.rules, "determinization", self.name)
        priors = _drop_equivalent_cards(view, self._ratings(view) / 2)
        close = priors > priors.max(1, keepdims=True) - _MAX_PRIOR_GAP
        tried = best_few(priors, self._actions) & close
        priors[~tried] = -np.inf
        actions, unsure = priors.argmax(1), tried.sum(1) > 1
        late = view.hand_size - view.plays // view.rules.players <= self._endgame
        for ahead, tables in ((self._early, unsure & ~late), (self._late, unsure & late)):
            if ahead and (rows := np.flatnonzero(tables)).size:
                found = ahead.rollouts(view.select(rows), noise[rows], tried[rows], self._evaluate)
                actions[rows] = self._select(priors[rows] * view.rules.points_scale, found)
        return actions

    def check(self, rules: Rules) -> None:
        require_feature(rules, "determinization", self.name)
        self._policy.check(rules)

    @property
    def trained_on(self) -> Rules | None:
        """The rules that its policy was trained under, if that is a network."""
        return getattr(self._policy, "trained_on", None)

    @property
    def hashes(self) -> dict[str, str]:
        model = self._late.model
        return self._policy.hashes | ({model.name: model.sha256} if model and model.sha256 else {})


def _drop_equivalent_cards(view: View, priors: Floats) -> Floats:
    """Of cards that would win and lose the same tricks, only the best rated keeps its prior."""
    rows, cards = where(view.legal[:, :WIZARD])
    order = (-priors[rows, cards]).argsort(kind="stable")
    rows, cards = rows[order], cards[order]
    higher = above(count_cards(view)["unseen"][rows, SUIT_OF[cards]], cards)
    ahead = overtakes(view.trump[rows], view.best[rows], cards)
    firsts = np.unique([rows, SUIT_OF[cards], higher, ahead], axis=1, return_index=True)[1]
    priors[np.delete(rows, firsts), np.delete(cards, firsts)] = -np.inf
    return priors


def _margins(
    network: "NetworkAgent", horizon: int, branches: Branches, *, with_bonus: bool
) -> Floats:
    """Evaluates by the network's value at the `horizon`, if that value estimates a margin.

    `with_bonus` adds the win bonus that the network was trained with, as its value includes it.
    """
    tables, rules = branches.tables, branches.tables.rules
    bonus = with_bonus * network.for_rules(rules).win_bonus
    if not (scale := rollouts.value_scale(network, rules, despite_bonus=with_bonus)):
        return final_margins(branches)
    rows, margins = branches.play_until(horizon or len(rules.deck)), branches.margins()
    if bonus:
        gains = win_prob_gains(tables.scores - branches.opening, tables.scores, tables.round, rules)
        # Without any totals, the round counts as one that is played on its own.
        margins += bonus * gains[branches.mine] * branches.opening.any(1)
    if rows.size:
        margins[rows] = scale * network.values(tables.view(rows))
    return margins


def _name_by(search: Search, arguments: dict[str, Any]) -> None:
    # The name must not promise the play of a network whose weights have since been changed.
    source = original_name(arguments["network"]) if is_unchanged(arguments["network"]) else None
    name_by_settings(search, arguments | {"network": source or "modified"})


class RolloutAgent(Search):
    """Search with `heuristic` as the policy. The arguments are those of `Search`."""

    name = "rollout-v1"

    def __init__(
        self, worlds: int = 32, actions: int = 3, beliefs: bool = True, endgame: int = 3
    ) -> None:
        bot, settings = HeuristicBot(), (worlds, actions, beliefs, endgame)
        super().__init__(bot, bot.values, final_margins, highest_sum, *settings)
        name_by_settings(self, locals())


class SearchAgent(Search):
    """Search with a trained network as the policy, whose logits rate the actions.

    Args:
        network: The trained agent, as `wizard_agents.load` returns it.
        worlds: As in `Search`, like `actions`, `beliefs` and `endgame`.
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
        evaluate = partial(_margins, network, check_int("horizon", horizon, 0), with_bonus=False)
        settings = worlds, actions, beliefs, endgame
        super().__init__(network, network.scores, evaluate, highest_sum, *settings)
        _name_by(self, locals())


class PairedSearch(Search):
    """A search with the arguments of `SearchAgent`, which searches only in the endgame.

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
        evaluate = partial(_margins, network, check_int("horizon", horizon, 0), with_bonus=True)
        settings = worlds, actions, beliefs, endgame
        super().__init__(network, network.scores, evaluate, clear_gain, *settings, early=False)
        _name_by(self, locals())


class InferringSearch(Search):
    """A search for the cards of the endgame, in worlds from a belief model. It plays for margin.

    The arguments that are not listed are those of `SearchAgent`.

    Args:
        beliefs: Without them the worlds are uniform.
        belief_model: Where the worlds come from.
        refine: Whether their hands are then recombined by the likelihood of the others' moves.
    """

    name = "search-v3"

    def __init__(
        self,
        network: "NetworkAgent",
        worlds: int = 40,
        actions: int = 3,
        horizon: int = 3,
        beliefs: bool = True,
        endgame: int = 7,
        belief_model: BeliefModel = LEARNED,
        refine: bool = True,
    ) -> None:
        if beliefs is False and belief_model != LEARNED:
            raise WizardError(f"with beliefs=false, search would ignore {belief_model.name}")
        evaluate = partial(rollouts.truncated_margins, network, check_int("horizon", horizon, 0))
        ratings, model = partial(_tied_ratings, network), belief_model if beliefs else None
        settings = evaluate, clear_gain, worlds, actions, beliefs, endgame
        super().__init__(network, ratings, *settings, early=False, model=model, refine=refine)
        _name_by(self, locals())


def _tied_ratings(network: "NetworkAgent", view: View) -> Floats:
    """Ratings whose priors are a quarter of the scores, and a point more for the policy's action.

    No other bid or trump is rated, since rollouts find no better ones.
    """
    scores = network.scores(view)
    is_own = np.arange(scores.shape[1]) == scores.argmax(1)[:, None]
    return np.where(is_own | is_card_play(view.phase)[:, None], scores / 2 + 2 * is_own, -np.inf)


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
        tried = best_few(self.values(view), self._bids)
        found = self._lookahead.rollouts(view, noise, tried, rollouts.final_points)
        points = np.full(view.legal.shape, -np.inf)
        points[found.rows, found.actions] = found.values.mean(1)
        return points.argmax(1) - FIRST_BID
