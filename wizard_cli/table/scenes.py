"""What a table shows one seat, in plain values that the browser receives as JSON.

A scene is made from that seat's views alone. Only the replay of a game may open the other hands.
"""

from collections.abc import Sequence
from typing import Any

from wizard_cli.table.session import MadeMove, make_move
from wizard_env import NO_BID, NO_SEAT, Phase, Record, Rules, Tables, View
from wizard_env.engine import scoring
from wizard_env.support.text import counted
from wizard_env.text import narration, views
from wizard_env.text.guide import Guide
from wizard_env.text.phrases import Seats, listed, sentences

Scene = dict[str, Any]
"""One moment of a game as a seat sees it. `scene` lists the fields."""
ShownTrick = dict[str, Any]
"""A trick's `number`, its `cards` as played, the seat whose card is on `top`, and any `swap`."""


def scene(view: View, seats: Seats) -> Scene:
    """The scene of a single table's `view`, before anything is told of it."""
    rules, phase = view.rules, Phase(view.phase[0])
    guide: Guide = rules.spec.guide
    last, current = _tricks(view)
    unresolved = view.winner[0] != NO_SEAT
    return {
        "moment": "turn",  # or "trick", "round" or "end", if a trick, a round or the game has ended
        "told": "",  # what has just happened, and what follows from it
        "explained": None,  # the seat's `_decision`, if it has one to make
        "winners": [],
        "seat": int(view.seat[0]),  # the seat that sees this scene
        "round": int(view.round[0]),
        "rounds": len(rules.hand_sizes),
        "hand_size": int(view.hand_size[0]),
        "phase": phase.name.lower(),
        "task": views.task(view),  # the end of the sentence "Your turn to ..."
        "to_act": None if phase == Phase.OVER else int(view.to_act[0]),
        "dealer": int(view.dealer[0]),
        "turned": rules.vocabulary.card_name(view.turned[0]),
        "trump": views.trump(view),
        "hand": views.own_cards(view),
        "legal": rules.vocabulary.legal_names(view.legal[0]),
        # A finished trick stays on the table until the decisions that it causes are made.
        "trick": last if last and not current["cards"] and unresolved else current,
        "last": last,
        "sheet": _sheet(view),
        "details": view.details(0),  # what only this edition has, such as Extreme's seals
        # These have an entry for each seat. `shown` has the cards that are visible in its hand.
        "tricks": view.tricks[0].tolist(),
        "scores": view.scores[0].tolist(),
        "shown": [[rules.action_names[card]] if card >= 0 else [] for card in view.shown[0]],
        "bids": [guide.bid(view, seat) for seat in range(rules.players)],
        "marks": [guide.mark(view, seat) for seat in range(rules.players)],
        # The guide's methods describe these.
        "all_bids": guide.all_bids(view),
        "why_no_trump": guide.why_no_trump(view),
        "notes": guide.notes(view, seats),
        "card_notes": guide.changed_card_notes(view),
    }


def _tricks(view: View) -> tuple[ShownTrick | None, ShownTrick]:
    """The latest finished trick of the round, if there is one, and the trick in progress."""
    finished, trick = views.tricks_of(view)
    meanings = view.details(0).get("meanings", [])

    def cards(plays: Sequence[tuple[int, str]], number: int) -> list[dict[str, Any]]:
        """In each, `as` is what the card was declared to be, if that differs from the card."""
        meant = meanings[number * view.rules.players :] + [None] * len(plays)
        return [
            {"seat": seat, "card": card, "as": None if meaning == card else meaning}
            for (seat, card), meaning in zip(plays, meant, strict=False)
        ]

    def shown(plays: Sequence[tuple[int, str]], number: int, top: int, swap: Any) -> ShownTrick:
        return {"number": number + 1, "cards": cards(plays, number), "top": top, "swap": swap}

    current = shown(trick, len(finished), int(view.winner[0]), None)
    if not finished:
        return None, current
    (last, top), number = narration.last_trick(view), len(finished) - 1
    swap = view.rules.spec.guide.swap(view, number)
    return shown(last, number, top, swap and swap._asdict()), current


def _decision(view: View, seats: Seats) -> dict[str, Any]:
    """The guide's `Explanation` of the seat's decision, with its `piles` and its `choices`.

    Each legal or barred action has a `Choice`, with the `action` and why it is `barred`.
    """
    guide: Guide = view.rules.spec.guide
    vocabulary, barred = view.rules.vocabulary, guide.barred(view)
    actions = [*vocabulary.legal_names(view.legal[0]), *barred]
    choices = [
        guide.choice(view, action, seats)._asdict()
        | {"action": action, "barred": barred.get(action, "")}
        for action in sorted(actions, key=vocabulary.action_number)
    ]
    piles = [pile._asdict() for pile in guide.piles(view)]
    return guide.explain(view, seats)._asdict() | {"choices": choices, "piles": piles}


def _sheet(view: View) -> list[list[int]]:
    """[round][seat] the points of each finished round."""
    points: list[list[int]] = view.sheet_points[0, view.sheet_bids[0, :, 0] != NO_BID].tolist()
    return points


