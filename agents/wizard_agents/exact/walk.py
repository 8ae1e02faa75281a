"""Walking a round's tree on the engine: each node is a table, and each level is one step.

A level that has grown too wide is cut into batches, and each is walked to its leaves in turn. One
walk serves the best responses of all seats. A node is left out when two seats have made moves
that the policy never makes, since no single seat's deviation can then lead there.

The walk fills in the sequence form of von Stengel (1996), "Efficient Computation of Behavior
Strategies", from which the best responses follow without another look at the tree. With perfect
recall, a seat's last choice (an information state and an action) stands for the whole *sequence*
of its choices. Payoffs are summed by sequence, so memory grows with the number of information
states, and not with the far larger number of nodes.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from wizard_agents.agent import uniform
from wizard_agents.tabular import state_keys
from wizard_env import NO_SEAT, Tables, View
from wizard_env.support.arrays import Array, Bools, Floats, Ints
from wizard_env.tree import GameTree, Payoff, payoffs

Policy = Callable[[View, Ints], Floats]
"""Maps a view and the `[table, place]` histories behind it to `[table, action]` probabilities."""

_BATCH = 8192  # nodes; larger batches fall out of the processor's cache
_PATHS = 128  # for an estimate of the tree's size
_STATE = [
    ("key", np.uint64),  # the hash of its observation
    ("seat", np.int8),
    ("depth", np.int8),  # the moves before it
    ("parent", np.int32),  # the seat's sequence before it
    ("first", np.int32),  # the sequence of its first legal action; the others follow
    ("width", np.int8),  # the number of its legal actions
    ("probability", np.float64),  # that it arises when all seats play the policy
]
_SEQUENCE = [
    ("action", np.int8),
    ("reach", np.float64),  # the product of the policy's probabilities for the seat's own choices
    # The seat's payoff at the leaves that follow without another choice of its own, each times
    # the probability that chance and the other seats play towards it.
    ("payoff", np.float64),
]


class Responses(NamedTuple):
    """Each seat's best response to the policy in the other seats."""

    policy_values: Floats  # [seat] the expected payoff when all play the policy
    values: Floats  # [seat] the expected payoff of the best response
    actions: Ints  # [state] its action
    gains: Floats  # [state] what the policy loses there. A seat's sum is all that it can gain.


class SequenceForm:
    """The information states with a real choice, numbered as they are met, and their sequences.

    Sequence s is the empty one of seat s.

    Args:
        players: The number of seats.
        longest: The most entries in a history.
    """

    def __init__(self, players: int, longest: int) -> None:
        self._players, self._numbers = players, dict[int, int]()
        # A state keeps one history that leads to it, from which its view can be made again.
        self.states = np.zeros(0, np.dtype([*_STATE, ("history", np.int8, longest)], align=True))
        self.sequences = np.zeros(players, np.dtype(_SEQUENCE, align=True))
        self.sequences["reach"] = 1

    def number(self, keys: Array) -> tuple[Ints, Ints]:
        """The `[node]` numbers of these keys' states, and a node for each new state, to `add`."""
        distinct, nodes, inverse = np.unique(keys, return_index=True, return_inverse=True)
        known, numbers = len(self._numbers), self._numbers
        found = np.array([numbers.setdefault(key, len(numbers)) for key in distinct.tolist()])
        return found[inverse], nodes[found >= known]

    def add(self, legal: Bools, probs: Floats, fields: dict[str, Array]) -> None:
        """Enters the new states, with their `[state, action]` masks and policy."""
        (rows, actions), known, start = legal.nonzero(), len(self.states), len(self.sequences)
        self.states = _longer(self.states, len(legal))
        self.sequences = _longer(self.sequences, len(rows))
        states, sequences = self.states[known:], self.sequences[start:]
        for name, values in fields.items():
            states[name] = values
        states["width"] = widths = legal.sum(1)
        states["first"] = start + widths.cumsum() - widths
        reach = self.sequences["reach"][states["parent"]]
        sequences["action"], sequences["reach"] = actions, reach[rows] * probs[rows, actions]

    def best_responses(self) -> Responses:
        """Chooses the best action in each state, from the last moves back to the first."""
        states, sequences = self.states, self.sequences
        # [sequence] its payoff, and all that follows it under the best response or the policy
        best, usual = sequences["payoff"].copy(), sequences["payoff"] * sequences["reach"]
        actions, gains = np.zeros(len(states), np.int8), np.zeros(len(states))
        for depth in np.unique(states["depth"])[::-1]:
            (rows,) = (states["depth"] == depth).nonzero()
            first, width, parent = (states[name][rows] for name in ("first", "width", "parent"))
            offsets = np.arange(width.max())
            real = offsets < width[:, None]
            choices = first[:, None] + offsets * real  # [state, offset] padded with the first
            values = best[choices]
            highest = values.max(1)
            actions[rows] = sequences["action"][first + values.argmax(1)]
            gains[rows] = (sequences["reach"][choices] * (highest[:, None] - values) * real).sum(1)
            np.add.at(best, parent, highest)
            np.add.at(usual, parent, (usual[choices] * real).sum(1))
        return Responses(usual[: self._players], best[: self._players], actions, gains)


