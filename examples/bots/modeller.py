"""A bot with a memory, which learns during a game how hard each opponent fights for tricks.

wizard match examples/bots/modeller.py:Modeller "naive(shift=1)"
"""

from collections import defaultdict
from statistics import mean

from wizard_agents import Player, Turn


class Modeller(Player):
    """Bids its hand's value, less the tricks that opponents who overbid will fight it for.

    Args:
        weight: How much what it has learnt counts. With 0, its memory has no effect.
    """

    def __init__(self, weight: float = 0.2) -> None:
        self.weight = weight
        self.overbid = defaultdict[int, list[float]](list)  # by seat, one entry for each round

    def round_over(self, turn: Turn) -> None:
        for seat, bid in enumerate(turn.bids):
            if seat != turn.seat and bid is not None:
                self.overbid[seat].append(bid - turn.hand_size / turn.players)

    def act(self, turn: Turn) -> str:
        if turn.phase == "bid":
            wanted = self.expected_tricks(turn)
            return min(turn.legal, key=lambda bid: abs(int(bid.split()[1]) - wanted))
        if turn.phase == "play":
            needs_tricks = turn.tricks[turn.seat] != turn.bids[turn.seat]
            return (max if needs_tricks else min)(turn.legal, key=lambda c: strength(c, turn.trump))
        return turn.legal[0]

    def expected_tricks(self, turn: Turn) -> float:
        value = sum(strength(card, turn.trump) for card in turn.hand)
        greed = sum(max(mean(rounds), 0) for rounds in self.overbid.values())
        return value - self.weight * greed


def strength(card: str, trump: str | None) -> float:
    """A rough probability that the card takes a trick."""
    if not card[1:].isdigit():
        return float(card == "W")
    rank = int(card[1:]) / 13
    return 0.2 + 0.6 * rank if card[0] == trump else 0.4 * rank**4
