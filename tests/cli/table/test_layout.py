"""Every kind of decision fits every window. WIZARD_SCREENSHOTS names a folder for pictures."""

import json
import os
from dataclasses import replace
from pathlib import Path

from crowded_tables import GAMES, NAMES, crowded
from helpers import finish
from wizard_cli.table import scenes, server
from wizard_cli.table.session import GameSession, make_move
from wizard_env import Rules, Tables, record
from wizard_env.text.phrases import Seats

WINDOWS = [(360, 640), (390, 720), (375, 553), (844, 340), (1366, 650), (1280, 800)]
LONG_NAMES = (
    "Maximiliane Oberhauser",
    "Christopher",
    "champion 3",
    "Anna-Katharina",
    "Bo",
    "Wolfgang",
)
CHECKS = Path(__file__).with_name("layout.js").read_text()
HINT = {
    "action": "none",
    "told": [
        "Put back a green seal, and take 2 red seals and a blue seal from Christopher.",
        "More.",
    ],
    "note": "",
}
BRIEF = HINT | {"told": ["The Shapeshifter is the best move.", "More."]}
RATING = {"brief": "Rating -1150 (-1306 to -1007), nearest to level 1. Luck +113.", "told": [1, 2]}


def moment(rules, scene, names=NAMES, film=False, **extra):
    table = {"names": names[: rules.players], "rounds": []}
    seats = list(range(rules.players))
    table |= {"number": 12, "levels": [1, 2, 3, 4, 5], "level": 5, "people": seats}
    table["wishes"] = [{"seat": 0, "level": 5}, {"seat": 1, "level": 4}]
    table["tally"] = [{"seat": seat, "wins": 2, "points": -1230} for seat in seats]
    if film:
        table, scene = table | {"game": 100}, scene | {"rounds": 20}
    book = scenes.rulebook(rules)
    return {"table": table, "rules": book, "scene": scene, "film": film, "extra": extra}


def decisions(rules):
    """Each kind of decision, and each also with whatever more a player can call up at it."""
    for kind in sorted(GAMES[rules]):
        table, move = crowded(rules)[kind]
        seat = int(table.seat[0])
        seats = Seats(NAMES[: rules.players], you=seat)
        shown = (
            scenes.of_move(move, seat, seats) if move else [scenes.standing(table.view(), seats)]
        )
        *passing, scene = shown
        yield from ((f"before {kind}", moment(rules, one)) for one in passing)
        yield kind, moment(rules, scene)
        if "bid" in kind or kind in ("seals", "follow"):
            yield f"{kind} with a hint", moment(rules, scene, hint=HINT)
        notes = rules.spec.guide.card_notes(rules) | scene["card_notes"]
        if asking := [choice for choice in scene["explained"]["choices"] if choice["confirm"]]:
            action = max((one["action"] for one in asking), key=lambda it: len(notes.get(it, "")))
            place = scene["hand"].index(action) if action in scene["hand"] else None
            picked = {"action": action, "place": place}
            yield f"{kind} with a note", moment(rules, scene, picked=picked)
            yield f"{kind} with a note and a hint", moment(rules, scene, picked=picked, hint=BRIEF)
        if empty := [pile for pile in scene["explained"]["piles"] if pile["otherwise"]]:
            pile = max(empty, key=lambda one: len(one["otherwise"]))
            yield "robbing", moment(rules, scene, emptyPile=pile["action"], note=pile["note"])


def robbery():
    """The last bidder of five can rob all the others, who hold seals of many colours."""
    rules = Rules(players=5, edition="extreme", schedule=(15,))
    tables = Tables(1, rules, seed=1)
    for colours in ("RRYGBV", "RYGBV", "RYGBV", "RYGBV"):
        for colour in colours:
            legal = rules.vocabulary.legal_names(tables.mask()[0])
            tables = make_move(tables, next(it for it in legal if f"seal {colour}" in it)).now
        tables = (move := make_move(tables, "done")).now
    names, seat = LONG_NAMES[:5], int(tables.seat[0])
    (scene,) = scenes.of_move(move, seat, Seats(names, you=seat))
    pile = max(scene["explained"]["piles"], key=lambda one: len(one["otherwise"]))
    assert len(pile["otherwise"]) == 4
    robbing = {"emptyPile": pile["action"], "note": pile["note"]}
    yield rules, ("robbing anyone", moment(rules, scene, names, **robbing))
    yield rules, ("robbing with a hint", moment(rules, scene, names, hint=HINT, **robbing))
    yield rules, ("many seals with a hint", moment(rules, scene, names, hint=HINT))


