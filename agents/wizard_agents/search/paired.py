"""MOVED"""

from wizard_agents.search.agents import PairedSearch as PairedSearch
