"""MOVED"""

from wizard_env.text.narration import advance as advance
from wizard_env.text.narration import deed as deed
from wizard_env.text.narration import ends_trick as ends_trick
from wizard_env.text.narration import last_trick as last_trick
