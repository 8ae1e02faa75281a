import numpy as np
import pytest

from wizard_agents import load
from wizard_agents.features.inputs import Inputs
from wizard_agents.neural.network import Network
from wizard_agents.seating import OPEN
from wizard_train import Config
from wizard_train.rollouts.worker import OpponentPool


def test_opponents_get_their_shares_of_the_tables():
    config = Config(opponents={"self": 1, "rule": 2, "random": 1}, company=0)
    pool = OpponentPool(config, Network(4, 1, 2), Inputs())
    seats = pool.draw_seats(4000, config, np.random.default_rng(0))
    names = [pool.agents[index].name if index != OPEN else "self" for index in seats.max(1)]
    assert names.count(load("rule").name) == pytest.approx(2000, abs=100)
    assert set((seats == OPEN).sum(1)) == {1, 4}


def test_each_variant_draws_its_own_opponents_and_may_mix_them():
    mixed = {"opponents": {"rule": 1, "random": 1}, "mixed_tables": 0.5, "players": 3}
    config = Config(opponents={"heuristic": 1}, company=0, variants=[{}, mixed])
    pool, rng = OpponentPool(config, Network(4, 1, 2), Inputs()), np.random.default_rng(0)
    names = np.array([*(agent.name for agent in pool.agents), "learner"])
    plain, varied = (names[pool.draw_seats(4000, v, rng)] for v in config.all_variants)
    assert set(plain.ravel()) == {"learner", "heuristic-v1"}
    assert set(varied.ravel()) == {"learner", "rule-v1", "random-v1"}
    # The two opponents differ at half of the mixed tables.
    assert np.mean([len(set(table)) == 3 for table in varied]) == pytest.approx(0.25, abs=0.03)
