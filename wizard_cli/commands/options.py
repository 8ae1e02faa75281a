"""The flags that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import tyro

from wizard_agents.arena.options import GAMES, SPOT_CHECKS, Options
from wizard_agents.hosting.options import BotKeywords, BotOptions, Illegal
from wizard_env import Rules, WizardError
from wizard_env.adapters.settings import RulesField
from wizard_env.support.settings import Model, Section


class Bots(Section):
    """The flags that say how users' bots are run."""

    illegal: Illegal | None = None
    """On a bot's illegal answer: stop, the default; ask again with the reason; or play a random
    legal move."""
    retries: Annotated[int | None, tyro.conf.arg(metavar="N")] = None
    """How often to ask again before playing a random legal move, 2 by default. It implies
    --illegal retry."""
    skip_forced: bool = False
    """Do not ask a user's bot when only one move is legal."""
    concurrency: Annotated[int, tyro.conf.arg(metavar="N")] = BotOptions.concurrency
    """Calls of a slow bot that may overlap."""
    time_limit: Annotated[float | None, tyro.conf.arg(metavar="SECONDS")] = None
    """The longest that one call of a user's bot may take; for a program, 60 by default."""
    in_process: bool = False
    """Run Python bots in this process, for a debugger. There they are shown several hands."""

    def bot_keywords(self) -> BotKeywords:
        """These flags as keyword arguments for `wizard_agents.load`."""
        keywords: Any = {name: getattr(self, name) for name in Bots.model_fields}
        return keywords

    def bot_flags(self) -> list[str]:
        """The words that would give these flags again."""
        words = []
        for name, value in self.bot_keywords().items():
            if value != Bots.model_fields[name].default:
                words += [f"--{name.replace('_', '-')}", *([] if value is True else [str(value)])]
        return words


class Contest(Bots):
    """The flags of matches, tournaments and comparisons."""

    games: int = GAMES
    """Games in all, rounded up to whole rotations of a deal."""
    seed: int = 0
    """Decides the deals."""
    out: Annotated[Path | None, tyro.conf.arg(metavar="DIR")] = None
    """The results folder. The same command continues one that was stopped, and a larger --games
    grows it."""
    records: bool = False
    """Also keep every game there, for `wizard replay` and offline learning."""
    workers: int = 1
    """Local processes."""
    ray: Annotated[str | None, tyro.conf.arg(metavar="ADDRESS")] = None
    """Play on Ray instead: a cluster's address, auto, or local."""
    sealed: bool = False
    """Give each game a deal of its own."""
    spot_checks: Annotated[int, tyro.conf.arg(metavar="N")] = SPOT_CHECKS
    """The most decisions of a user's bot to put to a new copy, to see that it repeats them."""
    chunk: Annotated[int | None, tyro.conf.arg(metavar="GAMES")] = None
    """Games played and saved together; by default up to 4,096."""
    rules: Annotated[RulesField, tyro.conf.arg(name="")] = Rules()

    def options(self) -> Options:
        """These flags as keyword arguments for `arena.match` and its like."""
        options: Any = {name: getattr(self, name) for name in Contest.model_fields}
        return options


class Serving(Section):
    """The flags of commands that can open the browser table."""

    web: bool = False
    """In the browser; it needs the web extra."""
    port: Annotated[int | None, tyro.conf.arg(metavar="N")] = None
    """By default 8760, or a saved game's own; 0 takes any that is free."""
    host: Annotated[str | None, tyro.conf.arg(metavar="ADDRESS")] = None
    """By default 127.0.0.1, which only this machine reaches; 0.0.0.0 lets your network in."""
    browser: bool = True
    """Open the first link."""

    def check(self) -> None:
        """Refuses flags that only make sense with --web."""
        if not self.web and (self.port, self.host) != (None, None):
            raise WizardError("--port and --host need --web")

    def address(self, saved_port: int | None = None) -> tuple[str, int]:
        """The host and the port to listen on."""
        return self.host or "127.0.0.1", (saved_port or 8760) if self.port is None else self.port


def parse(
    model: type[Model], command: str, arguments: list[str], default: Model | None = None
) -> Model:
    """Reads the `arguments` of `wizard command`. Flags that are not given come from `default`."""
    extra: dict[str, Any] = {} if default is None else {"default": default}
    words: list[str] = []
    for word in arguments:
        # Hand sizes may have commas between them, as the lists of `wizard advise` do.
        is_schedule = words and words[-1] in ("--schedule", "--rules.schedule")
        words += word.replace(",", " ").split() if is_schedule else [word]
    return tyro.cli(model, args=words, prog=f"wizard {command}", **extra)
