"""MOVED"""

from wizard_cli.reporting.decisions import gains as gains
from wizard_cli.reporting.decisions import situations as situations
