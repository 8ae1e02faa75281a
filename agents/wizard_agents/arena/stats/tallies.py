"""MOVED"""

from wizard_agents.arena.tallies import GAME_SUMS as GAME_SUMS
from wizard_agents.arena.tallies import OF_GAMES as OF_GAMES
from wizard_agents.arena.tallies import columns_of as columns_of
from wizard_agents.arena.tallies import estimates as estimates
from wizard_agents.arena.tallies import seats_of as seats_of
from wizard_agents.arena.tallies import total as total
