"""One table of a view in plain Python values, for bots written as a function."""

from functools import cached_property

import numpy as np

from wizard_env import NO_BID, Phase, Rules, View
from wizard_env.render.text import Trick, tricks_of

_PHASES = [phase.name.lower() for phase in Phase]


class Turn:
    """What a plain function is told. Lists "by seat" are indexed by the table's seat numbers."""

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
        """Seeded for this decision, so that a game can be played again."""
        return np.random.default_rng(int(self._noise * 2**53))

    def __repr__(self) -> str:
        shown = (f"{k}={v!r}" for k, v in vars(self).items() if k not in ("_noise", "rng"))
        return f"Turn({', '.join(shown)})"
