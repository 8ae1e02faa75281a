"""MOVED"""

from wizard_agents.bots.simple import RuleBot as RuleBot
