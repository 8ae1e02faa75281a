"""`wizard replay FILE`"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import numpy as np
import tyro

from wizard_agents.arena import store
from wizard_cli.options import Serving, parse
from wizard_cli.terminal import printable
from wizard_env import (
    NO_BID,
    NO_CARD,
    Phase,
    Record,
    Tables,
    record_files,
    story,
    text,
)
from wizard_env.errors import check_int
from wizard_env.files import user_path
from wizard_env.records import Round


class Replay(Serving):
    """Checks a record against the rules, and shows it trick by trick."""

    file: Annotated[tyro.conf.Positional[Path], tyro.conf.arg(metavar="FILE")]
    """A .jsonl file of records, or a results folder that has some."""
    seat: Annotated[int | None, tyro.conf.arg(metavar="N")] = None
    """Show only what this seat saw."""
    game: int = 0
    """Which of the file's games, from 0, as a match's rows number them."""


def main(arguments: list[str]) -> None:
    flags = parse(Replay, "replay", arguments)
    flags.check()
    game, count = load_game(flags.file, flags.game)
    if flags.seat is not None:
        check_int("--seat", flags.seat, 0, game.rules.players - 1)
    print(f"Game {flags.game} ({count:,} in all): {game.rules}")
    if flags.web:
        from wizard_cli.table import server

        with server.listen(*flags.address()) as listener:
            app, path = server.record_app(game, flags.seat)
            server.serve(app, listener, [("The game", path)], flags.browser)
        return
    for line in narrate(game, flags.seat):
        print(printable(line))


def load_game(path: Path, number: int) -> tuple[Record, int]:
    """One game of a file or a results folder, and how many it has."""
    path = user_path(path)
    if (path / store.MANIFEST).exists() and (path / "records").exists():
        return store.Store(path).game(number)
    count = record_files.count_games(path)
    return record_files.find_game(path, check_int("--game", number, 0, count - 1)), count


def narrate(game: Record, seat: int | None) -> Iterator[str]:
    """A game's story. For one seat, all that the rules could hide is read from its views."""
    yield from (f"Seat {number}: {name}" for number, name in enumerate(game.names))
    if game.note and seat is None:
        yield f"Note: {game.note}"
    tables = game.replay(0)
    for round_ in game.rounds:
        yield ""
        yield from _round(tables, round_, seat)
    yield ""
    if game.finished:
        leaders = [str(i) for i, score in enumerate(game.scores) if score == max(game.scores)]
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
    if tables.view().details(0).get("werewolf") is not None:
        yield f"  {tables.view().remarks(0, names)[0]}"
    for move in round_.moves:
        observer = move.seat if seat is None else seat
        before, still = tables.view(seat=observer), story.advance(tables, move.action)
        phase, after = before.phase[0], still.view(seat=observer)
        listed = phase == Phase.PLAY or re.fullmatch(r"bid \d+|done", move.action)
        if not listed or after.turned[0] != before.turned[0]:
            yield f"  {story.deed(before, move.action, after, names)}"
        if began := phase == Phase.BID and after.phase[0] == Phase.PLAY:
            bids = (still.privileged() if seat is None else after).bids[0]
            order = np.roll(range(len(bids)), -after.dealer[0] - 1)
            yield "  Bids:     " + _pairs((s, "?" if bids[s] == NO_BID else bids[s]) for s in order)
            yield from (line for line in _hands(tables, seat) if line not in hands)
        if story.ends_trick(before, after):
            trick, top = story.last_trick(after)
            cards = f"{_pairs(trick)} ".ljust(7 * len(trick))
            void = "" if (after.tricks > before.tricks).any() else ", and nobody scores"
            yield f"  Trick {after.plays[0] // len(trick):>2}: {cards}-> seat {top}{void}"
        if phase == Phase.PASS and after.phase[0] != Phase.PASS:
            yield from _hands(still, seat)
        if after.rules.family == "extreme" and (after.phase[0] == Phase.OVER or began):
            yield from (f"  {line}" for line in after.remarks(0, names)[:-1])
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
