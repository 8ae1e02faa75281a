"""A record told trick by trick, as `wizard replay` prints it."""

from collections.abc import Iterable, Iterator

import numpy as np

from wizard_env.cards import NO_BID, NO_CARD, Phase
from wizard_env.engine.scoring import winners
from wizard_env.games.wording import Wording
from wizard_env.records.values import Record, Round
from wizard_env.render import narration, text
from wizard_env.tables import Tables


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
    if game.finished:
        leaders = list(map(str, winners(game.scores)))
        yield (
            f"Seat {leaders[0]} wins."
            if len(leaders) == 1
            else f"Seats {', '.join(leaders)} share the win."
        )
    else:
        yield "The record stops here:"
        yield from text.describe(tables.view(seat=seat)).split("\n")


def _round(tables: Tables, round_: Round, seat: int | None) -> Iterator[str]:
    yield text.heading(tables.view())
    hands, names = _hands(tables, seat), text.seat_names(tables.rules)
    yield from hands
    wording: Wording = tables.rules.spec.wording
    yield from (f"  {line}" for line in wording.on_dealing(tables.view(), names))
    for move in round_.moves:
        observer = move.seat if seat is None else seat
        before, still = tables.view(seat=observer), narration.advance(tables, move.action)
        phase, after = before.phase[0], still.view(seat=observer)
        listed = phase == Phase.PLAY or wording.ends_bid(move.action)
        if not listed or after.turned[0] != before.turned[0]:
            yield f"  {narration.deed(before, move.action, after, names)}"
        if began := phase == Phase.BID and after.phase[0] == Phase.PLAY:
            bids = (still.privileged() if seat is None else after).bids[0]
            order = np.roll(range(len(bids)), -after.dealer[0] - 1)
            yield "  Bids:     " + _pairs((s, "?" if bids[s] == NO_BID else bids[s]) for s in order)
            yield from (line for line in _hands(tables, seat) if line not in hands)
        if narration.ends_trick(before, after):
            trick, top = narration.last_trick(after)
            cards = f"{_pairs(trick)} ".ljust(7 * len(trick))
            void = "" if (after.tricks > before.tricks).any() else ", and nobody scores"
            yield f"  Trick {after.plays[0] // len(trick):>2}: {cards}-> seat {top}{void}"
        if phase == Phase.PASS and after.phase[0] != Phase.PASS:
            yield from _hands(still, seat)
        if after.phase[0] == Phase.OVER or began:
            yield from (f"  {line}" for line in wording.on_standing(after, names))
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
