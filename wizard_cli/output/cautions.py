"""MOVED"""

from wizard_cli.reporting.contests import about_answers as about_answers
from wizard_cli.reporting.contests import cautions as about  # noqa: F401
