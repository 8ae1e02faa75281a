"""MOVED"""

from wizard_agents.arena.results import SequentialResults as SequentialResults
from wizard_agents.arena.results import open_results as open_results
