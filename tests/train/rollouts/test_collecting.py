import pytest
import torch

from helpers import ACTIONS, every_option, position
from train.scripted import CPU, rollout_of
from wizard_agents.neural.batch import Batch
from wizard_env import Tables
from wizard_train.learners.rollout import END


def test_a_seat_learns_from_its_own_next_decision(scripted):
    assert [ACTIONS[a] for a in scripted.actions] == ["bid 0", "bid 0", "bid 0", "R1", "Y2"]
    assert scripted.following.tolist() == [3, END, 4, END, END]
    assert scripted.rewards.tolist() == [0, -20, 0, 20, 20]
    assert scripted.playing.tolist() == [False, False, False, True, True]


def test_advantages_match_a_calculation_by_hand(scripted):
    bid = (0.9 * 2 - 3) + 0.9 * 0.5 * (20 - 2)
    assert scripted.advantages(0.9, 0.5).tolist() == pytest.approx([bid, -23, bid, 18, 18])


@every_option
def test_the_buffer_sums_to_the_score_sheet(rules):
    tables = Tables(1, rules)
    rollout = rollout_of(tables)
    sums = []
    for at in set(range(len(rollout))) - set(rollout.following.tolist()):
        sums.append(0)
        while at != END:
            sums[-1], at = sums[-1] + rollout.rewards[at].item(), rollout.following[at].item()
    # A dealer who is barred from one of two bids has no say in that round.
    if rules.dealer_bid != "no_even_sum":
        assert sorted(sums) == sorted(tables.scores[0].tolist())
    assert len(sums) == rules.players


def test_a_single_legal_move_is_certain():
    batch = Batch.of(position(["R1", "R2", "R3"], moves="bid 0, bid 0, bid 0").view(), CPU)
    assert batch.log_softmax(torch.tensor([-1e38])).tolist() == [0]
