"""`Turn`, one table of a view in plain Python values, and `Player`, a bot that takes turns."""

import json
import struct
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import compress, product
from math import prod
from typing import Any

import numpy as np

from wizard_env import NO_BID, NO_CARD, Phase, Rules, View
from wizard_env.render.text import Trick, prompt
from wizard_env.support.arrays import Array, Floats, Ints

_PHASES = [phase.name.lower() for phase in Phase]
_VIEW = ("observations", "legal", "seat", "sheet_bids", "sheet_tricks", "sheet_points")
_STRUCT_CODES = {"float64": "d", "int64": "q", "int32": "i"}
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
    _row: bytes  # a copy of its own position, so that a turn leads to no other table's cards
    _layout: np.dtype[Any]  # the arrays that `_row` holds

    def __init__(self, view: View, row: int, noise: float) -> None:
        format, data = pack(view.select(np.array([row])), np.array([noise]), np.zeros(1))
        vars(self).update(vars(next(format.turns(data.tobytes()))[0]))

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
        position = np.frombuffer(self._row, self._layout)
        columns = (position[name][0, : self.round].tolist() for name in _VIEW[3:])
        lines = enumerate(zip(self.rules.hand_sizes, *columns, strict=False), 1)
        return [
            {"round": number, "hand_size": size, "bids": bids, "tricks": tricks, "points": points}
            for number, (size, bids, tricks, points) in lines
            if bids[0] != NO_BID
        ]

    def text(self) -> str:
        """The position and the legal moves in plain words, as a prompt for a language model."""
        view = view_of(self.rules, self._layout, self._row)
        return "\n".join(filter(None, [prompt(view), self.rejection]))

    def to_json(self) -> dict[str, Any]:
        """All fields as plain JSON values, which is how a program gets them."""
        return json.loads(json.dumps(fields_of(self) | {"rules": self.rules.to_dict()}))

    def __repr__(self) -> str:
        shown = (f"{k}={v!r}" for k, v in vars(self).items() if k not in _UNLISTED)
        return f"Turn({', '.join(shown)})"


class Format:
    """How positions travel to a bot's process: each as one record of bytes.

    A process may get only one or two at a time, where numpy would be slow. So `pack` reads all that
    a turn needs from the view, for all tables at once, and `turns` uses plain Python.
    """

    def __init__(self, rules: Rules, fields: tuple[Any, ...]) -> None:
        self.rules, self.layout, self._fields = rules, np.dtype(list(fields)), fields
        self.size, names = self.layout.itemsize, rules.vocabulary
        self.legal_at = self.layout.fields["legal"][1]  # type: ignore[index]
        self.numbers = {name: number for number, name in enumerate(names.actions)}
        self._names, self._cards = names, (*names.cards, None)  # NO_CARD reads the None.
        self._pairs = list(product(range(rules.players), names.actions))
        self._has_details = rules.spec.view.details is not View.details
        codes = dict.fromkeys(_VIEW, "x") | {"legal": "s", "hand": "s", "plays": "s"}
        self._record = struct.Struct(
            "="
            + "".join(
                f"{kind.itemsize}{codes[name]}"
                if name in codes
                else f"{prod(kind.shape)}{_STRUCT_CODES[kind.base.name]}"
                for name, kind in ((name, self.layout[name]) for name, *_ in fields)
            )
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Format, (self.rules, self._fields)

    def turns(self, data: bytes) -> Iterator[tuple[Turn, int]]:
        """The turn and the key of each position."""
        names, cards, n, size = self._names, self._cards, self.rules.players, self.size
        view = view_of(self.rules, self.layout, data) if self._has_details else None
        for row, record in enumerate(self._record.iter_unpack(data)):
            legal, noise, key, hand, history, phase, dealer, number, hand_size = record[:9]
            turned, trump, seat, count, laid, *by_seat = record[9:]
            plays = [self._pairs[play] for play in memoryview(history).cast("h")[:laid]]
            finished, held = count - count % n, compress(zip(cards, hand, strict=False), hand)
            turn = Turn.__new__(Turn)
            turn.__dict__ = {
                "_noise": noise,
                "_row": data[row * size : (row + 1) * size],
                "_layout": self.layout,
                "rules": self.rules,
                "players": n,
                "phase": _PHASES[phase],
                "legal": list(compress(names.actions, legal)),
                "seat": seat,
                "dealer": dealer,
                "round": number,
                "hand_size": hand_size,
                "turned": cards[turned],
                "trump": names.suits.letter(trump),
                "bids": [None if bid == NO_BID else bid for bid in by_seat[:n]],
                "tricks": by_seat[n : 2 * n],
                "scores": by_seat[2 * n : 3 * n],
                "hand": [card for card, copies in held for _ in range(copies)],
                "shown": [cards[card] for card in by_seat[3 * n :]],
                "played": [plays[start : start + n] for start in range(0, finished, n)],
                "trick": plays[finished:],
                **(view.details(row) if view else {}),
            }
            yield turn, key


_format = lru_cache(64)(Format)


def pack(view: View, noise: Floats, keys: Ints, for_turns: bool = True) -> tuple[Format, Array]:
    """The format of these positions, and their [table, byte] records."""
    columns = {name: getattr(view, name) for name in _VIEW}
    columns |= {"noise": noise.astype(np.float64), "key": keys.astype(np.int64)}
    if for_turns:
        plays = view.history_seats * len(view.rules.action_names) + view.history
        laid = (view.history != NO_CARD).sum(1)  # Unlike `plays`, with a card yet to be declared.
        numbers = [view.phase, view.dealer, view.round, view.hand_size, view.turned, view.trump]
        numbers += [view.seat, view.plays, laid, view.bids, view.tricks, view.scores, view.shown]
        columns |= {"hand": view.hand.astype(np.int8), "plays": plays.astype(np.int16)}
        columns |= {"numbers": np.column_stack(numbers).astype(np.int32)}
    format = _format(
        view.rules, tuple((key, it.dtype, it.shape[1:]) for key, it in columns.items())
    )
    records = np.empty(len(view), format.layout)
    for name, column in columns.items():
        records[name] = column
    return format, records.view(np.uint8).reshape(len(view), -1)


def view_of(rules: Rules, layout: np.dtype[Any], data: bytes) -> View:
    """The view of packed positions. Its arrays are copies, which a bot may write to."""
    records = np.frombuffer(data, layout)
    return rules.spec.view(rules, *(records[name].copy() for name in _VIEW))


def fields_of(turn: Turn) -> dict[str, Any]:
    """A turn's fields by name."""
    fields = vars(turn) | {"sheet": turn.sheet, "noise": turn.noise, "rejection": turn.rejection}
    for name in _UNLISTED:
        fields.pop(name, None)
    return fields


class Player:
    """A bot with a memory. Each seat of each game gets an instance of its own.

    Subclass it, define `act`, and keep on `self` whatever the seat should remember. A spec's
    settings go to the constructor. An instance that is passed in place of the class is copied
    for each seat.
    """

    def act(self, turn: Turn) -> str:
        """Returns the name of one of the actions in `turn.legal`."""
        raise NotImplementedError(f"{type(self).__name__} needs a method act(self, turn)")

    def round_over(self, turn: Turn) -> None:
        """Hears how a round ended, the last one too. By default it does nothing.

        Args:
            turn: The finished round as this seat saw it. `played` has all of its tricks, `sheet`
                and `scores` include it, and `legal` is empty.
        """
