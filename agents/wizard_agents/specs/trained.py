"""MOVED"""

from wizard_agents.specs.loading import WEIGHTS_FILE as WEIGHTS_FILE
from wizard_agents.specs.loading import weights_path as weights_path
