"""MOVED"""

from wizard_cli.reporting.contests import bidding as bidding
from wizard_cli.reporting.contests import describe as describe
from wizard_cli.reporting.contests import head_to_head as head_to_head
from wizard_cli.reporting.contests import pairings as pairings
from wizard_cli.reporting.contests import standings as standings
from wizard_cli.reporting.training import gain as gain
