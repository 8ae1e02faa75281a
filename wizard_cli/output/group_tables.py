"""MOVED"""

from wizard_cli.reporting.training import groups as groups
