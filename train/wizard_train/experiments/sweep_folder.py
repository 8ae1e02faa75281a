"""MOVED"""

from wizard_train.experiments.sweeping import Sweep as Sweep
from wizard_train.runs.folder import is_sweep as is_sweep
