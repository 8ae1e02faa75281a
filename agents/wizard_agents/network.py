"""The network that scores each legal action from canonical features, and the agent it makes."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from wizard_agents import features
from wizard_agents.agent import Chooser
from wizard_env import Rules, View, WizardError, editions
from wizard_env._types import Floats, Ints
from wizard_env.cards import ACTIONS


class Batch(NamedTuple):
    """`Features` as tensors."""

    table: Tensor  # [decision, feature]
    choices: Tensor  # [choice, feature]
    rows: Tensor  # [choice] its decision, ascending
    actions: Tensor  # [choice]
    width: int = ACTIONS  # the actions of the game

    @classmethod
    def of(cls, view: View, device: torch.device) -> Self:
        table, choices, rows, actions = (
            torch.from_numpy(a).to(device) for a in features.encode(view)
        )
        return cls(table, choices, rows, actions, view.legal.shape[1])

    @classmethod
    def join(cls, batches: Sequence[Self]) -> Self:
        rows, start = [], 0
        for batch in batches:
            rows.append(batch.rows + start)
            start += len(batch.table)
        table, choices, _, actions, widths = zip(*batches, strict=True)
        return cls(
            torch.cat(table), torch.cat(choices), torch.cat(rows), torch.cat(actions), widths[0]
        )

    def select(self, decisions: Tensor) -> Self:
        first = torch.searchsorted(self.rows, decisions)
        counts = torch.searchsorted(self.rows, decisions, right=True) - first
        rows = torch.repeat_interleave(counts)
        at = torch.arange(len(rows), device=rows.device) + (first + counts - counts.cumsum(0))[rows]
        table, choices = self.table.index_select(0, decisions), self.choices.index_select(0, at)
        return type(self)(table.float(), choices.float(), rows, self.actions[at], self.width)

    def by_action(self, values: Tensor, illegal: float = -torch.inf) -> Tensor:
        """[choice] -> [decision, action]"""
        dense = values.new_full((len(self.table), self.width), illegal)
        return dense.index_put_((self.rows, self.actions), values)

    def total(self, values: Tensor) -> Tensor:
        """[choice] -> [decision] sums."""
        return values.new_zeros(len(self.table)).index_add(0, self.rows, values)

    def of_actions(self, values: Tensor, actions: Tensor) -> Tensor:
        """[choice] -> [decision] the value of each decision's action."""
        return self.total(values.where(self.actions == actions[self.rows], 0))

    def log_softmax(self, logits: Tensor) -> Tensor:
        """[choice] log-probabilities among each decision's legal actions."""
        top = logits.new_full((len(self.table),), -torch.inf)
        shifted = logits - top.scatter_reduce(0, self.rows, logits.detach(), "amax")[self.rows]
        return shifted - self.total(shifted.exp()).log().index_select(0, self.rows)


class Network(nn.Module):
    """A trunk reads the table; one small head, shared by all actions, scores each legal one."""

    def __init__(
        self, width: int = 192, depth: int = 2, head: int = 48, rules: Rules | None = None
    ) -> None:
        """`rules` tell which family of games it is for."""
        super().__init__()
        sizes = features.sizes(rules or Rules())
        self.shape = {"width": width, "depth": depth, "head": head}
        self.first = nn.Linear(sizes.table, width)
        self.layers = nn.ModuleList(nn.Linear(width, width) for _ in range(depth - 1))
        self.context = nn.Linear(width, 2 * head + sizes.choice)
        self.choice = nn.Linear(sizes.choice, head)
        self.value = nn.Linear(width, 1)
        with torch.no_grad():
            # Inputs that training never sets must not become noise where they are set.
            self.first.weight[:, -sizes.optional :] = 0
            self.context.weight[head:] *= 0.1
            self.context.bias[head:] = 0

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """[choice] scores (logits, or action values), and [decision] state values."""
        hidden = self.first(batch.table).relu()
        for layer in self.layers:
            hidden = hidden + layer(hidden).relu()
        # The trunk shifts the head's units, and weighs both them and the plain features.
        head = self.shape["head"]
        context = self.context(hidden).index_select(0, batch.rows)
        shift, weights, direct = context.split([head, head, batch.choices.shape[1]], dim=1)
        units = (self.choice(batch.choices) + shift).relu()
        scores = (units * weights).sum(1) + (batch.choices * direct).sum(1)
        return scores, self.value(hidden).squeeze(1)


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums round differently on more threads, and results must not depend on the core count."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def eval_mode(network: nn.Module) -> Iterator[None]:
    """Turns dropout off and freezes batch norm, and afterwards gives each module its mode back."""
    training = [module for module in network.modules() if module.training]
    if training:
        network.eval()
    try:
        yield
    finally:
        for module in training:
            module.training = True