def _longer(used: Array, count: int) -> Array:
    """`used` and `count` more zeros. Its base is doubled when full, so that it is seldom copied."""
    memory, size = used.base, len(used) + count
    if memory is None or len(memory) < size:
        memory = np.zeros(2 * size, used.dtype)
        memory[: len(used)] = used
    return memory[:size]


class _Nodes(NamedTuple):
    """A batch of nodes that are equally many moves deep."""

    tables: Tables
    histories: Ints  # [node, place] padded with -1
    chance: Floats  # [node] the probability of its deal
    sequences: Ints  # [node, seat] the choices that each seat has made
    depth: int


class Walk:
    """Visits the tree once, when it is made, and sums what it finds in `form`.

    Args:
        tree: The round.
        policy: How all seats play.
        reward: What a leaf pays.
        progress: Hears now and then how many nodes have been visited.
    """

    def __init__(
        self, tree: GameTree, policy: Policy, reward: Payoff, progress: Callable[[int], None]
    ) -> None:
        self._tree, self._policy, self._reward, self._progress = tree, policy, reward, progress
        longest = tree.deal_length + tree.most_moves
        self.form = SequenceForm(tree.rules.players, longest)
        self.deals = self.nodes = 0
        for cards, chance in self._deals(np.zeros((1, 0), np.int8), np.ones(1)):
            histories = np.full((len(cards), longest), -1, np.int8)
            histories[:, : tree.deal_length] = cards
            empty = np.tile(np.arange(tree.rules.players, dtype=np.int32), (len(cards), 1))
            self.deals += len(cards)
            self.nodes += len(cards)
            self._expand(_Nodes(tree.start(cards), histories, chance, empty, 0))

    def _deals(self, cards: Ints, chance: Floats) -> Iterator[tuple[Ints, Floats]]:
        """Batches of all deals that begin with these `[row, place]` cards, with their chances."""
        if cards.shape[1] == self._tree.deal_length:
            yield cards, chance
            return
        probs = self._tree.next_card(cards)
        for rows, card in map(np.transpose, _batches(np.argwhere(probs))):
            longer = np.column_stack([cards[rows], card.astype(np.int8)])
            yield from self._deals(longer, chance[rows] * probs[rows, card])

    def _expand(self, nodes: _Nodes) -> None:
        """Visits everything below these nodes. It may change them."""
        tables, place = nodes.tables, self._tree.deal_length + nodes.depth
        legal = tables.mask()
        widths = np.einsum("na->n", legal.view(np.int8))  # several times as fast as `sum`
        if widths.max() == 1:  # With no choice anywhere, the tables need not be copied.
            nodes.histories[:, place] = actions = legal.argmax(1)
            self._move(nodes, actions, widths > 0)
            return

        seats, (choosing,) = tables.seat, (widths > 1).nonzero()
        # [node] the mover's sequence after its first legal action. A forced move adds nothing.
        first = nodes.sequences[np.arange(len(tables)), seats]
        states = self._states(nodes, choosing, legal)
        first[choosing] = self.form.states["first"][states]

        parents, actions = np.divmod(np.flatnonzero(legal), legal.shape[1])
        offsets = np.arange(len(parents)) - (widths.cumsum() - widths)[parents]
        sequences = nodes.sequences.take(parents, axis=0)
        sequences[np.arange(len(parents)), seats[parents]] = first[parents] + offsets
        deviators = np.einsum("ns->n", (self._reach(sequences) == 0).view(np.int8))
        for kept in _batches(np.flatnonzero(deviators <= 1)):
            rows = parents[kept]
            histories = nodes.histories.take(rows, axis=0)
            histories[:, place] = actions[kept]
            children = _Nodes(
                tables.select(rows), histories, nodes.chance[rows], sequences[kept], nodes.depth
            )
            self._move(children, actions[kept], np.ones(len(rows), np.bool_))

    def _move(self, nodes: _Nodes, actions: Ints, live: Bools) -> None:
        """Makes one move at each `live` table, and goes on from there."""
        paid, done = nodes.tables.step(actions), nodes.tables.done
        self.nodes += int(np.count_nonzero(live))
        if (leaves := (done & live).nonzero()[0]).size:
            values = payoffs(self._reward, paid[leaves]) * nodes.chance[leaves, None]
            self._pay(nodes.sequences[leaves], values)
            self._progress(self.nodes)
        if not done.all():
            self._expand(nodes._replace(depth=nodes.depth + 1))

    def _pay(self, sequences: Ints, values: Floats) -> None:
        """Credits `[leaf, seat]` payoffs, each weighted by the reach of the other seats."""
        reach, totals = self._reach(sequences).T, self.form.sequences["payoff"]
        for seat in range(len(reach)):
            others = np.delete(reach, seat, axis=0).prod(0)
            np.add.at(totals, sequences[:, seat], values[:, seat] * others)

    def _states(self, nodes: _Nodes, rows: Ints, legal: Bools) -> Ints:
        """[row] the information states of these nodes. The policy is asked about new ones."""
        keys = state_keys(nodes.tables.observe(rows))
        states, firsts = self.form.number(keys)
        if (new := rows[firsts]).size:
            view, histories = nodes.tables.view(new), nodes.histories[new]
            parents, probs = nodes.sequences[new, view.seat], uniform(view)
            # Where the policy's own moves never lead, what it would do has no weight.
            if (asked := self._reach(parents) > 0).any():
                probs[asked] = self._policy(view.select(asked), histories[asked])
            fields = {"key": keys[firsts], "seat": view.seat, "parent": parents}
            fields |= {"history": histories, "depth": np.array(nodes.depth)}
            self.form.add(legal[new], probs, fields)
        arises = nodes.chance[rows] * self._reach(nodes.sequences[rows].T).prod(0)
        np.add.at(self.form.states["probability"], states, arises)
        return states

    def _reach(self, sequences: Ints) -> Floats:
        return self.form.sequences["reach"][sequences]


