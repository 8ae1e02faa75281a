"""Three naive styles that no shipped config trains against, to test how far an agent carries.

They share no code with `rule` or `naive`, and each is about as strong as `rule`.
"""

from abc import abstractmethod

import numpy as np

from wizard_agents.agent import Chooser
from wizard_env import NO_CARD, NO_SUIT, Phase, Rules, View, games
from wizard_env.cards import CARDS, FIRST_BID, FIRST_TRUMP, JESTER, RANK_OF, SUIT_OF, WIZARD
from wizard_env.games.base.tricks import overtakes
from wizard_env.rules import require_game
from wizard_env.support.arrays import Bools, Floats, Ints

RANK, SUIT, CARD = RANK_OF[:CARDS], SUIT_OF[:CARDS], np.arange(CARDS)


class Style(Chooser):
    """Bids the legal number nearest to `tricks`, and plays the legal card that it likes best."""

    _interchangeable = True

    @abstractmethod
    def tricks(self, view: View, trumps: Bools) -> Floats:
        """[table] the tricks that it expects, given which `[table, card]` are `trumps`."""

    @abstractmethod
    def likes(self, view: View, power: Ints, wins: Bools, needs: Ints) -> Floats:
        """[table, card] from each card's `power` and whether it `wins` so far."""

    def check(self, rules: Rules) -> None:
        require_game(rules, [games.BASE.name], self.name)

    def choose(self, view: View, noise: Floats) -> Ints:
        self.check(view.rules)
        trumps = (view.trump[:, None] == SUIT) & (SUIT != NO_SUIT)
        liking = np.zeros(view.legal.shape)
        if (view.phase != Phase.PLAY).any():
            bids = np.arange(FIRST_TRUMP - FIRST_BID)
            liking[:, FIRST_BID:FIRST_TRUMP] = -np.abs(bids - self.tricks(view, trumps)[:, None])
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
