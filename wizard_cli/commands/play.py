"""`wizard play`"""

import hashlib
import io
import ipaddress
import sys
import time
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path
from typing import Annotated

import tyro

from wizard_agents import folders, levels
from wizard_agents.hosting import trust
from wizard_agents.hosting.options import BotFlags
from wizard_cli.commands.options import Serving, parse
from wizard_cli.reporting.terminal import command_line, printable
from wizard_cli.table import coach
from wizard_cli.table.session import MANIFEST, RECORD, GameSession
from wizard_cli.table.terminal import TerminalTable
from wizard_env import Rules, WizardError
from wizard_env.support.errors import check_int, check_number
from wizard_env.support.files import user_path


class Play(Serving, BotFlags):
    """Plays against agents, in the terminal or, with friends too, in the browser."""

    opponents: Annotated[tuple[str, ...], tyro.conf.arg(metavar="AGENT ...")] = ()
    """One agent for all bots, or one for each; by default the strongest that can play."""
    level: Annotated[int | None, tyro.conf.arg(metavar="N")] = None
    """In place of --opponents: from 1, which a beginner can beat, to 5, the champion."""
    people: Annotated[int | None, tyro.conf.arg(metavar="N")] = None
    """Seats for people, each with a link; one by default."""
    names: Annotated[tuple[str, ...], tyro.conf.arg(metavar="NAME ...")] = ()
    """The people's names."""
    out: Annotated[Path | None, tyro.conf.arg(metavar="DIR")] = None
    """Where the game is kept; by default a new folder under games/."""
    resume: Annotated[Path | None, tyro.conf.arg(metavar="DIR")] = None
    """Go on with the game in this folder."""
    trust_code: bool = False
    """Run code that the game to resume names, and serve on its host, without asking."""
    seed: Annotated[int | None, tyro.conf.arg(metavar="N")] = None
    """Decides the deals, so whoever guesses it knows every hand. By default it is a secret."""
    pace: Annotated[float, tyro.conf.arg(metavar="SECONDS")] = 0.5
    """The pause after each move in a terminal. In the browser, each person sets their own."""
    rules: Annotated[Rules, tyro.conf.arg(name="")] = Rules()


def main(arguments: list[str]) -> None:
    flags = parse(Play, "play", arguments)
    pace = check_number("--pace", flags.pace, 0, 60)
    flags.check()
    with ExitStack() as stack:
        session = _resumed(flags, user_path(flags.resume), stack) if flags.resume else _new(flags)
        stack.callback(session.close)
        host, port = flags.host or session.manifest.host, session.manifest.port
        if flags.web:
            from wizard_cli.table import server

            if host:
                _allow(host, session, flags)
            usual, port = flags.address(port)
            listener = stack.enter_context(server.listen(host or usual, port))
            port = listener.getsockname()[1]
        elif len(session.people) != 1:
            raise WizardError("a terminal has one seat; add --web for more people")
        if not flags.resume:
            _claim(session.folder, stack)
        session.save(host=host, port=port)
        try:
            if flags.web:
                people = [session.manifest.seats[seat] for seat in session.people]
                links = [(seat.name, f"/seat/{seat.token}") for seat in people]
                server.serve(server.table_app(session), listener, links, flags.browser)
            else:
                _in_terminal(session, pace)
        except EOFError:
            print()
        except KeyboardInterrupt:
            raise KeyboardInterrupt(_farewell(session, flags)) from None
        except WizardError as error:
            raise WizardError(f"{error}\n{_farewell(session, flags)}") from None
        print(_farewell(session, flags))


def _allow(host: str, session: GameSession, flags: Play) -> None:
    """Returns if the table may be served on `host`. A stranger's folder cannot decide that."""
    with suppress(ValueError):
        if host == "localhost" or ipaddress.ip_address(host).is_loopback:
            return
    # The tokens tie the consent to this table, since their holders are who would be let in.
    table = repr((host, [seat.token for seat in session.manifest.seats]))
    name = f"a server on {host}, which other machines can reach (--host 127.0.0.1 keeps them out)"
    server = trust.Code(name, hashlib.sha256(table.encode()).hexdigest())
    if flags.host:
        trust.remember([server])
    else:
        trust.require([server], session.folder, flags.trust_code)


def _new(flags: Play) -> GameSession:
    players = flags.rules.players
    people = len(flags.names) or 1 if flags.people is None else flags.people
    bots = players - check_int("the number of people", people, 1, players)
    check_int("the number of --names", len(flags.names), 0, people)
    if flags.level is None:
        specs = flags.opponents or (coach.strongest(flags.rules),)
    elif flags.opponents:
        raise WizardError("give --level or --opponents, not both")
    else:
        specs = (levels.level_spec(flags.level, flags.rules),)
    if len(specs) not in (1, bots):
        raise WizardError(f"--opponents are one agent or {bots} of them, not {len(specs)}")
    names = [*flags.names, *(f"Player {n + 1}" for n in range(len(flags.names), people))]
    stamp = time.strftime("%Y-%m-%d-%H%M")
    unused = (Path("games", stamp if n == 1 else f"{stamp}-{n}") for n in count(1))
    folder = user_path(flags.out) if flags.out else next(filter(folders.is_unused, unused))
    return GameSession.new(
        folder, flags.rules, names, (specs * bots)[:bots], flags.seed, **flags.bot_keywords()
    )


def _claim(folder: Path, stack: ExitStack) -> None:
    """Locks the folder of a new game, which must be empty, and makes it private."""
    stack.enter_context(folders.locked(folder))
    if not folders.is_unused(folder):
        raise WizardError(f"{folder} is not empty; choose another, or go on with --resume")
    folder.chmod(0o700)  # it holds every hand and token


def _resumed(flags: Play, folder: Path, stack: ExitStack) -> GameSession:
    for name in ("opponents", "level", "people", "names", "out", "seed"):
        if getattr(flags, name) != Play.model_fields[name].default:
            raise WizardError(f"--{name} cannot change a saved game")
    if folder.name in (RECORD, MANIFEST):
        folder = folder.parent
    if folder.is_dir():
        stack.enter_context(folders.locked(folder))
    session = GameSession.open(folder, flags.trust_code, **flags.bot_keywords())
    for name, value in flags.rules.changes().items():
        if value != (saved := getattr(session.rules, name)):
            raise WizardError(f"{name}={value} conflicts with the saved game's {name}={saved}")
    return session


def _in_terminal(session: GameSession, pace: float) -> None:
    if sys.stdin is None:
        raise EOFError
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    # Piped moves need no time to read.
    live = sys.stdin.isatty() and sys.stdout.isatty()
    TerminalTable(session, pace * live).play()


def _farewell(session: GameSession, flags: Play) -> str:
    """The last message, with the commands that resume and replay the game."""
    flag_words = [*flags.bot_flags(), *["--web"] * flags.web]
    resume = printable(command_line("play", "--resume", session.folder, *flag_words))
    if session.mover is not None:
        return f"The game is saved. Go on with: {resume}"
    which = ["--game", str(len(session.earlier))] if session.earlier else []
    replay = printable(command_line("replay", session.folder / RECORD, *which, "--web"))
    return f"Play again with: {resume}\nStep through the game with: {replay}"
