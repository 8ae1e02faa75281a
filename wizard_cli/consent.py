"""Asking before a command that a stored folder names is run."""

import sys
from collections.abc import Iterable
from pathlib import Path

from wizard_agents.loading.specs import commands_in
from wizard_cli.output.terminal import printable, say
from wizard_env import WizardError


def require_consent(specs: Iterable[str], folder: Path, trusted: bool) -> None:
    """Shows the commands in these agent `specs` from `folder`, and returns if they may be run.

    They may if they are `trusted` already, or if the user says so at a terminal.
    """
    if commands := [command for spec in specs for command in commands_in(spec)]:
        ask(dict.fromkeys(commands), folder, trusted)


def ask(commands: Iterable[str], folder: Path, trusted: bool) -> None:
    """As `require_consent`, for any `commands` or specs."""
    lines = [f"{folder} would run:", *(f"  {printable(command)}" for command in commands)]
    if not trusted and not (sys.stdin and sys.stdin.isatty()):
        raise WizardError("\n".join([*lines, "If you trust that, add --trust-code"]))
    for line in lines:
        say(line)
    if not trusted:
        print("Go on? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise WizardError("nothing was run")
