"""The flags that several commands share."""

import re
import tomllib
from collections.abc import Callable
from itertools import product
from math import prod
from typing import Annotated, Any

import tyro

from wizard_agents.arena import Conditions, Results, across
from wizard_agents.arena.conditions import MAX_CONDITIONS
from wizard_agents.arena.contest import Options
from wizard_agents.specs.syntax import split_list
from wizard_cli.reporting import terminal
from wizard_env import Rules, WizardError
from wizard_env.support.errors import check_int
from wizard_env.support.settings import Model, Section

JsonFlag = Annotated[bool, tyro.conf.arg(name="json", help="Print one JSON object.")]


class ContestFlags(Options):
    """The flags of matches, tournaments and comparisons."""

    out_is_named: tyro.conf.Suppress[bool] = True
    rules: Annotated[Rules, tyro.conf.arg(name="")] = Rules()

    def options(self) -> dict[str, Any]:
        """These flags as keyword arguments for `arena.match` and its like."""
        return {name: getattr(self, name) for name in Options.model_fields}


class VariedFlags(ContestFlags):
    """The flags of a contest that may have conditions."""

    vary: Annotated[
        tyro.conf.UseAppendAction[tuple[str, ...]], tyro.conf.arg(metavar="OPTION=A,B")
    ] = ()
    """Play once for each value of a rule option, as in players=3,4,5. Given for several options,
    it plays every combination."""
    conditions: tyro.conf.Suppress[tuple[dict[str, Any], ...]] = ()

    def run(
        self, contest: Callable[..., Results], *agents: Any, **more: Any
    ) -> Results | Conditions:
        """Plays `arena.match` or `arena.tournament` with these flags, and shows the progress."""
        options, conditions = self.options() | more, rule_changes(self.vary) or self.conditions
        with terminal.progress("games in all" if conditions else "games") as options["progress"]:
            if conditions:
                return across(conditions, contest, *agents, **options)
            return contest(*agents, **options)


def rule_changes(vary: tuple[str, ...]) -> list[dict[str, Any]]:
    """Each combination of the rule options' values in these --vary flags; none without any."""
    grid = {
        option.removeprefix("rules."): list(values.values())
        for option, values in read_grid(vary, "players=3,4,5").items()
    }
    if "schedule" in grid:  # A single hand size needs no brackets, as a list of them does.
        grid["schedule"] = [[it] if isinstance(it, int) else it for it in grid["schedule"]]
    check_int("the number of conditions", prod(map(len, grid.values())), 1, MAX_CONDITIONS)
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values()) if values]


class Serving(Section):
    """The flags of commands that can open the browser table."""

    web: bool = False
    """In the browser; it needs the web extra."""
    port: Annotated[int | None, tyro.conf.arg(metavar="N")] = None
    """By default 8760, or a saved game's own; 0 takes any that is free."""
    host: Annotated[str | None, tyro.conf.arg(metavar="ADDRESS")] = None
    """By default 127.0.0.1, which only this machine reaches, or a saved game's own; 0.0.0.0 lets
    your network in."""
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
    config = (tyro.conf.DisallowNone,)  # A flag is left out, and not given as None.
    return tyro.cli(model, args=words, prog=f"wizard {command}", config=config, **extra)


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
        if name.endswith("scoring") and any(re.fullmatch(r"(.*=)?[-+]?\d+", it) for it in texts):
            raise WizardError(
                "in --vary, commas part the values, so write a table with spaces, as in "
                f'"{name}=oh_hell,10 1/0 11"'
            )
        if name in grid:
            raise WizardError(f"{name} is varied twice")
        grid[name] = dict(_labelled(name, text) for text in texts)
        if len(grid[name]) < len(texts):
            raise WizardError(f"{name} has a value or a name twice")
    return grid


def _labelled(setting: str, text: str) -> tuple[str, Any]:
    """A value under the name that it is given, as in `GRU=my.py:Gru`, or else under its own."""
    named = re.fullmatch(r"(\w[\w .-]*?)\s*=\s*(.+)", text)
    label, text = named.groups() if named else (f"{setting}={text}", text)
    try:  # It is read as in a config file, except that text needs no quotes.
        return label, tomllib.loads(f"value = {text}")["value"]
    except (tomllib.TOMLDecodeError, RecursionError):
        return label, text
