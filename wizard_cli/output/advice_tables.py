"""MOVED"""

from wizard_cli.reporting.decisions import advice as advice
from wizard_cli.reporting.decisions import recommendation as recommendation
from wizard_cli.reporting.decisions import regret_by_entrant as regret_by_entrant
from wizard_cli.reporting.decisions import regret_by_seat as regret_by_seat
from wizard_cli.reporting.decisions import worst as worst
from wizard_cli.reporting.decisions import worst_bids as worst_bids
