"""Canonical features: a view as a network likes it. Each family of games has its own encoder.

Suits are ordered trump first and then by holding, and a card is ranked among those still in
play, so that positions which play alike look alike. Each legal action is described on its own.
Changing any value in an encoder needs a new `VERSION`, and the old one kept for old weights.
"""

from typing import Any, NamedTuple

import numpy as np

from wizard_agents.counting import where
from wizard_agents.features import anniversary, base, extreme
from wizard_env import Rules, View, WizardError
from wizard_env.support.arrays import Floats, Ints

VERSION = 1
_ENCODERS: dict[str, Any] = {"base": base, "anniversary": anniversary, "extreme": extreme}


class Sizes(NamedTuple):
    table: int
    choice: int
    optional: int  # the last table features, which single rounds under plain rules leave at zero


class Features(NamedTuple):
    """A batch of decisions. A *choice* is one legal action of one of them, in order."""

    table: Floats  # [table, feature]
    choices: Floats  # [choice, feature]
    rows: Ints  # [choice] its table
    actions: Ints  # [choice] its action number

    def flat(self, actions: int) -> Floats:
        """[table, feature] the table's, then each action's; illegal actions are all zero."""
        (count, start), width = self.table.shape, self.choices.shape[1]
        out = np.zeros((count, start + actions * width), np.float32)
        out[:, :start] = self.table
        columns = start + self.actions[:, None] * width + np.arange(width)
        out[self.rows[:, None], columns] = self.choices
        return out


def sizes(rules: Rules) -> Sizes:
    return Sizes(*_ENCODERS[rules.family].SIZES)


def check_version(version: object) -> None:
    if version != VERSION:
        raise WizardError(f"made for encoder version {version}; this release has version {VERSION}")


def encode(view: View) -> Features:
    """The features of each table and of each of its legal actions, as float32."""
    rows, actions = where(view.legal)
    blocks, choices = _ENCODERS[view.rules.family].encode(view, rows, actions)
    return Features(np.concatenate(blocks, axis=1, dtype=np.float32), choices, rows, actions)
