"""MOVED"""

from wizard_env.text.narration import narrate as narrate
