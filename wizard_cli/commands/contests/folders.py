"""The folder that a contest is played in, and how to go on with it after a stop."""

import hashlib
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from wizard_agents import BotError, load
from wizard_agents.arena import Conditions, conditions, store
from wizard_agents.arena.options import Options
from wizard_agents.arena.playing import FAILURE
from wizard_agents.arena.stats.comparison import open_results
from wizard_agents.specs.loading import runs_code
from wizard_cli.commands.options import Contest
from wizard_cli.output.terminal import command_line, say
from wizard_env.support import folders
from wizard_env.support.files import user_path

Played = TypeVar("Played")
_RESULTS = Path("results")
_PASSING = ".passing"  # marks a folder that its user has never named, and that may be removed
_OWN_FILES = {_PASSING, ".lock", store.MANIFEST, conditions.MANIFEST, FAILURE}
# These flags are no part of its name, as they do not change the rows.
_UNNAMED = {"workers", "ray", "time_limit", "regret_bids", "concurrency", "in_process"}
_UNNAMED |= {"spot_checks", "trust_code", "add", "undo", "as_json"}
# These are part of it only if they are set, so that folders from before they existed are found.
_NAMED_IF_SET = {"sealed", "illegal", "retries", "skip_forced", "duels", "vary", "conditions"}


def in_a_folder(
    kind: str, flags: Contest, specs: list[str], play: Callable[[Path, Options], Played]
) -> Played:
    """Calls `play` with the folder that --out names, or else with one under results/.

    That one is named after the settings and the agents' code, so that the same command resumes it.
    A user's bot may have changed in other ways. So a finished folder never answers for it, and an
    unfinished one is left for the next if the bot does not repeat its games.
    """
    if flags.out:
        _claim(out := user_path(flags.out))
        return play(out, flags.options() | {"out": out})
    name, has_code = _default_name(kind, flags, specs), any(map(runs_code, specs))
    for out in _numbered(name):
        if not (has_code and _is_finished(out)):
            try:
                return play(out, flags.options() | {"out": out, "out_is_named": False})
            except store.StaleError as error:
                say(f"{error}.")
    raise AssertionError


def kept_until_finished(
    words: list[str], out: Path | None, specs: Iterable[str], play: Callable[[Any], Played]
) -> Played:
    """Calls `play` with the options for a folder, for the command with these `words`.

    Without --out, a user's bot still gets a folder under results/, so that its answers outlast a
    failure or a kill. The same command goes on there, and removes it at the end.
    """
    is_writable = os.access(_RESULTS if _RESULTS.exists() else ".", os.W_OK)
    if out or not (is_writable and any(map(runs_code, specs))):
        if out:
            _claim(out := user_path(out))
        with telling_how_to_go_on(out, *words):
            return play({"out": out})
    for folder in _numbered(f"{words[0]}-{hashlib.sha256(repr(words).encode()).hexdigest()[:8]}"):
        if folder.exists() and not _may_be_removed(folder):
            continue
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _PASSING).touch()
        try:
            with telling_how_to_go_on(folder, *words, "--out", folder):
                played = play({"out": folder, "out_is_named": False})
        except (store.StaleError, folders.BusyError) as error:
            say(f"{error}.")
            continue
        except BaseException:
            if not has_begun(folder):
                _remove(folder)
            raise
        _remove(folder)
        return played
    raise AssertionError


def _may_be_removed(folder: Path) -> bool:
    """Not if its user has named it, has finished it from Python, or has put files in it."""
    names = (path.name for path in folder.rglob("*") if path.is_file())
    is_ours = all(name in _OWN_FILES or name.lstrip(".").startswith("part-") for name in names)
    return (folder / _PASSING).exists() and is_ours and not _is_finished(folder)


def _claim(folder: Path) -> None:
    with suppress(OSError):
        (folder / _PASSING).unlink()


def _numbered(name: str) -> Iterator[Path]:
    return (_RESULTS / (name if number == 1 else f"{name}-{number}") for number in count(1))


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        _RESULTS.rmdir()


@contextmanager
def telling_how_to_go_on(folder: Path | None, *words: object) -> Iterator[None]:
    """After Ctrl-C or a bot's failure, gives these `words` as the command that continues."""
    try:
        yield
    except (KeyboardInterrupt, BotError) as error:
        if folder and has_begun(folder):
            error.args = (f"{error}\nContinue with: {command_line(*words)}".lstrip(),)
        raise


def has_begun(folder: Path) -> bool:
    """Whether it holds a contest, or one for each condition or each match of a suite."""
    return any(folder.glob(store.MANIFEST)) or any(folder.glob(f"*/{store.MANIFEST}"))


def _is_finished(folder: Path) -> bool:
    has_conditions = (folder / conditions.MANIFEST).exists()
    places = Conditions(folder).folders.values() if has_conditions else [folder]
    return all(store.Store(it).finished() and open_results(it).is_finished for it in places)


def _default_name(kind: str, flags: Contest, specs: Iterable[str]) -> str:
    with redirect_stdout(sys.stderr):  # loading a bot may print
        agents = [load(spec, **flags.bot_keywords()) for spec in specs]
    unset = _NAMED_IF_SET - flags.model_dump(exclude_defaults=True).keys()
    settings = flags.model_dump_json(exclude=_UNNAMED | unset)
    settings += str([(agent.name, agent.hashes) for agent in agents])
    return f"{kind}-{hashlib.sha256(settings.encode()).hexdigest()[:8]}"
