"""MOVED"""

from wizard_agents.hosting.errors import shortened as shortened
