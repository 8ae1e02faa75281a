"""Monte Carlo rollouts over determinizations, a form of perfect-information Monte Carlo (PIMC).

A determinization, or *world*, is a deal of the hidden cards that fits what a seat has seen.

Each candidate action is taken in the same sampled worlds (common random numbers), and policies
play the round on. Classical PIMC, as in Ginsberg (2001), "GIB: Imperfect Information in a
Computationally Challenging Game", solves each world with open cards. Here each seat of a rollout
acts on its own view alone. A seat's *margin* is its points less the mean of the others' points.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from wizard_agents.agent import Agent
from wizard_agents.beliefs.likelihood import Beliefs, sample_beliefs
from wizard_agents.beliefs.models import BeliefModel
from wizard_agents.beliefs.refining import refined_worlds
from wizard_agents.beliefs.worlds import draw_worlds
from wizard_agents.mixture import refuse_mixtures
from wizard_agents.seating import OPEN, Seating
from wizard_env import Rules, Tables, View
from wizard_env.determinization import resample
from wizard_env.engine import scoring
from wizard_env.support.arrays import Bools, Floats, Ints
from wizard_env.support.errors import check_int

if TYPE_CHECKING:
    from wizard_agents.neural.agent import NetworkAgent  # Importing it loads torch.

MAX_WORLDS = 16_384
_TABLES_AT_ONCE = 4096


class Branches(NamedTuple):
    """Worlds just after an action was tried. A *branch* is one action in one world."""

    tables: Tables  # [branch]
    mine: Bools  # [branch, seat] the deciding seat
    opening: Ints  # [branch, seat] the totals before the round
    seating: Seating  # the agents that play the rollouts

    @classmethod
    def of(cls, tables: Tables, actions: Ints, player: Agent, others: Agent | None = None) -> Self:
        """Takes the actions on these copies. `player` plays on, in all seats without `others`."""
        tables.end_with_this_round()
        mine, opening = np.arange(tables.rules.players) == tables.seat[:, None], tables.scores
        tables.step(actions)
        seating = Seating([others or player, player], mine.astype(np.int64), shared=True)
        return cls(tables, mine, opening, seating)

    def margins(self) -> Floats:
        """[branch] the deciding seat's margin in the round; 0 until it is over."""
        return scoring.margins(self.tables.scores - self.opening)[self.mine]

    def play_until(self, horizon: int) -> Ints:
        """Plays on up to the deciding seat's `horizon`-th later choice, or else the round's end.

        Returns the indices of the tables that wait at such a choice.
        """
        tables, seating = self.tables, self.seating
        choices, me = np.zeros(len(tables), np.int64), self.mine.argmax(1)
        while True:
            choices += (tables.seat == me) & (tables.mask().sum(1, dtype=np.int8) > 1)
            seating.seats[choices >= horizon] = OPEN
            if not seating.step(tables):
                return np.flatnonzero(~tables.done)


Evaluator = Callable[[Branches], Floats]
"""Plays the branches on, and gives their `[branch, ...]` values for the deciding seat."""


def final_points(branches: Branches) -> Floats:
    branches.seating.play(branches.tables)
    return (branches.tables.scores - branches.opening)[branches.mine]


def final_margins(branches: Branches) -> Floats:
    branches.seating.play(branches.tables)
    return branches.margins()


def value_scale(network: "NetworkAgent", rules: Rules, despite_bonus: bool) -> float:
    """The network's value times this is a margin under `rules`; it is 0 if no factor makes it one.

    With `despite_bonus`, that margin may include the win bonus that the network was trained with.
    """
    playing = network.for_rules(rules)
    learnt = playing.trained_on or rules
    if not learnt.points.agrees_with(rules.points):
        return 0
    return learnt.reward_scale if despite_bonus and playing.win_bonus else playing.margin_scale


