from dataclasses import replace

import pytest


@pytest.fixture
def brief(rules):
    """`rules` with a long schedule cut to its ends, for tests in which length proves nothing."""
    sizes = rules.hand_sizes
    return replace(rules, schedule=(sizes[0], sizes[-1])) if len(sizes) > 5 else rules
