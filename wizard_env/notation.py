"""MOVED"""

from wizard_env.names.notation import COLOUR_OF as COLOUR_OF
from wizard_env.names.notation import Notation as Notation
from wizard_env.names.notation import american_kind as american_kind
from wizard_env.names.notation import in_colours as in_colours
from wizard_env.names.notation import is_half_american as is_half_american
