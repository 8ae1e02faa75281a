"""MOVED"""

from wizard_cli.commands.report import refresh_reports as refresh_reports
