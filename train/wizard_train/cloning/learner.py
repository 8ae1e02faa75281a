"""Behavioural cloning: supervised learning of a teacher's actions, and of the returns it got."""

from collections.abc import Iterator
from math import ceil
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from wizard_agents.features.inputs import Inputs
from wizard_agents.neural.batch import Batch
from wizard_agents.neural.runtime import eval_mode
from wizard_env import WizardError
from wizard_env.support.arrays import Ints
from wizard_train.cloning.dataset import Dataset, Examples
from wizard_train.config import Config
from wizard_train.distributed import ProcessGroup
from wizard_train.learners.base import Learner
from wizard_train.runs.folder import AGREEMENT, CLONE

# A round's margin is mostly luck, so a larger weight would spend the trunk on remembering it.
_VALUE_WEIGHT = 0.05


class Imitation(Learner):
    """A learner whose updates read `episodes` recorded games each, where others play them.

    Args:
        network: As in `Learner`, like `config` and `processes`.
        dataset: The recorded games.
        source: What the run's manifest notes about them.
    """

    def __init__(
        self,
        network: nn.Module,
        config: Config,
        processes: ProcessGroup,
        dataset: Dataset,
        source: dict[str, Any],
    ) -> None:
        super().__init__(network, config, processes)
        if processes.size > 1 or config.actors:
            raise WizardError("cloning runs in one process, without workers, actors or torchrun")
        self._dataset, self.offline_facts = dataset, {CLONE: source}
        self._updates_an_epoch = ceil(len(dataset.training) / config.episodes)

    def explore(self, batch: Batch) -> tuple[Tensor, Tensor]:
        logits, values = self.network(batch)
        return batch.by_action(batch.log_softmax(logits).exp(), illegal=0), values

    def offline_rollout(self, inputs: Inputs, _: object) -> tuple[Any, dict[str, float]]:
        """This update's examples. Each epoch takes all games in an order of its own."""
        epoch, place = divmod(self.update, self._updates_an_epoch)
        order = np.random.default_rng([self.config.seed, epoch]).permutation(self._dataset.training)
        self._inputs = inputs
        examples = self._examples(np.array_split(order, self._updates_an_epoch)[place])
        return examples, {"epoch": (self.update + 1) / self._updates_an_epoch}

    def learn(self, rollout: Any, rng: np.random.Generator) -> dict[str, float]:
        for minibatch in self._minibatches(rollout, rng.permutation(len(rollout))):
            losses, errors = _losses(minibatch, *self.network(minibatch.batch))
            policy_loss, value_loss = losses.mean(), errors.mean()
            self.log(policy_loss=policy_loss, value_loss=value_loss)
            self.step(policy_loss + _VALUE_WEIGHT * value_loss)
        done = self.update + 1
        is_due = done % self.config.evaluation.interval == 0 or done == self.config.updates
        return self.logged() | (self._test() if is_due else {})

    def _examples(self, games: Ints) -> Examples | tuple[()]:
        device = next(self.network.parameters()).device
        return self._dataset.examples(games, self._inputs, device) or ()

    def _minibatches(self, examples: Any, order: Ints) -> Iterator[Examples]:
        parts = np.array_split(order, self.config.optimizer.steps)
        return (examples.select(np.sort(part)) for part in parts if part.size)

    @torch.no_grad()
    def _test(self) -> dict[str, float]:
        """How well it imitates on the deals that are held out."""
        games, count, sums = self._dataset.held_out, 0, np.zeros(4)
        with eval_mode(self.network):
            for start in range(0, len(games), self.config.episodes):
                examples = self._examples(games[start : start + self.config.episodes])
                for part in self._minibatches(examples, np.arange(len(examples))):
                    logits, values = self.network(part.batch)
                    same = part.batch.by_action(logits).argmax(1) == part.actions
                    columns = same, *_losses(part, logits, values), part.returns.square()
                    sums += [column.nansum().item() for column in columns]
                count += len(examples)
        if not count:
            return {}
        agreement, policy_loss, value_loss, mean_square = (sums / count).tolist()
        return {
            AGREEMENT: agreement,
            "held_out_policy_loss": policy_loss,
            # Margins are 0 on average, so their mean square stands for their variance.
            "held_out_explained_variance": 1 - value_loss / mean_square if mean_square else 0,
        }


def _losses(examples: Examples, logits: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
    """[decision] The cross-entropy, and the value's squared error where the return is known."""
    batch, returns = examples.batch, examples.returns
    errors = (values.view_as(returns) - returns.nan_to_num()) * ~returns.isnan()
    return -batch.of_actions(batch.log_softmax(logits), examples.actions), errors.square()
