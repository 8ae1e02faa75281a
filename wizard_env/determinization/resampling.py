"""MOVED"""

from wizard_env.determinization import Bidder as Bidder
from wizard_env.determinization import deal_worlds as deal_worlds
from wizard_env.determinization import resample as resample
from wizard_env.determinization import retrace as retrace
