"""MOVED"""

from wizard_cli.reporting.contests import short_names as short_names
