"""What each action of a position is worth, and what the decisions of a game gave away."""

from wizard_agents.advice.advising import advise
from wizard_agents.advice.judged import values
from wizard_agents.advice.positions import position
from wizard_agents.advice.rating import Rating, rate, rate_games
from wizard_agents.advice.regrets import bid_regret, regret
from wizard_agents.advice.whereabouts import belief_skill, beliefs

__all__ = [
    "Rating",
    "advise",
    "belief_skill",
    "beliefs",
    "bid_regret",
    "position",
    "rate",
    "rate_games",
    "regret",
    "values",
]
