"""The canonical features: a view as numbers for a network.

Positions that play alike are made to look alike. Suits are sorted, trump first and then by what
the seat holds, and a suit's index in that order is its *place*. A card is ranked among the cards
of its suit that are still in play. Each legal action is described on its own. Counts are divided
by constants that bring them to about 1. Version 2 adds the groups in `clues` and `standings`.

Trained weights depend on every value, and name their version. So a released version never changes:
add a new one beside it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wizard_agents.counting.base import where
from wizard_agents.features import anniversary, base, extreme
from wizard_agents.features.layout import Encoder
from wizard_env import Rules, View, WizardError, cards, games
from wizard_env.games.extreme.game import RANKS as EXTREME_RANKS
from wizard_env.support.arrays import Floats, Ints

VERSIONS = 1, 2


class _Game(NamedTuple):
    encoder: Callable[[int], Encoder]  # by version
    suit_order: Callable[[View], Ints]
    ranks: int  # the card numbers that each suit takes up


_GAMES = {
    games.BASE.name: _Game(base.encoder, base.sorted_suits, cards.RANKS),
    games.ANNIVERSARY.name: _Game(anniversary.encoder, anniversary.sorted_suits, cards.RANKS),
    games.EXTREME.name: _Game(extreme.encoder, extreme.sorted_suits, EXTREME_RANKS),
}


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


def encode(view: View, version: int = 1) -> Features:
    """Computes the canonical features, which the built-in networks read.

    Args:
        view: What the seat to act knows at each table of a batch, in any game.
        version: The version of the features.

    Returns:
        The features of each table and of each of its legal actions.
    """
    rows, actions = where(view.legal)
    return Features(*_encoder(view.rules, version).encode(view, rows, actions), rows, actions)


def sizes(rules: Rules, version: int = 1) -> Sizes:
    """The numbers of features that `encode` gives for a game under `rules`."""
    encoder = _encoder(rules, version)
    return Sizes(encoder.table.size, encoder.choice.size, encoder.optional)


def fields(rules: Rules, version: int = 1) -> FieldSlices:
    """The name and the columns of each field that `encode` gives for a game under `rules`."""
    encoder = _encoder(rules, version)
    return FieldSlices(encoder.table.slices(), encoder.choice.slices())


def suit_order(view: View) -> Ints:
    """[table, place] the suit at each place: trump first, and then by what the seat holds.

    Whatever is set beside the features, such as a target to predict, must be in this order too.
    Otherwise two positions with equal features would have different targets.
    """
    return _GAMES[view.rules.spec.name].suit_order(view)


def card_order(view: View) -> Ints:
    """[table, position] the card at each position of the features' field `hand`.

    The suits are in `suit_order`. Each has the cards that the seat holds or has not seen, from the
    highest down, and then its other cards. Cards without a suit follow, at their own numbers.
    """
    suits = suit_order(view)[:, :, None]
    ranks = _GAMES[view.rules.spec.name].ranks
    downwards = suits * ranks + np.arange(ranks)[::-1]  # [table, place, rank]
    tables = np.arange(len(view))[:, None, None]
    is_gone = (view.hand + view.unseen)[tables, downwards] == 0
    suited = np.take_along_axis(downwards, is_gone.argsort(2, kind="stable"), 2)
    order = np.tile(np.arange(view.hand.shape[1]), (len(view), 1))
    order[:, : suits.shape[1] * ranks] = suited.reshape(len(view), suits.shape[1] * ranks)
    return order


def check_version(version: object) -> None:
    """Raises `WizardError` unless this release has the canonical features of that version."""
    if type(version) is not int or version not in VERSIONS:
        known = " and ".join(map(str, VERSIONS))
        raise WizardError(f"made for encoder version {version}; this release has version {known}")


def _encoder(rules: Rules, version: int) -> Encoder:
    check_version(version)
    return _GAMES[rules.spec.name].encoder(version)