@contextmanager
def explain_out_of_memory(doing: str, advice: str) -> Iterator[None]:
    """Turns a failed allocation into a `WizardError`."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        # Only GPUs have an error class for it. On the CPU, torch raises a plain RuntimeError.
        on_cpu = "DefaultCPUAllocator" in str(error) or "bad_alloc" in str(error)
        if on_cpu or isinstance(error, MemoryError | torch.OutOfMemoryError):
            raise WizardError(f"out of memory while {doing}; {advice}") from error
        raise


class NetworkAgent(Chooser):
    """Plays the action that a network scores highest, always in eval mode."""

    def __init__(
        self, network: nn.Module, name: str, rules: Rules | None, sha256: str | None = None
    ) -> None:
        self.network, self.name, self.trained_on, self._sha256 = network, name, rules, sha256
        self.margin_scale = 0.0
        """What turns the network's value into the round's margin; 0 if it learnt another value."""

    def choose(self, view: View, noise: Floats) -> Ints:
        return self.scores(view).argmax(1)

    def scores(self, view: View) -> Floats:
        """[table, action] -inf where illegal."""
        return self._run(view)[0].numpy()

    def margins(self, view: View) -> Floats:
        """[table] the margin that it expects of the round."""
        return self.for_rules(view.rules).margin_scale * self._run(view)[1].numpy()

    def for_rules(self, rules: Rules) -> "NetworkAgent":
        """The agent with the one network that plays under `rules`."""
        return self

    def _chances(self, view: View, noise: Floats) -> Floats:
        scores = self.scores(view).astype(np.float64)
        odds = np.exp(scores - scores.max(1, keepdims=True))
        return odds / odds.sum(1, keepdims=True)

    def _run(self, view: View) -> tuple[Tensor, Tensor]:
        if self.trained_on is not None and self.trained_on.family != view.rules.family:
            self.check(view.rules)
        with (
            explain_out_of_memory(f"{self.name} was playing", "play fewer games in a chunk"),
            torch.inference_mode(),
            eval_mode(self.network),
            one_thread(),
        ):
            batch = Batch.of(view, next(self.network.parameters()).device)
            scores, values = self.network(batch)
            return batch.by_action(scores.nan_to_num()).cpu(), values.cpu()

    def check(self, rules: Rules) -> None:
        if (own := self.trained_on) is not None and not editions.same_cards(own, rules):
            raise WizardError(
                f"{self.name} was trained for {_cards(own)}, and these rules are {_cards(rules)}"
            )

    @property
    def hashes(self) -> dict[str, str]:
        return {self.name: self._sha256} if self._sha256 else {}


class ByPlayers(NetworkAgent):
    """One network for most table sizes, and others for the sizes that they were trained on."""

    def __init__(self, usual: NetworkAgent, others: Mapping[int, NetworkAgent]) -> None:
        parts = "".join(str(agent._sha256) for agent in (usual, *others.values()))
        sha256 = hashlib.sha256(parts.encode()).hexdigest()
        super().__init__(usual.network, usual.name, usual.trained_on, sha256)
        self._usual, self._others = usual, others

    def for_rules(self, rules: Rules) -> NetworkAgent:
        return self._others.get(rules.players, self._usual)

    def _run(self, view: View) -> tuple[Tensor, Tensor]:
        return self.for_rules(view.rules)._run(view)


def _cards(rules: Rules) -> str:
    deck = f" with a deck of ranks={rules.ranks}, wizards={rules.wizards}, jesters={rules.jesters}"
    return editions.title(rules) + deck * bool(
        rules.changes().keys() & {"ranks", "wizards", "jesters"}
    )
