"""MOVED"""

from wizard_agents.arena.results import Results as Results
from wizard_agents.arena.results import marked_parts as marked_parts
