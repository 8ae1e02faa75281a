"""The `heuristic` baseline, which maximizes hand-made estimates of its expected points.

Each card has a `low` probability of taking a trick if the bot tries to lose with it, and a `high`
one if it tries to win. Their sums are the fewest and the most tricks that the hand can be steered
to, and a bid between them can be met. A `moment` axis holds low, high and the variance of each.
"""

import numpy as np

from wizard_agents.bots.base import BIDS, Bot, best_bid
from wizard_agents.bots.odds import HeuristicParams, wins_later, wins_now
from wizard_agents.counting.base import Count, pick, where, wins_blind
from wizard_env import NO_CARD, NO_SEAT, NO_SUIT, Phase, View
from wizard_env.cards import CARDS, FIRST_BID, FIRST_TRUMP, RANK_OF, SUIT_OF, WIZARD
from wizard_env.games.base.scoring import points
from wizard_env.support.arrays import Floats, Ints


def moments(low: Floats, high: Floats) -> Floats:
    """[moment, ...] the two probabilities of a trick, and the Bernoulli variance of each."""
    return np.stack([low, high, low * (1 - low), high * (1 - high)])


class HeuristicBot(Bot):
    """The heuristic for the base game."""

    name = "heuristic-v1"
    params = HeuristicParams()

    def values(self, view: View) -> Floats:
        """[table, action] the points that it expects: 0 for each trump suit, -inf where illegal."""
        values = np.zeros(view.legal.shape)
        if (rows := (view.phase == Phase.BID).nonzero()[0]).size:
            values[rows, FIRST_BID:FIRST_TRUMP] = self.bid_values(view.select(rows))
        if (rows := (view.phase == Phase.PLAY).nonzero()[0]).size:
            values[rows, :CARDS] = self._card_values(view.select(rows))
        return np.where(view.legal, values, -np.inf)

    def name_trump(self, view: View, noise: Floats) -> Ints:
        # Only number cards have a suit, and they come first in the editions too.
        worth = view.hand[:, :WIZARD] * (10 + RANK_OF[:WIZARD])
        suits = np.arange(NO_SUIT)
        own = np.stack([worth[:, SUIT_OF[:WIZARD] == suit].sum(1) for suit in suits], axis=1)
        return (own - (SUIT_OF[view.shown][..., None] == suits).sum(1)).argmax(1)

    def bid(self, view: View, noise: Floats) -> Ints:
        return best_bid(view, self.bid_values(view))

    def bid_values(self, view: View) -> Floats:
        """[table, bid] the points that it expects."""
        count, params = Count(view), self.params
        rows, cards = where(view.hand > 0)
        leads = (view.seat == (view.dealer + 1) % count.players).astype(np.int64)
        outlook = self._by_card(count, rows, cards, count.left)
        low, high, low_variance, high_variance = self._total(view, rows, cards, outlook)[
            :, leads, count.tables
        ]
        middle = (low + high) / 2
        lean = params.lean_no_trump * (view.trump == NO_SUIT) * middle * (count.left > 1)
        lean -= params.read_bids * self._overbid(count, middle) * np.minimum(high, 1)
        blur = params.blur * (count.left - 1)
        hand = np.stack([low + lean, high + lean, low_variance + blur, high_variance + blur])
        values = self._points(hand[..., None], BIDS, BIDS, count.left[:, None])

        (blind,) = (view.shown != NO_CARD).any(1).nonzero()
        if blind.size:
            wins = wins_blind(view.select(blind))[:, None]
            values[blind] = wins * points(BIDS, BIDS * 0 + 1) + (1 - wins) * points(BIDS, BIDS * 0)
        return values

    def play(self, view: View, noise: Floats) -> Ints:
        return self._card_values(view).argmax(1)

    def _card_values(self, view: View) -> Floats:
        count, params = Count(view), self.params
        held_rows, held = where(view.hand > 0)
        outlook = self._by_card(count, held_rows, held, count.left - 1)
        whole = self._total(view, held_rows, held, outlook)

        (legal,) = pick(view.legal, held_rows, held).nonzero()
        rows, cards = held_rows[legal], held[legal]
        rest = whole[..., rows] - outlook[..., legal]  # [moment, lose or win, card]
        later, needs = count.left[rows] - 1, count.needs[rows, 0]
        # The others compete for the tricks that this seat still needs, not for all it could take.
        overbid = self._overbid(count, np.clip(count.needs[:, 0], 0, count.left))[rows]
        rest[1] -= params.read_bids * overbid * (1 - 1 / later)
        lose, win = self._points(rest, count.bids[rows, 0], needs - np.array([[0], [1]]), later)

        wins = wins_now(count, rows, cards, params)
        values = wins * win + (1 - wins) * lose
        ahead = (view.winner - view.seat) % count.players
        wants = pick(count.needs, count.tables, ahead)
        known = (view.winner != NO_SEAT) & pick(count.has_bid, count.tables, ahead)
        values -= wins * (params.feed * known * (wants == 0) / np.sqrt(count.left))[rows]
        suit = SUIT_OF[cards]
        side = (suit != NO_SUIT) & (suit != count.trump[rows])
        values += params.shorten * side / np.maximum(pick(count.own_ranks.length, rows, suit), 1)

        table = np.full((len(view), CARDS), -np.inf, np.float32)
        table[rows, cards] = values
        return table

    def _by_card(self, count: Count, rows: Ints, cards: Ints, tricks: Ints) -> Floats:
        """[moment, follows or leads next, card] what each card adds to its hand's tricks."""
        low, high = wins_later(count, rows, cards, tricks, self.params)
        return moments(low, high)

    def _total(self, view: View, rows: Ints, cards: Ints, by_card: Floats) -> Floats:
        """[..., card] -> [..., table] sums over each hand."""
        weighted = (by_card * pick(view.hand, rows, cards)).reshape(8, len(cards))
        sums = [np.bincount(rows, weights, len(view)) for weights in weighted]
        return np.reshape(sums, (*by_card.shape[:-1], len(view))).astype(np.float64)

    def _overbid(self, count: Count, mine: Floats) -> Floats:
        """[table] how many more tricks the others want than are left if this seat takes `mine`.

        A seat whose bid is not known is taken to want an even share.
        """
        fair = (count.left - mine) / (count.players - 1)
        return np.maximum(count.needs[:, 1:], 0).sum(1) - count.has_bid[:, 1:].sum(1) * fair

    def _points(self, hand: Floats, bid: Ints, needs: Ints, tricks: Ints) -> Floats:
        """The points expected of a `[moment, ...]` hand that `needs` some of `tricks` more."""
        slack = self.params.slack * np.sqrt(np.maximum(tricks - 1, 0))
        low, high = hand[0] - slack, hand[1] + slack
        scale = self.params.spread * np.sqrt(np.maximum(hand[2:], 0) + self.params.spread_floor)
        # Logistic tails: the chance of being forced over, and of falling short.
        excess = (low - np.maximum(needs, 0) - 0.5) / scale[0]
        lack = (np.minimum(needs, tricks) - 0.5 - high) / scale[1]
        over, short = np.logaddexp(0, excess), np.logaddexp(0, lack) * (needs > 0)
        made = np.exp(-over - short) * ((needs >= 0) & (needs <= tricks))
        miss = (1 - made) / 2 + over * scale[0] + short * scale[1]
        miss += np.maximum(-needs, 0) + np.maximum(needs - tricks, 0)
        return made * points(bid, bid) + miss * points(np.array(1), np.array(0))
