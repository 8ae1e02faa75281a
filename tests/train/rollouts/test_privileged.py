import runpy

import numpy as np
import pytest
import torch

from helpers import EDITIONS, ROOT, each, moments, position
from train.scripted import CPU
from train.users_parts import Peeking, Remembers
from wizard_agents import features
from wizard_agents.features.inputs import Inputs
from wizard_agents.seating import OPEN, Seating
from wizard_env import Tables
from wizard_env.cards import CARD_NAMES
from wizard_train import Config
from wizard_train.distributed import ProcessGroup
from wizard_train.learners.rollout import privileged_inputs
from wizard_train.rollouts.collecting import Collector


def first_decision(hands, moves):
    """The policy and value at it, all that `explore` was given, and what was kept for learning."""
    torch.manual_seed(0)
    learner, seen = Peeking(Remembers(width=8).eval(), Config(), ProcessGroup()), []

    def explore(batch):
        seen.append((learner.explore(batch), vars(batch)))
        return seen[-1][0]

    inputs = Inputs.of(learner.network)
    collector = Collector(explore, lambda paid, _: paid, CPU, inputs, learner.privileged)
    table = position(hands, moves=moves, bids="hidden"), Seating([], np.full((1, 3), OPEN))
    rollout = collector.collect([table])
    return seen[0], {name: values[0] for name, values in rollout.privileged.items()}


def test_reshuffling_the_hidden_cards_changes_the_critics_inputs_and_not_the_policy():
    acting, hidden = first_decision(["R1 R2", "R5 G9", "Y2 W"], "bid 2")
    reshuffled, other = first_decision(["W B13", "R5 G9", "R1 J"], "bid 0")
    torch.testing.assert_close(acting, reshuffled, rtol=0, atol=0)
    hands = [[CARD_NAMES[card] for card in hand.nonzero()] for hand in hidden["hands"]]
    assert hands == [["R5", "G9"], ["Y2", "W"], ["R1", "R2"], [], [], []]
    assert (hidden["bids"].tolist(), other["bids"][2]) == ([-1, -1, 2, -1, -1, -1], 0)
    assert not hidden["hands"].equal(other["hands"])


@pytest.mark.parametrize(
    ("example", "learner"), [("card_prediction", "AuxPPO"), ("central_critic", "CentralPPO")]
)
def test_deals_with_equal_features_give_the_examples_equal_hands(example, learner):
    names = runpy.run_path(str(ROOT / f"examples/training/{example}.py"))[learner].privileged
    deals = [
        position(["R1 R2 G7", "R5 G9 B3", "Y2 W B8"], turned="Y4"),
        position(["B1 B2 Y7", "B5 Y9 G3", "R2 W G8"], turned="R4"),
    ]
    one, other = (features.encode(deal.view()).table for deal in deals)
    assert (one == other).all()
    assert [features.suit_order(d.view())[0].tolist() for d in deals] == [
        [1, 0, 2, 3],
        [0, 3, 1, 2],
    ]
    one, other = (privileged_inputs(deal, np.arange(1), names) for deal in deals)
    np.testing.assert_equal(one, other)
    # Y4 is turned, so Y2 is the eleventh trump left. B8 is the sixth card of the last suit.
    assert one[names[0]][0, 2].nonzero()[0].tolist() == [10, 3 * 13 + 5, CARD_NAMES.index("W")]


@each([{}, {"ranks": 3, "clairvoyance": True, "schedule": (1, 4)}, *EDITIONS])
def test_the_seats_own_canonical_hand_is_the_one_in_its_features(rules):
    for step, tables in enumerate(moments(Tables(4, rules, hand_sizes=max(rules.hand_sizes)))):
        if step % 13 == 0 and (rows := np.flatnonzero(~tables.done)).size:
            hands = privileged_inputs(tables, rows, ["canonical_hands"])["canonical_hands"]
            own = features.encode(tables.view(rows)).table[:, features.fields(rules).table["hand"]]
            assert (hands[:, 0, : own.shape[1]] == own).all()
