"""What a network is given: features, and whatever else of a view it asks for by name.

Every input is computed from a view, so none can hold a hidden card. Seats are numbered clockwise
from the one that decides, which is 0. Trained weights depend on these values, so a changed input
needs a new name.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np

from wizard_agents.counting.base import Seats, where
from wizard_agents.features import Features, Sizes, card_order, encode, sizes, suit_order
from wizard_env import NO_BID, NO_CARD, Rules, Tables, View, WizardError
from wizard_env.cards import MAX_PLAYERS
from wizard_env.support.arrays import Array, Ints
from wizard_env.support.errors import unknown

Encode: TypeAlias = Callable[[View], Any]
"""An encoder. It returns `Features`, or a dict of arrays that have a row for each table."""

FEATURES = "features"
PADDING = -1


def history(view: View) -> Ints:
    """[table, move, 2] the seat and the move of this round's bids and cards, in order.

    A card's move is its number, and a bid's follows the last card's, as in the base game's action
    numbers. Hidden bids are left out. The sequence is filled up with `PADDING`.
    """
    players, cards = view.rules.players, view.history
    bidders = (view.dealer[:, None] + 1 + np.arange(players)) % players
    bids = np.take_along_axis(view.bids, bidders, 1)
    seats = (np.hstack([bidders, view.history_seats]) - view.seat[:, None]) % players
    moves = np.hstack([len(view.rules.deck) + bids, cards])
    made = np.hstack([bids != NO_BID, cards != NO_CARD])

    sequence = np.full((len(view), MAX_PLAYERS + cards.shape[1], 2), PADDING)
    rows, columns = where(made)
    places = made.cumsum(1)[rows, columns] - 1
    sequence[rows, places, 0], sequence[rows, places, 1] = seats[made], moves[made]
    return sequence


def sheet(view: View) -> Ints:
    """[table, round, seat, 3] the bids, tricks and points of the finished rounds.

    Other rounds, and the seats that a smaller table lacks, have NO_BID, 0 and 0.
    """
    lines = np.stack([view.sheet_bids, view.sheet_tricks, view.sheet_points], axis=-1)
    padded = np.zeros((*lines.shape[:2], MAX_PLAYERS, 3), np.int16)
    padded[..., 0] = NO_BID
    padded[:, :, : view.rules.players] = Seats(view).clockwise(lines.swapaxes(1, 2)).swapaxes(1, 2)
    return padded


BUILT_IN: dict[str, Callable[[View], Array]] = {
    "observation": lambda view: view.observations,
    "history": history,
    "sheet": sheet,
    "suit_order": suit_order,
    "card_order": card_order,
}


def names_in(part: object, attribute: str, default: tuple[str, ...] = ()) -> tuple[str, ...]:
    """The names that a network or learner lists in an attribute, unless that is, say, a layer."""
    names = getattr(part, attribute, None)
    if isinstance(names, str):
        return (names,)
    is_list = isinstance(names, tuple | list | set) and all(isinstance(n, str) for n in names)
    return tuple(sorted(names)) if is_list and names else default


@dataclass(frozen=True)
class Inputs:
    """Computes what one network reads, and nothing else.

    Args:
        names: The inputs that the network asks for.
        encoder: The user's encoder, if any. Its "table" and "choices" replace those features, and
            its other arrays are further inputs.
        version: The version of the canonical features.
    """

    names: tuple[str, ...] = (FEATURES,)
    encoder: Encode | None = None
    version: int = 1

    @classmethod
    def of(cls, network: object, encoder: Encode | None = None, version: int = 1) -> Self:
        """The inputs that `network` lists in its attribute `inputs`; by default, the features."""
        return cls(names_in(network, "inputs", (FEATURES,)), encoder, version)

    def __call__(self, view: View) -> tuple[Features, dict[str, Array]]:
        """The features, which have no columns if they are not wanted, and the further inputs."""
        made = self._users_arrays(view)
        if FEATURES in self.names and not {"table", "choices"} <= made.keys():
            features = encode(view, self.version)
        else:
            rows, actions = where(view.legal)
            table, choices = (np.zeros((len(part), 0), np.float32) for part in (view, rows))
            features = Features(table, choices, rows, actions)
        features = features._replace(**{k: made.pop(k) for k in ("table", "choices") if k in made})
        for name in self.names:
            if name in BUILT_IN:
                made.setdefault(name, BUILT_IN[name](view))
            elif name not in made and name != FEATURES:
                raise unknown("input", name, [FEATURES, *BUILT_IN, *made])
        return features, made

    def sizes(self, rules: Rules) -> Sizes:
        """How many features there are. A user's encoder is tried on a deal to find out."""
        canonical = sizes(rules, self.version)
        made = self._users_arrays(Tables(2, rules).view()) if self.encoder else {}
        if "table" in made:
            canonical = canonical._replace(table=made["table"].shape[1], optional=0)
        if "choices" in made:
            canonical = canonical._replace(choice=made["choices"].shape[1])
        return canonical

    def _users_arrays(self, view: View) -> dict[str, Array]:
        if self.encoder is None:
            return {}
        made = self.encoder(view)
        if isinstance(made, Features):
            made = {"table": made.table, "choices": made.choices}
        if not isinstance(made, Mapping):
            raise WizardError(
                f"the encoder returned {type(made).__name__}; it must return Features or a dict "
                'of arrays, such as {"table": ...}'
            )
        return {name: _checked(name, np.asarray(array), view) for name, array in made.items()}


def _checked(name: str, array: Array, view: View) -> Array:
    """An encoder's array as torch can take it, if it has the right shape."""
    is_features = name in ("table", "choices")
    each, rows = ("legal action", view.legal.sum()) if name == "choices" else ("table", len(view))
    if array.shape[:1] != (rows,) or (is_features and array.ndim != 2):
        raise WizardError(
            f"the encoder's {name!r} has the shape {array.shape}, not "
            f"({rows}, {'features' if is_features else '...'}): it needs a row for each {each}"
        )
    if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise WizardError(f"the encoder's {name!r} must hold finite numbers only")
    # It is copied, because the encoder may use its own array again.
    return array.astype(np.float32 if is_features or array.dtype.kind == "f" else array.dtype, "C")
