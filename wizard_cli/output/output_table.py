"""MOVED"""

from wizard_cli.reporting.tables import OutputTable as OutputTable
