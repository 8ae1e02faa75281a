"""The simple baselines: `random`, `rule`, `naive`, and three styles of play."""

from abc import abstractmethod
from functools import cache

import numpy as np

from wizard_agents.agent import Chooser, certain, uniform
from wizard_agents.counting.base import pick, where
from wizard_agents.naming import name_by_settings
from wizard_env import NO_CARD, NO_SUIT, Phase, Rules, View, games
from wizard_env.cards import CARDS, FIRST_BID, FIRST_TRUMP, JESTER, RANK_OF, SUIT_OF, WIZARD
from wizard_env.engine import rng
from wizard_env.games.base.game import overtakes
from wizard_env.rules import require_game
from wizard_env.support.arrays import Bools, Floats, Ints
from wizard_env.support.errors import check_number

BIDS = np.arange(FIRST_TRUMP - FIRST_BID)
RANK, SUIT, CARD = RANK_OF[:CARDS], SUIT_OF[:CARDS], np.arange(CARDS)


class RandomBot(Chooser):
    """Every legal action is equally likely."""

    name = "random-v1"

    def choose(self, view: View, noise: Floats) -> Ints:
        counts = view.legal.sum(1, dtype=np.int8).astype(np.int64)
        picks = np.cumsum(counts) - counts + (noise * counts).astype(np.int64)
        return np.flatnonzero(view.legal)[picks] % view.legal.shape[1]

    def probabilities(self, view: View, noise: Floats) -> Floats:
        if type(self) is not RandomBot:  # A subclass may choose in another way.
            return super().probabilities(view, noise)
        return uniform(view)


class _BaseGameBot(Chooser):
    _interchangeable = True

    def check(self, rules: Rules) -> None:
        require_game(rules, [games.BASE.name], self.name)


class Bot(_BaseGameBot):
    """A subclass says how to bid and to play in the base game, and may say how to name trump."""

    def choose(self, view: View, noise: Floats) -> Ints:
        self.check(view.rules)
        actions = np.zeros(len(view), np.int64)
        for phase, decide, first in (
            (Phase.TRUMP, self.name_trump, FIRST_TRUMP),
            (Phase.BID, self.bid, FIRST_BID),
            (Phase.PLAY, self.play, 0),
        ):
            (rows,) = (view.phase == phase).nonzero()
            if len(rows) == len(view):
                return first + decide(view, noise)
            if rows.size:
                actions[rows] = first + decide(view.select(rows), noise[rows])
        return actions

    def name_trump(self, view: View, noise: Floats) -> Ints:
        """[table] suits; by default the longest."""
        return view.hand[:, :WIZARD].reshape(len(view), NO_SUIT, -1).sum(2).argmax(1)

    @abstractmethod
    def bid(self, view: View, noise: Floats) -> Ints:
        """[table] numbers of tricks."""

    @abstractmethod
    def play(self, view: View, noise: Floats) -> Ints:
        """[table] cards."""


def best_bid(view: View, values: Floats) -> Ints:
    """[table] the legal bid of highest `[table, bid]` value."""
    return np.where(view.legal[:, FIRST_BID:FIRST_TRUMP], values, -np.inf).argmax(1)


def nearest_bid(view: View, tricks: Floats) -> Ints:
    """[table] the legal bid nearest to `tricks`; of two, the lower."""
    return best_bid(view, -np.abs(BIDS - tricks[:, None]))


@cache
def card_values(rules: Rules) -> Floats:
    """[trump, card] the tricks that a card is worth."""
    trumps = np.arange(NO_SUIT + 1)[:, None, None]
    beats = overtakes(trumps, CARD[:, None], CARD)  # [trump, earlier card, later card]
    deck = rules.deck.astype(np.int64)
    strength = (~beats @ deck + deck @ beats) / (2 * rules.deck_size)
    values = strength ** (rules.players - 1)
    return values * rules.deck_size / rules.players / (values * deck).sum(1, keepdims=True)


@cache
def _card_order(rules: Rules) -> Ints:
    """[trump, card] from 1 for the lowest value; of equals, the earlier card is lower."""
    return card_values(rules).argsort(1, kind="stable").argsort(1) + 1


class RuleBot(Bot):
    """Bids the sum of its cards' values; plays high while it needs tricks, and then ducks.

    It is the rule-based bot of Schumacher and Pleines (2022, arXiv 2205.13834).
    """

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
        self._scale = check_number("scale", scale, 0, 10)
        self._jitter = check_number("jitter", jitter, 0, 20)
        self._shift = check_number("shift", shift, -20, 20)
        self._follow = check_number("follow", follow, -1, 1)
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


