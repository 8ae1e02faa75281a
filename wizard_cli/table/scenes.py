"""What a table shows one seat, in plain values. A scene is made from that seat's views alone."""

from typing import Any, Literal, NotRequired, TypedDict, cast

from wizard_cli.table.session import MadeMove
from wizard_env import NO_BID, NO_SEAT, Phase, Rules, View
from wizard_env.engine import scoring
from wizard_env.games import GAMES
from wizard_env.games.guide import Guide, Mark
from wizard_env.games.phrases import Seats, listed, sentences
from wizard_env.render import narration, text
from wizard_env.render.text import Trick
from wizard_env.support.text import counted

# The keys of what only some games draw. Every scene has them all, with None for those unused.
_PIECES = [key for game in GAMES.values() for key in game.wording.pieces]


# A card in a trick. "as" is what it was declared to be, if that differs from the card itself.
PlayedCard = TypedDict("PlayedCard", {"seat": int, "card": str, "as": str | None})


class ShownTrick(TypedDict):
    """The cards of a trick in the order played, and the seat whose card is on `top`."""

    cards: list[PlayedCard]
    top: int
    swap: dict[str, Any] | None
    """The guide's `Swap`, if a card was put into the trick after it was over."""


class Decision(TypedDict):
    """The decision that the seat is to make, in the words of the game's guide."""

    kind: str
    ask: str
    why: str
    choices: list[dict[str, Any]]
    """A `Choice` for each legal or barred action, with the `action` and why it is `barred`."""
    piles: list[dict[str, Any]]


class RoundEnd(TypedDict):
    """What stays to be seen of a finished round."""

    round: int
    results: list[str]
    """[seat] what it got its points for."""
    last: ShownTrick | None


class Scene(TypedDict):
    """One moment of a game as a seat sees it. The browser receives it as JSON."""

    round: int
    rounds: int
    hand_size: int
    phase: str
    decision: str
    """The decision's name in advice and reviews, such as "bid" or a trick's number."""
    task: str
    """The end of the sentence "Your turn to ..."."""
    seat: int
    """The seat that sees this scene."""
    to_act: int | None
    dealer: int
    turned: str | None
    trump: str
    why_no_trump: str
    """In two or three words, the cause if there is no trump."""
    hand: list[str]
    legal: list[str]
    bids: list[int | None]
    """[seat] the bid, or None while it is not made or is secret."""
    tricks: list[int]
    """[seat] the tricks taken in this round."""
    scores: list[int]
    """[seat] the total points."""
    shown: list[list[str]]
    """[seat] the cards that this seat can see in another's hand."""
    trick: ShownTrick | None
    """The trick that lies on the table."""
    last: ShownTrick | None
    """The latest finished trick."""
    remarks: list[str]
    """Sentences about whatever else the game has on the table."""
    sheet: list[list[tuple[int, int, int]]]
    """[round][seat] the bid, tricks and points on the score sheet."""
    winners: list[int]
    said: str
    """What has just happened, in brief and with cards by their short names, for programs."""
    told: str
    """What has just happened and what follows from it, for people."""
    notes: list[str]
    """Earlier events of the round that still matter."""
    bid_words: list[str]
    """[seat] the bid with its label."""
    marks: list[Mark]
    """[seat] how its tricks stand against its bid."""
    all_bids: tuple[str, str]
    """A label, and the sum of the bids."""
    card_notes: dict[str, str]
    """Notes on cards of the hand that replace those of the rulebook for now."""
    explained: Decision | None
    """The seat's decision, if it has one to make."""
    moment: Literal["turn", "trick", "round", "end"]
    """Whether it waits for a move, or shows the end of a trick, a round or the game."""
    step: NotRequired[int]
    """How many moves have been made. The server adds it."""
    made: NotRequired[str]
    """In a replay, the move that comes next, if the seat may know it."""


def scene(view: View, seats: Seats) -> Scene:
    """The scene of a single table's `view`."""
    rules, details, phase = view.rules, view.details(0), Phase(view.phase[0])
    guide: Guide = rules.spec.guide
    previous, current = _tricks(view)
    unresolved = view.winner[0] != NO_SEAT
    shown: Scene = {
        "round": int(view.round[0]),
        "rounds": len(rules.hand_sizes),
        "hand_size": int(view.hand_size[0]),
        "phase": phase.name.lower(),
        "decision": text.decision(view),
        "task": text.task(view),
        "seat": int(view.seat[0]),
        "to_act": None if phase == Phase.OVER else int(view.to_act[0]),
        "dealer": int(view.dealer[0]),
        "turned": rules.vocabulary.card_name(view.turned[0]),
        "trump": text.trump(view),
        "why_no_trump": guide.why_no_trump(view),
        "hand": text.own_cards(view),
        "legal": rules.vocabulary.legal_names(view.legal[0]),
        "bids": [None if bid == NO_BID else bid for bid in view.bids[0].tolist()],
        "tricks": view.tricks[0].tolist(),
        "scores": view.scores[0].tolist(),
        "shown": [[rules.action_names[c]] if c >= 0 else [] for c in view.shown[0]],
        # A finished trick stays on the table until the decisions that it causes are made.
        "trick": previous if previous and not current["cards"] and unresolved else current,
        "last": previous,
        "remarks": [] if rules.spec.wording.pieces else view.remarks(0, seats.names),
        "sheet": _sheet(view),
        "winners": [],
        "said": "",
        "told": "",
        "notes": guide.notes(view, seats),
        "bid_words": [guide.bid(view, seat) for seat in range(rules.players)],
        "marks": [guide.mark(view, seat) for seat in range(rules.players)],
        "all_bids": guide.all_bids(view),
        "card_notes": guide.changed_card_notes(view),
        "explained": None,
        "moment": "turn",
    }
    return cast(Scene, {**shown, **{key: details.get(key) for key in _PIECES}})


