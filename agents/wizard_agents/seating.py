"""Agents at the seats of a batch of tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from wizard_agents.agent import (
    Agent,
    BotError,
    SeatedAgent,
    blaming,
    is_interchangeable,
    new_keys,
    roles,
)
from wizard_agents.identity import is_ours, is_unchanged, original_name
from wizard_env import Tables, View, WizardError
from wizard_env.cards import is_card_play
from wizard_env.support.arrays import Bools, Floats, Ints

OPEN = -1  # a seat that the caller plays


class Seating:
    """Lets agents play at a batch of tables, with one call of each agent for each step.

    A caller that makes moves itself makes them through `advance`, so that agents with a memory
    hear how each round ends.

    Args:
        agents: The agents that take part.
        seats: [table, seat] an index into `agents`, or OPEN.
    """

    def __init__(self, agents: Sequence[Agent], seats: Ints) -> None:
        # Pairs are taken apart, so that a bot which several of them share gets one large batch.
        parts = [(batch_key(part), part) for agent in agents for part in roles(agent)]
        distinct = dict(parts)
        self._parts = list(distinct.values())
        # Entry 2i is the part that bids for agent i, and 2i + 1 the one that plays its cards.
        # An open seat's entries are -2 and -1, so two OPENs are appended.
        self._part_of = np.array([*(list(distinct).index(key) for key, _ in parts), OPEN, OPEN])
        self.seats = seats
        seated = {i: part for i, part in enumerate(self._parts) if isinstance(part, SeatedAgent)}
        self._memories = {i: _Memory(a, seats.shape) for i, a in seated.items() if a.remembers}
        self._users_first = sorted(range(len(self._parts)), key=lambda i: i not in seated)
        self._overlapping = [i for i, part in seated.items() if part.overlaps_calls]

    def step(self, tables: Tables) -> bool:
        """Makes one move wherever an agent is to act. False if there is no such table."""
        movers = self.movers(tables)
        if self._overlapping:
            # An agent that overlaps its calls waits for the others, to get all its tables at once.
            waiting = np.isin(self._parts_to_act(tables, movers), self._overlapping)
            if (movers[~waiting] != OPEN).any():
                movers[waiting] = OPEN
        (rows,) = (movers != OPEN).nonzero()
        if rows.size:
            self.advance(tables, self.actions(tables, movers)[rows], rows)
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
        actions, parts = np.zeros(len(tables), np.int64), self._parts_to_act(tables, movers)
        asked: list[tuple[int, Ints, View, Floats]] = []
        for index in self._users_first:
            if (rows := (parts == index).nonzero()[0]).size:
                view, noise = tables.view(rows), tables.noise(rows)
                asked.append((index, rows, view, noise))
                if isinstance(agent := self._parts[index], SeatedAgent):
                    with blaming(rows):
                        agent.begin_to_act(view, noise)
        # Our own agents think while users' bots do, in their processes.
        for index, rows, view, noise in reversed(asked):
            with blaming(rows):
                if memory := self._memories.get(index):
                    keys = memory.keys_of(rows, view.seat)
                    actions[rows] = memory.agent.act_in_seats(view, noise, keys)
                else:
                    actions[rows] = self._parts[index].act(view, noise)
        return actions

    def advance(self, tables: Tables, actions: ArrayLike, where: ArrayLike | None = None) -> Ints:
        """`tables.step(actions, where)`, which also tells agents of the rounds that it ends."""
        if not self._memories:
            return tables.step(actions, where)
        # A table deals on at once, so a copy that stops is needed to show how its round ended.
        rows = tables.indices(where)
        (closing,) = ((tables.cards_left[rows] <= 1) & ~tables.done[rows]).nonzero()
        stopped = tables.select(rows[closing]) if closing.size else None
        paid = tables.step(actions, where)
        if stopped is not None:
            stopped.end_with_this_round()
            stopped.step(np.asarray(actions)[closing])
            self._tell(stopped, rows[closing])
            self.leave(rows[closing][tables.done[rows[closing]]])
        return paid

    def leave(self, rows: Ints) -> None:
        """Ends the agents' memories of the games at these tables, finished or not."""
        for memory in self._memories.values():
            memory.forget(rows)

    def _parts_to_act(self, tables: Tables, movers: Ints) -> Ints:
        return self._part_of[2 * movers + is_card_play(tables.phase)]

    def _tell(self, stopped: Tables, rows: Ints) -> None:
        """Shows each finished round of `stopped`, a copy of the tables `rows`, to its seats."""
        halves = self._part_of[2 * self.seats[rows, :, None] + np.arange(2)]  # [row, seat, half]
        for index, memory in self._memories.items():
            present = (halves == index).any(-1) | memory.holds(rows)
            places, seats = (present & stopped.done[:, None]).nonzero()
            if places.size:
                view, keys = stopped.view(places, seats), memory.keys_of(rows[places], seats)
                try:
                    memory.agent.round_over(view, stopped.noise()[places], keys)
                except BotError as error:
                    error.row, error.seat = int(rows[places[error.row]]), int(seats[error.row])
                    raise