class Style(_BaseGameBot):
    """Bids the legal number nearest to `tricks`, and plays the legal card that it likes best.

    No shipped config trains against its three subclasses, so they test how far an agent carries.
    They share no decisions with `rule` or `naive`, and each is about as strong as `rule`.
    """

    @abstractmethod
    def tricks(self, view: View, trumps: Bools) -> Floats:
        """[table] the tricks that it expects, given which `[table, card]` are `trumps`."""

    @abstractmethod
    def likes(self, view: View, power: Ints, wins: Bools, needs: Ints) -> Floats:
        """[table, card] from each card's `power` and whether it `wins` so far."""

    def choose(self, view: View, noise: Floats) -> Ints:
        self.check(view.rules)
        trumps = (view.trump[:, None] == SUIT) & (SUIT != NO_SUIT)
        liking = np.zeros(view.legal.shape)
        if (view.phase != Phase.PLAY).any():
            liking[:, FIRST_BID:FIRST_TRUMP] = -np.abs(BIDS - self.tricks(view, trumps)[:, None])
            liking[:, FIRST_TRUMP:] = (view.hand * RANK) @ (SUIT[:, None] == np.arange(NO_SUIT))
        power = RANK + 13 * trumps + 30 * (CARD == WIZARD)
        wins = overtakes(view.trump[:, None], view.best[:, None], CARD) & (CARD != JESTER)
        needs = (view.bids - view.tricks)[np.arange(len(view)), view.seat][:, None]
        liking[:, :CARDS] = self.likes(view, power, wins, needs)
        return np.where(view.legal, liking, -np.inf).argmax(1)


def _duck(power: Ints, wins: Bools) -> Ints:
    """The highest card that loses, or failing that the lowest."""
    return np.where(wins, -power, 100 + power)


class Counter(Style):
    """Counts Wizards, high trumps and top cards, and wins as cheaply as it can."""

    name = "counter-v1"

    def tricks(self, view: View, trumps: Bools) -> Floats:
        side = (RANK >= 12) * np.where(trumps.any(1, keepdims=True), 0.6, 1.1)
        worth = np.where(trumps, np.where(RANK >= 8, 0.9, 0.4), side) + (CARD == WIZARD)
        return (view.hand * worth).sum(1)

    def likes(self, view: View, power: Ints, wins: Bools, needs: Ints) -> Floats:
        attack = np.where((view.best == NO_CARD)[:, None], power, 100 * wins - power)
        return np.where(needs > 0, attack, _duck(power, wins))


class Hoarder(Style):
    """Bids low, and keeps its best cards until it cannot wait any longer."""

    name = "hoarder-v1"

    def tricks(self, view: View, trumps: Bools) -> Floats:
        worth = (CARD == WIZARD) + trumps * RANK / 13 + ~trumps * (RANK / 13) ** 6 / 2
        return (view.hand * worth).sum(1) * (1 + 0.4 * ~trumps.any(1))

    def likes(self, view: View, power: Ints, wins: Bools, needs: Ints) -> Floats:
        urgent = (needs > 0) & (5 * needs >= view.hand.sum(1, keepdims=True))
        waiting = np.where(
            needs > 0, np.where(wins & (power <= 13), 50 + power, -power), _duck(power, wins)
        )
        return np.where(urgent, np.where(wins, 100 + power, -power), waiting)


class Sharer(Style):
    """Starts from an even share, moves it by its hand's strength, and leads its side suits."""

    name = "sharer-v1"

    def tricks(self, view: View, trumps: Bools) -> Floats:
        points = RANK / 26 + 0.45 * trumps + (CARD == WIZARD)
        usual = (points * view.rules.deck).sum(1) / view.rules.deck_size * view.hand_size
        return view.hand_size / view.rules.players + (view.hand * points).sum(1) - usual

    def likes(self, view: View, power: Ints, wins: Bools, needs: Ints) -> Floats:
        lead = np.where((power >= 11) & (power <= 13), 50 + power, power)
        attack = np.where(
            (view.best == NO_CARD)[:, None], lead, np.where(wins, 100 + power, -power)
        )
        return np.where(needs > 0, attack, _duck(power, wins))
