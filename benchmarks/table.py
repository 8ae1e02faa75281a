"""The table's time for a champion's move, a hint and a review, and whether the last two agree.

A move includes the champion's choice, the saved record, and a seat's scenes.

python benchmarks/table.py
"""

import asyncio
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from time import perf_counter, process_time
from typing import Any

import numpy as np

from wizard_agents import advice, load
from wizard_agents.seating import Seating
from wizard_cli.table import coach
from wizard_cli.table.room import Room
from wizard_cli.table.session import GameSession
from wizard_env import Record, Rules, Tables, record
from wizard_env.records.values import deal_again, steps

GAMES = Rules(), Rules(edition="30"), Rules(edition="extreme")
TIMED_GAMES, CHECKED_GAMES, SHORT = 3, 200, (3, 6)


async def game(folder: Path, hints: bool) -> None:
    """Times a game of three champions and one person, who always takes the first legal move."""
    session = GameSession.new(folder, Rules(), ["person"], ["champion"] * 3, seed=1)
    room, moves, choices, hint = Room(session), [], [], None
    while (mover := session.mover) is not None:
        if mover == 0:
            if hints and (hint is None or hint.done()):
                hint = asyncio.create_task(room.hint(0))
                await asyncio.sleep(0)
            action = session.rules.action_names[session.tables.mask()[0].argmax()]
            room.move(0, session.step, action)
        elif session.tables.mask().sum() > 1:
            started = perf_counter()
            session.bot_action()  # the baseline: the same choice, without the server
            choices.append(perf_counter() - started)
            started = perf_counter()
            await room.move_bot()
            await room.news(0, session.step - 1, False, None)
            moves.append(perf_counter() - started)
        else:
            await room.move_bot()
    if hint:
        await hint
    room.close()
    median, slow = 1000 * np.percentile(moves, [50, 99])
    print(
        f"{'With a hint always running' if hints else 'Alone'}: {len(moves)} moves, "
        f"median {median:.1f} ms, 99th percentile {slow:.1f} ms; "
        f"{np.median(moves) / np.median(choices):.1f} times the bare choice"
    )


def games_of(rules: Rules, count: int) -> list[Record]:
    """Games in which seat 0 plays at random, and so leaves much to review, against champions."""
    tables, seats = Tables(count, rules, seed=1), np.arange(rules.players) > 0
    agents = [load("random"), load("champion", rules)]
    Seating(agents, np.tile(seats.astype(np.int64), (count, 1))).play(tables)
    return record(tables)


def choices(game: Record) -> Iterator[tuple[int, Tables]]:
    """The index and the table of each real choice of seat 0."""
    tables = deal_again([game])
    for move, _ in enumerate(steps([game], tables)):
        if tables.seat[0] == 0 and tables.mask().sum() > 1:
            yield move, tables


def seconds(function: Callable[..., Any], *given: Any) -> float:
    started = process_time()
    function(*given)
    return process_time() - started


def time_coach(rules: Rules) -> None:
    """CPU times in whole games. The first game only loads what is needed."""
    first, *games = games_of(rules, 1 + TIMED_GAMES)
    coach.rating(first, 0)
    hints = [1000 * seconds(coach.hint, tables) for game in games for _, tables in choices(game)]
    print(f"{rules}: {len(hints)} hints, median {np.median(hints):.1f} ms, most {max(hints):.1f}")
    for function in (coach.review, coach.rating):
        times = [seconds(function, game, 0) for game in games]
        print(f"  a {function.__name__}: {min(times):.2f} to {max(times):.2f} s")


def check_agreement(rules: Rules) -> None:
    """Compares hints with each line of the review, and with the regret of every choice."""
    lines, regrets = [], []
    for game in games_of(rules, CHECKED_GAMES):
        moves = game.moves
        hints = {move: coach.hint(tables) for move, tables in choices(game)}
        said = {n: (hint["action"], hint["costs"][moves[n].action]) for n, hint in hints.items()}
        review, table = coach.review(game, 0), advice.regret(game, seat=0)
        lines += [said[line["move"]] != (line["better"], line["cost"]) for line in review["lines"]]
        rows = zip(table["best"], table["regret"], strict=True)
        regrets += [hint != row for hint, row in zip(said.values(), rows, strict=True)]
    print(
        f"  in {CHECKED_GAMES} short games, hints differ from {sum(lines)} of {len(lines)} lines "
        f"of reviews, and from {sum(regrets)} of {len(regrets)} regrets"
    )


if __name__ == "__main__":
    for with_hints in (False, True):
        with tempfile.TemporaryDirectory() as name:
            asyncio.run(game(Path(name), with_hints))
    for rules in GAMES:
        time_coach(rules)
        check_agreement(Rules(edition=rules.edition, schedule=SHORT))
