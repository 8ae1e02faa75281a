"""A judge: a small network that estimates a trained agent's advantage for each legal action.

The advantage of an action is the seat's expected margin in the round if it takes that action and
the agent then plays on in every seat, less the same for the agent's own choice. The judge reads
the agent's frozen trunk and scores, and so nothing but the view. Its file lies beside the agent's
weights, and `wizard_train.judging` trains it.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, NamedTuple, Self

import numpy as np
import safetensors.torch
import torch
from pydantic import Field
from torch import Tensor, nn

from wizard_agents.agent import Agent, roles
from wizard_agents.features import Sizes
from wizard_agents.naming import spec_behind
from wizard_agents.neural.agent import NetworkAgent, Partnered, inference
from wizard_agents.neural.batch import Batch
from wizard_agents.neural.network import Network
from wizard_agents.neural.weights import fill, naming_file, read_tensors
from wizard_env import Rules, Tables, View, WizardError
from wizard_env.cards import is_card_play
from wizard_env.rules import same_cards
from wizard_env.support.arrays import Floats, Ints
from wizard_env.support.files import write_whole
from wizard_env.support.settings import Section, validate

FORMAT, VERSION = "wizard-judge", 1
_GAP_SCALES = torch.tensor([1.0, 4.0, 16.0])
_STAKES = "players", "seal_penalty", "black_wizard"  # Beside the scoring, these decide a margin.
_WIDE = 32  # A narrower trunk keeps too little of the view to judge by.
_NEVER = -8.0  # the score of a legal action that a rule-based partner would never take


class _Header(Section):
    format: str = FORMAT
    version: int = VERSION
    agent: list[str]
    """The `_identity` of the agent that it was trained for."""
    rules: Annotated[list[Rules], Field(min_length=1)]
    """The rules that it was trained under."""


class Assessment(NamedTuple):
    """What a judge makes of some decisions."""

    values: Floats  # [table, action] the advantage in points, or -inf if the action is illegal
    own: Ints  # [table] the agent's own choice, whose value is 0


class Reading(NamedTuple):
    """What an agent makes of some decisions, as a judge reads it."""

    batch: Batch
    scores: Floats  # [table, action] the agent's, or -inf if the action is illegal


def read(agent: NetworkAgent, view: View) -> Reading:
    """Each decision has the agent's trunk and its choice, and each action its gap to that."""
    playing = agent.for_rules(view.rules)
    with inference(playing.network):
        network = playing.network
        if type(playing) is NetworkAgent and type(network) is Network and network.width >= _WIDE:
            batch = playing.batch(view)
            scores = batch.by_action(network.decode(hidden := network.encode(batch), batch)[0])
        else:  # Without a trunk that is known and wide, the canonical features stand in.
            stated = agent.scores(view)
            stated[view.legal & np.isneginf(stated)] = _NEVER
            batch, scores = Batch.of(view), torch.as_tensor(stated, dtype=torch.float32)
            hidden = batch.table
        best, own = scores.max(1)
        gaps = (best[batch.rows] - scores[batch.rows, batch.actions]).unsqueeze(1)
        is_own = batch.actions == own[batch.rows]
        table = [nn.functional.layer_norm(hidden, hidden.shape[1:]), batch.choices[is_own]]
        choices = [batch.choices, (gaps / _GAP_SCALES).tanh(), is_own.unsqueeze(1)]
        seen = Batch(
            torch.cat(table, 1), torch.cat(choices, 1), batch.rows, batch.actions, batch.width
        )
    return Reading(seen, scores.numpy())


class JudgeNetwork(Network):
    """Its scores are margins in units of the reward scale, up to a constant for each decision."""

    factors: Tensor  # [bids, cards] they make up for what short rollouts miss

    def __init__(self, example: Batch) -> None:
        sizes = Sizes(example.table.shape[1], example.choices.shape[1], optional=0)
        super().__init__(width=96, depth=2, head=48, sizes=sizes)
        self.register_buffer("factors", torch.ones(2))

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        # Many actions are about as good as the best, and a few are far worse. With a ceiling, the
        # network can say the first without fitting the noise of the rollouts.
        scores, values = super().forward(batch)
        return nn.functional.softplus(scores) / -10, values


