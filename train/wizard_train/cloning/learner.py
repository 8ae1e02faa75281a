"""Behavioural cloning: supervised learning of a teacher's actions, and of the returns it got."""

from math import ceil
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from wizard_agents.features.inputs import Inputs
from wizard_agents.neural.batch import Batch
from wizard_agents.neural.runtime import eval_mode, send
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
        return examples or (), {"epoch": (self.update + 1) / self._updates_an_epoch}

    def learn(self, rollout: Any, rng: np.random.Generator) -> dict[str, float]:
        if count := len(rollout):
            order = rng.permutation(count)
            for part in np.array_split(order, min(self.config.optimizer.steps, count)):
                surprises, errors, _ = self._losses(rollout, part)
                policy_loss, value_loss = surprises.mean(), errors.square().mean()
                self.log(policy_loss=policy_loss, value_loss=value_loss)
                self.step(policy_loss + _VALUE_WEIGHT * value_loss)
        done = self.update + 1
        is_due = done % self.config.evaluation.interval == 0 or done == self.config.updates
        return self.logged() | (self._test() if is_due else {})

    def _examples(self, games: Ints) -> Examples | None:
        return self._dataset.examples(games, self._inputs, next(self.network.parameters()).device)

    def _losses(self, examples: Examples, part: Ints) -> tuple[Tensor, Tensor, Tensor]:
        """[decision] The cross-entropy, the error of the value, and the network's scores."""
        (indices,) = send([np.sort(part)], examples.actions.device)
        batch, returns = examples.batch.select(indices), examples.returns[indices]
        logits, values = self.network(batch)
        surprises = -batch.of_actions(batch.log_softmax(logits), examples.actions[indices])
        errors = (values.view_as(returns) - returns.nan_to_num()) * ~returns.isnan()
        return surprises, errors, logits

    @torch.no_grad()
    def _test(self) -> dict[str, float]:
        """How well it imitates on the deals that are held out."""
        games, sums = self._dataset.held_out, np.zeros(5)
        with eval_mode(self.network):
            for start in range(0, len(games), self.config.episodes):
                if examples := self._examples(games[start : start + self.config.episodes]):
                    surprises, errors, logits = self._losses(examples, np.arange(len(examples)))
                    same = examples.batch.by_action(logits).argmax(1) == examples.actions
                    columns = same, surprises, errors.square(), examples.returns.square()
                    sums += [len(examples), *(it.nansum().item() for it in columns)]
        count, same_moves, surprise, squared_error, squared_return = sums.tolist()
        if not count:
            return {}
        return {
            AGREEMENT: same_moves / count,
            "held_out_policy_loss": surprise / count,
            "held_out_explained_variance": 1 - squared_error / (squared_return or 1),
        }
