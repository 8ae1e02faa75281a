"""How users' bots are run."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, Self, TypedDict, get_args

from wizard_env import WizardError
from wizard_env.support.checks import check_choice, check_flag, check_int, check_number

Illegal = Literal["stop", "retry", "replace"]


class BotKeywords(TypedDict, total=False):
    """The fields of `BotOptions` as keywords. `wizard_agents.load` explains each."""

    illegal: Illegal | None
    retries: int | None
    skip_forced: bool
    concurrency: int
    time_limit: float | None
    in_process: bool
    sealed: bool


@dataclass(frozen=True)
class BotOptions:
    """The checked keywords of `wizard_agents.load`, with their defaults."""

    illegal: Illegal = "stop"
    retries: int = 2
    skip_forced: bool = False
    concurrency: int = 1
    time_limit: float | None = None
    in_process: bool = False
    sealed: bool = False

    def __post_init__(self) -> None:
        check_choice("way to treat an illegal answer", self.illegal, get_args(Illegal))
        checked: dict[str, Any] = {
            "retries": check_int("retries", self.retries, 1, 100),
            "concurrency": check_int("concurrency", self.concurrency, 1, 1024),
        }
        for flag in ("skip_forced", "in_process", "sealed"):
            checked[flag] = check_flag(flag, getattr(self, flag))
        if self.time_limit is not None:
            checked["time_limit"] = check_number("the time limit", self.time_limit, 1e-3, 1e6)
        vars(self).update(checked)
        if self.sealed and self.in_process:
            raise WizardError("sealed play gives each seat a process, so it cannot be in-process")

    @property
    def second_chances(self) -> int:
        """How often an illegal answer is asked again."""
        return self.retries if self.illegal == "retry" else 0

    def updated(self, keywords: BotKeywords) -> Self:
        """These options, but for the `keywords` that are given."""
        for name in keywords:
            check_choice("option", name, [field.name for field in fields(self)])
        given: Any = {
            name: value
            for name, value in keywords.items()
            if value is not None or name not in ("illegal", "retries")
        }
        if "retries" in given and given.setdefault("illegal", "retry") != "retry":
            raise WizardError(
                f"retries ask again, and so do not go with illegal={given['illegal']}"
            )
        return replace(self, **given)


def stored_keywords(manifest: Mapping[str, Any]) -> dict[str, Any]:
    """The options that a contest's manifest notes, as they would be given again."""
    illegal = manifest["illegal"]
    return {
        "illegal": None if illegal == "stop" else illegal,
        "retries": manifest["retries"] if illegal == "retry" else None,
        "skip_forced": manifest["skip_forced"],
        "sealed": manifest["sealed"],
    }
