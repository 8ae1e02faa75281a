"""The manifest of a saved game, which holds what is needed beside its record to resume it."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import ConfigDict, Field, model_validator

from wizard_env import WizardError
from wizard_env.adapters.settings import RulesField
from wizard_env.support import folders
from wizard_env.support.checks import check_int
from wizard_env.support.settings import Section, validate

FORMAT, VERSION = "wizard-table", 2  # Version 2 adds `agent_versions`.


class Seat(Section):
    """A person or a bot at the table."""

    name: str
    """What the others see."""
    agent: str | None
    """A bot's agent spec, or None for a person."""
    token: str
    """The secret in a person's link. A bot's is empty."""


class Manifest(Section):
    """The contents of table.json, apart from its format and version."""

    model_config = ConfigDict(extra="ignore")

    rules: RulesField
    """The rules of the game."""
    seed: Annotated[str, Field(pattern="^[0-9a-fA-F]+$")]
    """The seed of the deals in hexadecimal, as it is too large for many JSON readers."""
    port: Annotated[int, Field(strict=True, ge=0, le=65535)] | None
    """Where the game was last served, if it ever was."""
    seats: tuple[Seat, ...]
    """Who sits in each seat."""
    agent_versions: dict[str, int] = Field(default_factory=dict)
    """The version that a bare name such as `champion` stands for, where that is not the first."""

    @model_validator(mode="after")
    def _check_seats(self) -> Self:
        check_int("the number of seats", len(self.seats), self.rules.players, self.rules.players)
        if not all(seat.agent or seat.token for seat in self.seats):
            raise WizardError("a seat has a name, and an agent or a token")
        return self

    @classmethod
    def read(cls, path: Path) -> Self:
        """The manifest in `path`. A damaged one raises `WizardError`."""
        return validate(cls, folders.read_manifest(path, FORMAT, VERSION), f"{path} is damaged")

    def write(self, path: Path) -> None:
        """Replaces the file in one step."""
        folders.write_manifest(path, {"format": FORMAT, "version": VERSION} | self.model_dump())
