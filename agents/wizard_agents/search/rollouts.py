"""Trying actions: each is played on from the same worlds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wizard_agents.agent import Agent
from wizard_agents.search.beliefs import believe
from wizard_agents.seating import Seating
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
    weights: Floats  # [choice, world] they sum to 1
    weakened: Bools  # [choice] as in `Beliefs`
    tables: Tables  # [choice and world]
    mine: Bools  # [choice and world, seat] the deciding seat
    opening: Ints  # [choice and world, seat] the totals before the round
    seating: Seating

    def margins(self) -> Floats:
        """[choice and world] the deciding seat's margin in the round; 0 until it is over."""
        return scoring.margins(self.tables.scores - self.opening)[self.mine]


class Trials(NamedTuple):
    """How the round ended for the deciding seat."""

    rows: Ints  # [choice] its table, ascending
    actions: Ints  # [choice]
    weights: Floats  # [choice, world] they sum to 1
    weakened: Bools  # [choice]
    tricks: Ints  # [choice, world]
    points: Ints  # [choice, world]
    margins: Floats  # [choice, world] over the mean of the others' points

    def mean(self, values: Floats) -> Floats:
        """[choice, world] -> [choice]"""
        return (self.weights * values).sum(1)


def best_few(values: Floats, count: int) -> Bools:
    """[table, action] the `count` highest values that are finite."""
    return ((-values).argsort(1, kind="stable").argsort(1) < count) & np.isfinite(values)


@dataclass(frozen=True)
class Lookahead:
    """`player` has the deciding seat, and the other seats too unless `opponent` is known."""

    player: Agent
    worlds: int
    dealt: int = 0
    """The worlds from which those are picked by the others' moves; 0 picks blindly."""
    opponent: Agent | None = None

    def __post_init__(self) -> None:
        check_int("worlds", self.worlds, 1, MAX_WORLDS)
        check_int("dealt", self.dealt, 0, 4 * MAX_WORLDS)

    def branches(self, view: View, noise: Floats, candidates: Bools) -> Iterator[Branches]:
        """The `[table, action]` `candidates` on their worlds, in batches of bounded size."""
        worlds, others = self.worlds, self.opponent or self.player
        size = max(1, _TABLES_AT_ONCE // max(worlds * int(candidates.sum(1).max()), self.dealt))
        # Rounds of like length go together, so that few tables wait for the rest.
        order = (view.hand_size * view.rules.players - view.plays).argsort(kind="stable")
        for part in np.split(order, range(size, len(view), size)):
            seen, known = view.select(part), bool(self.opponent)
            beliefs = believe(seen, noise[part], others, worlds, self.dealt, known)
            choices, step = np.argwhere(candidates[part]), max(1, _TABLES_AT_ONCE // worlds)
            for batch in np.split(choices, range(step, len(choices), step)):
                rows, actions = batch.T
                tables = beliefs.tables.select((rows[:, None] * worlds + np.arange(worlds)).ravel())
                opening = tables.scores
                tables.step(actions.repeat(worlds))
                mine = np.arange(view.rules.players) == seen.seat[rows].repeat(worlds)[:, None]
                seating = Seating([others, self.player], mine.astype(np.int64))
                belief = beliefs.weights[rows], beliefs.weakened[rows]
                yield Branches(part[rows], actions, *belief, tables, mine, opening, seating)

    def trials(self, view: View, noise: Floats, candidates: Bools) -> Trials:
        """Plays each branch to the end of the round."""
        parts = [_play_out(view, batch) for batch in self.branches(view, noise, candidates)]
        whole = Trials(*map(np.concatenate, zip(*parts, strict=True)))
        return Trials(*(field[whole.rows.argsort(kind="stable")] for field in whole))


def _play_out(view: View, branches: Branches) -> Trials:
    rows, actions, weights, weakened, tables, mine, opening, seating = branches
    seating.play(tables)
    last = np.arange(len(tables)), view.round[rows].repeat(weights.shape[1]) - 1
    ends = tables.sheet().tricks[last][mine], (tables.scores - opening)[mine], branches.margins()
    return Trials(rows, actions, weights, weakened, *(end.reshape(weights.shape) for end in ends))
