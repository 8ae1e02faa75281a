"""How users' bots are run. The fields are keywords in Python, and flags of the commands."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, StrictBool, model_validator

from wizard_env.support.settings import Section

Illegal = Literal["stop", "retry", "replace"]
RETRIES = 2


class BotFlags(Section):
    """The options that every command with agents takes."""

    illegal: Illegal | None = None
    """On a bot's illegal answer: stop, the default; ask again with the reason; or play a random
    legal move."""
    retries: int | None = Field(default=None, ge=1, le=100, strict=True)
    """How often to ask again before playing a random legal move, 2 by default. It implies
    --illegal retry."""
    skip_forced: StrictBool = False
    """Do not ask a user's bot when only one move is legal."""
    concurrency: int = Field(default=1, ge=1, le=1024, strict=True)
    """Calls of a slow bot that may overlap."""
    time_limit: float | None = Field(default=None, ge=1e-3, le=1e6, strict=True)
    """The seconds that one call of a user's bot may take; for a program, 60 by default."""
    in_process: StrictBool = False
    """Run Python bots in this process, for a debugger. There they are shown several hands."""

    @model_validator(mode="after")
    def _check_retries(self) -> Self:
        if self.retries and self.on_illegal != "retry":
            raise ValueError(f"retries ask again, and so do not go with illegal={self.illegal}")
        return self

    @property
    def on_illegal(self) -> Illegal:
        """What becomes of an illegal answer, whether or not `illegal` is given."""
        return self.illegal or ("retry" if self.retries else "stop")

    @property
    def second_chances(self) -> int:
        """How often an illegal answer is asked again."""
        return (self.retries or RETRIES) if self.on_illegal == "retry" else 0

    def bot_keywords(self) -> dict[str, Any]:
        """The options that were given, as keywords of `load`. A subclass's own are left out."""
        return self.model_dump(include=set(BotOptions.model_fields), exclude_unset=True)

    def bot_flags(self) -> list[str]:
        """The words that would give these flags again."""
        words = []
        changed = self.model_dump(include=set(BotFlags.model_fields), exclude_defaults=True)
        for name, value in changed.items():
            words += [f"--{name.replace('_', '-')}", *([] if value is True else [str(value)])]
        return words


class BotOptions(BotFlags):
    """The keywords of `load`, which contests take too."""

    sealed: StrictBool = False
    """Give each game a deal of its own."""

    @model_validator(mode="after")
    def _check_sealed(self) -> Self:
        if self.sealed and self.in_process:
            raise ValueError("sealed play gives each seat a process, so it cannot be in-process")
        return self

    def but(self, keywords: Mapping[str, Any]) -> "BotOptions":
        """These options, but for the `keywords` that are given. None keeps what was there."""
        given = {
            name: value
            for name, value in keywords.items()
            if value is not None or name not in ("illegal", "retries")
        }
        options = self.bot_keywords()
        if "retries" in given:
            options["illegal"] = None
        elif given.get("illegal", "retry") != "retry":
            options["retries"] = None
        return BotOptions(**options | given)


def stored_keywords(manifest: Mapping[str, Any]) -> dict[str, Any]:
    """The options that a contest's manifest notes, as they would be given again."""
    illegal = manifest["illegal"]
    return {
        "illegal": None if illegal == "stop" else illegal,
        "retries": manifest["retries"] if illegal == "retry" else None,
        "skip_forced": manifest["skip_forced"],
        "sealed": manifest["sealed"],
    }
