"""MOVED"""

from wizard_cli.commands.report import write_comparison as write_comparison
from wizard_cli.commands.report import write_report as write_report
