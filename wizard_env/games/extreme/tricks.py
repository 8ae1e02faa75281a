"""MOVED"""

from wizard_env.games.extreme.game import TRICKS as TRICKS
from wizard_env.games.extreme.game import fitting as fitting
