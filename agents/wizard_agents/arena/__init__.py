"""Matches, tournaments and comparisons on duplicate deals, and their statistics."""

from wizard_agents.arena.conditions import Conditions, across
from wizard_agents.arena.playing import compare, match, tournament
from wizard_agents.arena.results import Results, SequentialResults
from wizard_agents.arena.suite import benchmark, leaderboard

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
