"""Monte Carlo rollouts over determinizations, a form of perfect-information Monte Carlo (PIMC).

Each candidate action is taken in the same sampled worlds (common random numbers), and policies
play the round on. Classical PIMC, as in Ginsberg (2001), "GIB: Imperfect Information in a
Computationally Challenging Game", solves each world with open cards. Here each seat of a rollout
acts on its own view alone. A seat's *margin* is its points less the mean of the others' points.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wizard_agents.agent import Agent
from wizard_agents.search.beliefs import sample_beliefs
from wizard_agents.seating import OPEN, Seating
from wizard_env import Tables, View
from wizard_env.engine import scoring
from wizard_env.support.arrays import Bools, Floats, Ints
from wizard_env.support.checks import check_int

MAX_WORLDS = 16_384
_TABLES_AT_ONCE = 4096


class Branches(NamedTuple):
    """Worlds just after an action was tried. A *choice* is one action at one table."""

    rows: Ints  # [choice] its table
    actions: Ints  # [choice]
    weights: Floats  # [choice, world] importance weights, which sum to 1
    tempered: Bools  # [choice] as in `Beliefs`
    tables: Tables  # [choice and world]
    mine: Bools  # [choice and world, seat] the deciding seat
    opening: Ints  # [choice and world, seat] the totals before the round
    seating: Seating  # the agents that play the rollouts

    def margins(self) -> Floats:
        """[choice and world] the deciding seat's margin in the round; 0 until it is over."""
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


class Rollouts(NamedTuple):
    """How the round ended for the deciding seat, after each choice and in each world."""

    rows: Ints  # [choice] its table, ascending
    actions: Ints  # [choice]
    weights: Floats  # [choice, world] importance weights, which sum to 1
    tempered: Bools  # [choice] as in `Beliefs`
    tricks: Ints  # [choice, world]
    points: Ints  # [choice, world]
    margins: Floats  # [choice, world]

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

    def __post_init__(self) -> None:
        check_int("worlds", self.worlds, 1, MAX_WORLDS)
        check_int("dealt", self.dealt, 0, 4 * MAX_WORLDS)

    def branches(self, view: View, noise: Floats, candidates: Bools) -> Iterator[Branches]:
        """Takes each of the `[table, action]` `candidates` in its table's worlds, in batches."""
        worlds, others = self.worlds, self.opponent or self.player
        size = max(1, _TABLES_AT_ONCE // max(worlds * int(candidates.sum(1).max()), self.dealt))
        # Rounds of like length go together, so that few tables wait for the rest.
        order = (view.hand_size * view.rules.players - view.plays).argsort(kind="stable")
        for part in np.split(order, range(size, len(view), size)):
            seen, known = view.select(part), bool(self.opponent)
            beliefs = sample_beliefs(seen, noise[part], others, worlds, self.dealt, known)
            choices, step = np.argwhere(candidates[part]), max(1, _TABLES_AT_ONCE // worlds)
            for batch in np.split(choices, range(step, len(choices), step)):
                rows, actions = batch.T
                tables = beliefs.tables.select((rows[:, None] * worlds + np.arange(worlds)).ravel())
                opening = tables.scores
                tables.step(actions.repeat(worlds))
                mine = np.arange(view.rules.players) == seen.seat[rows].repeat(worlds)[:, None]
                seating = Seating([others, self.player], mine.astype(np.int64), shared=True)
                belief = beliefs.weights[rows], beliefs.tempered[rows]
                yield Branches(part[rows], actions, *belief, tables, mine, opening, seating)

    def rollouts(self, view: View, noise: Floats, candidates: Bools) -> Rollouts:
        """Plays each of the `[table, action]` `candidates` to the end of the round."""
        parts = [_play_out(view, batch) for batch in self.branches(view, noise, candidates)]
        whole = Rollouts(*map(np.concatenate, zip(*parts, strict=True)))
        return Rollouts(*(field[whole.rows.argsort(kind="stable")] for field in whole))


def _play_out(view: View, branches: Branches) -> Rollouts:
    rows, actions, weights, tempered, tables, mine, opening, seating = branches
    seating.play(tables)
    last = np.arange(len(tables)), view.round[rows].repeat(weights.shape[1]) - 1
    ends = tables.sheet().tricks[last][mine], (tables.scores - opening)[mine], branches.margins()
    return Rollouts(rows, actions, weights, tempered, *(end.reshape(weights.shape) for end in ends))
