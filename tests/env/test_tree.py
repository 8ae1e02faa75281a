import numpy as np
import pytest

from reference_response import roots
from wizard_env import Rules
from wizard_env.tree import GameTree


@pytest.mark.parametrize(("wizards", "jesters", "size"), [(3, 0, 2), (1, 2, 2), (4, 4, 1)])
def test_chance_deals_as_a_shuffle_does(wizards, jesters, size):
    rules = Rules(players=3, ranks=1, wizards=wizards, jesters=jesters, schedule=(size,))
    tree, cards, chance = GameTree(rules), np.zeros((1, 0), int), np.ones(1)
    for _ in range(tree.deal_length):
        probs = tree.next_card(cards)
        rows, card = probs.nonzero()
        cards, chance = np.c_[cards[rows], card], chance[rows] * probs[rows, card]
    deals = [game[0] for game in tree.start(cards).history().deals]
    found = {
        (tuple(tuple(sorted(hand)) for hand in deal.hands), deal.turned): prob
        for deal, prob in zip(deals, chance, strict=True)
    }
    assert len(found) == len(deals)
    assert found == pytest.approx({(node.dealt, node.turned): p for node, p in roots(rules)})
