"""What each action of a position is worth, and what the decisions of a game gave away."""

from wizard_agents.advice.estimates import advise, bid_regret, regret
from wizard_agents.advice.positions import position

__all__ = ["advise", "bid_regret", "position", "regret"]
