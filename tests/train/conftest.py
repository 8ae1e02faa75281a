import pytest

from helpers import position
from train.scripted import rollout_of


@pytest.fixture
def scripted():
    """All bid 0. Seat 0 leads R1, seat 1 must play R5, seat 2 discards Y2; seat 1 wins both."""
    return rollout_of(position(["R1 R2", "R5 G9", "Y2 Y3"]))
