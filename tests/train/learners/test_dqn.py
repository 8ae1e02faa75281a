import torch

from helpers import ACTIONS
from train.scripted import ByNumber
from wizard_train import Config
from wizard_train.distributed import ProcessGroup
from wizard_train.learners.dqn import DQN, Transitions


def test_dqn_targets_match_a_calculation_by_hand(scripted):
    dqn = DQN(ByNumber(1), Config(discount=0.5), ProcessGroup())
    dqn.target = ByNumber(-2)
    transitions = Transitions(
        scripted.batch, scripted.actions, scripted.rewards, scripted.following
    )
    r2, y3 = ACTIONS.index("R2"), ACTIONS.index("Y3")
    assert dqn.targets(transitions, torch.arange(5)).tolist() == [-r2, -20, -y3, 20, 20]
    assert dqn.targets(transitions, torch.tensor([1])).tolist() == [-20]
