"""Matches and tournaments on duplicate deals, and their statistics."""

from wizard_agents.arena.contests import match, tournament
from wizard_agents.arena.stats.results import Results
from wizard_agents.arena.suite import benchmark

__all__ = ["Results", "benchmark", "match", "tournament"]
