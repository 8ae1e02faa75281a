"""MOVED"""

from wizard_agents.counting.base import Seats as Seats
from wizard_agents.counting.base import pick as pick
from wizard_agents.counting.base import where as where
