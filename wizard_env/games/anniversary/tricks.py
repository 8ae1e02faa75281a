"""MOVED"""

from wizard_env.games.anniversary.game import AS_WIZARD as AS_WIZARD
from wizard_env.games.anniversary.game import CARD_OF as CARD_OF
from wizard_env.games.anniversary.game import DECLARATIONS as DECLARATIONS
from wizard_env.games.anniversary.game import MEANING_NAMES as MEANING_NAMES
from wizard_env.games.anniversary.game import NEEDS_DECLARING as NEEDS_DECLARING
from wizard_env.games.anniversary.game import SHAPESHIFTER as SHAPESHIFTER
from wizard_env.games.anniversary.game import TRICKS as TRICKS
from wizard_env.games.anniversary.game import top_turn as top_turn
