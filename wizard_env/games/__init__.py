"""The games, and the registry of their specs.

In each folder, `__init__.py` says what the rule options mean, `game.py` has the cards and how they
are played, `observation.py` what a seat sees, and `guide.py` the game in words.
"""

from wizard_env.games.anniversary import AnniversarySpec
from wizard_env.games.base import BaseSpec
from wizard_env.games.extreme import ExtremeSpec
from wizard_env.rules import GAMES

__all__ = ["ANNIVERSARY", "BASE", "EXTREME", "GAMES"]

BASE, ANNIVERSARY, EXTREME = BaseSpec(), AnniversarySpec(), ExtremeSpec()
# The base game comes first, because it is played unless the rules ask for a later one.
GAMES.update({game.name: game for game in (BASE, ANNIVERSARY, EXTREME)})
