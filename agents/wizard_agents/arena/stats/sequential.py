"""MOVED"""

from wizard_agents.arena.intervals import confidence_sequence as confidence_sequence
from wizard_agents.arena.intervals import verdict as verdict
