"""What a user's bot is shown: a `Turn`, which is one table of a view in plain Python values."""

import json
import pickle
import reprlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import compress, product
from typing import Any, Self

import numpy as np

from wizard_env import NO_BID, NO_CARD, Phase, Rules, View, WizardError
from wizard_env.support.arrays import Array, Floats, Ints
from wizard_env.text.views import Trick, prompt

_PHASES = [phase.name.lower() for phase in Phase]
_VIEW = ("observations", "legal", "seat", "sheet_bids", "sheet_tricks", "sheet_points")
_UNLISTED = ("_record", "_dtype", "rng")  # the attributes of a turn that are not fields
_QUOTER = reprlib.Repr()
_QUOTER.maxstring = 2000


class Turn:
    """What a bot written as a plain function, or as a `Player`, is told when it must act.

    Cards and actions are names, such as "R13", "W" and "bid 2". Lists "by seat" are indexed by the
    table's seat numbers, from 0. The editions add phases and fields; see their pages in the manual.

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
        noise: This decision's random number in [0, 1).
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
    noise: float
    rejection: str | None
    _record: bytes  # a copy of its own position, so that a turn leads to no other table's cards
    _dtype: np.dtype[Any]

    @cached_property
    def rng(self) -> np.random.Generator:
        """A numpy generator seeded for this decision. Draw from it, so that games repeat."""
        return np.random.default_rng(int(self.noise * 2**53))

    @cached_property
    def sheet(self) -> list[dict[str, Any]]:
        """The finished rounds, each a dict of `round`, `hand_size`, and by seat `bids`, `tricks`
        and `points`."""
        record = np.frombuffer(self._record, self._dtype)
        columns = (record[name][0, : self.round].tolist() for name in _VIEW[3:])
        lines = enumerate(zip(self.rules.hand_sizes, *columns, strict=False), 1)
        return [
            {"round": number, "hand_size": size, "bids": bids, "tricks": tricks, "points": points}
            for number, (size, bids, tricks, points) in lines
            if bids[0] != NO_BID
        ]

    def text(self) -> str:
        """The position and the legal moves in plain words, as a prompt for a language model."""
        view = Positions(self.rules, np.frombuffer(self._record, self._dtype)).view()
        return "\n".join(filter(None, [prompt(view), self.rejection]))

    def to_json(self) -> dict[str, Any]:
        """All fields as plain JSON values, which is how a program gets them."""
        return json.loads(json.dumps(fields_of(self) | {"rules": self.rules.to_dict()}))

    def __repr__(self) -> str:
        shown = (f"{k}={v!r}" for k, v in vars(self).items() if k not in _UNLISTED)
        return f"Turn({', '.join(shown)})"


def fields_of(turn: Turn) -> dict[str, Any]:
    """A turn's fields by name."""
    fields = vars(turn) | {"sheet": turn.sheet}
    for name in _UNLISTED:
        fields.pop(name, None)
    return fields


def turns_of(view: View) -> Iterator[Turn]:
    """Each table of `view` as a turn, whose noise is 0."""
    zeros = np.zeros(len(view), np.int64)
    return (turn for turn, _ in Positions.of(view, zeros, zeros).turns())


class Player:
    """A bot with a memory. Each seat of each game gets an instance of its own.

    Subclass it, define `act`, and keep on `self` whatever the seat should remember. A spec's
    settings go to the constructor. An instance that is passed in place of the class is copied
    for each seat.
    """

    def act(self, turn: Turn) -> str:
        """Returns the name of one of the actions in `turn.legal`.

        Args:
            turn: What this seat knows.
        """
        raise NotImplementedError(f"{type(self).__name__} needs a method act(self, turn)")

    def round_over(self, turn: Turn) -> None:
        """Hears how a round ended, the last one too. By default it does nothing.

        Args:
            turn: The finished round as this seat saw it. `played` has all of its tricks, `sheet`
                and `scores` include it, and `legal` is empty.
        """


