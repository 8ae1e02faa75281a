"""MOVED"""

from wizard_agents.neural.fast.loops import sample as sample
