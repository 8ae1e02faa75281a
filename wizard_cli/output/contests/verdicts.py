"""MOVED"""

from wizard_cli.reporting.contests import answer as answer
from wizard_cli.reporting.contests import how_to_grow as how_to_grow
from wizard_cli.reporting.contests import points as points
from wizard_cli.reporting.contests import verdict as verdict
