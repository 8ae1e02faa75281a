"""`wizard replay FILE`"""

from pathlib import Path
from typing import Annotated

import tyro

from wizard_agents.arena import store
from wizard_cli.commands.options import Serving, parse
from wizard_cli.output.terminal import printable
from wizard_env import Record
from wizard_env.records import files
from wizard_env.render.transcript import narrate
from wizard_env.support.checks import check_int
from wizard_env.support.files import user_path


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
    count = files.count_games(path)
    return files.find_game(path, check_int("--game", number, 0, count - 1)), count
