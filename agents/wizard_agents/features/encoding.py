"""The registry of encoders, and the functions that ask the right one for a game."""

from typing import NamedTuple

import numpy as np

from wizard_agents.counting.arrays import where
from wizard_agents.features import canonical_v1, canonical_v2
from wizard_agents.features.layout import Encoder
from wizard_env import Rules, View, WizardError
from wizard_env.support.arrays import Floats, Ints

VERSION = 1
"""The version of the canonical features that is used unless another is asked for."""

# By version, and then by game. Trained weights depend on every value of their encoder, and name
# its version. So a released encoder never changes: add a new version beside it.
CANONICAL: dict[int, dict[str, Encoder]] = {1: canonical_v1.ENCODERS, 2: canonical_v2.ENCODERS}
VERSIONS = tuple(CANONICAL)


class Sizes(NamedTuple):
    """How many features a game has."""

    table: int
    """The features of a decision as a whole."""
    choice: int
    """The features of one legal action."""
    optional: int
    """How many of the last table features are zero in a single round under the plain rules."""


class FieldSlices(NamedTuple):
    """Where each named field lies among a game's features."""

    table: dict[str, slice]
    """Each field's columns in `Features.table`, in order."""
    choice: dict[str, slice]
    """Each field's columns in `Features.choices`, in order."""


class Features(NamedTuple):
    """The features of a batch of decisions, one at each table.

    A *choice* is one legal action at one table. Choices are sorted by table and then by action.
    `wizard_agents.features.fields` names the columns.

    Attributes:
        table: [table, feature] float32 values that describe each decision as a whole.
        choices: [choice, feature] float32 values that describe each legal action.
        rows: [choice] the table that each choice belongs to.
        actions: [choice] each choice's action number.
    """

    table: Floats
    choices: Floats
    rows: Ints
    actions: Ints

    def flat(self, actions: int) -> Floats:
        """The features as one vector of fixed length for each table.

        Args:
            actions: How many actions the game has, legal or not.

        Returns:
            [table, feature] the table's features, then those of every action in order. An
            illegal action's are all zero.
        """
        (count, start), width = self.table.shape, self.choices.shape[1]
        out = np.zeros((count, start + actions * width), np.float32)
        out[:, :start] = self.table
        columns = start + self.actions[:, None] * width + np.arange(width)
        out[self.rows[:, None], columns] = self.choices
        return out


def encode(view: View, version: int = VERSION) -> Features:
    """Computes the canonical features, which the built-in networks read.

    Args:
        view: What the seat to act knows at each table of a batch, in any game.
        version: The version of the features.

    Returns:
        The features of each table and of each of its legal actions.
    """
    rows, actions = where(view.legal)
    return Features(*_encoder(view.rules, version).encode(view, rows, actions), rows, actions)


def sizes(rules: Rules, version: int = VERSION) -> Sizes:
    """The numbers of features that `encode` gives for a game under `rules`."""
    encoder = _encoder(rules, version)
    return Sizes(encoder.table.size, encoder.choice.size, encoder.optional)


def fields(rules: Rules, version: int = VERSION) -> FieldSlices:
    """The name and the columns of each field that `encode` gives for a game under `rules`."""
    encoder = _encoder(rules, version)
    return FieldSlices(encoder.table.slices(), encoder.choice.slices())


def check_version(version: object) -> None:
    """Raises `WizardError` unless this release has the canonical features of that version."""
    if type(version) is not int or version not in CANONICAL:
        known = " and ".join(map(str, CANONICAL))
        raise WizardError(f"made for encoder version {version}; this release has version {known}")


def _encoder(rules: Rules, version: int) -> Encoder:
    check_version(version)
    return CANONICAL[version][rules.spec.name]
