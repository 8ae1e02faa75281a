"""MOVED"""

from wizard_agents.arena.suite import SHIPPED as SHIPPED
from wizard_agents.arena.suite import as_rows as as_rows
