"""A view in words."""

from wizard_env.cards import NO_BID, NO_CARD, OVER, PLAY, Phase
from wizard_env.rules import Rules
from wizard_env.view import View

Trick = list[tuple[int, str]]


def tricks_of(view: View, table: int = 0) -> tuple[list[Trick], Trick]:
    """A table's finished tricks and the one in progress, as `(seat, card)` pairs."""
    players, count, names = view.rules.players, int(view.plays[table]), view.rules.action_names
    pairs = zip(view.history_seats[table].tolist(), view.history[table].tolist(), strict=True)
    plays = [(seat, names[card]) for seat, card in pairs if card != NO_CARD]
    finished = count - count % players
    return [plays[i : i + players] for i in range(0, finished, players)], plays[finished:]


def trump(view: View, table: int = 0) -> str:
    """Trump in words, such as "red", "none" or "not named yet"."""
    return view.rules.vocabulary.suits.word(view.trump[table])


def heading(view: View, table: int = 0) -> str:
    size, turned = view.hand_size[table], view.rules.vocabulary.card_name(view.turned[table])
    return (
        f"Round {view.round[table]}, {size} card{'s' if size > 1 else ''} each. "
        f"Seat {view.dealer[table]} deals. "
        + f"Turned: {turned or 'nothing'}. " * view.rules.spec.turns_a_card
        + f"Trump: {trump(view, table)}."
    )


def status(view: View, table: int = 0) -> str:
    if view.phase[table] == OVER:
        return "The game is over."
    return f"Seat {view.to_act[table]} to {task(view, table)}."


def task(view: View, table: int = 0) -> str:
    """What the seat to act is to do."""
    return view.rules.spec.wording.tasks.get(view.phase[table], "")


def seat_names(rules: Rules) -> tuple[str, ...]:
    return tuple(f"Seat {seat}" for seat in range(rules.players))


def decision(view: View, table: int = 0) -> str:
    """What is being decided: the number of the trick, from 1, or else the phase's name."""
    if (phase := view.phase[table]) == PLAY:
        return str(view.plays[table] // view.rules.players + 1)
    return Phase(phase).name.lower()


def own_cards(view: View, table: int = 0) -> list[str]:
    """The observer's hand, with "?" for a card that it may not see."""
    blind = view.rules.clairvoyance and view.phase[table] < PLAY
    return view.rules.vocabulary.card_names(view.hand[table]) or ["?"] * int(blind)


def describe(view: View, table: int = 0) -> str:
    """One table as its observer sees it."""
    lines = [heading(view, table), "seat  bid  tricks  score  cards"]
    for seat in range(view.rules.players):
        bid, shown = (
            view.bids[table, seat],
            view.rules.vocabulary.card_name(view.shown[table, seat]),
        )
        cards = " ".join(own_cards(view, table)) if seat == view.seat[table] else shown or ""
        lines.append(
            f"{seat:>4}  {'-' if bid == NO_BID else bid:>3}  {view.tricks[table, seat]:>6}  "
            f"{view.scores[table, seat]:>5}  {cards}".rstrip()
        )
    finished, trick = tricks_of(view, table)
    for label, plays in (("Last trick", finished[-1] if finished else []), ("Trick", trick)):
        if plays:
            lines.append(f"{label}: {'  '.join(f'{seat}:{card}' for seat, card in plays)}")
    return "\n".join([*lines, *view.remarks(table, seat_names(view.rules)), status(view, table)])
