"""Agents at the seats of a batch of tables."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from wizard_agents.agent import Agent, BotError, blaming, roles
from wizard_agents.hosting.agent import Seats, UserAgent, new_keys, user_agents
from wizard_agents.mixture import Population
from wizard_env import Tables, WizardError
from wizard_env.cards import is_card_play
from wizard_env.support.arrays import Bools, Ints

OPEN = -1  # a seat that the caller plays


class Seating:
    """Lets agents play at a batch of tables, with one call of each agent for each step.

    A caller that makes moves itself makes them through `advance`, so that agents with a memory
    hear how each round ends. `Tables.seat_noise` decides which member of a mixture sits.

    No process of a user's bot is shown two hands of one deal: each seat that it takes on a deal is
    served by another host. Whoever plays a deal again with a new seating first ends those hosts,
    with `UserAgent.end_games`.

    Args:
        agents: The agents that take part.
        seats: [table, seat] an index into `agents`, or OPEN.
        deals: [table] equal numbers for tables with the same cards. By default all differ.
        shared: Whether one host of a user's bot serves all seats after all, as where the cards
            are only imagined.

    Attributes:
        first_game: The number of the first table's game, for the bots' notes.
        on_slow_answer: If set, it is told the tables and actions of a slow bot as they arrive.
    """

    def __init__(
        self, agents: Sequence[Agent], seats: Ints, deals: Ints | None = None, shared: bool = False
    ) -> None:
        self._population = Population(agents)
        # Pairs are taken apart, so that a bot which several of them share gets one large batch.
        parts = [(batch_key(part), part) for it in self._population.members for part in roles(it)]
        distinct = dict(parts)
        self._parts = list(distinct.values())
        # Entry 2i is the part that bids for member i, and 2i + 1 the one that plays its cards.
        # An open seat's entries are -2 and -1, so two OPENs are appended.
        self._part_of = np.array([*(list(distinct).index(key) for key, _ in parts), OPEN, OPEN])
        self.seats, self.first_game = seats, 0
        self.on_slow_answer: Callable[[Ints, Any], None] | None = None
        seated = {i: part for i, part in enumerate(self._parts) if isinstance(part, UserAgent)}
        self._held = {i: _HeldSeats(it, seats.shape, deals, shared) for i, it in seated.items()}
        self._memories = {i: held for i, held in self._held.items() if held.agent.remembers}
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
        turns = {index: (parts == index).nonzero()[0] for index in range(len(self._parts))}
        asked = []
        for index, held in self._held.items():
            if (rows := turns.pop(index)).size:
                view = tables.view(rows)
                seats = held.at(rows, view.seat)._replace(games=self.first_game + rows)
                with blaming(rows):
                    asked.append(
                        (held.agent, rows, held.agent.ask(view, tables.noise(rows), seats))
                    )
        # Our own agents think while users' bots do, in their processes.
        for index, rows in turns.items():
            if rows.size:
                with blaming(rows):
                    actions[rows] = self._parts[index].act(tables.view(rows), tables.noise(rows))
        for agent, rows, answers in asked:
            with blaming(rows):
                for some, chosen in answers:
                    actions[rows[some]] = chosen
                    if self.on_slow_answer and agent.is_slow:
                        self.on_slow_answer(rows[some], chosen)
        return actions

    def is_to_act(self, agent: Agent, tables: Tables) -> Bools:
        """[table] whether this agent, which may be a half of a pair, is to act."""
        index = next(i for i, part in enumerate(self._parts) if part is agent)
        return self._parts_to_act(tables, self.movers(tables)) == index

    def seats_of(self, agent: Agent, rows: Ints, seats: Ints) -> Seats:
        """These [row] tables and seats, as a user's bot is asked in them."""
        return next(it for it in self._held.values() if it.agent is agent).at(rows, seats)

    def follow(self, tables: Tables, moves: Sequence[Sequence[int]]) -> Iterator[Ints]:
        """Makes each table's `moves`. Before each step, it yields their [table] actions, or -1."""
        steps = np.full((max(map(len, moves), default=0), len(moves)), -1)
        for table, actions in enumerate(moves):
            steps[: len(actions), table] = actions
        for actions in steps:
            yield actions
            self.advance(tables, actions[actions >= 0], actions >= 0)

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
        if self._population.has_draws:
            noise = tables.seat_noise()[np.arange(len(tables)), tables.seat]
            movers = self._population.draw(movers, noise)
        return self._part_of[2 * movers + is_card_play(tables.phase)]

    def _tell(self, stopped: Tables, rows: Ints) -> None:
        """Shows each finished round of `stopped`, a copy of the tables `rows`, to its seats."""
        seated = self._population.seated(stopped, self.seats[rows])
        halves = self._part_of[2 * seated[..., None] + np.arange(2)]  # [row, seat, half]
        for index, memory in self._memories.items():
            present = (halves == index).any(-1) | memory.holds(rows)
            places, seats = (present & stopped.done[:, None]).nonzero()
            if places.size:
                view, held = stopped.view(places, seats), memory.at(rows[places], seats)
                try:
                    memory.agent.round_over(view, stopped.noise()[places], held)
                except BotError as error:
                    error.row, error.seat = int(rows[places[error.row]]), int(seats[error.row])
                    raise


