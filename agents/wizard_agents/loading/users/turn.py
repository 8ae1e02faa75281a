"""`Turn`, one table of a view in plain Python values, and `Player`, a bot that takes turns."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import pairwise, product, repeat
from typing import Any

import numpy as np

from wizard_agents.counting.arrays import where
from wizard_env import NO_BID, NO_CARD, Phase, Rules, View
from wizard_env.render.text import Trick, prompt
from wizard_env.support.arrays import Array, Floats, Ints

_PHASES = [phase.name.lower() for phase in Phase]
_UNLISTED = ("_noise", "_row", "_layout", "rng")  # the attributes of a turn that are not fields


class Turn:
    """What a bot written as a plain function, or as a `Player`, is told when it must act.

    Cards and actions are names, such as "R13", "W" and "bid 2". Lists "by seat" are indexed by the
    table's seat numbers, from 0. The editions add phases and fields; see their pages in the manual.

    Args:
        view: A batch of views.
        row: The table in `view` to describe.
        noise: That table's random number in [0, 1), which seeds `rng`.

    Attributes:
        rules: The `Rules` of the game.
        players: The number of seats.
        phase: What is asked for: "trump", "bid" or "play". In `round_over` it is "over".
        legal: The names of the legal actions. The bot returns one of them.
        seat: The bot's own seat.
        dealer: The dealer's seat.
        round: The round's number, from 1.
        hand_size: The cards that each seat was dealt in this round.
        turned: The card that was turned up for trump, or None.
        trump: The trump suit's letter, or None if there is none or it is not yet named.
        bids: By seat, the bid, or None if it is not yet made or is hidden.
        tricks: By seat, the tricks taken in this round.
        scores: By seat, the points from the finished rounds.
        hand: The bot's cards. It is empty while the clairvoyance rule hides its card.
        shown: By seat, the card that the clairvoyance rule shows, or None.
        trick: The `(seat, card)` pairs of the current trick, in the order played.
        played: This round's earlier tricks, each in the form of `trick`.
        rejection: If the bot is being asked again, why its last answer was refused; else None.
    """

    rules: Rules
    players: int
    phase: str
    legal: list[str]
    seat: int
    dealer: int
    round: int
    hand_size: int
    turned: str | None
    trump: str | None
    bids: list[int | None]
    tricks: list[int]
    scores: list[int]
    hand: list[str]
    shown: list[str | None]
    played: list[Trick]
    trick: Trick
    rejection: str | None = None
    _noise: float
    _row: bytes  # a copy of its row of the view, so that a turn leads to no other table's cards
    _layout: np.dtype[Any]  # the arrays that `_row` holds

    def __init__(self, view: View, row: int, noise: float) -> None:
        vars(self).update(next(_describe(view.select(np.array([row])), np.array([noise]))))

    @property
    def noise(self) -> float:
        """This decision's random number in [0, 1)."""
        return self._noise

    @cached_property
    def rng(self) -> np.random.Generator:
        """A numpy generator seeded for this decision. Draw from it, so that games repeat."""
        return np.random.default_rng(int(self._noise * 2**53))

    @cached_property
    def sheet(self) -> list[dict[str, Any]]:
        """The finished rounds, each a dict of `round`, `hand_size`, and by seat `bids`, `tricks`
        and `points`."""
        columns = (column[0, : self.round].tolist() for column in self._arrays()[3:])
        lines = enumerate(zip(self.rules.hand_sizes, *columns, strict=False), 1)
        return [
            {"round": number, "hand_size": size, "bids": bids, "tricks": tricks, "points": points}
            for number, (size, bids, tricks, points) in lines
            if bids[0] != NO_BID
        ]

    def text(self) -> str:
        """The position and the legal moves in plain words, as a prompt for a language model."""
        view = self.rules.spec.view(self.rules, *self._arrays())
        return "\n".join(filter(None, [prompt(view), self.rejection]))

    def to_json(self) -> dict[str, Any]:
        """All fields as plain JSON values, which is how a program gets them."""
        return json.loads(json.dumps(fields_of(self) | {"rules": self.rules.to_dict()}))

    def _arrays(self) -> list[Array]:
        """Those of a view of its table alone."""
        row = np.frombuffer(self._row, self._layout)
        return [row[name] for name in self._layout.names or ()]

    def __repr__(self) -> str:
        shown = (f"{k}={v!r}" for k, v in vars(self).items() if k not in _UNLISTED)
        return f"Turn({', '.join(shown)})"