def is_full(scene, phase):
    """Whether the seat is to bid, or to play to a trick that has been led."""
    waiting = scene["explained"] and scene["phase"] == phase
    return waiting and (phase == "bid" or scene["trick"]["cards"])


def replayed(rules):
    """A replay at its fullest with a review's marks, and the ends of a round and of the game."""
    (game,) = record(finish(Tables(1, rules, seed=1)))
    whole = scenes.replay(
        replace(game, names=("heuristic-v1",) * rules.players), 0, open_hands=True
    )
    for phase in ("bid", "play"):
        scene = next(one for one in whole["scenes"] if is_full(one, phase))
        told = "Round 15, trick 9: blue 12 was 12 points (give or take 4.5) better than red 4."
        line = {
            "move": scene["move"],
            "better": scene["legal"][0],
            "told": told,
        }
        yield (
            f"replay {phase}",
            moment(
                rules,
                scene,
                whole["names"],
                True,
                review={"lines": [line]},
            ),
        )
    for scene in whole["scenes"][-2:]:
        yield scene["moment"], moment(rules, scene, rating=RATING)


def all_moments():
    longest = [Rules(players=3, schedule=(20,)), Rules(players=6, schedule=(10,))]
    longest.append(Rules(players=5, edition="extreme", schedule=(15,)))
    found = [(rules, pair) for rules in GAMES for pair in decisions(rules)]
    found += [(rules, pair) for rules in longest for pair in replayed(rules)]
    found += robbery()
    return [(f"{rules.edition} for {rules.players}, {name}", one) for rules, (name, one) in found]


def assert_complete(seen, moment):
    """The page has each card, and at a decision its question, its explanation and each move."""
    scene = moment["scene"]
    assert seen["cards"] == len(scene["hand"])
    if (decision := scene["explained"]) and not moment["film"]:
        assert f"Your turn to {decision['ask']}." in seen["text"]
        assert moment["extra"].keys() - {"hint"} or decision["why"] in seen["text"]
        # A seal of another player is offered only once its colour has been tapped.
        offered = {action for action in scene["legal"] if " from " not in action}
        assert offered <= set(seen["moves"])
        assert any(" from " in move for move in seen["moves"]) == ("emptyPile" in moment["extra"])


def test_the_hand_the_prompt_and_the_moves_are_in_the_window_and_uncovered(visiting, tmp_path):
    names, moments = zip(*all_moments(), strict=True)
    assert any("robbing" in name for name in names)
    folder = os.environ.get("WIZARD_SCREENSHOTS")
    session, faults = GameSession.new(tmp_path, Rules(), NAMES[:4], [], seed=1), []
    with visiting(server.table_app(session), f"/seat/{session.manifest.seats[0].token}") as page:
        page.wait_for_selector("#hand .card")
        if not folder:
            # A card's picture cannot reach beyond the card, and is slow to lay out.
            page.evaluate("document.styleSheets[0].insertRule('svg > * { display: none }')")
        checks = page.evaluate_handle(CHECKS, json.dumps(moments))
        for width, height in WINDOWS:
            page.set_viewport_size({"width": width, "height": height})
            # They run in one call, as the browser would otherwise paint each moment.
            found = json.loads(
                checks.evaluate("all => JSON.stringify(all.map((check) => check()))")
            )
            for number, (name, seen) in enumerate(zip(names, found, strict=True)):
                assert_complete(seen, moments[number])
                faults += [f"{width}x{height}, {name}: {fault}" for fault in seen["faults"]]
                if folder:
                    checks.evaluate("(all, number) => all[number]()", number)
                    page.screenshot(
                        path=Path(folder, f"{width}x{height}", f"{number:02} {name}.png")
                    )
    assert not faults, "\n".join(faults)
