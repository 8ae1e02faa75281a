"""MOVED"""

from wizard_agents.bots.simple import BIDS as BIDS
