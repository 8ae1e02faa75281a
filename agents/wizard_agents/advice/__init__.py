"""What each action of a position is worth, and what the decisions of a game gave away."""

from wizard_agents.advice.action_values import advise
from wizard_agents.advice.positions import position
from wizard_agents.advice.regrets import bid_regret, regret

__all__ = ["advise", "bid_regret", "position", "regret"]
