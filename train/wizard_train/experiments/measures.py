"""What a run's performance can be measured in."""

from math import inf
from typing import NamedTuple

from wizard_train.runs.folder import NASH_CONV


class Measure(NamedTuple):
    """How a measure is written, and the lowest and highest values that it can take."""

    words: str
    style: str  # the format of its values and their differences
    bounds: tuple[float, float]
    sign: int = 1  # -1 if less is better

    @property
    def title(self) -> str:
        """Its words at the start of a line."""
        return self.words[0].upper() + self.words[1:]


OF_GAMES = {
    "margin": Measure("margin a game", "+z.1f", (-inf, inf)),
    "win_share": Measure("win share", "z.1%", (0, 1)),
}
"""The measures that come from games against each evaluation opponent."""
MEASURES = OF_GAMES | {NASH_CONV: Measure("NashConv", "z.2f", (0, inf), sign=-1)}
