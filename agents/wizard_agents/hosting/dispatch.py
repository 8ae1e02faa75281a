"""MOVED"""

from wizard_agents.hosting.agent import _WARM_UP as _WORTH_SAVING  # noqa: F401
