"""The card game Wizard: rules, batched tables, views, records and a PettingZoo environment."""

from wizard_env.aec import env
from wizard_env.cards import NO_BID, NO_CARD, NO_SEAT, NO_SUIT, UNDECIDED, Phase
from wizard_env.errors import IllegalActionError, WizardError
from wizard_env.layout import SLICES as OBSERVATION_LAYOUT
from wizard_env.rules import Rules
from wizard_env.tables import Tables
from wizard_env.view import View

__all__ = [
    "NO_BID",
    "NO_CARD",
    "NO_SEAT",
    "NO_SUIT",
    "OBSERVATION_LAYOUT",
    "UNDECIDED",
    "IllegalActionError",
    "Phase",
    "Rules",
    "Tables",
    "View",
    "WizardError",
    "env",
]
