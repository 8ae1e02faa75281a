"""MOVED"""

from wizard_agents.counting.editions import SealCount as SealCount
