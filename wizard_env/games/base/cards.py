"""MOVED"""

from wizard_env.games.base.game import SYNONYMS as SYNONYMS
from wizard_env.games.base.game import VOCABULARY as VOCABULARY
