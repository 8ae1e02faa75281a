"""MOVED"""

from wizard_agents.hosting.errors import explain as explain
from wizard_agents.hosting.errors import place as place
