"""MOVED"""

from wizard_env.engine.observation import Field as Field
from wizard_env.engine.observation import Layout as Layout