def _batches(indices: Ints) -> list[Ints]:
    """The rows in pieces of about equal length, none longer than a batch."""
    return np.array_split(indices, -(-len(indices) // _BATCH)) if len(indices) else []


def count_nodes(tree: GameTree, policy: Policy) -> float:
    """An estimate of the nodes below the deals on whose paths at most one seat leaves `policy`.

    It is that of Knuth (1975), "Estimating the Efficiency of Backtrack Programs": follow random
    paths, and multiply the numbers of branches along each.
    """
    rng, paths = np.random.default_rng(0), np.arange(_PATHS)
    histories, nodes = np.zeros((_PATHS, 0), np.int64), np.ones(_PATHS)
    for _ in range(tree.deal_length):
        probs = tree.next_card(histories)
        cards = _sample(probs, rng)
        histories, nodes = np.c_[histories, cards], nodes / probs[paths, cards]

    tables, total = tree.start(histories), nodes.mean()
    deviator = np.full(_PATHS, NO_SEAT)
    while not (done := tables.done).all():
        legal, seat = tables.mask(), tables.seat
        legal[done, 0] = True  # A finished table ignores its action.
        usual = legal.copy()
        if (asked := (legal.sum(1) > 1) & (deviator != seat)).any():
            usual[asked] = policy(tables.view(asked), histories[asked]) > 0
        branches = np.where((deviator == NO_SEAT)[:, None], legal, usual)
        actions = _sample(branches, rng)
        deviator = np.where(usual[paths, actions], deviator, seat)
        nodes *= branches.sum(1) * ~done
        total += nodes.mean()
        histories = np.c_[histories, actions]
        tables.step(actions)
    return float(total)


def _sample(weights: Floats, rng: np.random.Generator) -> Ints:
    sums = weights.cumsum(1)
    return (sums > rng.random((len(sums), 1)) * sums[:, -1:]).argmax(1)