@dataclass(frozen=True)
class Judge:
    """The judge of one network of an agent."""

    agent: NetworkAgent
    network: JudgeNetwork
    rules: Sequence[Rules]
    """The rules that it was trained under."""

    @classmethod
    def of(cls, agent: NetworkAgent, rules: Rules) -> Self | None:
        """The judge of the network that plays under `rules`, if it has one for its weights now."""
        weights = weights_of(agent, rules)
        if not (weights and (path := path_beside(weights)).exists()):
            return None
        try:
            tensors, stated, _ = read_tensors(path, FORMAT, VERSION)
            header = validate(_Header, stated, str(path))
            if header.agent != _identity(agent, rules):
                return None
            with torch.random.fork_rng([]), naming_file(path):
                network = JudgeNetwork(read(agent, Tables(1, header.rules[0]).view()).batch)
                fill(network, tensors)
        except WizardError as error:
            advice = "The agent plays without this file; delete it to train another judge"
            raise WizardError(f"{error}. {advice}") from None
        return cls(agent, network, header.rules)

    def save(self, weights: Path) -> None:
        """Writes its file beside the agent's `weights`."""
        identity = _identity(self.agent, self.rules[0])
        header = _Header(agent=identity, rules=list(dict.fromkeys(self.rules)))
        tensors = {name: value.half() for name, value in self.network.state_dict().items()}
        metadata = {"wizard": json.dumps(header.model_dump(mode="json"))}
        write_whole(path_beside(weights), safetensors.torch.save(tensors, metadata))

    def knows(self, rules: Rules) -> bool:
        """Whether its training had this deck, scoring and table size, and hands as large."""
        return any(_covers(own, rules) for own in self.rules)

    def largest_hand(self, rules: Rules) -> int:
        """The largest that its training had with this deck, scoring and table size, or else 0."""
        return max((max(it.hand_sizes) for it in self.rules if _same_stakes(it, rules)), default=0)

    def assess(self, view: View) -> Assessment:
        """A forced move has the value 0, and a seat that is not to act has no legal one."""
        values, own = np.where(view.legal, 0.0, -np.inf), view.legal.argmax(1)
        if (rows := np.flatnonzero(view.legal.sum(1) > 1)).size:
            batch, scores = read(self.agent, view.select(rows))
            with inference(self.network):
                margins = batch.by_action(self.network(batch)[0]).double().numpy()
            own[rows] = scores.argmax(1)
            margins -= margins[np.arange(len(rows)), own[rows], None]
            factors = self.network.factors.numpy()[is_card_play(view.phase[rows, None]).astype(int)]
            values[rows] = margins * factors * self._unit(view.rules)
        return Assessment(values, own)

    def _unit(self, rules: Rules) -> float:
        """The reward scale of its training. Under other scorings, that depends on the schedule."""
        learnt = (own for own in self.rules if _covers(own, rules))
        return (rules if rules in self.rules else next(learnt, rules)).reward_scale


def path_beside(weights: Path) -> Path:
    return weights.with_suffix(".judge.safetensors")


def weights_of(agent: NetworkAgent, rules: Rules) -> Path | None:
    """The file that its judge lies beside. An agent that draws its moves can have no judge."""
    draws = any(getattr(half, "temperature", 0) for half in _halves(agent))
    return None if draws else agent.for_rules(rules).path


def is_one_file(agent: NetworkAgent) -> bool:
    """Whether a copy of its weights plays as it does, with no code or partner of its own."""
    return not (agent.parts or isinstance(agent, Partnered))


def _halves(agent: NetworkAgent) -> Sequence[Agent]:
    return roles(agent._pair) if isinstance(agent, Partnered) else [agent]


def _identity(agent: NetworkAgent, rules: Rules) -> list[str]:
    """The hashes of its weights and of any partner's. A rule-based partner has only a name."""
    halves = _halves(agent.for_rules(rules))
    return [mark for half in halves for mark in half.hashes.values() or [spec_behind(half)]]


def _covers(own: Rules, rules: Rules) -> bool:
    """Whether training under `own` teaches a judge enough for `rules`."""
    has_the_hands = isinstance(own.schedule, str) or max(own.hand_sizes) >= max(rules.hand_sizes)
    return has_the_hands and _same_stakes(own, rules)


def _same_stakes(own: Rules, rules: Rules) -> bool:
    return (
        same_cards(own, rules)
        and own.points.agrees_with(rules.points)
        and all(getattr(own, it) == getattr(rules, it) for it in _STAKES)
    )
