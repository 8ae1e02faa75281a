"""MOVED"""

from wizard_cli.reporting.overviews import answers as answers
from wizard_cli.reporting.overviews import benchmark as benchmark
from wizard_cli.reporting.overviews import conditions as conditions
from wizard_cli.reporting.overviews import leaderboard as leaderboard
