"""MOVED"""

from wizard_agents.arena.chunks import ROLES as ROLES
from wizard_agents.arena.chunks import TRUMPS as TRUMPS