class _Memory:
    """The keys under which an agent remembers the seats that it holds."""

    def __init__(self, agent: SeatedAgent, shape: tuple[int, ...]) -> None:
        self.agent = agent
        self._keys = np.zeros(shape, np.int64)  # [table, seat] 0 where it has none

    def __getstate__(self) -> dict[str, Any]:
        if self._keys.any():
            raise WizardError(f"what {self.agent.name} remembers of a game cannot be copied")
        return vars(self)

    def holds(self, rows: Ints) -> Bools:
        """[row, seat] whether it has a key."""
        return self._keys[rows] != 0

    def keys_of(self, rows: Ints, seats: Ints) -> list[int]:
        """The keys of these [row] tables and seats. One that it lacks is drawn now."""
        keys = self._keys[rows, seats]
        if (new := keys == 0).any():
            keys[new] = self._keys[rows[new], seats[new]] = new_keys(new.sum())
        return keys.tolist()

    def forget(self, rows: Ints) -> None:
        places, seats = self.holds(rows).nonzero()
        keys = self._keys[rows[places], seats].tolist()
        self._keys[rows] = 0
        if keys:
            self.agent.game_over(seats, keys)


class Follower:
    """Agents at one table whose moves someone else makes, as in a PettingZoo loop.

    Args:
        agents: The agents that take part.
        seats: [seat] an index into `agents`, or OPEN if it is not known to be an agent's.
        table: The game, at the point from which agents with a memory are to follow it.
    """

    def __init__(self, agents: Sequence[Agent], seats: Sequence[int], table: Tables) -> None:
        self._seating = Seating(agents, np.array([seats]))
        # Agents with a memory follow the game on a copy, which lags behind.
        self._copy = table.select([0]) if any(map(remembers, agents)) else None
        self._moves = 0 if self._copy is None else len(table.history().actions[0])

    def action(self, table: Tables, agent: int) -> int:
        """The choice of the agent with this index, for the seat to act."""
        self.catch_up(table)
        return int(self._seating.actions(table, np.array([agent]))[0])

    def catch_up(self, table: Tables) -> None:
        """Tells the agents of the rounds that have ended since the last call."""
        if self._copy is not None:
            for action in table.history().actions[0][self._moves :]:
                self._moves += 1
                self._seating.advance(self._copy, [action])

    def leave(self) -> None:
        """Ends the agents' memories of the game."""
        self._seating.leave(np.arange(1))


def remembers(agent: Agent) -> bool:
    """Whether it, or a half of it, must sit through whole games."""
    return any(isinstance(part, SeatedAgent) and part.remembers for part in roles(agent))


def batch_key(agent: Agent) -> object:
    """Agents with one key share a batch. Only unchanged built-in bots of one spec do."""
    if is_interchangeable(agent) and is_ours(agent) and is_unchanged(agent):
        return type(agent), original_name(agent)
    return id(agent)
