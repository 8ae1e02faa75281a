"""The games, each in a folder with the same files, and the registry of their specs."""

from wizard_env.games.anniversary.spec import SPEC as ANNIVERSARY
from wizard_env.games.base.spec import SPEC as BASE
from wizard_env.games.extreme.spec import SPEC as EXTREME
from wizard_env.spec import GAMES

__all__ = ["ANNIVERSARY", "BASE", "EXTREME", "GAMES"]

# The base game comes first, because it is played unless the rules ask for a later one.
GAMES.update({game.name: game for game in (BASE, ANNIVERSARY, EXTREME)})
