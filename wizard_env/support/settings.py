"""Settings from files and flags: pydantic models whose errors are ours, and TOML to fill them."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from wizard_env.support.errors import WizardError, unknown
from wizard_env.support.files import MAX_DEPTH, check_depth, check_format, read_text, too_deep

VERSION = 1  # of every TOML config
MAX_BYTES = 1 << 20
# tomllib's memory grows with the square of a dotted key's length, so long keys are found first.
_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""  # bare, or in either kind of quotes
_LONG_KEY = re.compile(rf"(?:\.[ \t]*+{_KEY_PART}[ \t]*+){{{MAX_DEPTH}}}")


class Section(BaseModel):
    """Frozen settings. An unknown or invalid one raises a one-line `WizardError`."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    def __init__(self, /, **settings: Any) -> None:
        check_depth(settings)
        try:
            super().__init__(**_without_numpy(settings))
        except ValidationError as error:
            raise WizardError(_explain(type(self), error)) from None


def _without_numpy(value: Any) -> Any:
    """`value` with Python's numbers and lists in place of numpy's, as sweeps often give them."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {_without_numpy(key): _without_numpy(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_without_numpy, value))
    return value


def read_toml(path: Path) -> dict[str, Any]:
    """The settings in a config file, unless it is too large, too deep or of a later version."""
    text = read_text(path, MAX_BYTES)
    try:
        if _LONG_KEY.search(text):
            raise too_deep()
        settings = tomllib.loads(text)
        check_depth(settings)
        check_format({"format": "config", "version": settings.get("version", 1)}, "config", VERSION)
    except RecursionError:
        raise WizardError(f"{path}: {too_deep()}") from None
    except ValueError as error:
        raise WizardError(f"{path}: {error}") from None
    return settings


Model = TypeVar("Model", bound=Section)


def validate(model: type[Model], settings: Mapping[str, Any], origin: str) -> Model:
    """`settings` as a `model`. An error begins with `origin`, which says where they are from."""
    try:
        return model(**settings)
    except WizardError as error:
        raise WizardError(f"{origin}: {error}") from None


def _explain(model: type[BaseModel], error: ValidationError) -> str:
    """Pydantic's findings on one line, with the nearest name for a misspelt setting."""
    findings = []
    for finding in error.errors():
        where = ".".join(map(str, finding["loc"]))
        if finding["type"] == "extra_forbidden":
            findings.append(str(unknown("setting", where, _setting_names(model))))
        elif cause := finding.get("ctx", {}).get("error"):
            findings.append(f"{where}: {cause}" if where else str(cause))
        else:
            given = "" if finding["type"] == "missing" else f", not {finding['input']!r}"
            findings.append(f"{where}: {finding['msg'][0].lower()}{finding['msg'][1:]}{given}")
    return "; ".join(findings)


def _setting_names(model: type[BaseModel]) -> list[str]:
    names = []
    for name, field in model.model_fields.items():
        names.append(name)
        if isinstance(field.default, BaseModel):
            names += [f"{name}.{inner}" for inner in type(field.default).model_fields]
        elif is_dataclass(field.default):
            names += [f"{name}.{inner.name}" for inner in fields(field.default)]
    return names
