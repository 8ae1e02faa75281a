"""The card game Wizard: rules, batched tables, views, records and a PettingZoo environment."""

from wizard_env.aec import env
from wizard_env.cards import NO_BID, NO_CARD, NO_SEAT, NO_SUIT, UNDECIDED, Phase
from wizard_env.errors import IllegalActionError, WizardError
from wizard_env.families import observation_layout
from wizard_env.offline import to_arrays
from wizard_env.record_files import load_records, save_records
from wizard_env.records import Record, record
from wizard_env.rules import Rules
from wizard_env.tables import Tables
from wizard_env.view import View
from wizard_env.worlds import resample

OBSERVATION_LAYOUT = observation_layout(Rules())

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
    "env",
    "load_records",
    "observation_layout",
    "record",
    "resample",
    "save_records",
    "to_arrays",
]
