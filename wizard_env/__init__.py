"""The card game Wizard: rules, batched tables, views, records and a PettingZoo environment."""

from wizard_env import cards, games  # noqa: F401 (importing the games registers them)
from wizard_env.adapters import env
from wizard_env.cards import NO_BID, NO_CARD, NO_SEAT, NO_SUIT, UNDECIDED, Phase
from wizard_env.determinization import resample
from wizard_env.records.arrays import to_arrays
from wizard_env.records.files import load_records, save_records
from wizard_env.records.values import Record, record
from wizard_env.rules import Rules
from wizard_env.support.errors import IllegalActionError, WizardError
from wizard_env.tables import Tables
from wizard_env.view import View, observation_layout

OBSERVATION_LAYOUT = observation_layout(Rules())
"""Each field's slice in an observation of the base game."""

__all__ = [
    "NO_BID",
    "NO_CARD",
    "NO_SEAT",
    "NO_SUIT",
    "OBSERVATION_LAYOUT",
    "UNDECIDED",
    "IllegalActionError",
    "Phase",
    "Record",
    "Rules",
    "Tables",
    "View",
    "WizardError",
    "cards",
    "env",
    "load_records",
    "observation_layout",
    "record",
    "resample",
    "save_records",
    "to_arrays",
]
