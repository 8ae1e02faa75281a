"""The canonical features, version 2. Trained weights depend on them, so no value may change.

They are those of version 1, and two further groups: the clues that this round's cards give about
the other hands, and what the score sheet shows of each player. Extreme adds only the standings.
"""

from wizard_agents.features.canonical_v2 import base, extreme
from wizard_env import games

ENCODERS = {
    games.BASE.name: base.ENCODER,
    games.ANNIVERSARY.name: base.WITH_SPECIAL_CARDS,
    games.EXTREME.name: extreme.ENCODER,
}
