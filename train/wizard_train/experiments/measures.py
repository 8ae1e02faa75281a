"""What a run's performance can be measured in."""

from math import inf
from typing import NamedTuple


class Measure(NamedTuple):
    """How a measure is written, and the lowest and highest values that it can take."""

    words: str
    style: str  # the format of its values and their differences
    bounds: tuple[float, float]


MEASURES = {
    "margin": Measure("margin a game", "+z.1f", (-inf, inf)),
    "win_share": Measure("win share", "z.1%", (0, 1)),
}
