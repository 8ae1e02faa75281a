"""A view in words."""

from wizard_env.cards import (
    BID,
    CARD_NAMES,
    NO_BID,
    NO_CARD,
    OVER,
    PLAY,
    SUIT_WORDS,
    TRUMP,
    card_names,
)
from wizard_env.view import View

TRUMP_WORDS = (*SUIT_WORDS, "none", "not named yet")
_TASKS = {TRUMP: "to name trump", BID: "to bid", PLAY: "to play"}

Trick = list[tuple[int, str]]


def tricks_of(view: View, table: int = 0) -> tuple[list[Trick], Trick]:
    """A table's finished tricks and the one in progress, as `(seat, card)` pairs."""
    players, count = view.rules.players, int(view.plays[table])
    seats, cards = view.history_seats[table, :count].tolist(), view.history[table, :count].tolist()
    plays = [(seat, CARD_NAMES[card]) for seat, card in zip(seats, cards, strict=True)]
    finished = count - count % players
    return [plays[i : i + players] for i in range(0, finished, players)], plays[finished:]


def heading(view: View, table: int = 0) -> str:
    size, turned = view.hand_size[table], view.turned[table]
    return (
        f"Round {view.round[table]}, {size} card{'s' if size > 1 else ''} each. "
        f"Seat {view.dealer[table]} deals. "
        f"Turned: {'nothing' if turned == NO_CARD else CARD_NAMES[turned]}. "
        f"Trump: {TRUMP_WORDS[view.trump[table]]}."
    )


def status(view: View, table: int = 0) -> str:
    phase = view.phase[table]
    return "The game is over." if phase == OVER else f"Seat {view.to_act[table]} {_TASKS[phase]}."


def decision(view: View, table: int = 0) -> str:
    """What is being decided: "trump", "bid", or the number of the trick, from 1."""
    trick = str(view.plays[table] // view.rules.players + 1)
    return {TRUMP: "trump", BID: "bid", PLAY: trick, OVER: ""}[view.phase[table]]


def describe(view: View, table: int = 0) -> str:
    """One table as its observer sees it."""
    lines = [heading(view, table), "seat  bid  tricks  score  cards"]
    for seat in range(view.rules.players):
        bid, shown = view.bids[table, seat], view.shown[table, seat]
        cards = [] if shown == NO_CARD else [CARD_NAMES[shown]]
        if seat == view.seat[table]:
            cards = card_names(view.hand[table]) or (["?"] if view.phase[table] < PLAY else [])
        lines.append(
            f"{seat:>4}  {'-' if bid == NO_BID else bid:>3}  {view.tricks[table, seat]:>6}  "
            f"{view.scores[table, seat]:>5}  {' '.join(cards)}".rstrip()
        )
    finished, trick = tricks_of(view, table)
    for label, plays in (("Last trick", finished[-1] if finished else []), ("Trick", trick)):
        if plays:
            lines.append(f"{label}: {'  '.join(f'{seat}:{card}' for seat, card in plays)}")
    return "\n".join([*lines, status(view, table)])
