"""A whole recorded game as scenes, to step through."""

from typing import Any

from wizard_cli.table import scenes
from wizard_cli.table.names import numbered
from wizard_cli.table.scenes import Scene
from wizard_cli.table.session import MadeMove
from wizard_env import NO_BID, Record, Tables
from wizard_env.games.phrases import Seats
from wizard_env.render import narration, text


def replay(game: Record, me: int, *, open_hands: bool, played: bool = False) -> dict[str, Any]:
    """The `scenes` of `game` from the seat `me`, with its finished `rounds`, `names` and `title`.

    `open_hands` shows all hands and bids. If the viewer has `played` that seat, it is called "you".
    """
    names = numbered(game.names or text.seat_names(game.rules))
    seats = Seats(names, you=me if played else None)

    def shown(scene: Scene, tables: Tables) -> Scene:
        return _opened(scene, tables) if open_hands else scene

    now, rounds = game.replay(0), []
    film = [shown(scenes.standing(now.view(seat=me), seats), now)]
    for mover, action in game.moves:
        if open_hands or mover == me:
            film[-1]["made"] = action
        before, now = now, now.select([0])
        after = narration.advance(now, action)
        *passing, last = scenes.of_move(MadeMove(before, action, after, now), me, seats)
        film += [*(shown(scene, after) for scene in passing), shown(last, now)]
        if after.done[0]:
            rounds.append(scenes.round_end(after.view(seat=me)))
    return {"scenes": film, "rounds": rounds, "names": names, "title": game.rules.title}


def _opened(scene: Scene, tables: Tables) -> Scene:
    """The scene with every hand and bid on show."""
    hands, bids = (field[0] for field in tables.privileged())
    held = list(map(tables.rules.vocabulary.card_names, hands))
    hand, held[scene["seat"]] = held[scene["seat"]], []
    made = [None if bid == NO_BID else bid for bid in bids.tolist()]
    # A seat's own view has its bid, even where the bids are secret.
    guide = tables.rules.spec.guide
    words, marks = list(scene["bid_words"]), list(scene["marks"])
    for seat, bid in enumerate(made):
        if scene["bids"][seat] != bid:
            own = tables.view(seat=seat)
            words[seat], marks[seat] = guide.bid(own, seat), guide.mark(own, seat)
    return scene | {"hand": hand, "shown": held, "bids": made, "bid_words": words, "marks": marks}
