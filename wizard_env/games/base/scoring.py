"""MOVED"""

from wizard_env.games.base.game import points as points
