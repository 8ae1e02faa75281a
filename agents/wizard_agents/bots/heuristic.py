"""The `heuristic` baseline, which maximizes hand-made estimates of its expected points.

`odds.py` has the estimates, and explains a hand's *moments*.
"""

import math

import numpy as np

from wizard_agents.bots.base import BIDS, Bot, best_bid
from wizard_agents.bots.odds import HeuristicParams, expected_points, overbid, wins_later, wins_now
from wizard_agents.compiling import compiled
from wizard_agents.counting.base import Count, Counts, copies_held, count_cards, size
from wizard_env import NO_BID, NO_SEAT, NO_SUIT, View
from wizard_env.cards import BID, CARDS, FIRST_BID, FIRST_TRUMP, PLAY, RANK_OF, SUIT_OF, WIZARD
from wizard_env.games.base.scoring import points
from wizard_env.support.arrays import Bools, Floats, Ints

_FOLLOWS, _LEADS = range(2)  # what the bot does in the next trick
_MOMENTS = 4


class HeuristicBot(Bot):
    """The heuristic for the base game."""

    name = "heuristic-v1"
    params = HeuristicParams()

    def values(self, view: View) -> Floats:
        """[table, action] the points that it expects: 0 for each trump suit, -inf where illegal."""
        counts, values = count_cards(view), np.where(view.legal, 0.0, -np.inf)
        room = np.zeros((CARDS + 1, 2, _MOMENTS))
        _value_all(counts, np.ascontiguousarray(view.legal), self.params, room, values)
        if (blind := counts["blind"].nonzero()[0]).size:
            wins, bids = counts["blind_win_prob"][blind, None], slice(FIRST_BID, FIRST_TRUMP)
            exact = wins * points(BIDS, BIDS * 0 + 1) + (1 - wins) * points(BIDS, BIDS * 0)
            values[blind, bids] = np.where(view.legal[blind, bids], exact, -np.inf)
        return values

    def name_trump(self, view: View, noise: Floats) -> Ints:
        # Only number cards have a suit, and they come first in the editions too.
        worth = view.hand[:, :WIZARD] * (10 + RANK_OF[:WIZARD])
        own = worth.reshape(len(view), NO_SUIT, -1).sum(2)
        return (own - (SUIT_OF[view.shown][..., None] == np.arange(NO_SUIT)).sum(1)).argmax(1)

    def bid(self, view: View, noise: Floats) -> Ints:
        return best_bid(view, self.values(view)[:, FIRST_BID:FIRST_TRUMP])

    def play(self, view: View, noise: Floats) -> Ints:
        return self.values(view).argmax(1)


@compiled
def _value_all(
    counts: Counts, legal: Bools, params: HeuristicParams, moments: Floats, values: Floats
) -> None:
    """Fills in the `[table, action]` values of legal bids and cards."""
    for table in range(len(counts)):
        count = counts[table]
        _add_up(count, count.left - (count.phase == PLAY), params, moments)
        if count.phase == BID:
            _value_bids(count, moments, legal[table], params, values[table])
        elif count.phase == PLAY:
            for card in range(CARDS):
                if legal[table, card]:
                    # Single precision lets equally good cards tie, so that the first is played.
                    values[table, card] = np.float32(_value_card(count, moments, card, params))


def _add_up(count: Count, tricks: int, params: HeuristicParams, moments: Floats) -> None:
    """Fills `[card, follows or leads, moment]` for the cards held. The last card is the hand."""
    for role in range(2):
        for moment in range(_MOMENTS):
            moments[CARDS, role, moment] = 0
    for card in range(CARDS):
        copies = copies_held(count, card)
        if copies:
            probs = wins_later(count, card, tricks, params)
            for role in range(2):
                for aim in range(2):  # to lose, or to win
                    prob = probs[2 * role + aim]
                    moments[card, role, aim], moments[card, role, 2 + aim] = prob, prob * (1 - prob)
                for moment in range(_MOMENTS):
                    moments[CARDS, role, moment] += copies * moments[card, role, moment]


def _value_bids(
    count: Count, moments: Floats, legal: Bools, params: HeuristicParams, values: Floats
) -> None:
    role = _LEADS if count.dealer == count.players - 1 else _FOLLOWS
    low, high = moments[CARDS, role, 0], moments[CARDS, role, 1]
    middle = (low + high) / 2
    lean = params.lean_no_trump * (count.trump == NO_SUIT) * middle * (count.left > 1)
    lean -= params.read_bids * overbid(count, middle) * min(high, 1.0)
    blur = params.blur * (count.left - 1)
    hand = low + lean, high + lean, moments[CARDS, role, 2] + blur, moments[CARDS, role, 3] + blur
    for bid in range(count.left + 1):
        if legal[FIRST_BID + bid]:
            values[FIRST_BID + bid] = expected_points(hand, bid, bid, count.left, params)


def _value_card(count: Count, moments: Floats, card: int, params: HeuristicParams) -> float:
    wins, later = wins_now(count, card, params), count.left - 1
    # The others compete for the tricks that this seat still needs, not for all it could take.
    mine = float(max(0, min(count.needs[0], count.left)))
    lost = params.read_bids * overbid(count, mine) * (1 - 1 / max(later, 1))
    value = 0.0
    for role in range(2):  # The bot leads next if it takes this trick.
        prob = wins if role == _LEADS else 1 - wins
        if prob > 0:
            rest = (
                moments[CARDS, role, 0] - moments[card, role, 0],
                moments[CARDS, role, 1] - moments[card, role, 1] - lost,
                moments[CARDS, role, 2] - moments[card, role, 2],
                moments[CARDS, role, 3] - moments[card, role, 3],
            )
            needs = count.needs[0] - (role == _LEADS)
            value += prob * expected_points(rest, count.bids[0], needs, later, params)

    winner, suit = count.winner, SUIT_OF[card]
    if winner != NO_SEAT and count.bids[winner] != NO_BID and count.needs[winner] == 0:
        value -= wins * (params.feed / math.sqrt(count.left))
    if suit != NO_SUIT and suit != count.trump:
        value += params.shorten / size(count.own[suit])
    return value
