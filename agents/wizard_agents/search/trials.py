"""Trying actions: each is played to the end of the round, on the same worlds."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wizard_agents.agent import Agent
from wizard_agents.search.beliefs import believe
from wizard_agents.seating import Seating
from wizard_env import View, scoring
from wizard_env._types import Bools, Floats, Ints
from wizard_env.errors import check_int

MAX_WORLDS = 16_384
_TABLES_AT_ONCE = 8192


class Trials(NamedTuple):
    """How the round ended for the deciding seat. A *choice* is one action at one table."""

    rows: Ints  # [choice] its table, ascending
    actions: Ints  # [choice]
    weights: Floats  # [choice, world] they sum to 1
    tricks: Ints  # [choice, world]
    points: Ints  # [choice, world]
    margins: Floats  # [choice, world] over the mean of the others' points

    def mean(self, values: Floats) -> Floats:
        """[choice, world] -> [choice]"""
        return (self.weights * values).sum(1)

    def best(self, values: Floats) -> Ints:
        """[table] the action of highest `[choice]` value; of two, the first."""
        order = np.lexsort((-values, self.rows))
        return self.actions[order[np.unique(self.rows, return_index=True)[1]]]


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

    def trials(self, view: View, noise: Floats, candidates: Bools) -> Trials:
        """Tries the `[table, action]` `candidates`."""
        tables = max(self.worlds * int(candidates.sum(1).max()), self.dealt)
        size, parts = max(1, _TABLES_AT_ONCE // tables), []
        # Rounds of like length go together, so that few tables wait for the rest.
        order = (view.hand_size * view.rules.players - view.plays).argsort(kind="stable")
        for rows in np.split(order, range(size, len(view), size)):
            part = self._try(view.select(rows), noise[rows], candidates[rows])
            parts.append(part._replace(rows=rows[part.rows]))
        whole = Trials(*map(np.concatenate, zip(*parts, strict=True)))
        return Trials(*(field[whole.rows.argsort(kind="stable")] for field in whole))

    def _try(self, view: View, noise: Floats, candidates: Bools) -> Trials:
        worlds, others = self.worlds, self.opponent or self.player
        beliefs = believe(view, noise, others, worlds, self.dealt, known=bool(self.opponent))
        rows, actions = candidates.nonzero()
        tables = beliefs.tables.select((rows[:, None] * worlds + np.arange(worlds)).ravel())
        tables.step(actions.repeat(worlds))
        mine = np.arange(view.rules.players) == view.seat[rows].repeat(worlds)[:, None]
        Seating([others, self.player], mine.astype(np.int64)).play(tables)

        sheet, last = tables.sheet(), (np.arange(len(tables)), view.round[rows].repeat(worlds) - 1)
        points = scoring.points(sheet.bids[last], sheet.tricks[last])
        ends = sheet.tricks[last], points, scoring.margins(points)
        return Trials(
            rows, actions, beliefs.weights[rows], *(end[mine].reshape(-1, worlds) for end in ends)
        )
