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

from wizard_agents.features import Sizes
from wizard_agents.neural.agent import NetworkAgent, inference
from wizard_agents.neural.batch import Batch
from wizard_agents.neural.network import Network
from wizard_agents.neural.weights import fill, naming_file, read_tensors
from wizard_env import Rules, Tables, View
from wizard_env.cards import is_card_play
from wizard_env.rules import same_cards
from wizard_env.support.arrays import Floats, Ints
from wizard_env.support.files import write_whole
from wizard_env.support.settings import Section, validate

FORMAT, VERSION = "wizard-judge", 1
_GAP_SCALES = torch.tensor([1.0, 4.0, 16.0])


class _Header(Section):
    format: str = FORMAT
    version: int = VERSION
    agent: list[str]
    """The hashes of the agent that it was trained for."""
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
        if type(playing) is NetworkAgent and type(network := playing.network) is Network:
            batch = playing.batch(view)
            scores = batch.by_action(network.decode(hidden := network.encode(batch), batch)[0])
        else:  # A user's network need not have a trunk, so the canonical features stand in.
            batch, scores = Batch.of(view), torch.as_tensor(agent.scores(view), dtype=torch.float32)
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
        playing = agent.for_rules(rules)
        if agent.temperature or not (playing.path and (path := path_beside(playing.path)).exists()):
            return None
        tensors, stated, _ = read_tensors(path, FORMAT, VERSION)
        header = validate(_Header, stated, str(path))
        if header.agent != list(playing.hashes.values()):
            return None
        with torch.random.fork_rng([]), naming_file(path):
            network = JudgeNetwork(read(agent, Tables(1, header.rules[0]).view()).batch)
            fill(network, tensors)
        return cls(agent, network, header.rules)

    def save(self, weights: Path) -> None:
        """Writes its file beside the agent's `weights`."""
        hashes = list(self.agent.for_rules(self.rules[0]).hashes.values())
        header = _Header(agent=hashes, rules=list(dict.fromkeys(self.rules)))
        tensors = {name: value.half() for name, value in self.network.state_dict().items()}
        metadata = {"wizard": json.dumps(header.model_dump(mode="json"))}
        write_whole(path_beside(weights), safetensors.torch.save(tensors, metadata))

    def knows(self, rules: Rules) -> bool:
        """Whether its training had this deck, this scoring and this number of players."""
        alike = (own for own in self.rules if same_cards(own, rules))
        return any(
            _stakes(it) == _stakes(rules) and it.points.agrees_with(rules.points) for it in alike
        )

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
            values[rows] = margins * factors * view.rules.reward_scale
        return Assessment(values, own)


def path_beside(weights: Path) -> Path:
    return weights.with_suffix(".judge.safetensors")


def _stakes(rules: Rules) -> tuple[int, ...]:
    return rules.players, rules.seal_penalty, rules.black_wizard
