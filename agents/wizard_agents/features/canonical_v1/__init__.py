"""The canonical features, version 1. Trained weights depend on them, so no value may change.

Positions that play alike are made to look alike. Suits are sorted, trump first and then by what
the seat holds, and a suit's index in that order is its *place*. A card is ranked among the cards
of its suit that are still in play. Each legal action is described on its own. Counts are divided
by constants that bring them to about 1.
"""

from wizard_agents.features.canonical_v1 import anniversary, base, extreme
from wizard_env import games

ENCODERS = {
    games.BASE.name: base.ENCODER,
    games.ANNIVERSARY.name: anniversary.ENCODER,
    games.EXTREME.name: extreme.ENCODER,
}
