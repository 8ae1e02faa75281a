"""MOVED"""

from wizard_env.games.extreme.game import points as points
from wizard_env.games.extreme.game import seal_costs as seal_costs
