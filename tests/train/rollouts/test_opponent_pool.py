import numpy as np
import pytest

from wizard_agents import load
from wizard_agents.features.inputs import Inputs
from wizard_agents.neural.network import Network
from wizard_agents.seating import OPEN
from wizard_train import Config
from wizard_train.rollouts.opponent_pool import OpponentPool


def test_opponents_get_their_shares_of_the_tables():
    config = Config(opponents={"self": 1, "rule": 2, "random": 1}, company=0)
    pool = OpponentPool(config, Network(4, 1, 2), Inputs())
    seats = pool.draw_seats(4000, config, np.random.default_rng(0))
    names = [pool.agents[index].name if index != OPEN else "self" for index in seats.max(1)]
    assert names.count(load("rule").name) == pytest.approx(2000, abs=100)
    assert set((seats == OPEN).sum(1)) == {1, 4}
