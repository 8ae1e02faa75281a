"""MOVED"""

from wizard_agents.bots.simple import Counter as Counter
from wizard_agents.bots.simple import Hoarder as Hoarder
from wizard_agents.bots.simple import Sharer as Sharer
