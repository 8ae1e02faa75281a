"""Runs that take a moment, and the parts that users bring to them."""

import shutil
from dataclasses import replace
from pathlib import Path

from torch import nn

from wizard_agents.features import sizes
from wizard_env import Rules
from wizard_train import Config, Learner, resume, train

TINY = {
    "updates": 4,
    "episodes": 12,
    "checkpoint_interval": 2,
    "rules": {"schedule": [1, 3]},
    "network": {"width": 8, "head": 4},
    "optimizer": {"steps": 2},
    "dqn": {"batch": 16, "target_interval": 3},
    "evaluation": {"games": 8, "opponents": ["random"]},
}
MIXED = {
    "opponents": {"self": 1, "past": 1, "random": 1},
    "past_interval": 1,
    "carry_scores": True,
    "variants": [{}, {"players": 3}],
}


def tiny(**changes):
    return Config(**TINY | changes)


def stop_at(update):
    def progress(metrics):
        if metrics["update"] == update:
            raise KeyboardInterrupt

    return progress


def train_and_copy(config, folder, update=3, **parts):
    """A finished run, and a copy of its folder as a kill after `update` would have left it."""
    copy = Path(f"{folder} stopped")

    def progress(metrics):
        if metrics["update"] == update:
            shutil.copytree(folder, copy)

    return train(config, folder, progress=progress, **parts), copy


def resumes_exactly(config, folder, update=3, **parts):
    straight, stopped = train_and_copy(config, folder, update, **parts)
    return same(resume(stopped, **parts), straight)


def same(one, other):
    metrics = [run.metrics().drop(columns="seconds") for run in (one, other)]
    return one.weights.read_bytes() == other.weights.read_bytes() and metrics[0].equals(metrics[1])


class Linear(nn.Module):
    def __init__(self):
        super().__init__()
        table, choice, _ = sizes(Rules())
        self.mix, self.value = nn.Linear(table, choice), nn.Linear(table, 1)

    def forward(self, batch):
        return (self.mix(batch.table)[batch.rows] * batch.choices).sum(1), self.value(batch.table)[
            :, 0
        ]


class Reinforce(Learner):
    def explore(self, batch):
        logits, values = self.network(batch)
        return batch.by_action(logits).softmax(1), values

    def learn(self, rollout, rng):
        batch = rollout.batch
        taken = batch.of_actions(batch.log_softmax(self.network(batch)[0]), rollout.actions)
        self.step(-(taken * rollout.advantages(1, 1)).mean())
        return {"mine": 7}


class Noisy(Linear):
    """It behaves differently in train and eval mode."""

    def __init__(self):
        super().__init__()
        self.noise = nn.Sequential(nn.BatchNorm1d(self.mix.in_features), nn.Dropout(0.5))

    def forward(self, batch):
        return super().forward(replace(batch, table=self.noise(batch.table)))
