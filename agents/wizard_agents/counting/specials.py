"""MOVED"""

from wizard_agents.counting.editions import STAND_IN as STAND_IN
from wizard_agents.counting.editions import SpecialCount as SpecialCount
