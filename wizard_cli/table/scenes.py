"""What a table shows one seat, in plain values. A scene is made from that seat's views alone."""

from collections.abc import Iterator, Sequence
from typing import Literal, NotRequired, TypedDict, cast

from wizard_env import NO_BID, NO_SEAT, Phase, Record, Tables, View
from wizard_env.engine import scoring
from wizard_env.games import GAMES
from wizard_env.render import narration, text
from wizard_env.render.text import Trick

# The keys of what only some games draw. Every scene has them all, with None for those unused.
_PIECES = [key for game in GAMES.values() for key in game.wording.pieces]


# A card in a trick. "as" is what it was declared to be, if that differs from the card itself.
PlayedCard = TypedDict("PlayedCard", {"seat": int, "card": str, "as": str | None})


class ShownTrick(TypedDict):
    """The cards of a trick in the order played, and the seat whose card is on `top`."""

    cards: list[PlayedCard]
    top: int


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
    """What has just happened, in words."""
    moment: Literal["turn", "trick", "round", "end"]
    """Whether it waits for a move, or shows the end of a trick, a round or the game."""
    step: NotRequired[int]
    """How many moves have been made. The server adds it."""


def scene(view: View, names: Sequence[str]) -> Scene:
    """The scene of a single table's `view`, with the seats called by `names`."""
    rules, details, phase = view.rules, view.details(0), Phase(view.phase[0])
    finished, trick = text.tricks_of(view)
    meanings = details.get("meanings", [])

    def cards(plays: Trick, number: int) -> list[PlayedCard]:
        meant = meanings[number * rules.players :] + [None] * len(plays)
        return [
            {"seat": seat, "card": card, "as": None if meaning == card else meaning}
            for (seat, card), meaning in zip(plays, meant, strict=False)
        ]

    last, top = narration.last_trick(view)
    previous: ShownTrick | None = (
        {"cards": cards(last, len(finished) - 1), "top": top} if last else None
    )
    current: ShownTrick = {"cards": cards(trick, len(finished)), "top": int(view.winner[0])}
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
        "hand": text.own_cards(view),
        "legal": rules.vocabulary.legal_names(view.legal[0]),
        "bids": [None if bid == NO_BID else bid for bid in view.bids[0].tolist()],
        "tricks": view.tricks[0].tolist(),
        "scores": view.scores[0].tolist(),
        "shown": [[rules.action_names[c]] if c >= 0 else [] for c in view.shown[0]],
        # A finished trick stays on the table until the decisions that it causes are made.
        "trick": previous if previous and not trick and view.winner[0] != NO_SEAT else current,
        "last": previous,
        "remarks": [] if rules.spec.wording.pieces else view.remarks(0, names),
        "sheet": _sheet(view),
        "winners": [],
        "said": "",
        "moment": "turn",
    }
    return cast(Scene, {**shown, **{key: details.get(key) for key in _PIECES}})


def _sheet(view: View) -> list[list[tuple[int, int, int]]]:
    """[round][seat] the bid, tricks and points."""
    lines = zip(
        *(a[0].tolist() for a in (view.sheet_bids, view.sheet_tricks, view.sheet_points)),
        strict=True,
    )
    return [list(zip(*line, strict=True)) for line in lines if line[0][0] != NO_BID]


def standing(view: View, names: Sequence[str]) -> Scene:
    """The scene of a table that waits for a move, or whose game is over."""
    shown = scene(view, names)
    if view.phase[0] == Phase.OVER:
        winners = scoring.winners(view.scores[0])
        verb = "wins" if len(winners) == 1 else "share the win"
        said = f"{' and '.join(names[seat] for seat in winners)} {verb}."
        shown |= {"winners": winners, "said": said, "moment": "end", "trick": shown["last"]}
    return shown


def of_move(before: View, action: str, after: View, now: View, names: Sequence[str]) -> list[Scene]:
    """The scenes that a move brings: the end of a trick or round, if any, and then the present.

    `before` and `after` are one seat's views around the move. If the move ends a round, `after`
    shows that round's end and `now` the next deal; otherwise the two are the same.
    """
    said, scenes = narration.deed(before, action, after, names) + ".", []
    if narration.ends_trick(before, after):
        shown, scored = scene(after, names), (after.tricks > before.tricks).any()
        trick = shown["last"]
        outcome = (
            f"{names[trick['top']]} takes the trick." if trick and scored else "Nobody scores."
        )
        shown |= {"trick": trick, "said": f"{said} {outcome}", "moment": "trick"}
        scenes.append(shown | {"legal": [], "to_act": None})
        said = ""
    if after.phase[0] == Phase.OVER:
        shown = scene(after, names)
        said = f"{said} Round {after.round[0]} is over.".strip()
        scenes.append(shown | {"trick": shown["last"], "said": said, "moment": "round"})
        said = ""
    last = standing(now, names)
    return [*scenes, last | {"said": last["said"] or said}]


def of_record(game: Record, me: int, open_hands: bool) -> list[Scene]:
    """The scenes of a whole game from the seat `me`. `open_hands` shows all hands and bids."""
    return list(_replayed(game, me, open_hands))


def _replayed(game: Record, me: int, open_hands: bool) -> Iterator[Scene]:
    names = game.names or text.seat_names(game.rules)

    def opened(shown: Scene, tables: Tables) -> Scene:
        if not open_hands:
            return shown
        hands, bids = (field[0] for field in tables.privileged())
        held = list(map(game.rules.vocabulary.card_names, hands))
        bids = [None if bid == NO_BID else bid for bid in bids.tolist()]
        hand, held[me] = held[me], []
        return shown | {"hand": hand, "shown": held, "bids": bids}

    tables = game.replay(0)
    now = tables.view(seat=me)
    yield opened(standing(now, names), tables)
    for move in game.moves:
        before, after = now, narration.advance(tables, move.action)
        now = tables.view(seat=me)
        *passing, last = of_move(before, move.action, after.view(seat=me), now, names)
        yield from (opened(shown, after) for shown in passing)
        yield opened(last, tables)
