"""Matches, tournaments and comparisons on duplicate deals, and their statistics."""

from wizard_agents.arena.comparing import compare
from wizard_agents.arena.conditions import Conditions, across
from wizard_agents.arena.contests import match, tournament
from wizard_agents.arena.rankings import leaderboard
from wizard_agents.arena.stats.comparison import SequentialResults
from wizard_agents.arena.stats.results import Results
from wizard_agents.arena.suite import benchmark

__all__ = [
    "Conditions",
    "Results",
    "SequentialResults",
    "across",
    "benchmark",
    "compare",
    "leaderboard",
    "match",
    "tournament",
]
