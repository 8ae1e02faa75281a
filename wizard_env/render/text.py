"""MOVED"""

from wizard_env.text.views import Trick as Trick
from wizard_env.text.views import decision as decision
from wizard_env.text.views import describe as describe
from wizard_env.text.views import heading as heading
from wizard_env.text.views import own_cards as own_cards
from wizard_env.text.views import prompt as prompt
from wizard_env.text.views import seat_names as seat_names
from wizard_env.text.views import status as status
from wizard_env.text.views import task as task
from wizard_env.text.views import tricks_of as tricks_of
from wizard_env.text.views import trump as trump