def standing(view: View, seats: Seats) -> Scene:
    """The scene of a table that waits for a move, or whose game is over."""
    shown = scene(view, seats)
    if view.legal.any():
        shown["explained"] = _decision(view, seats)
    if view.phase[0] != Phase.OVER:
        return shown
    winners = scoring.winners(view.scores[0])
    others = listed([seats.name(seat) for seat in winners if seat != seats.you])
    if len(winners) == 1:
        told = f"{seats.does(winners[0], 'win')}."
    elif seats.you in winners:
        told = f"You share the win with {others}."
    else:
        told = f"{others} share the win."
    return _ending(shown, "end", told) | {"winners": winners}


def _ending(shown: Scene, moment: str, told: str) -> Scene:
    """A scene as the end of a trick, a round or the game: the last trick lies, and nobody acts."""
    ended = {"moment": moment, "told": told, "trick": shown["last"]}
    return shown | ended | {"legal": [], "to_act": None, "notes": []}


def of_move(move: MadeMove, seat: int, seats: Seats) -> list[Scene]:
    """The scenes that a move brings `seat`: any end of a trick or round, and then the present."""
    before, after = move.before.view(seat=seat), move.after.view(seat=seat)
    guide: Guide = before.rules.spec.guide
    told, scenes = guide.move(before, move.action, after, seats), []
    if narration.ends_trick(before, after):
        told = sentences(told, guide.trick(before, after, narration.last_trick(after)[1], seats))
        scenes.append(_ending(scene(after, seats), "trick", told))
        told = ""
    if after.phase[0] == Phase.OVER:
        over = f"Round {after.round[0]} is over."
        told = sentences(told, over, _tell_shown_bids(before, after), _tell_points(after, seats))
        scenes.append(_ending(scene(after, seats), "round", told))
        told, after = "", move.now.view(seat=seat)
    else:
        told = sentences(told, _tell_shown_bids(before, after))
    present = standing(after, seats)
    return [*scenes, present | {"told": present["told"] or told}]


def _tell_shown_bids(before: View, after: View) -> str:
    """A sentence if secret bids have been laid open between these views."""
    if before.rules.bids == "open" or NO_BID not in before.bids or NO_BID in after.bids:
        return ""
    return f"The bids are now shown: {after.rules.spec.guide.all_bids(after)[1]}."


def _tell_points(end: View, seats: Seats) -> str:
    if seats.you is None:
        return ""
    points = _sheet(end)[-1][seats.you]
    outcome = f"You {'lose' if points < 0 else 'score'} {counted(abs(points), 'point')}"
    return f"{outcome}: {end.rules.spec.guide.result(end, seats.you)}."


def round_end(tables: Tables, seat: int) -> dict[str, Any]:
    """What `seat` can still see of a finished round: everyone's `results` and the `last` trick."""
    end = tables.view(seat=seat)
    results = [end.rules.spec.guide.result(end, other) for other in range(end.rules.players)]
    return {"round": int(end.round[0]), "results": results, "last": _tricks(end)[0]}


def rulebook(rules: Rules) -> dict[str, Any]:
    """The rules as `chapters` of a heading and paragraphs, and notes on `cards` and pieces."""
    guide: Guide = rules.spec.guide
    chapters = [
        (heading, [paragraph._asdict() for paragraph in paragraphs])
        for heading, paragraphs in guide.rulebook(rules).items()
    ]
    return {"chapters": chapters, "cards": guide.card_notes(rules) | guide.piece_notes(rules)}


def replay(game: Record, me: int, *, open_hands: bool, played: bool = False) -> dict[str, Any]:
    """The `scenes` of `game` from the seat `me`, with its finished `rounds`, `names` and `title`.

    A scene also has the action that is `made` next and the index of that `move`, if the viewer may
    know it. `open_hands` shows all hands and bids. If the viewer has `played` that seat, it is
    called "you".
    """
    names = game.names or views.seat_names(game.rules)
    if len(set(names)) < len(names):  # One agent holds several seats.
        names = tuple(f"{name} (seat {seat})" for seat, name in enumerate(names))
    seats = Seats(names, you=me if played else None)

    def shown(scene: Scene, tables: Tables) -> Scene:
        return _opened(scene, tables) if open_hands else scene

    now, rounds = game.replay(0), []
    film = [shown(standing(now.view(seat=me), seats), now)]
    for index, (mover, action) in enumerate(game.moves):
        if open_hands or mover == me:
            film[-1] |= {"made": action, "move": index}
        move = make_move(now, action)
        *passing, present = of_move(move, me, seats)
        film += [*(shown(scene, move.after) for scene in passing), shown(present, move.now)]
        if move.after.done[0]:
            rounds.append(round_end(move.after, me))
        now = move.now
    return {"scenes": film, "rounds": rounds, "names": names, "title": game.rules.title}


def _opened(scene: Scene, tables: Tables) -> Scene:
    """The scene with every hand and bid on show."""
    rules, bids, marks = tables.rules, list(scene["bids"]), list(scene["marks"])
    held = list(map(rules.vocabulary.card_names, tables.privileged().hands[0]))
    hand, held[scene["seat"]] = held[scene["seat"]], []
    if rules.bids != "open":
        for seat in range(rules.players):
            own, guide = tables.view(seat=seat), rules.spec.guide  # A seat knows its own bid.
            bids[seat], marks[seat] = guide.bid(own, seat), guide.mark(own, seat)
    return scene | {"hand": hand, "shown": held, "bids": bids, "marks": marks}
