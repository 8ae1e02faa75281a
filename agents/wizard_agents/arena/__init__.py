"""Matches and tournaments on duplicate deals, and their statistics."""

from wizard_agents.arena.contests import match, tournament
from wizard_agents.arena.results import Results

__all__ = ["Results", "match", "tournament"]
