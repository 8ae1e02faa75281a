"""What each action of a position is worth, and what the decisions of a game gave away."""

from wizard_agents.advice.positions import position
from wizard_agents.advice.regrets import bid_regret, regret
from wizard_agents.advice.worth import advise

__all__ = ["advise", "bid_regret", "position", "regret"]
