"""What a table shows one seat, in plain values. A scene is made from that seat's views alone."""

from collections.abc import Iterator, Sequence
from typing import Any

from wizard_env import NO_BID, NO_SEAT, Phase, Record, Tables, View
from wizard_env.engine import scoring
from wizard_env.games import GAMES
from wizard_env.render import narration, text
from wizard_env.render.text import Trick

Scene = dict[str, Any]
# Every scene has the same keys, whichever game it is of.
_PIECES = [key for game in GAMES.values() for key in game.wording.pieces]


def scene(view: View, names: Sequence[str]) -> Scene:
    rules, details, phase = view.rules, view.details(0), Phase(view.phase[0])
    finished, trick = text.tricks_of(view)
    meanings = details.get("meanings", [])

    def cards(plays: Trick, number: int) -> list[dict[str, Any]]:
        meant = meanings[number * rules.players :] + [None] * len(plays)
        return [
            {"seat": seat, "card": card, "as": None if meaning == card else meaning}
            for (seat, card), meaning in zip(plays, meant, strict=False)
        ]

    last, top = narration.last_trick(view)
    previous = {"cards": cards(last, len(finished) - 1), "top": top} if last else None
    current = {"cards": cards(trick, len(finished)), "top": int(view.winner[0])}
    return {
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
        # A full trick stays on the table while its effects last.
        "trick": previous if previous and not trick and view.winner[0] != NO_SEAT else current,
        "last": previous,
        **{key: details.get(key) for key in _PIECES},
        "remarks": [] if rules.spec.wording.pieces else view.remarks(0, names),
        "sheet": _sheet(view),
        "winners": [],
        "said": "",
        "moment": "turn",
    }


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
    """`after` stops with the round, and `now` has gone on. All but the last scene are to watch."""
    said, scenes = narration.deed(before, action, after, names) + ".", []
    if narration.ends_trick(before, after):
        shown, scored = scene(after, names), (after.tricks > before.tricks).any()
        outcome = f"{names[shown['last']['top']]} takes the trick." if scored else "Nobody scores."
        still: Scene = {
            "trick": shown["last"],
            "said": f"{said} {outcome}",
            "legal": [],
            "to_act": None,
        }
        scenes.append(shown | still | {"moment": "trick"})
        said = ""
    if after.phase[0] == Phase.OVER:
        shown = scene(after, names)
        said = f"{said} Round {after.round[0]} is over.".strip()
        scenes.append(shown | {"trick": shown["last"], "said": said, "moment": "round"})
        said = ""
    last = standing(now, names)
    return [*scenes, last | {"said": last["said"] or said}]


def of_record(game: Record, me: int, open_hands: bool) -> list[Scene]:
    """A whole game from the seat `me`."""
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
        before, still = now, narration.advance(tables, move.action)
        now = tables.view(seat=me)
        *passing, last = of_move(before, move.action, still.view(seat=me), now, names)
        yield from (opened(shown, still) for shown in passing)
        yield opened(last, tables)
