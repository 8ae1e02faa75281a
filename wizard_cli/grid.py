"""MOVED"""

from wizard_cli.commands.options import read_grid as read_grid
