"""What the commands that train share: a config with flags that override it, and `--resume`."""

import re
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import tyro
from pydantic import create_model

from wizard_cli.output.terminal import command_line
from wizard_env import WizardError
from wizard_env.support.folders import is_unused
from wizard_env.support.settings import Model, Section
from wizard_train import Config, load_config
from wizard_train.config import YIELDING, Weight


def _read_shares(words: list[str]) -> dict[str, float]:
    pairs = [word.rpartition("=") for word in words]
    return {spec: float(share) for spec, _, share in pairs}


_SHARES = tyro.constructors.PrimitiveConstructorSpec(
    nargs="*",
    metavar="SPEC=SHARE ...",
    instance_from_str=_read_shares,
    is_instance=lambda shares: isinstance(shares, dict),
    str_from_instance=lambda shares: [f"{spec}={share}" for spec, share in shares.items()],
)


def _config_flags() -> Any:
    """A model with one flag for each setting of `Config`, but for those that only files can set."""
    fields: dict[str, Any] = {
        name: (field.annotation, field)
        for name, field in Config.model_fields.items()
        if name not in ("version", "variants")
    }
    fields["opponents"] = Annotated[dict[str, Weight], _SHARES], Config().opponents
    return create_model("ConfigFlags", __base__=Section, __doc__=Config.__doc__, **fields)


if TYPE_CHECKING:
    ConfigFlags = Section
else:
    ConfigFlags = _config_flags()


def parse_with_config(
    model: type[Model], command: str, arguments: list[str]
) -> tuple[Model, Config]:
    """Reads `wizard command CONFIG [OPTIONS]`, and returns the flags and the overridden config.

    `model` holds the command's own flags, and `ConfigFlags` in its field `settings`.
    """
    if not arguments or arguments[0].startswith("-"):
        tyro.cli(model, args=arguments, prog=f"wizard {command}")  # shows the help, if asked for
        raise WizardError(f"name a config first, as in: wizard {command} quick")
    source, *overrides = (re.sub(r"^--edition\b", "--rules.edition", word) for word in arguments)
    stored = load_config(source)
    defaults = ConfigFlags(**{name: getattr(stored, name) for name in ConfigFlags.model_fields})
    flags = tyro.cli(
        model, args=overrides, prog=f"wizard {command} CONFIG", default=model(settings=defaults)
    )
    # A flag counts as the user's choice even where it repeats the config's value.
    typed = {word.partition("=")[0].replace("_", "-") for word in overrides}
    untyped = {name for name in YIELDING if f"--{name}".replace("_", "-") not in typed}
    changes = {name: value for name, value in dict(flags)["settings"] if name not in untyped}
    for name in ("optimizer", "network"):
        changes[name] = {key: it for key, it in changes[name] if f"{name}.{key}" not in untyped}
    return flags, load_config(source, **changes)


def parse_resume(model: type[Model], command: str, arguments: list[str]) -> Model | None:
    """The flags of `wizard command --resume DIR`, or None if `--resume` is not among them."""
    if any(word.partition("=")[0] == "--resume" for word in arguments):
        return tyro.cli(model, args=arguments, prog=f"wizard {command}")
    return None


def new_folder(name: str) -> Path:
    """The first of runs/NAME, runs/NAME-2 and so on that is unused."""
    folders = (Path("runs") / (name if n == 1 else f"{name}-{n}") for n in count(1))
    return next(folder for folder in folders if is_unused(folder))


def how_to_resume(command: str, folder: Path) -> str:
    """The line that tells a user how to go on with `folder`."""
    # A leading dash would be read as a flag.
    word = f"./{folder}" if str(folder).startswith("-") else folder
    return f"Continue with: {command_line(command, '--resume', word)}"
