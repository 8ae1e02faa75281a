"""The agent that plays a network."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from wizard_agents.agent import Chooser, Pair
from wizard_agents.features.inputs import Inputs
from wizard_agents.neural.batch import Batch
from wizard_agents.neural.config import Partner
from wizard_agents.neural.fast.loops import sample
from wizard_agents.neural.fast.products import one_thread, products_in
from wizard_agents.neural.runtime import eval_mode, explain_out_of_memory
from wizard_env import Rules, View, WizardError
from wizard_env.cards import is_card_play
from wizard_env.rules import same_base_cards, same_cards
from wizard_env.support.arrays import Floats, Ints
from wizard_env.support.errors import check_number


@contextmanager
def inference(network: nn.Module) -> Iterator[None]:
    """Within this block the network answers alike whatever the caller's mode and threads."""
    with torch.inference_mode(), eval_mode(network), one_thread(), products_in("float32"):
        yield


class NetworkAgent(Chooser):
    """A trained agent, as `load` returns it. Its network runs in eval mode and float32.

    Args:
        network: Maps a `Batch` to a score for each legal action and a value for each decision.
        name: What results and errors call the agent.
        rules: The rules that it was trained under. With None, it accepts any rules.
        sha256: The hash of its weights file, if it came from one.
        inputs: What the network reads; by default what it asks for, with the canonical features.

    Attributes:
        network: Its `torch.nn.Module`. Of the champion's several, it is the one for the rules that
            `load` was given.
        temperature: At 0 it takes the action with the highest score. Otherwise it draws from the
            softmax of its scores divided by this.
    """

    def __init__(
        self,
        network: nn.Module,
        name: str,
        rules: Rules | None,
        sha256: str | None = None,
        inputs: Inputs | None = None,
    ) -> None:
        self.network, self.name, self.trained_on, self._sha256 = network, name, rules, sha256
        self.inputs = inputs or Inputs.of(network)
        self.temperature = 0.0
        self.parts: Mapping[str, Any] = {}
        """By role, the `Part`s of the user's code that its network and encoder come from."""
        self.shape: Mapping[str, int] = {}
        """With such parts, the `[network]` shape of the config that it was trained with."""
        self.margin_scale = 0.0
        """The value times this is the round's expected margin; 0 if it learnt something else."""
        self.win_bonus = 0.0
        """If above 0, the value is instead that margin plus this many points times the rise in the
        seat's probability of winning the game, in units of the game's reward scale."""
        self.any_specials = False
        """Whether it was trained with several sets of special cards, and so takes any set."""
        self.partner: Partner | None = None
        """Who made the other decisions, if it learnt only to bid or only to play the cards."""
        self.path: Path | None = None
        """Its weights file, if it came from one."""

    def __reduce__(self) -> tuple[Any, ...]:
        # Another process must import the user's code before it can unpickle the network.
        return _after_importing, (self.parts, type(self)), vars(self)

    def choose(self, view: View, noise: Floats) -> Ints:
        if self.temperature:
            return sample(self._modelled_policy(view, noise), noise)[0]
        return self.scores(view).argmax(1)

    def probabilities(self, view: View, noise: Floats) -> Floats:
        if not self.temperature:
            return super().probabilities(view, noise)
        probs = view.legal.astype(np.float64)
        if (rows := np.flatnonzero(probs.sum(1) > 1)).size:
            probs[rows] = self._modelled_policy(view.select(rows), noise[rows])
        return probs

    def batch(self, view: View) -> Batch:
        """What its network reads, on the network's device.

        Args:
            view: What the seat to act knows at each table.
        """
        playing = self.for_rules(view.rules)
        return Batch.of(view, next(playing.network.parameters()).device, playing.inputs)

    def scores(self, view: View) -> Floats:
        """[table, action] The network's score for each action, or -inf where it is illegal.

        Args:
            view: What the seat to act knows at each table.
        """
        return self._run(view)[0]

    def values(self, view: View) -> Floats:
        """[table] The network's value, as it was trained: in units of the game's reward scale.

        Args:
            view: What the seat to act knows at each table.
        """
        return self._run(view)[1]

    def for_rules(self, rules: Rules) -> "NetworkAgent":
        """The agent with the one network that plays under `rules`.

        Args:
            rules: Those of the games to be played.
        """
        return self

    def _modelled_policy(self, view: View, noise: Floats) -> Floats:
        scores = self.scores(view).astype(np.float64)
        with np.errstate(over="ignore"):  # A tiny temperature makes the gaps infinite.
            odds = np.exp((scores - scores.max(1, keepdims=True)) / (self.temperature or 1))
        return odds / odds.sum(1, keepdims=True)

    def _run(self, view: View) -> tuple[Floats, Floats]:
        if self.trained_on is not None and self.trained_on.spec is not view.rules.spec:
            self.check(view.rules)
        with (
            explain_out_of_memory(f"{self.name} was playing", "play fewer games in a chunk"),
            inference(self.network),
        ):
            batch = Batch.of(view, next(self.network.parameters()).device, self.inputs)
            scores, values = self.network(batch)
            scores = scores.nan_to_num().numpy(force=True)
        dense = np.full(view.legal.shape, -np.inf, scores.dtype)
        dense[batch.rows.numpy(force=True), batch.actions.numpy(force=True)] = scores
        return dense, values.numpy(force=True)

    def check(self, rules: Rules) -> None:
        playing = self.for_rules(rules)
        fits = same_base_cards if playing.any_specials else same_cards
        if (own := playing.trained_on) is not None and not fits(own, rules):
            raise WizardError(
                f"{self.name} was trained for {_cards(own, rules)}, "
                f"and these rules are {_cards(rules, own)}. "
                "It needs the cards that it knows; heuristic plays with any"
            )

    @property
    def hashes(self) -> dict[str, str]:
        return {self.name: self._sha256} if self._sha256 else {}


