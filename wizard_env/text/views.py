"""A view as text: in brief for people, and in whole sentences for language models."""

from wizard_env.cards import NO_BID, NO_CARD, OVER, PLAY, Phase
from wizard_env.rules import Rules
from wizard_env.support.text import counted
from wizard_env.text.phrases import LETTERS
from wizard_env.view import View

Trick = list[tuple[int, str]]


def tricks_of(view: View) -> tuple[list[Trick], Trick]:
    """The finished tricks and the one in progress, as `(seat, card)` pairs."""
    players, count, names = view.rules.players, int(view.plays[0]), view.rules.action_names
    pairs = zip(view.history_seats[0].tolist(), view.history[0].tolist(), strict=True)
    plays = [(seat, names[card]) for seat, card in pairs if card != NO_CARD]
    finished = count - count % players
    return [plays[i : i + players] for i in range(0, finished, players)], plays[finished:]


def trump(view: View, table: int = 0) -> str:
    """Trump in words, such as "red", "none" or "not named yet"."""
    return view.rules.vocabulary.suits.word(view.trump[table])


def heading(view: View, *, guessed: bool = False) -> str:
    """The round, its dealer and trump. A turned card that is only `guessed` is not named."""
    size, turned = view.hand_size[0], view.rules.vocabulary.card_name(view.turned[0])
    if turned and guessed:
        turned = "not given"
    return (
        f"Round {view.round[0]}, {counted(size, 'card')} each. "
        f"Seat {view.dealer[0]} deals. "
        + f"Turned: {turned or 'nothing'}. " * view.rules.spec.turns_a_card
        + f"Trump: {trump(view)}."
    )


def status(view: View) -> str:
    """Who is to do what."""
    if view.phase[0] == OVER:
        return "The game is over."
    return f"Seat {view.to_act[0]} to {task(view)}."


def task(view: View) -> str:
    """What the seat to act is to do."""
    return view.rules.spec.guide.tasks.get(view.phase[0], "")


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


def describe(view: View, *, you: bool = False, guessed: bool = False) -> str:
    """One table as its observer sees it, whose row may be marked as `you`.

    If the turned card is only `guessed`, it is not named.
    """
    rules = view.rules
    lines = [heading(view, guessed=guessed), "seat  bid  tricks  score  cards"]
    for seat in range(rules.players):
        bid, shown = view.bids[0, seat], rules.vocabulary.card_name(view.shown[0, seat])
        cards = " ".join(own_cards(view)) if seat == view.seat[0] else shown or ""
        cards += "  (you)" * int(you and seat == view.seat[0])
        lines.append(
            f"{seat:>4}  {'-' if bid == NO_BID else bid:>3}  {view.tricks[0, seat]:>6}  "
            f"{view.scores[0, seat]:>5}  {cards}".rstrip()
        )
    finished, trick = tricks_of(view)
    for label, plays in (("Last trick", finished[-1] if finished else []), ("Trick", trick)):
        if plays:
            lines.append(f"{label}: {'  '.join(f'{seat}:{card}' for seat, card in plays)}")
    lines += rules.spec.guide.remarks(view, seat_names(rules))
    return "\n".join([*lines, status(view)])


def prompt(view: View) -> str:
    """A single table in whole sentences, for a reader who knows only the rules of the game."""
    rules, me, suits = view.rules, view.seat[0], view.rules.vocabulary.suits
    names = [f"{name}{' (you)' * int(seat == me)}" for seat, name in enumerate(seat_names(rules))]
    colours = ", ".join(f"{a} {word}" for a, word in zip(suits.letters, suits.words, strict=True))
    named = "".join(
        f" {card} is a {word}." for card, word in LETTERS.items() if card in rules.action_names
    )
    lines = [
        f"You are seat {me} in the card game Wizard, playing {rules.title} ({rules}). "
        f"The game has {counted(len(rules.hand_sizes), 'round')}. {rules.spec.guide.about_bids}",
        f"A card is a colour's letter and a rank ({colours}).{named}",
        *rules.spec.guide.scoring(rules, view.hand_size[0]) * (rules.scoring != "standard"),
        heading(view),
        *(_standing(view, seat, name) for seat, name in enumerate(names)),
    ]
    finished, trick = tricks_of(view)
    for number, plays in enumerate([*finished, trick], 1):
        if plays:
            told = ", ".join(f"seat {seat} played {card}" for seat, card in plays)
            lines.append(f"Trick {number}{' so far' * (plays is trick)}: {told}.")
    lines += rules.spec.guide.remarks(view, names)
    if view.phase[0] == OVER:
        lines.append("The round is over.")
    else:
        hand = ", ".join(own_cards(view)).replace("?", "one card, which you may not see")
        lines.append(f"Your hand: {hand or 'empty'}.")
    if legal := rules.vocabulary.legal_names(view.legal[0]):
        lines += [
            f"It is your turn to {task(view)}. Legal moves: {', '.join(legal)}.",
            rules.spec.guide.legend(view, names),
            "Answer with exactly one of the legal moves, and nothing else.",
        ]
    return "\n".join(line.strip() for line in lines if line)


def _standing(view: View, seat: int, name: str) -> str:
    bid, shown = view.bids[0, seat], view.rules.vocabulary.card_name(view.shown[0, seat])
    said = "has no known bid" if bid == NO_BID else f"bid {bid}"
    taken, points = counted(view.tricks[0, seat], "trick"), view.scores[0, seat]
    holding = f" It holds {shown}." if shown else ""
    return f"{name} {said}, has taken {taken}, and has {points} points.{holding}"
