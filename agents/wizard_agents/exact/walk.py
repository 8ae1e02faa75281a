"""Walking a round's tree on the engine: each node is a table, and each level is one step.

A level that has grown too wide is cut into batches, and each is walked to its leaves in turn. One
walk serves the best responses of all seats. A node is left out when two seats have made moves
that the policy never makes, since no single seat's deviation can then lead there.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from wizard_agents.agent import uniform
from wizard_agents.exact.sequence_form import SequenceForm
from wizard_agents.exact.size import Policy
from wizard_agents.tabular import state_keys
from wizard_env import Tables
from wizard_env.support.arrays import Bools, Floats, Ints
from wizard_env.tree import GameTree, Payoff, payoffs

_BATCH = 8192  # nodes; larger batches fall out of the processor's cache


class _Nodes(NamedTuple):
    """A batch of nodes that are equally many moves deep."""

    tables: Tables
    histories: Ints  # [node, place] padded with -1
    chance: Floats  # [node] the probability of its deal
    sequences: Ints  # [node, seat] the choices that each seat has made
    depth: int


class Walk:
    """Visits the tree once, and sums what it finds in `form`.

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
        self._longest = tree.deal_length + tree.most_moves
        self.form = SequenceForm(tree.rules.players, self._longest)
        self.deals = self.nodes = 0

    def run(self) -> None:
        tree = self._tree
        for cards, chance in self._deals(np.zeros((1, 0), np.int8), np.ones(1)):
            histories = np.full((len(cards), self._longest), -1, np.int8)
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
        for rows, card in _batches(*probs.nonzero()):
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
        for (kept,) in _batches(np.flatnonzero(deviators <= 1)):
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
            self.form.add(
                legal[new], probs, history=histories, depth=np.array(nodes.depth), **fields
            )
        arises = nodes.chance[rows] * self._reach(nodes.sequences[rows].T).prod(0)
        np.add.at(self.form.states["probability"], states, arises)
        return states

    def _reach(self, sequences: Ints) -> Floats:
        return self.form.sequences["reach"][sequences]


def _batches(*columns: Ints) -> Iterator[list[Ints]]:
    """The columns in pieces of about equal length, none longer than a batch."""
    if count := -(-len(columns[0]) // _BATCH):
        yield from map(list, zip(*(np.array_split(c, count) for c in columns), strict=True))
