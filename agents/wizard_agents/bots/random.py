"""MOVED"""

from wizard_agents.bots.simple import RandomBot as RandomBot
