"""The server's time for a champion's move and for a game's first hint.

A move includes the champion's choice, the saved record, and a seat's scenes.

python benchmarks/table.py
"""

import asyncio
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np

from wizard_cli.table.room import Room
from wizard_cli.table.session import GameSession
from wizard_env import Rules

THINKING = 15  # seconds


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


async def first_hint(folder: Path, ahead: bool) -> None:
    """Times the first hint, which a person asks for after some time to open the page and think."""
    session = GameSession.new(folder, Rules(schedule=(8,)), ["person"], ["champion"] * 3, seed=1)
    room = Room(session, hints_ahead=ahead)
    bots = asyncio.create_task(room.run_bots())
    await asyncio.sleep(THINKING)
    started = perf_counter()
    await room.hint(0)
    waited = 1000 * (perf_counter() - started)
    bots.cancel()
    room.close()
    how = "worked out ahead" if ahead else "on demand"
    print(f"The first hint {how}, asked for after {THINKING} s: {waited:,.1f} ms")


if __name__ == "__main__":
    for with_hints in (False, True):
        with tempfile.TemporaryDirectory() as name:
            asyncio.run(game(Path(name), with_hints))
    for hints_ahead in (False, True):
        with tempfile.TemporaryDirectory() as name:
            asyncio.run(first_hint(Path(name), hints_ahead))
