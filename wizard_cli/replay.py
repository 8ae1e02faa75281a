"""`wizard replay FILE`"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import tyro

from wizard_agents.arena.store import Store
from wizard_cli.terminal import printable
from wizard_env import NO_BID, Phase, Record, Tables, WizardError, load_records, text
from wizard_env.cards import CARD_NAMES, NO_CARD, action_number, card_names
from wizard_env.errors import check_int
from wizard_env.records import Move, Round


@dataclass
class Replay:
    """Checks a record against the rules, and shows it trick by trick."""

    file: Annotated[tyro.conf.Positional[Path], tyro.conf.arg(metavar="FILE")]
    """A .jsonl file of records, or a results folder that has some."""
    seat: Annotated[int | None, tyro.conf.arg(metavar="N")] = None
    """Show only what this seat saw."""
    game: int = 0
    """Which of the file's games, from 0, as a match's rows number them."""


def main(arguments: list[str]) -> None:
    flags = tyro.cli(Replay, args=arguments, prog="wizard replay")
    game, count = load_game(flags.file, flags.game)
    if flags.seat is not None:
        check_int("--seat", flags.seat, 0, game.rules.players - 1)
    print(f"Game {flags.game} ({count:,} in all): {game.rules}")
    for line in narrate(game, flags.seat):
        print(printable(line))


def load_game(path: Path, number: int) -> tuple[Record, int]:
    """One game of a file, and how many it has."""
    if Store(path).lacks_records():
        raise WizardError(
            f"{path} lacks some games, so the rest cannot be numbered; resume it first"
        )
    games = load_records(path)
    return games[check_int("--game", number, 0, len(games) - 1)], len(games)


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
    hands = _hands(tables, seat)
    yield from hands
    trick: list[Move] = []
    for move in round_.moves:
        phase, before = tables.phase[0], tables.view(seat=0).tricks[0]
        paid = tables.step([action_number(move.action)])[0]
        if phase == Phase.TRUMP:
            yield f"  Seat {move.seat} names {move.action}"
        elif phase == Phase.BID and tables.phase[0] == Phase.PLAY:
            bids = tables.privileged().bids if seat is None else tables.view(seat=seat).bids
            order = [m.seat for m in round_.moves if m.action.startswith("bid")]
            yield "  Bids:     " + _pairs(
                (s, "?" if bids[0, s] == NO_BID else bids[0, s]) for s in order
            )
            yield from (line for line in _hands(tables, seat) if line not in hands)
        elif phase == Phase.PLAY:
            trick.append(move)
            if len(trick) == tables.rules.players:
                sheet, number = tables.sheet(), round_.deal.round - 1
                after = sheet.tricks[0, number] if paid.any() else tables.view(seat=0).tricks[0]
                cards, winner = _pairs(trick).ljust(7 * len(trick)), (after - before).argmax()
                yield f"  Trick {after.sum():>2}: {cards}-> seat {winner}"
                trick = []
        if paid.any():
            for i, (bid, took) in enumerate(zip(sheet.bids[0, number], after, strict=True)):
                yield f"  Seat {i} bid {bid}, took {took}: {paid[i]:+}, total {tables.scores[0, i]}"


def _hands(tables: Tables, seat: int | None) -> list[str]:
    if seat is None:
        held = list(map(card_names, tables.privileged().hands[0]))
    else:
        view = tables.view(seat=seat)
        held = [[] if card == NO_CARD else [CARD_NAMES[card]] for card in view.shown[0]]
        held[seat] = card_names(view.hand[0])
    return [f"  Seat {i} holds {' '.join(cards)}" for i, cards in enumerate(held) if cards]


def _pairs(pairs: Iterable[tuple[int, object]]) -> str:
    return " ".join(f"{seat}:{value!s:<4}" for seat, value in pairs).rstrip()
