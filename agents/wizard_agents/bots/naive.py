"""Flawed but plausible styles, for training against and for testing how far an agent carries."""

import numpy as np

from wizard_agents.agent import certain, uniform
from wizard_agents.bots.base import BIDS, nearest_bid
from wizard_agents.bots.rule import RuleBot
from wizard_agents.identity import name_by_settings
from wizard_env import Phase, View
from wizard_env.cards import CARDS, FIRST_BID, FIRST_TRUMP
from wizard_env.engine import rng
from wizard_env.support.arrays import Floats, Ints
from wizard_env.support.checks import check_number


class NaiveBot(RuleBot):
    """`rule` with adjustable bad habits. With the default settings it plays as `rule` does.

    Args:
        scale: Multiplies the tricks that it expects of its hand.
        shift: Is added to that estimate.
        jitter: The most by which uniform noise moves the estimate, up or down.
        follow: The tricks it gives up for each that the others have bid above an even share.
        greedy: The probability, at each card, of trying to win a trick that it does not need.
        timid: The probability of trying to lose a trick that it needs.
        careless: The probability of playing a random legal card.
        thrifty: The probability of attacking with its lowest winning card, and not its highest.
    """

    name = "naive-v1"

    def __init__(
        self,
        scale: float = 1.0,
        shift: float = 0.0,
        jitter: float = 0.0,
        follow: float = 0.0,
        greedy: float = 0.0,
        timid: float = 0.0,
        careless: float = 0.0,
        thrifty: float = 0.0,
    ) -> None:
        self._scale, self._jitter = (
            check_number("scale", scale, 0, 10),
            check_number("jitter", jitter, 0, 20),
        )
        self._shift, self._follow = (
            check_number("shift", shift, -20, 20),
            check_number("follow", follow, -1, 1),
        )
        probs = {"greedy": greedy, "timid": timid, "careless": careless, "thrifty": thrifty}
        self._habits = np.array([check_number(k, v, 0, 1) for k, v in probs.items()])
        name_by_settings(self, locals())

    def bid(self, view: View, noise: Floats) -> Ints:
        error = self._jitter * (2 * noise - 1) if self._jitter else 0
        return nearest_bid(view, self._estimate(view) + error)

    def _estimate(self, view: View) -> Floats:
        """[table] the tricks that it expects, before the jitter."""
        fair = view.hand_size[:, None] / view.rules.players
        overbid = np.where(view.bids >= 0, view.bids - fair, 0).sum(1)
        return self._scale * self.hand_value(view) + self._shift - self._follow * overbid

    def play(self, view: View, noise: Floats) -> Ints:
        # Habits of probability 0 or 1 need no draw, and `probabilities` can tell that none is made.
        is_random = ((self._habits > 0) & (self._habits < 1)).any()
        draws = np.zeros((len(view), len(self._habits)))
        if is_random:
            draws = rng.uniform(rng.spread(noise, len(self._habits)))
        greedy, timid, careless, thrifty = (draws < self._habits).T
        wants_trick = np.where(self.needs_tricks(view), ~timid, greedy)
        cards = self.play_card(view, wants_trick, thrifty)
        if careless.any():
            legal = view.legal[careless, :CARDS]
            cards[careless] = (
                legal.cumsum(1) > noise[careless, None] * legal.sum(1)[:, None]
            ).argmax(1)
        return cards

    def probabilities(self, view: View, noise: Floats) -> Floats:
        if type(self) is not NaiveBot:  # A subclass may choose in another way.
            return super().probabilities(view, noise)
        probs = certain(view, self.act(view, noise))
        if self._jitter and (bidding := view.phase == Phase.BID).any():
            probs[bidding, FIRST_BID:FIRST_TRUMP] = self._bid_probs(view.select(bidding))
        if (playing := view.phase == Phase.PLAY).any():
            probs[playing] = self._card_probs(view.select(playing))
        return probs

    def _bid_probs(self, view: View) -> Floats:
        """[table, bid] the share of the jitter's range in which each legal bid is the nearest."""
        legal = view.legal[:, FIRST_BID:FIRST_TRUMP]
        # [table, bid] the next higher legal bid
        higher = np.where(legal[:, None] & (BIDS[:, None] < BIDS), BIDS, np.inf).min(-1)
        lowest = self._estimate(view)[:, None] - self._jitter
        at_most = np.clip(((BIDS + higher) / 2 - lowest) / (2 * self._jitter), 0, 1)
        return np.diff(np.maximum.accumulate(at_most * legal, axis=1), prepend=0)

    def _card_probs(self, view: View) -> Floats:
        """[table, action] the mixture of the cards that it plays in each of its moods."""
        greedy, timid, careless, thrifty = self._habits
        wants = np.where(self.needs_tricks(view), 1 - timid, greedy)[:, None]
        yes = np.ones(len(view), np.bool_)
        ducks, cheap, high = (
            certain(view, self.play_card(view, *mood)) for mood in ((~yes,), (yes, yes), (yes,))
        )
        attacks = thrifty * cheap + (1 - thrifty) * high
        return careless * uniform(view) + (1 - careless) * (wants * attacks + (1 - wants) * ducks)
