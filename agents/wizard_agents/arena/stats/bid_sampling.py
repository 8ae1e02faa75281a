"""MOVED"""

from wizard_agents.arena.results import sample_bids as sample_bids
