"""MOVED"""

from wizard_env.games.anniversary.game import ACTIONS as ACTIONS
from wizard_env.games.anniversary.game import AS_WIZARD as AS_WIZARD
from wizard_env.games.anniversary.game import BID_DOWN as BID_DOWN
from wizard_env.games.anniversary.game import BID_UP as BID_UP
from wizard_env.games.anniversary.game import BOMB as BOMB
from wizard_env.games.anniversary.game import CARDS as CARDS
from wizard_env.games.anniversary.game import CLOUD as CLOUD
from wizard_env.games.anniversary.game import DRAGON as DRAGON
from wizard_env.games.anniversary.game import EDITIONS as EDITIONS
from wizard_env.games.anniversary.game import FAIRY as FAIRY
from wizard_env.games.anniversary.game import FIRST_AS as FIRST_AS
from wizard_env.games.anniversary.game import FIRST_BID as FIRST_BID
from wizard_env.games.anniversary.game import FIRST_TRUMP as FIRST_TRUMP
from wizard_env.games.anniversary.game import JUGGLER as JUGGLER
from wizard_env.games.anniversary.game import MOST_REPEATS as MOST_REPEATS
from wizard_env.games.anniversary.game import NO_TRUMP as NO_TRUMP
from wizard_env.games.anniversary.game import SHAPESHIFTER as SHAPESHIFTER
from wizard_env.games.anniversary.game import SPECIALS as SPECIALS
from wizard_env.games.anniversary.game import VAMPIRE as VAMPIRE
from wizard_env.games.anniversary.game import VOCABULARY as VOCABULARY
from wizard_env.games.anniversary.game import WEREWOLF as WEREWOLF
from wizard_env.games.anniversary.game import WITCH as WITCH
