"""Reading `--vary SETTING=A,B`, as sweeps and contests take it."""

import re
import tomllib
from typing import Any

from wizard_agents.specs.syntax import split_list
from wizard_env import WizardError


def read_grid(
    flags: tuple[str, ...], example: str = "ppo.clip=0.1,0.2"
) -> dict[str, dict[str, Any]]:
    """By setting, its values under their labels, from flags such as `ppo.clip=0.1,0.2`."""
    grid: dict[str, dict[str, Any]] = {}
    for flag in flags:
        name, _, listed = (part.strip() for part in flag.partition("="))
        name, texts = name.replace("-", "_"), split_list(listed)
        if not name or not all(texts):
            raise WizardError(f"write --vary as SETTING=A,B, such as {example}; not {flag!r}")
        if name in grid:
            raise WizardError(f"{name} is varied twice")
        grid[name] = dict(_labelled(name, text) for text in texts)
        if len(grid[name]) < len(texts):
            raise WizardError(f"{name} has a value or a name twice")
    return grid


def _labelled(setting: str, text: str) -> tuple[str, Any]:
    """A value under the name that it is given, as in `GRU=my.py:Gru`, or else under its own."""
    if named := re.fullmatch(r"(\w[\w .-]*?)\s*=\s*(.+)", text):
        return named[1], _value(named[2])
    return f"{setting}={text}", _value(text)


def _value(text: str) -> Any:
    """A value as a config file would have it, except that text needs no quotes."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (tomllib.TOMLDecodeError, RecursionError):
        return text