class ByRules(NetworkAgent):
    """Several networks, of which the rules choose one.

    Args:
        usual: The network that plays unless another is named.
        attribute: What it goes by, such as the rules' "players" or their "family".
        others: The other networks, by the value of that attribute.
        temperature: As in `NetworkAgent`.
    """

    def __init__(
        self,
        usual: NetworkAgent,
        attribute: str,
        others: Mapping[Any, NetworkAgent],
        temperature: float = 0,
    ) -> None:
        parts = "".join(str(agent._sha256) for agent in (usual, *others.values()))
        sha256 = hashlib.sha256(parts.encode()).hexdigest()
        self._usual, self._attribute, self._others = usual, attribute, others
        self._shown = Rules()
        super().__init__(usual.network, usual.name, usual.trained_on, sha256, usual.inputs)
        self.temperature = check_temperature(temperature)

    @property
    def network(self) -> nn.Module:
        return self.for_rules(self._shown).network

    @network.setter
    def network(self, network: nn.Module) -> None:
        self.for_rules(self._shown).network = network

    def show_network_for(self, rules: Rules) -> None:
        """Makes `network` the one that plays under `rules`. The agent's play stays as it is."""
        vars(self)["_shown"] = rules  # An assignment would count as a modification.

    def for_rules(self, rules: Rules) -> NetworkAgent:
        return self._others.get(getattr(rules, self._attribute), self._usual)

    def _run(self, view: View) -> tuple[Floats, Floats]:
        return self.for_rules(view.rules)._run(view)


class Partnered(NetworkAgent):
    """A network that learnt half of the game and the agent beside it, as one policy for a search.

    It has no `margin_scale`, because the network's value knows only its own half.
    """

    def __init__(self, own: NetworkAgent, pair: Pair) -> None:
        super().__init__(own.network, pair.name, own.trained_on, inputs=own.inputs)
        self.parts, self._pair, self._plays_cards = own.parts, pair, pair.player is own
        self.path = own.path

    def choose(self, view: View, noise: Floats) -> Ints:
        return self._pair.act(view, noise)

    def scores(self, view: View) -> Floats:
        """Where the partner decides, the scores are its log-probabilities."""
        scores = super().scores(view)
        if (rows := np.flatnonzero(is_card_play(view.phase) != self._plays_cards)).size:
            partner = self._pair.bidder if self._plays_cards else self._pair.player
            probs = partner._modelled_policy(view.select(rows), np.full(len(rows), 0.5))
            with np.errstate(divide="ignore"):
                scores[rows] = np.log(probs)
        return scores

    def check(self, rules: Rules) -> None:
        self._pair.check(rules)

    @property
    def hashes(self) -> dict[str, str]:
        return self._pair.hashes


def check_temperature(temperature: object) -> float:
    return check_number("temperature", temperature, 0, 1e6)


def _after_importing(parts: Mapping[str, Any], kind: type[NetworkAgent]) -> NetworkAgent:
    for part in parts.values():
        part.source.resolve()
    return kind.__new__(kind)


def _cards(rules: Rules, other: Rules) -> str:
    """Names the game, and also its deck if that differs from the usual one or from `other`'s."""
    compared = (rules, other) if rules.spec is other.spec else (rules,)
    unusual = any(each.changes().keys() & {"ranks", "wizards", "jesters"} for each in compared)
    deck = f" with a deck of ranks={rules.ranks}, wizards={rules.wizards}, jesters={rules.jesters}"
    return rules.title + deck * unusual