@dataclass(slots=True)
class Positions:
    """Some tables of a view, in the form in which they travel to a bot's process.

    A process may get only one or two at a time, where numpy would be slow. So all that turns need
    is read from the view beforehand, for all tables at once, and `turns` uses plain Python.
    """

    rules: Rules
    records: Array  # [table] a structured array
    notes: Sequence[Any] = ()  # [table] why the last answer was refused, or a memory to restore

    @classmethod
    def of(cls, view: View, noise: Floats, keys: Ints, for_turns: bool = True) -> Self:
        """The [table] `keys` stand for the seats, so that a bot can keep a memory for each."""
        columns = {name: getattr(view, name) for name in _VIEW}
        columns |= {"noise": noise.astype(np.float64), "key": keys}
        if for_turns:
            plays = view.history_seats * len(view.rules.action_names) + view.history
            laid = (view.history != NO_CARD).sum(1)  # Unlike `plays`, with an undeclared card.
            numbers = [view.phase, view.dealer, view.round, view.hand_size, view.turned, view.trump]
            numbers += [view.seat, view.plays, laid, view.bids, view.tricks, view.scores]
            columns |= {"hand": view.hand.astype(np.int8), "plays": plays.astype(np.int16)}
            columns |= {"numbers": np.column_stack([*numbers, view.shown]).astype(np.int32)}
        dtype = _dtype(*((name, it.dtype, it.shape[1:]) for name, it in columns.items()))
        records = np.empty(len(view), dtype)
        for name, column in columns.items():
            records[name] = column
        return cls(view.rules, records)

    def __len__(self) -> int:
        return len(self.records)

    def __reduce__(self) -> tuple[Any, ...]:
        header = _pickled((self.rules, self.records.dtype))
        return _unpickled_positions, (header, self.records.tobytes(), self.notes)

    def view(self) -> View:
        """Its arrays are copies, which a bot may write to."""
        return self.rules.spec.view(self.rules, *(self.records[name].copy() for name in _VIEW))

    def turns(self) -> Iterator[tuple[Turn, int]]:
        """The turn and the key of each table."""
        rules, records, n = self.rules, self.records, self.rules.players
        names, data, size = rules.vocabulary, records.tobytes(), records.itemsize
        cards, pairs = (*names.cards, None), _plays(rules)  # NO_CARD reads the None.
        view = None if rules.spec.view.details is View.details else self.view()
        legals, hands, histories = records["legal"], records["hand"], records["plays"]
        lists = (records[name].tolist() for name in ("numbers", "noise", "key"))
        for row, (numbers, noise, key) in enumerate(zip(*lists, strict=True)):
            phase, dealer, number, hand_size, turned, trump, seat, count, laid, *by_seat = numbers
            plays = [pairs[play] for play in histories[row, :laid].tolist()]
            finished, hand = count - count % n, hands[row].tobytes()
            held = compress(zip(cards, hand, strict=False), hand)
            turn = Turn.__new__(Turn)
            turn.__dict__ = {
                "rules": rules,
                "players": n,
                "phase": _PHASES[phase],
                "legal": list(compress(names.actions, legals[row].tobytes())),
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
                "noise": noise,
                "rejection": self.notes[row] if self.notes else None,
                "_record": data[row * size : (row + 1) * size],
                "_dtype": records.dtype,
            }
            yield turn, key

    def read(self, answers: Sequence[object], first: int = 0) -> list[int | str]:
        """A bot's answers at the tables from `first` on: each as its action, or else quoted."""
        numbers, legal, read = _numbers(self.rules), self.records["legal"], list[int | str]()
        for row, answer in enumerate(answers, first):
            try:
                number = numbers.get(answer) if type(answer) is str else None
                number = self.rules.vocabulary.action_number(answer) if number is None else number
                read.append(number if legal[row, number] else _QUOTER.repr(answer))
            except WizardError:
                read.append(_QUOTER.repr(answer))
        return read


# The rules and the dtype take far longer to pickle than a few records, so that is done only once.
_pickled, _unpickled = lru_cache(64)(pickle.dumps), lru_cache(64)(pickle.loads)


def _unpickled_positions(header: bytes, data: bytes, notes: Sequence[Any]) -> Positions:
    rules, dtype = _unpickled(header)
    return Positions(rules, np.frombuffer(data, dtype), notes)


@lru_cache(64)
def _dtype(*fields: Any) -> np.dtype[Any]:
    return np.dtype(list(fields))


@lru_cache(64)
def _plays(rules: Rules) -> list[tuple[int, str]]:
    return list(product(range(rules.players), rules.action_names))


@lru_cache(64)
def _numbers(rules: Rules) -> dict[str, int]:
    return {name: number for number, name in enumerate(rules.action_names)}