def truncated_margins(network: "NetworkAgent", horizon: int, branches: Branches) -> Floats:
    """Stops at the seat's `horizon`-th later choice, where the network's value stands for the rest.

    The network is not shown the totals, without which its value holds no win bonus. A `horizon`
    of 0, or a network whose value is no margin, plays the round to its end.
    """
    tables = branches.tables
    if not (horizon and (scale := value_scale(network, tables.rules, despite_bonus=True))):
        return final_margins(branches)
    rows, margins = branches.play_until(horizon), branches.margins()
    if rows.size:
        margins[rows] = scale * network.values(tables.view(rows).without_scores())
    return margins


class Rollouts(NamedTuple):
    """What each choice was worth in each world. A *choice* is one action at one table."""

    rows: Ints  # [choice] its table, ascending
    actions: Ints  # [choice]
    weights: Floats  # [choice, world] importance weights, which sum to 1
    tempered: Bools  # [choice] as in `Beliefs`
    values: Floats  # [choice, world, ...] what the evaluator gave

    def mean(self, values: Floats) -> Floats:
        """[choice] the importance-weighted means of `[choice, world]` values."""
        return (self.weights * values).sum(1)


def best_few(values: Floats, count: int) -> Bools:
    """[table, action] whether each value is finite and among its table's `count` highest."""
    return ((-values).argsort(1, kind="stable").argsort(1) < count) & np.isfinite(values)


@dataclass(frozen=True)
class Lookahead:
    """The settings of a search: who plays the rollouts, and in how many worlds."""

    player: Agent
    """Makes the deciding seat's later moves."""
    worlds: int
    """How many determinizations each action is tried in."""
    dealt: int = 0
    """How many are drawn first and weighted by the others' moves. With 0, moves are ignored."""
    opponent: Agent | None = None
    """The agent known to hold the other seats. Without one, `player` stands in for them."""
    model: BeliefModel | None = None
    """If it knows the deck, the worlds come from it, and need no weights."""
    refine: bool = False
    """Whether `dealt` worlds of the `model` are first recombined by the others' moves."""

    def __post_init__(self) -> None:
        refuse_mixtures([self.player, self.opponent], "play out sampled deals")
        check_int("worlds", self.worlds, 1, MAX_WORLDS)
        check_int("dealt", self.dealt, 0, 4 * MAX_WORLDS)

    def rollouts(self, view: View, noise: Floats, tried: Bools, evaluate: Evaluator) -> Rollouts:
        """Takes each of the `[table, action]` `tried` in its table's worlds, and evaluates it."""
        worlds, others, parts = self.worlds, self.opponent or self.player, []
        size = max(1, _TABLES_AT_ONCE // max(worlds * int(tried.sum(1).max()), self.dealt))
        # Rounds of like length go together, so that few tables wait for the rest.
        order = (view.hand_size * view.rules.players - view.plays).argsort(kind="stable")
        for part in np.split(order, range(size, len(view), size)):
            beliefs = self._beliefs(view.select(part), noise[part])
            choices, step = np.argwhere(tried[part]), max(1, _TABLES_AT_ONCE // worlds)
            for batch in np.split(choices, range(step, len(choices), step)):
                rows, actions = batch.T
                tables = beliefs.tables.select((rows[:, None] * worlds + np.arange(worlds)).ravel())
                values = evaluate(Branches.of(tables, actions.repeat(worlds), self.player, others))
                values = values.reshape(len(rows), worlds, *values.shape[1:])
                belief = beliefs.weights[rows], beliefs.tempered[rows]
                parts.append((part[rows], actions, *belief, values))
        whole = Rollouts(*map(np.concatenate, zip(*parts, strict=True)))
        return Rollouts(*(field[whole.rows.argsort(kind="stable")] for field in whole))

    def _beliefs(self, view: View, noise: Floats) -> Beliefs:
        others, worlds, dealt = self.opponent or self.player, self.worlds, self.dealt
        if self.refine and self.model:
            tables = refined_worlds(view, self.model, others, worlds, dealt, noise)
        elif self.model and self.model.knows(view.rules):
            tables = draw_worlds(view, self.model, worlds, noise, others.act)
        elif dealt:
            return sample_beliefs(view, noise, others, worlds, dealt, bool(self.opponent))
        else:
            tables = resample(view, worlds, noise, others.act)
        return Beliefs(tables, np.full((len(view), worlds), 1 / worlds), np.zeros(len(view), bool))