class _HeldSeats:
    """For each seat of a user's bot, its key and the host that serves it. See `Seating`."""

    def __init__(
        self, agent: UserAgent, shape: tuple[int, ...], deals: Ints | None, shared: bool
    ) -> None:
        self.agent, self._deals, self._shared = agent, deals, shared
        self._keys = np.zeros(shape, np.int64)  # [table, seat] 0 where it has none
        self._hosts = np.indices(shape)[1]  # [table, seat]
        self._taken = Counter[int]()  # by deal, the seats that it has taken

    def __getstate__(self) -> dict[str, Any]:
        if self.agent.remembers and self._keys.any():
            raise WizardError(f"what {self.agent.name} remembers of a game cannot be copied")
        return vars(self)

    def holds(self, rows: Ints) -> Bools:
        """[row, seat] whether it has a key."""
        return self._keys[rows] != 0

    def at(self, rows: Ints, seats: Ints) -> Seats:
        """These [row] tables and seats. One that is new to it gets its key and its host now."""
        if (new := self._keys[rows, seats] == 0).any():
            self._keys[rows[new], seats[new]] = new_keys(new.sum())
            if self._deals is not None:
                for row, seat in zip(rows[new].tolist(), seats[new].tolist(), strict=True):
                    self._hosts[row, seat] = self._taken[deal := self._deals[row]]
                    self._taken[deal] += 1
        hosts = None if self._shared else self._hosts[rows, seats]
        return Seats(rows, seats, self._keys[rows, seats], hosts)

    def forget(self, rows: Ints) -> None:
        places, seats = self.holds(rows).nonzero()
        if places.size:
            held = self.at(rows[places], seats)
            self._keys[rows] = 0
            self.agent.game_over(held)


class Follower:
    """Agents at one table whose moves someone else makes, as in a PettingZoo loop.

    Args:
        agents: The agents that take part.
        seats: [seat] an index into `agents`, or OPEN if it is not known to be an agent's.
        table: The game, at the point from which agents with a memory are to follow it.
        shared: As for `Seating`.
    """

    def __init__(
        self, agents: Sequence[Agent], seats: Sequence[int], table: Tables, shared: bool = False
    ) -> None:
        self._seating = Seating(agents, np.array([seats]), shared=shared)
        # Agents with a memory follow the game on a copy, which lags behind.
        self._copy = table.select([0]) if any(map(remembers, agents)) else None
        self._moves = 0 if self._copy is None else len(table.moves(0))

    def action(self, table: Tables, agent: int) -> int:
        """The choice of the agent with this index, for the seat to act."""
        self.catch_up(table)
        return int(self._seating.actions(table, np.array([agent]))[0])

    def catch_up(self, table: Tables) -> None:
        """Tells the agents of the rounds that have ended since the last call."""
        if self._copy is not None:
            for action in table.moves(0)[self._moves :]:
                self._moves += 1
                self._seating.advance(self._copy, [action])

    def leave(self) -> None:
        """Ends the agents' memories of the game."""
        self._seating.leave(np.arange(1))


def remembers(agent: Agent) -> bool:
    """Whether it, or a half or member of it, must sit through whole games."""
    return any(bot.remembers for bot in user_agents([agent]))


def batch_key(agent: Agent) -> object:
    """Agents with one key share a batch. Only built-in bots of one spec do."""
    is_shared = agent._interchangeable and agent._original_name
    return (type(agent), agent._original_name) if is_shared else id(agent)
