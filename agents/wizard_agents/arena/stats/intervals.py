"""MOVED"""

from wizard_agents.arena.intervals import ALPHA as ALPHA
from wizard_agents.arena.intervals import POWER as POWER
from wizard_agents.arena.intervals import Estimate as Estimate
from wizard_agents.arena.intervals import deals_needed as deals_needed
from wizard_agents.arena.intervals import holm as holm
from wizard_agents.arena.intervals import mean_interval as mean_interval
from wizard_agents.arena.intervals import p_value as p_value
from wizard_agents.arena.intervals import share_interval as share_interval
from wizard_agents.arena.intervals import share_of_alpha as share_of_alpha
from wizard_agents.arena.intervals import student as student
