"""The `rule` baseline: the rule-based bot of Schumacher and Pleines (2022, arXiv 2205.13834)."""

from functools import cache

import numpy as np

from wizard_agents.bots.base import Bot, nearest_bid
from wizard_agents.counting.arrays import pick, where
from wizard_env import NO_CARD, NO_SUIT, Rules, View
from wizard_env.cards import CARDS
from wizard_env.games.base.tricks import overtakes
from wizard_env.support.arrays import Bools, Floats, Ints

_CARDS = np.arange(CARDS)


@cache
def card_values(rules: Rules) -> Floats:
    """[trump, card] the tricks that a card is worth."""
    trumps = np.arange(NO_SUIT + 1)[:, None, None]
    beats = overtakes(trumps, _CARDS[:, None], _CARDS)  # [trump, earlier card, later card]
    deck = rules.deck.astype(np.int64)
    strength = (~beats @ deck + deck @ beats) / (2 * rules.deck_size)
    values = strength ** (rules.players - 1)
    return values * rules.deck_size / rules.players / (values * deck).sum(1, keepdims=True)


@cache
def _card_order(rules: Rules) -> Ints:
    """[trump, card] from 1 for the lowest value; of equals, the earlier card is lower."""
    return card_values(rules).argsort(1, kind="stable").argsort(1) + 1


class RuleBot(Bot):
    """Bids the sum of its cards' values; plays high while it needs tricks, and then ducks."""

    name = "rule-v1"

    def bid(self, view: View, noise: Floats) -> Ints:
        return nearest_bid(view, self.hand_value(view))

    def hand_value(self, view: View) -> Floats:
        return (card_values(view.rules)[view.trump] * view.hand).sum(1)

    def play(self, view: View, noise: Floats) -> Ints:
        return self.play_card(view, self.needs_tricks(view))

    def needs_tricks(self, view: View) -> Bools:
        me = np.arange(len(view)), view.seat
        return view.tricks[me] < view.bids[me]

    def play_card(self, view: View, wants_trick: Bools, thrifty: Bools | None = None) -> Ints:
        """[table] cards. Where `thrifty`, it attacks with the lowest card that wins so far."""
        rows, cards = where(view.legal)
        order = pick(_card_order(view.rules), view.trump[rows], cards)
        winning = overtakes(view.trump[rows], view.best[rows], cards)
        starts = np.searchsorted(rows, np.arange(len(view)))

        def top(keys: Ints) -> Ints:
            return np.maximum.reduceat(keys * CARDS + cards, starts) % CARDS

        lowest, highest = top(-order), top(order)
        attack = np.where(overtakes(view.trump, view.best, highest), highest, lowest)
        if thrifty is not None:
            cheapest = top(np.where(winning, CARDS - order, -order))
            attack = np.where(thrifty & (view.best != NO_CARD), cheapest, attack)
        # The highest card that loses; failing that, as when it leads, the lowest.
        return np.where(wants_trick, attack, top(np.where(winning, -order, order)))
