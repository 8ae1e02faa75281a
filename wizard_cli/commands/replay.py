"""`wizard replay FILE`"""

from pathlib import Path
from typing import Annotated

import tyro

from wizard_cli.commands.options import Serving, parse
from wizard_cli.recorded_games import load_game
from wizard_cli.reporting.terminal import printable
from wizard_cli.table.session import manifest_beside
from wizard_env.support.errors import check_int
from wizard_env.support.files import user_path
from wizard_env.text.narration import narrate


class Replay(Serving):
    """Checks a record against the rules, and shows it trick by trick."""

    file: Annotated[tyro.conf.Positional[Path], tyro.conf.arg(metavar="FILE")]
    """A .jsonl file of records, or a results folder. One without records plays the game again."""
    seat: Annotated[int | None, tyro.conf.arg(metavar="N")] = None
    """Show only what this seat saw."""
    game: int = 0
    """Which of the file's games, from 0, as a match's rows number them."""
    trust_code: bool = False
    """Run code that a results folder names and that is new to you, without asking."""


def main(arguments: list[str]) -> None:
    flags = parse(Replay, "replay", arguments)
    flags.check()
    game, count = load_game(flags.file, flags.game, flags.trust_code)
    if flags.seat is not None:
        check_int("--seat", flags.seat, 0, game.rules.players - 1)
    if manifest_beside(user_path(flags.file)).is_file():
        number = flags.game + 1  # The people at a table counted their games from 1.
        print(f"Game {number} of {count:,} at this table: {game.rules}")
    else:
        number = flags.game
        print(f"Game {number} ({count:,} in all): {game.rules}")
    if flags.web:
        from wizard_cli.table import server

        with server.listen(*flags.address()) as listener:
            app, path = server.record_app(game, flags.seat, number)
            server.serve(app, listener, [("The game", path)], flags.browser)
        return
    for line in narrate(game, flags.seat):
        print(printable(line))
