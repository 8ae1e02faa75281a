"""MOVED"""

from wizard_agents.advice.estimates import NoChoiceError as NoChoiceError
from wizard_agents.advice.estimates import gains_over as gains_over
