"""Experiments: training a grid of settings over seeds, and comparing groups of seeds."""

from wizard_train.experiments.comparison import Comparison
from wizard_train.experiments.sweeping import Sweep, resume_sweep, sweep

__all__ = ["Comparison", "Sweep", "resume_sweep", "sweep"]
