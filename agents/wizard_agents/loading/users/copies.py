"""Where a user's bot runs."""

import os
from contextlib import chdir
from pathlib import Path
from typing import Any

import numpy as np

from wizard_agents.loading.source import Source
from wizard_agents.loading.users import guard
from wizard_agents.loading.users.calls import Bot
from wizard_agents.loading.users.hosted import HostedBot
from wizard_agents.loading.users.options import BotOptions
from wizard_agents.loading.users.program import Command, Program
from wizard_agents.loading.users.python_bot import PythonBot, Recipe
from wizard_env import Rules, WizardError
from wizard_env.support.arrays import Ints


class Copies:
    """The running copies of a bot: one, or in sealed play one for each seat number.

    Each is started when it is first needed. A pickled `Copies` has none running.

    Args:
        recipe: The bot.
        options: How to run it.
        folder: The current folder of its processes.
        rules: Those that a new copy is told through `check`, as the bot may prepare for them.
    """

    def __init__(
        self, recipe: Recipe | Command, options: BotOptions, folder: Path, rules: Rules | None
    ) -> None:
        self.recipe, self.options, self.folder, self.rules = recipe, options, folder, rules
        self._running: dict[int, Bot] = {}  # by seat
        self._owner = os.getpid()

    def __reduce__(self) -> tuple[Any, ...]:
        return Copies, (self.recipe, self.options, self.folder, self.rules)

    @property
    def have_processes(self) -> bool:
        """Whether each copy runs in a process of its own."""
        if isinstance(self.recipe, Command) or self.options.sealed:
            return True
        return isinstance(self.recipe.code, Source) and not self.options.in_process

    def for_seat(self, seat: int) -> Bot:
        if self._owner != os.getpid():  # A forked process must not use its parent's pipes.
            self._running, self._owner = {}, os.getpid()
        if seat not in self._running or self._running[seat].is_closed:
            self._running[seat] = self._start()
            if self.rules:
                self._running[seat].check(self.rules)
        return self._running[seat]

    def share_out(self, seats: Ints, rows: Ints) -> list[tuple[Bot, Ints]]:
        """Each copy that serves any of these `rows`, with those that it serves.

        `seats` is [table] the bot's seat. As a sealed copy serves one seat number, it never holds
        two seats of one game.
        """
        if not self.options.sealed:
            return [(self.for_seat(0), rows)] if rows.size else []
        numbers = np.unique(seats[rows]).tolist()
        return [(self.for_seat(seat), rows[seats[rows] == seat]) for seat in numbers]

    def fresh(self) -> Bot:
        """One more copy of a Python bot, in a process of its own whose prints are dropped."""
        assert isinstance(self.recipe, Recipe)
        return HostedBot(self.recipe, self.options, self.folder, quiet=True)

    def close(self) -> None:
        """Ends all copies."""
        while self._running:
            self._running.popitem()[1].close()

    def _start(self) -> Bot:
        if isinstance(self.recipe, Command):
            return Program(self.recipe, self.options, self.folder)
        if self.have_processes:
            return HostedBot(self.recipe, self.options, self.folder, quiet=False)
        if self.options.time_limit and not guard.can_interrupt():
            raise WizardError(
                "a time limit in-process needs the main thread on Linux or macOS; "
                f"give {self.recipe.spec} a process of its own, by naming it as file.py:name"
            )
        with chdir(Path.cwd()):  # The bot may change folders as it loads.
            return PythonBot(self.recipe, self.options)
