"""MOVED"""

from wizard_env.text import narration as narration
from wizard_env.text import views as text  # noqa: F401
