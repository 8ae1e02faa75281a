"""Policies and networks that are simple enough to calculate by hand."""

import numpy as np
import torch
from torch import nn

from wizard_agents.seating import OPEN, Seating
from wizard_train.rollouts.collecting import Collector

CPU = torch.device("cpu")


def first_legal(batch):
    """Takes the first legal action, and values a decision at its number of legal actions."""
    legal = batch.by_action(torch.ones(len(batch.rows)), illegal=0)
    return (legal.cumsum(1) == 1) * legal, legal.sum(1)


def rollout_of(tables, explore=first_legal):
    seating = Seating([], np.full((len(tables), tables.rules.players), OPEN))
    return Collector(explore, lambda paid, _: paid, CPU).collect([(tables, seating)])


class ByNumber(nn.Module):
    """Scores an action by its number, so that illegal ones would be the best."""

    def __init__(self, scale):
        super().__init__()
        self.scale = nn.Parameter(torch.tensor(float(scale)))

    def forward(self, batch):
        return self.scale * batch.actions, torch.zeros(len(batch.table))
