"""MOVED"""

from wizard_agents.features.standings import win_prob_gains as win_prob_gains
from wizard_agents.features.standings import win_probs as win_probs
