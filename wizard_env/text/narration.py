"""A game told move by move, and a record as `wizard replay` prints it.

All that a seat is told comes from its views.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from wizard_env.cards import NO_BID, NO_CARD, NO_SEAT, Phase
from wizard_env.engine.scoring import winners
from wizard_env.records.values import Record, Round
from wizard_env.tables import Tables
from wizard_env.text.guide import Guide
from wizard_env.text.views import Trick, describe, heading, seat_names, tricks_of
from wizard_env.view import View


def advance(table: Tables, action: str) -> Tables:
    """Makes a move at a single table. Returns a copy that stops if this has ended the round.

    The table itself deals on at once, so only the copy shows a round's last trick.
    """
    number, still = table.rules.vocabulary.action_number(action), table.select([0])
    table.step([number])
    still.end_with_this_round()
    still.step([number])
    return still


def deed(before: View, action: str, after: View, names: Sequence[str]) -> str:
    """A move as a sentence, from one seat's views around it."""
    what = before.rules.spec.guide.deed(before, action, after, names)
    if after.turned[0] != before.turned[0]:
        what += f" and turns {after.rules.action_names[after.turned[0]]}"
    return f"{names[before.to_act[0]]} {what}"


def last_trick(view: View) -> tuple[Trick, int]:
    """The latest full trick, if any, and the seat whose card was on top."""
    finished, trick = tricks_of(view)
    on_top = view.to_act[0] if view.winner[0] == NO_SEAT else view.winner[0]
    return finished[-1] if finished else [], trick[0][0] if trick else int(on_top)


def ends_trick(before: View, after: View) -> bool:
    """Whether the move between these two views was a trick's last card."""
    return after.plays[0] > before.plays[0] and after.plays[0] % after.rules.players == 0


def narrate(game: Record, seat: int | None) -> Iterator[str]:
    """A game's lines. For one `seat`, all that the rules could hide is read from its views."""
    yield from (f"Seat {number}: {name}" for number, name in enumerate(game.names))
    if game.note and seat is None:
        yield f"Note: {game.note}"
    tables = game.replay(0)
    for round_ in game.rounds:
        yield ""
        yield from _round(tables, round_, seat)
    yield ""
    if not game.finished:
        yield "The record stops here:"
        yield from describe(tables.view(seat=seat)).split("\n")
    elif len(leaders := winners(game.scores)) == 1:
        yield f"Seat {leaders[0]} wins."
    else:
        yield f"Seats {', '.join(map(str, leaders))} share the win."


def _round(tables: Tables, round_: Round, seat: int | None) -> Iterator[str]:
    yield heading(tables.view())
    hands, names = _hands(tables, seat), seat_names(tables.rules)
    yield from hands
    guide: Guide = tables.rules.spec.guide
    yield from (f"  {line}" for line in guide.on_dealing(tables.view(), names))
    for move in round_.moves:
        observer = move.seat if seat is None else seat
        before, still = tables.view(seat=observer), advance(tables, move.action)
        phase, after = before.phase[0], still.view(seat=observer)
        listed = phase == Phase.PLAY or re.fullmatch(guide.last_bid_action, move.action)
        if not listed or after.turned[0] != before.turned[0]:
            yield f"  {deed(before, move.action, after, names)}"
        if began := phase == Phase.BID and after.phase[0] == Phase.PLAY:
            bids = (still.privileged() if seat is None else after).bids[0]
            order = np.roll(range(len(bids)), -after.dealer[0] - 1)
            yield "  Bids:     " + _pairs((s, "?" if bids[s] == NO_BID else bids[s]) for s in order)
            yield from (line for line in _hands(tables, seat) if line not in hands)
        if ends_trick(before, after):
            trick, top = last_trick(after)
            cards = f"{_pairs(trick)} ".ljust(7 * len(trick))
            void = "" if (after.tricks > before.tricks).any() else ", and nobody scores"
            yield f"  Trick {after.plays[0] // len(trick):>2}: {cards}-> seat {top}{void}"
        if phase == Phase.PASS and after.phase[0] != Phase.PASS:
            yield from _hands(still, seat)
        if after.phase[0] == Phase.OVER or began:
            yield from (f"  {line}" for line in guide.on_standing(after, names))
        if after.phase[0] == Phase.OVER:
            paid = after.scores[0] - before.scores[0]
            for i, (bid, took) in enumerate(zip(after.bids[0], after.tricks[0], strict=True)):
                yield f"  Seat {i} bid {bid}, took {took}: {paid[i]:+}, total {after.scores[0, i]}"


def _hands(tables: Tables, seat: int | None) -> list[str]:
    names = tables.rules.vocabulary
    if seat is None:
        held = list(map(names.card_names, tables.privileged().hands[0]))
    else:
        view = tables.view(seat=seat)
        held = [[] if card == NO_CARD else [names.cards[card]] for card in view.shown[0]]
        held[seat] = names.card_names(view.hand[0])
    return [f"  Seat {i} holds {' '.join(cards)}" for i, cards in enumerate(held) if cards]


def _pairs(pairs: Iterable[tuple[int, object]]) -> str:
    return " ".join(f"{seat}:{value!s:<4}" for seat, value in pairs).rstrip()
