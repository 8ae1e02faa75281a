"""MOVED"""

from wizard_agents.arena import ratings as ratings
