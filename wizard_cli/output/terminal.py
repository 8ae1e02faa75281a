"""MOVED"""

from wizard_cli.reporting.terminal import command_line as command_line
from wizard_cli.reporting.terminal import printable as printable
from wizard_cli.reporting.terminal import progress as progress
from wizard_cli.reporting.terminal import rule_flags as rule_flags
from wizard_cli.reporting.terminal import say as say
from wizard_cli.reporting.terminal import showing_logs as showing_logs
