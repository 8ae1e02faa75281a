"""MOVED"""

from wizard_cli.reporting.terminal import attempt as attempt
