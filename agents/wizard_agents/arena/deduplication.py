"""Asking an agent only once where several tables stand in the same position.

Two bidders with one card player often bid alike, and their round must then go the same way in every
rotation of the deal. Every table is still played to its end, so the rows stay as they would be.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from wizard_agents.agent import Agent, roles
from wizard_agents.hosting.agent import UserAgent
from wizard_agents.naming import is_ours
from wizard_agents.seating import OPEN, Seating, batch_key
from wizard_env import Tables
from wizard_env.cards import is_card_play
from wizard_env.engine import rng
from wizard_env.support.arrays import Array, Ints

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def share_a_card_player(agents: Sequence[Agent]) -> bool:
    """Whether one agent plays the cards for two of these."""
    return len({batch_key(roles(agent)[1]) for agent in agents}) < len(agents)


class DeduplicatingSeating(Seating):
    """A `Seating` for `tables` at the start of their games, of which several have the same deal.

    For a rule-based bot, two positions are the same if the round so far is, because it ignores the
    scores. For a network, the whole game so far must be. A user's bot is always asked.
    """

    def __init__(self, agents: Sequence[Agent], seats: Ints, tables: Tables) -> None:
        super().__init__(agents, seats, tables.games)
        ours = [is_ours(part) and not isinstance(part, UserAgent) for part in self._parts]
        # [part] The last entry of each is for tables at which nobody is to act.
        self._is_shared = np.array([*ours, False])
        self._ignores_scores = np.array([*(part._interchangeable for part in self._parts), False])
        self._bids_need_scores = tables.rules.dealer_bid == "canadian"
        # [table] Hashes of the deal and of all moves, in the game and in its current round.
        self._deals, self._games, self._rounds = rng.draw(0, np.tile(tables.games, (3, 1)))
        self._moves = np.zeros(len(tables), np.int64)  # [table] in the game
        self._own = rng.draw(1, np.arange(len(tables)))  # [table] a key that no other has

    def actions(self, tables: Tables, movers: Ints) -> Ints:
        parts = self._parts_to_act(tables, movers)
        by_round = self._ignores_scores[parts]
        if self._bids_need_scores:
            by_round &= is_card_play(tables.phase)
        keys = _extended(np.where(by_round, self._rounds, self._games), parts)
        keys = np.where(self._is_shared[parts], keys, self._own)
        _, asked, copies = np.unique(keys, return_index=True, return_inverse=True)
        fewer = np.full_like(movers, OPEN)
        fewer[asked] = movers[asked]
        return super().actions(tables, fewer)[asked[copies]]

    def advance(self, tables: Tables, actions: ArrayLike, where: ArrayLike | None = None) -> Ints:
        rows, moves, before = tables.indices(where), np.asarray(actions), tables.round
        paid = super().advance(tables, actions, where)
        self._games[rows] = _extended(self._games[rows], moves)
        self._rounds[rows] = _extended(self._rounds[rows], moves)
        self._moves[rows] += 1
        if (dealt := (tables.round != before).nonzero()[0]).size:
            # An agent's random choices also depend on how many moves the game has had.
            self._rounds[dealt] = rng.draw(self._deals[dealt], before[dealt], self._moves[dealt])
        return paid


def _extended(hashes: Array, numbers: Ints) -> Array:
    """[table] polynomial hashes with one more number each. They wrap around at 64 bits."""
    return hashes * _MULTIPLIER + numbers.astype(np.uint64)
