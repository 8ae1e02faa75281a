"""MOVED"""

from wizard_agents.arena.intervals import MIN_DEALS as MIN_DEALS
from wizard_agents.arena.schedule import Schedule as Schedule