def _tricks(view: View) -> tuple[ShownTrick | None, ShownTrick]:
    """The latest finished trick of the round, if there is one, and the trick in progress."""
    finished, trick = text.tricks_of(view)
    meanings = view.details(0).get("meanings", [])

    def cards(plays: Trick, number: int) -> list[PlayedCard]:
        meant = meanings[number * view.rules.players :] + [None] * len(plays)
        return [
            {"seat": seat, "card": card, "as": None if meaning == card else meaning}
            for (seat, card), meaning in zip(plays, meant, strict=False)
        ]

    winning = int(view.winner[0])
    current: ShownTrick = {"cards": cards(trick, len(finished)), "top": winning, "swap": None}
    if not finished:
        return None, current
    (last, top), number = narration.last_trick(view), len(finished) - 1
    swap = view.rules.spec.guide.swap(view, number)
    return {"cards": cards(last, number), "top": top, "swap": swap and swap._asdict()}, current


def _decision(view: View, seats: Seats) -> Decision:
    guide: Guide = view.rules.spec.guide
    vocabulary, barred = view.rules.vocabulary, guide.barred(view)
    actions = sorted(
        [*vocabulary.legal_names(view.legal[0]), *barred], key=vocabulary.action_number
    )
    choices = [
        guide.choice(view, action, seats)._asdict()
        | {"action": action, "barred": barred.get(action, "")}
        for action in actions
    ]
    kind, ask, why = guide.explain(view, seats)
    piles = [pile._asdict() for pile in guide.piles(view)]
    return {"kind": kind, "ask": ask, "why": why, "choices": choices, "piles": piles}


def _sheet(view: View) -> list[list[tuple[int, int, int]]]:
    """[round][seat] the bid, tricks and points."""
    lines = zip(
        *(a[0].tolist() for a in (view.sheet_bids, view.sheet_tricks, view.sheet_points)),
        strict=True,
    )
    return [list(zip(*line, strict=True)) for line in lines if line[0][0] != NO_BID]


def standing(view: View, seats: Seats) -> Scene:
    """The scene of a table that waits for a move, or whose game is over."""
    shown = scene(view, seats)
    if view.legal.any():
        shown["explained"] = _decision(view, seats)
    if view.phase[0] == Phase.OVER:
        winners = scoring.winners(view.scores[0])
        verb = "wins" if len(winners) == 1 else "share the win"
        said = f"{' and '.join(seats.names[seat] for seat in winners)} {verb}."
        shown |= {"winners": winners, "said": said, "told": _tell_winners(winners, seats)}
        shown |= {"moment": "end", "trick": shown["last"], "notes": []}
    return shown


def _tell_winners(winners: list[int], seats: Seats) -> str:
    if len(winners) == 1:
        return f"{seats.does(winners[0], 'win')}."
    if seats.you in winners:
        others = listed([seats.name(seat) for seat in winners if seat != seats.you])
        return f"You share the win with {others}."
    return f"{listed([seats.name(seat) for seat in winners])} share the win."


def of_move(move: MadeMove, seat: int, seats: Seats) -> list[Scene]:
    """The scenes that a move brings `seat`: any end of a trick or round, and then the present."""
    before, after = move.before.view(seat=seat), move.after.view(seat=seat)
    now = move.now.view(seat=seat) if after.phase[0] == Phase.OVER else after
    guide: Guide = before.rules.spec.guide
    said = narration.deed(before, move.action, after, seats.names) + "."
    told, scenes = guide.move(before, move.action, after, seats), list[Scene]()
    if narration.ends_trick(before, after):
        shown, top = scene(after, seats), narration.last_trick(after)[1]
        scored = (after.tricks > before.tricks).any()
        said += f" {seats.names[top]} takes the trick." if scored else " Nobody scores."
        told = sentences(told, guide.trick(before, after, top, seats))
        shown |= {"trick": shown["last"], "said": said, "told": told, "moment": "trick"}
        scenes.append(shown | {"legal": [], "to_act": None, "notes": []})
        said = told = ""
    if after.phase[0] == Phase.OVER:
        shown, over = scene(after, seats), f"Round {after.round[0]} is over."
        said, told = sentences(said, over), sentences(told, over, _tell_points(after, seats))
        shown |= {"trick": shown["last"], "said": said, "told": told, "moment": "round"}
        scenes.append(shown | {"notes": []})
        said = told = ""
    last = standing(now, seats)
    return [*scenes, last | {"said": last["said"] or said, "told": last["told"] or told}]


def _tell_points(end: View, seats: Seats) -> str:
    if seats.you is None:
        return ""
    points = _sheet(end)[-1][seats.you][2]
    outcome = f"You {'lose' if points < 0 else 'score'} {counted(abs(points), 'point')}"
    return f"{outcome}: {end.rules.spec.guide.result(end, seats.you)}."


def round_end(end: View) -> RoundEnd:
    """What the score sheet keeps of the round at whose `end` this view was taken."""
    results = [end.rules.spec.guide.result(end, seat) for seat in range(end.rules.players)]
    return {"round": int(end.round[0]), "results": results, "last": _tricks(end)[0]}


def rulebook(rules: Rules) -> dict[str, Any]:
    """The game's rules as `chapters` of a heading and paragraphs, and the notes on its `cards`."""
    guide: Guide = rules.spec.guide
    chapters = [
        (heading, [paragraph._asdict() for paragraph in paragraphs])
        for heading, paragraphs in guide.rulebook(rules).items()
    ]
    return {"chapters": chapters, "cards": guide.card_notes(rules)}
