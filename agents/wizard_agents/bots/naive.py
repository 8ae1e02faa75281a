"""Flawed but plausible styles, for training against and for testing how far an agent carries."""

import numpy as np

from wizard_agents.bots.base import nearest_bid
from wizard_agents.bots.rule import RuleBot
from wizard_agents.identity import name_by_settings
from wizard_env import View
from wizard_env.cards import CARDS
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
        fair = view.hand_size[:, None] / view.rules.players
        overbid = np.where(view.bids >= 0, view.bids - fair, 0).sum(1)
        tricks = self._scale * self.hand_value(view) + self._shift - self._follow * overbid
        return nearest_bid(view, tricks + self._jitter * (2 * noise - 1))

    def play(self, view: View, noise: Floats) -> Ints:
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
