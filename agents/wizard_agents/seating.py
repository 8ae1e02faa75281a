"""Agents at the seats of a batch of tables."""

from collections.abc import Sequence

import numpy as np

from wizard_agents.agent import Agent, blaming, is_interchangeable, roles
from wizard_agents.identity import is_ours, is_unchanged, original_name
from wizard_env import Tables
from wizard_env.cards import is_card_play
from wizard_env.support.arrays import Ints

OPEN = -1  # a seat that the caller plays


class Seating:
    """Lets agents play at a batch of tables, with one call of each agent for each step.

    Args:
        agents: The agents that take part.
        seats: [table, seat] an index into `agents`, or OPEN.
    """

    def __init__(self, agents: Sequence[Agent], seats: Ints) -> None:
        # Pairs are taken apart, so that a bot which several of them share gets one large batch.
        parts = [(_batch_key(part), part) for agent in agents for part in roles(agent)]
        distinct = dict(parts)
        self._parts = list(distinct.values())
        # Entry 2i is the part that bids for agent i, and 2i + 1 the one that plays its cards.
        # An open seat's entries are -2 and -1, so two OPENs are appended.
        self._part_of = np.array([*(list(distinct).index(key) for key, _ in parts), OPEN, OPEN])
        self.seats = seats

    def step(self, tables: Tables) -> bool:
        """Makes one move wherever an agent is to act. False if there is no such table."""
        movers = self.movers(tables)
        (rows,) = (movers != OPEN).nonzero()
        if rows.size:
            tables.step(self.actions(tables, movers)[rows], where=rows)
        return bool(rows.size)

    def play(self, tables: Tables) -> None:
        """Plays until each table is over or waits for an open seat."""
        while self.step(tables):
            pass

    def movers(self, tables: Tables) -> Ints:
        """[table] the agent that is to act; OPEN at an open seat or a finished table."""
        return np.where(tables.done, OPEN, self.seats[np.arange(len(tables)), tables.seat])

    def actions(self, tables: Tables, movers: Ints) -> Ints:
        """[table] the choice of each table's mover, and 0 where that is OPEN."""
        noise, actions = tables.noise(), np.zeros(len(tables), np.int64)
        parts = self._part_of[2 * movers + (is_card_play(tables.phase))]
        for index, agent in enumerate(self._parts):
            if (rows := (parts == index).nonzero()[0]).size:
                with blaming(rows):
                    actions[rows] = agent.act(tables.view(rows), noise[rows])
        return actions


def _batch_key(agent: Agent) -> object:
    """Agents with one key share a batch. Only unchanged built-in bots of one spec do."""
    if is_interchangeable(agent) and is_ours(agent) and is_unchanged(agent):
        return type(agent), original_name(agent)
    return id(agent)
