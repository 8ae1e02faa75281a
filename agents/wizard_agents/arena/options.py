"""The keywords that all contests take, and loading agents as they ask."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from wizard_agents.agent import Agent
from wizard_agents.arena.store import MANIFEST, Store
from wizard_agents.hosting.options import BotKeywords
from wizard_agents.specs import versions
from wizard_agents.specs.loading import Spec, load
from wizard_env import Rules
from wizard_env.support.checks import check_choice
from wizard_env.support.files import user_path

GAMES = 2000
MAX_GAMES = 100_000_000
MAX_ENTRANTS = 500
MAX_CHUNK = 65_536
MAX_WORKERS = 1024
SPOT_CHECKS = 256


class Options(BotKeywords, total=False):
    """The keywords of `match`, `tournament` and `compare`. `match` explains each."""

    rules: Rules
    games: int
    seed: int
    out: str | Path | None
    workers: int
    ray: str | None
    spot_checks: int
    chunk: int | None
    records: bool
    progress: Callable[[int, int], None]
    out_is_named: bool  # False where a command has chosen `out` for its user


def bot_keywords(options: Options) -> BotKeywords:
    """The options that say how users' bots are run. An unknown option is refused."""
    for name in options:
        check_choice("option", name, list(Options.__annotations__))
    keywords: Any = {key: it for key, it in options.items() if key in BotKeywords.__annotations__}
    return keywords


def load_all(specs: Sequence[Spec], options: Options) -> list[Agent]:
    """The agents. Since an option is always given, no bot shares a process with the caller's."""
    keywords: BotKeywords = {"sealed": False, **bot_keywords(options)}
    with _versions_of(options):
        return [load(spec, **keywords) for spec in specs]


def _versions_of(options: Options) -> AbstractContextManager[None]:
    """A contest that is resumed keeps the versions that its agents' bare names had."""
    if (out := options.get("out")) is None or not (user_path(out) / MANIFEST).exists():
        return versions.as_in(None)
    return versions.as_in(Store(user_path(out)).manifest())
