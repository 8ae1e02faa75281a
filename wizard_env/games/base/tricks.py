"""MOVED"""

from wizard_env.games.base.game import FACES as FACES
from wizard_env.games.base.game import FOLLOW_AFTER as FOLLOW_AFTER
from wizard_env.games.base.game import TAKES_LEAD as TAKES_LEAD
from wizard_env.games.base.game import TRICKS as TRICKS
from wizard_env.games.base.game import overtakes as overtakes
