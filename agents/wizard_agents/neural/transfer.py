"""MOVED"""

from wizard_agents.neural.runtime import Packing as Packing
from wizard_agents.neural.runtime import fetch as fetch
from wizard_agents.neural.runtime import send as send
