"""MOVED"""

from wizard_agents.arena.ratings import RESAMPLES as RESAMPLES
from wizard_agents.arena.ratings import ratings as ratings
