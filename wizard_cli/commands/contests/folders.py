"""The folder that a contest is played in, and how to go on with it after a stop."""

import hashlib
import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from wizard_agents import BotError, load
from wizard_agents.arena import Conditions, conditions, store
from wizard_agents.arena.results import open_results
from wizard_agents.arena.resuming import StaleError
from wizard_agents.folders import BusyError
from wizard_agents.specs.loading import runs_code
from wizard_cli.reporting.terminal import command_line, say
from wizard_env.support.files import user_path

Played = TypeVar("Played")
_RESULTS = Path("results")
_REMOVABLE = ".passing"  # marks a folder that its user has never named, and that may be removed
_OWN_FILES = {_REMOVABLE, ".lock", store.MANIFEST, conditions.MANIFEST, store.FAILURE}
# These flags are no part of a folder's name, as they do not change the rows.
_UNNAMED = {"workers", "ray", "time_limit", "regret_bids", "concurrency", "in_process"}
_UNNAMED |= {"spot_checks", "trust_code", "as_json"}


def in_a_folder(
    words: list[str], flags: Any, specs: Sequence[str], play: Callable[..., Played], keep: bool
) -> Played:
    """Calls `play(out=...)` with the folder that --out names, or else with one under results/.

    That one is named after the flags, so that the same command resumes it. A user's bot may have
    changed unseen. So a finished folder never answers for it, and an unfinished one is left for
    the next if the bot does not repeat its games.

    Args:
        words: The command and its arguments.
        flags: What those say.
        specs: The agents.
        play: It gets `out`, and `out_is_named` if that is false.
        keep: Whether the games are wanted afterwards. If not, only a user's bot gets a folder, so
            that its answers outlast a failure or a kill, and that folder is removed at the end.
    """
    has_code = any(map(runs_code, specs))
    is_writable = os.access(_RESULTS if _RESULTS.exists() else ".", os.W_OK)
    if flags.out:
        with suppress(OSError):
            (user_path(flags.out) / _REMOVABLE).unlink()
        with _telling_how_to_go_on(words, flags, user_path(flags.out)):
            return play(out=flags.out)
    if not (keep or (has_code and is_writable)):
        return play(out=None)

    name = f"{words[0]}-{_digest(flags, specs if keep else ())}"
    for out in (_RESULTS / (f"{name}-{number}" if number > 1 else name) for number in count(1)):
        if has_code and out.exists() and (_is_finished(out) or not (keep or _is_removable(out))):
            continue
        if not keep:
            out.mkdir(parents=True, exist_ok=True)
            (out / _REMOVABLE).touch()
        try:
            with _telling_how_to_go_on(words, flags, out):
                played = play(out=out, out_is_named=False)
        except (StaleError, BusyError) as error:
            say(f"{error}.")
            continue
        except BaseException:
            if not (keep or _has_begun(out)):
                _remove(out)
            raise
        if not keep:
            _remove(out)
        return played
    raise AssertionError


def contests_in(folder: Path) -> list[store.Store]:
    """The one contest in `folder`, or one for each condition. The first is the first to grow."""
    has_conditions = (folder / conditions.MANIFEST).exists()
    places = Conditions(folder).folders.values() if has_conditions else [folder]
    return [store.Store(place) for place in places]


@contextmanager
def _telling_how_to_go_on(words: list[str], flags: Any, out: Path) -> Iterator[None]:
    """After Ctrl-C or a bot's failure, adds the command that continues to the message."""
    try:
        yield
    except (KeyboardInterrupt, BotError) as error:
        again = words if flags.out else [*words, "--out", out]
        if words[0] == "tournament":
            again = ["tournament", "--resume", out, *flags.bot_flags()]
        if _has_begun(out):
            note = "\nAn edited bot needs a new folder." * isinstance(error, BotError)
            error.args = (f"{error}{note}\nContinue with: {command_line(*again)}".lstrip(),)
        raise


def _digest(flags: Any, specs: Sequence[str]) -> str:
    """A short hash of the flags, and of these agents' code and weights."""
    with redirect_stdout(sys.stderr):  # Loading a bot may print.
        agents = [load(spec, **flags.bot_keywords()) for spec in specs]
    settings = flags.model_dump_json(exclude=_UNNAMED, exclude_defaults=True)
    settings += str([(agent.name, agent.hashes) for agent in agents])
    return hashlib.sha256(settings.encode()).hexdigest()[:8]


def _has_begun(folder: Path) -> bool:
    """Whether it holds a contest, or one for each condition or each match of a suite."""
    return any(folder.glob(store.MANIFEST)) or any(folder.glob(f"*/{store.MANIFEST}"))


def _is_finished(folder: Path) -> bool:
    return all(it.finished() and open_results(it.folder).is_finished for it in contests_in(folder))


def _is_removable(folder: Path) -> bool:
    """Not if its user has named it, or has put files in it."""
    names = (path.name for path in folder.rglob("*") if path.is_file())
    is_ours = all(name in _OWN_FILES or name.lstrip(".").startswith("part-") for name in names)
    return (folder / _REMOVABLE).exists() and is_ours


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        _RESULTS.rmdir()
