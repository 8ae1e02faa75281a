"""Any agent as a program, on the line protocol of docs/programs.md. `hosting/` is the other side.

A request holds only what its seat knows, and no earlier one is remembered. The position is rebuilt
by playing the round's moves again, so that one which cannot occur is refused.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import IO, Annotated, Any, Literal, get_args

import numpy as np
from pydantic import ConfigDict, Field, StrictBool, StrictInt

from wizard_agents.advice.positions import position
from wizard_agents.agent import Agent, roles
from wizard_agents.hosting.turn import turns_of
from wizard_agents.transfer import warn_of_transfer
from wizard_env import Rules, Tables, View, WizardError
from wizard_env.cards import is_card_play
from wizard_env.rules import require_feature
from wizard_env.support.arrays import Floats
from wizard_env.support.errors import check_int
from wizard_env.support.files import parse_json
from wizard_env.support.settings import Section
from wizard_env.support.text import printable

MAX_REQUEST = 1 << 20  # bytes
_Count = Annotated[int, Field(strict=True, ge=0, le=127)]
_Phase = Literal["trump", "bid", "play"]
_Play = tuple[StrictInt, str]


class _Round(Section):
    """A line of the score sheet."""

    model_config = ConfigDict(extra="ignore")

    round: StrictInt
    hand_size: StrictInt | None = None
    bids: list[_Count]
    tricks: list[_Count]
    points: list[Annotated[int, Field(strict=True, ge=-30_000, le=30_000)]]


class _Request(Section):
    """A `turn` line. Its fields are those of a `Turn`, and `details`."""

    model_config = ConfigDict(extra="ignore")

    type: Literal["turn"] = "turn"
    phase: _Phase
    seat: StrictInt
    dealer: StrictInt
    hand: list[str]
    bids: list[StrictInt | None]
    turned: str | None = None
    trump: str | None = None
    played: tuple[list[_Play], ...] = ()
    trick: tuple[_Play, ...] = ()
    shown: list[str | None] | None = None
    round: StrictInt | None = None
    scores: list[StrictInt] | None = None
    sheet: tuple[_Round, ...] = ()
    rules: dict[str, Any] = Field(default_factory=dict)
    noise: Annotated[float, Field(strict=True, ge=0, lt=1)] | None = None
    details: StrictBool = False
    # These follow from the fields above, and are only compared with what follows.
    legal: list[str] | None = None
    players: StrictInt | None = None
    hand_size: StrictInt | None = None
    tricks: list[StrictInt] | None = None


def answers(agent: Agent, requests: IO[bytes], rules: Rules, seed: int = 0) -> Iterator[str]:
    """A line for each turn and each faulty line of `requests`, as soon as that has been read.

    `rules` hold where a request names none, and `seed` gives the noise where it has none.
    """

    @lru_cache  # A network's transfer is told once, and not for every request.
    def admit(rules: Rules) -> Rules:
        require_feature(rules, "determinization", "wizard engine")
        agent.check(rules)
        warn_of_transfer([agent], rules)
        return rules

    admit(rules)
    # An agent that must sit through whole games refuses even this, before any request is read.
    agent.act(Tables(1, rules).view().select(np.zeros(1, np.bool_)), np.zeros(0))
    rng = np.random.default_rng(check_int("the seed", seed, 0))
    while line := requests.readline(MAX_REQUEST):
        try:
            if len(line) == MAX_REQUEST and not line.endswith(b"\n"):
                while (rest := requests.readline(MAX_REQUEST)) and not rest.endswith(b"\n"):
                    pass
                raise WizardError(f"a line has at most {MAX_REQUEST:,} bytes")
            if request := _read(line):
                options = rules.to_dict() | {"players": len(request.bids)} | request.rules
                yield _answer(agent, request, admit(Rules.from_dict(options)), rng)
        except WizardError as error:
            yield "error: " + printable(" ".join(str(error).split()))[:1000]


def _read(line: bytes) -> _Request | None:
    """The request in a line, or None if it asks for no answer."""
    if not (text := line.decode("utf-8-sig", "replace").strip()):
        return None
    if not isinstance(message := parse_json(text), dict):
        raise WizardError("a line must be one JSON object")
    given = {name: value for name, value in message.items() if value is not None}
    # The protocol lets other types pass, but a caller would wait for ever after a mistyped turn.
    is_other_type = isinstance(kind := given.get("type"), str) and kind != "turn"
    asks_for_a_move = "legal" in given or given.get("phase") in get_args(_Phase)
    return None if is_other_type and not asks_for_a_move else _Request(**given)


def _answer(agent: Agent, request: _Request, rules: Rules, rng: np.random.Generator) -> str:
    view = _view(request, rules)
    noise = np.array([rng.random() if request.noise is None else request.noise])
    legal = np.flatnonzero(view.legal[0]).tolist()
    names = {action: view.notation.write(rules.action_names[action]) for action in legal}
    action = names[int(agent.act(view, noise)[0])]
    if not request.details:
        return action

    def by_name(numbers: Floats) -> dict[str, float]:
        return {name: float(numbers[0, it]) for it, name in names.items()}

    details: dict[str, Any] = dict.fromkeys(("probabilities", "logits", "value"))
    with suppress(WizardError):  # A search, for one, cannot state them.
        details["probabilities"] = by_name(agent.probabilities(view, noise))
    deciding: Any = roles(agent)[int(is_card_play(view.phase)[0])]
    if hasattr(deciding, "scores"):
        details["logits"] = by_name(deciding.scores(view))
        details["value"] = float(deciding.values(view)[0])
    return json.dumps({"action": action} | details)


def _view(request: _Request, rules: Rules) -> View:
    """The very view that the seat would have at a table of the lab."""
    players = rules.players
    for name in ("seat", "dealer"):
        check_int(name, getattr(request, name), 0, players - 1)
    # `position` numbers the seats in the order of their bids.
    order = [(request.dealer + 1 + place) % players for place in range(players)]

    def in_order(name: str, by_seat: list[Any]) -> list[Any]:
        if len(by_seat) != players:
            raise WizardError(f"{name} must have one entry for each of the {players} seats")
        return [by_seat[seat] for seat in order]

    bids, place = in_order("bids", request.bids), order.index(request.seat)
    made = {"trump": 0, "bid": place, "play": players}[request.phase]
    if any(bid is not None for bid in bids[made:]):
        raise WizardError(f"bids has one that is not made yet when seat {request.seat} is to act")
    for line in request.sheet:
        for name in ("bids", "tricks", "points"):
            in_order(f"the sheet's {name}", getattr(line, name))
    scores = request.scores
    if scores is None:
        scores = [sum(line.points[seat] for line in request.sheet) for seat in range(players)]
    shown = in_order("shown", request.shown or [None] * players)
    plays = [play for trick in (*request.played, request.trick) for play in trick]
    # `position` reads free text, in which one name could fall apart into several cards.
    for card in (*request.hand, request.turned, *shown, *(card for _, card in plays)):
        if card not in (None, "?"):
            rules.vocabulary.card_number(card)
    try:
        view = position(
            request.hand,
            trump=request.trump,
            turned=request.turned,
            bids=bids[:made],
            plays=[card for _, card in plays],
            scores=in_order("scores", scores),
            round=request.round,
            shown=list(filter(None, shown)),
            rules=rules,
        )
    except WizardError as error:
        cause = re.sub(
            r"(?<=seat )\d(?= \(the|, who)", lambda it: str(order[int(it[0])]), str(error)
        )
        raise WizardError(cause) from None

    # An observation counts the seats from its observer, so it is the same in any numbering.
    notation, view = view.notation, replace(view, seat=np.array([order[view.seat[0]]]))
    view.notation = notation
    _compare(request, view, [seat for seat, _ in plays])
    _fill_sheet(view, request.sheet)
    return view


def _compare(request: _Request, view: View, seats: list[int]) -> None:
    """Refuses what the request states beyond the moves, unless it follows from them."""
    turn, names = next(turns_of(view)), view.rules.vocabulary
    stated = request.model_dump(include={"phase", "players", "seat", "hand_size", "tricks"})
    pairs = {name: (value, getattr(turn, name)) for name, value in stated.items()}
    pairs["the seats of the cards"] = seats, view.history_seats[0, : len(seats)].tolist()
    if request.legal is not None:
        legal = sorted(set(map(names.action_number, request.legal)))
        pairs["legal"] = [names.actions[action] for action in legal], turn.legal
    for name, (given, actual) in pairs.items():
        if given not in (None, actual):
            raise WizardError(f"by the rules and the moves, {name} must be {actual}, not {given}")


def _fill_sheet(view: View, sheet: tuple[_Round, ...]) -> None:
    for line in sheet:
        if not 1 <= line.round < view.round[0]:
            raise WizardError(f"round {line.round} cannot be on the sheet in round {view.round[0]}")
        size = view.rules.hand_sizes[line.round - 1]
        if line.hand_size not in (None, size) or sum(line.tricks) != size or max(line.bids) > size:
            raise WizardError(f"round {line.round} of the sheet does not fit its hand size, {size}")
        if line.points != (paid := view.rules.points.table[line.bids, line.tricks].tolist()):
            raise WizardError(
                f"under the {view.rules.points.name} scoring, round {line.round} of the sheet "
                f"pays {paid}, not {line.points}"
            )
        for name in ("bids", "tricks", "points"):
            getattr(view, f"sheet_{name}")[0, line.round - 1] = getattr(line, name)
