import numpy as np
import torch

from helpers import position
from train.scripted import CPU
from train.users_parts import Peeking, Remembers
from wizard_agents.features.inputs import Inputs
from wizard_agents.seating import OPEN, Seating
from wizard_env.cards import CARD_NAMES
from wizard_train import Config
from wizard_train.distributed import ProcessGroup
from wizard_train.rollouts.collecting import Actor, collect


def first_decision(hands, moves):
    """The policy and value at it, all that `explore` was given, and what was kept for learning."""
    torch.manual_seed(0)
    learner, seen = Peeking(Remembers(width=8).eval(), Config(), ProcessGroup()), []

    def explore(batch):
        seen.append((learner.explore(batch), tuple(batch), vars(batch)))
        return seen[-1][0]

    actor = Actor(explore, CPU, Inputs.of(learner.network), learner.privileged)
    table = position(hands, moves=moves, bids="hidden"), Seating([], np.full((1, 3), OPEN))
    rollout = collect([table], actor, lambda paid, _: paid)
    return seen[0], {name: values[0] for name, values in rollout.privileged.items()}


def test_reshuffling_the_hidden_cards_changes_the_critics_inputs_and_not_the_policy():
    acting, hidden = first_decision(["R1 R2", "R5 G9", "Y2 W"], "bid 2")
    reshuffled, other = first_decision(["W B13", "R5 G9", "R1 J"], "bid 0")
    torch.testing.assert_close(acting, reshuffled, rtol=0, atol=0)
    hands = [[CARD_NAMES[card] for card in hand.nonzero()] for hand in hidden["hands"]]
    assert hands == [["R5", "G9"], ["Y2", "W"], ["R1", "R2"], [], [], []]
    assert (hidden["bids"].tolist(), other["bids"][2]) == ([-1, -1, 2, -1, -1, -1], 0)
    assert not hidden["hands"].equal(other["hands"])
