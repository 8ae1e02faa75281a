"""A researcher's file, with sound parts and with mistakes. Tests name them by spec."""

import os

import numpy as np
import torch
from torch import nn

from wizard_agents import encode
from wizard_train import DQN, PPO, Network


class Remembers(Network):
    inputs = ("features", "history", "sheet")

    def __init__(self, dropout=0.1, **usual):
        super().__init__(**usual)
        self.moves = nn.Embedding(80, self.width)
        self.noise = nn.Sequential(nn.BatchNorm1d(self.width), nn.Dropout(dropout))

    def encode(self, batch):
        moves = self.moves(batch.inputs["history"][..., 1].long() + 1).mean(1)
        points = batch.inputs["sheet"][:, :, 0, 2].sum(1, keepdim=True) / 100
        return self.noise(super().encode(batch) + moves + points)


def with_trump(view, scale=1):
    return {"table": np.hstack([encode(view).table, view.trump[:, None] / scale])}


class Peeking(PPO):
    privileged = ("hands", "bids")

    def __init__(self, *usual, weight=1.0):
        super().__init__(*usual)
        self.weight = weight

    def value_loss(self, minibatch, values):
        cards = minibatch.privileged["hands"][:, 1:, :13].sum((1, 2))
        self.log(weight=self.weight)
        return super().value_loss(minibatch, values + self.weight * cards)


class Huber(DQN):
    def loss(self, q, targets):
        return nn.functional.huber_loss(q, targets)


class Fragile(PPO):
    """It raises with seed 1, and its process dies with seed 2, until a file says otherwise."""

    def learn(self, rollout, rng):
        if self.config.seed and not os.access("mended", os.F_OK):
            return 1 / 0 if self.config.seed == 1 else os._exit(1)
        return super().learn(rollout, rng)


class Masked(Network):
    def __init__(self, **usual):
        super().__init__(**usual)
        self.register_buffer("mask", nn.Transformer.generate_square_subsequent_mask(2))


class Extra(Network):
    def get_extra_state(self):
        return {"revision": 1}


class Fixed(Network):
    def __init__(self):
        super().__init__(width=8)


class Swallows(Network):
    def __init__(self, **usual):
        super().__init__(width=8, rules=usual["rules"])


class Halves(Network):
    def __init__(self, width, **usual):
        super().__init__(width=width // 2, **usual)


class Cheat(Network):
    inputs = ("features", "hands")


class Reaches(Network):
    def encode(self, batch):
        return batch.inputs["hands"]


class Typo(Network):
    inputs = ("features", "histroy")


class Dense(Network):
    def forward(self, batch):
        scores, values = super().forward(batch)
        return batch.by_action(scores), values


class Column(Network):
    def forward(self, batch):
        scores, values = super().forward(batch)
        return scores, values[:, None]


class Unreduced(PPO):
    def value_loss(self, minibatch, values):
        return (values - minibatch.returns).square()


class Undeclared(Peeking):
    privileged = ()


class Blind(Network):
    inputs = ("history",)


class Chatty(PPO):
    def learn(self, rollout, rng):
        return super().learn(rollout, rng) | {"update": 0.5}


class Forgetful(PPO):
    def state_dict(self):
        return super().state_dict() | {"mean": np.zeros(2)}


class Careless(PPO):
    def explore(self, batch):
        return torch.ones(len(batch.table), batch.width), torch.zeros(len(batch.table))


def one_row(view):
    return {"table": np.zeros((1, 5))}
