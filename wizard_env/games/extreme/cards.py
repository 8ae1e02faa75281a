"""MOVED"""

from wizard_env.games.extreme.game import ACTIONS as ACTIONS
from wizard_env.games.extreme.game import BLACK as BLACK
from wizard_env.games.extreme.game import BLACK_WIZARD as BLACK_WIZARD
from wizard_env.games.extreme.game import CARDS as CARDS
from wizard_env.games.extreme.game import DONE as DONE
from wizard_env.games.extreme.game import FIRST_RETURN as FIRST_RETURN
from wizard_env.games.extreme.game import FIRST_SEAL as FIRST_SEAL
from wizard_env.games.extreme.game import MAX_PLAYERS as MAX_PLAYERS
from wizard_env.games.extreme.game import RANKS as RANKS
from wizard_env.games.extreme.game import RED as RED
from wizard_env.games.extreme.game import SEALS as SEALS
from wizard_env.games.extreme.game import SUITS as SUITS
from wizard_env.games.extreme.game import SUPPLY as SUPPLY
from wizard_env.games.extreme.game import VOCABULARY as VOCABULARY
from wizard_env.games.extreme.game import WHITE as WHITE