def turns_of(view: View, noise: Floats) -> Iterator[Turn]:
    """A turn for each table. This is several times as fast as making them one by one."""
    for attributes in _describe(view, noise):
        turn = Turn.__new__(Turn)
        turn.__dict__ = attributes
        yield turn


def _describe(view: View, noise: Floats) -> Iterator[dict[str, Any]]:
    """The attributes of each table's turn. Whole columns are turned into Python values at once."""
    rules, names = view.rules, view.rules.vocabulary
    cards = np.array([*names.cards, None], object)  # NO_CARD reads the last entry
    sheet = view.sheet_bids, view.sheet_tricks, view.sheet_points
    arrays = view.observations, view.legal, view.seat, *sheet
    rows = np.rec.fromarrays(
        arrays, [(f"f{i}", a.dtype, a.shape[1:]) for i, a in enumerate(arrays)]
    )
    played, trick = _tricks(view)
    columns: dict[str, Iterable[Any]] = {
        "_noise": noise.tolist(),
        "_row": rows.view(np.ndarray).view(f"V{rows.itemsize}").tolist(),
        "_layout": repeat(rows.dtype),
        "rules": repeat(rules),
        "players": repeat(rules.players),
        "phase": [_PHASES[phase] for phase in view.phase.tolist()],
        "legal": _names(names.actions, view.legal),
        "seat": view.seat.tolist(),
        "dealer": view.dealer.tolist(),
        "round": view.round.tolist(),
        "hand_size": view.hand_size.tolist(),
        "turned": cards[view.turned].tolist(),
        "trump": map(names.suits.letter, view.trump.tolist()),
        "bids": np.where(view.bids == NO_BID, np.array(None), view.bids).tolist(),
        "tricks": view.tricks.tolist(),
        "scores": view.scores.tolist(),
        "hand": _names(names.cards, view.hand),
        "shown": cards[view.shown].tolist(),
        "played": played,
        "trick": trick,
    }
    for row, values in enumerate(zip(*columns.values(), strict=False)):
        yield dict(zip(columns, values, strict=True), **view.details(row))


def _names(names: Sequence[str], counts: Array) -> list[list[str]]:
    """For each row of [table, item] `counts`, its items' names, with one for each copy."""
    rows, items = where(counts != 0)
    copies = counts[rows, items]
    return _by_table(np.array(names, object)[items.repeat(copies)], counts.sum(1))


def _tricks(view: View) -> tuple[list[list[Trick]], list[Trick]]:
    """For each table, its finished tricks and the one in progress."""
    players, is_played = view.rules.players, view.history != NO_CARD
    pairs = _pairs(view.rules)[view.history_seats[is_played], view.history[is_played]]
    tricks = view.plays.astype(np.int64) // players
    is_finished = is_played.nonzero()[1] < (tricks * players).repeat(is_played.sum(1))
    return (
        _by_table(pairs[is_finished].reshape(-1, players), tricks),
        _by_table(pairs[~is_finished], is_played.sum(1) - tricks * players),
    )


@cache
def _pairs(rules: Rules) -> Array:
    """[seat, card] the tuple `(seat, name)`."""
    pairs = product(range(rules.players), rules.action_names)
    return np.fromiter(pairs, object).reshape(rules.players, -1)


def _by_table(values: Array, counts: Ints) -> list[list[Any]]:
    flat = values.tolist()
    return [flat[start:end] for start, end in pairwise([0, *counts.cumsum().tolist()])]


def fields_of(turn: Turn) -> dict[str, Any]:
    """A turn's fields by name."""
    fields = vars(turn) | {"sheet": turn.sheet, "noise": turn.noise, "rejection": turn.rejection}
    for name in _UNLISTED:
        fields.pop(name, None)
    return fields


class Player(ABC):
    """A bot with a memory. Each seat of each game gets an instance of its own.

    Subclass it, define `act`, and keep on `self` whatever the seat should remember. A spec's
    settings go to the constructor. An instance that is passed in place of the class is copied
    for each seat.
    """

    @abstractmethod
    def act(self, turn: Turn) -> str:
        """Returns the name of one of the actions in `turn.legal`."""

    def round_over(self, turn: Turn) -> None:  # noqa: B027
        """Hears how a round ended, the last one too. By default it does nothing.

        Args:
            turn: The finished round as this seat saw it. `played` has all of its tricks, `sheet`
                and `scores` include it, and `legal` is empty.
        """
