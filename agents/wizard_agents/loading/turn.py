"""One table of a view in plain Python values, for bots written as a function."""

from functools import cached_property

import numpy as np

from wizard_env import NO_BID, Phase, Rules, View
from wizard_env.render.text import Trick, tricks_of

_PHASES = [phase.name.lower() for phase in Phase]


class Turn:
    """What a bot written as a plain function is told when it must act.

    Cards and actions are names, such as "R13", "W" and "bid 2". Lists "by seat" are indexed by the
    table's seat numbers, from 0. The editions add phases and fields; see their pages in the manual.

    Args:
        view: A batch of views.
        row: The table in `view` to describe.
        noise: That table's random number in [0, 1), which seeds `rng`.

    Attributes:
        rules: The `Rules` of the game.
        players: The number of seats.
        phase: What is asked for: "trump", "bid" or "play".
        legal: The names of the legal actions. The bot returns one of them.
        seat: The bot's own seat.
        dealer: The dealer's seat.
        round: The round's number, from 1.
        hand_size: The cards that each seat was dealt in this round.
        turned: The card that was turned up for trump, or None.
        trump: The trump suit's letter, or None if there is none or it is not yet named.
        bids: By seat, the bid, or None if it is not yet made or is hidden.
        tricks: By seat, the tricks taken in this round.
        scores: By seat, the points from the finished rounds.
        hand: The bot's cards. It is empty while the clairvoyance rule hides its card.
        shown: By seat, the card that the clairvoyance rule shows, or None.
        trick: The `(seat, card)` pairs of the current trick, in the order played.
        played: This round's earlier tricks, each in the form of `trick`.
    """

    def __init__(self, view: View, row: int, noise: float) -> None:
        self._noise, names = noise, view.rules.vocabulary
        self.rules: Rules = view.rules
        self.players: int = view.rules.players
        self.phase: str = _PHASES[view.phase[row]]
        self.legal: list[str] = names.legal_names(view.legal[row])
        self.seat: int = int(view.seat[row])
        self.dealer: int = int(view.dealer[row])
        self.round: int = int(view.round[row])
        self.hand_size: int = int(view.hand_size[row])
        self.turned: str | None = names.card_name(view.turned[row])
        self.trump: str | None = names.suits.letter(view.trump[row])
        self.bids: list[int | None] = [None if b == NO_BID else b for b in view.bids[row].tolist()]
        self.tricks: list[int] = view.tricks[row].tolist()
        self.scores: list[int] = view.scores[row].tolist()
        self.hand: list[str] = names.card_names(view.hand[row])
        self.shown: list[str | None] = list(map(names.card_name, view.shown[row].tolist()))
        self.played: list[Trick]
        self.trick: Trick
        self.played, self.trick = tricks_of(view, row)
        vars(self).update(view.details(row))

    @cached_property
    def rng(self) -> np.random.Generator:
        """A numpy generator seeded for this decision. Draw from it, so that games repeat."""
        return np.random.default_rng(int(self._noise * 2**53))

    def __repr__(self) -> str:
        shown = (f"{k}={v!r}" for k, v in vars(self).items() if k not in ("_noise", "rng"))
        return f"Turn({', '.join(shown)})"
