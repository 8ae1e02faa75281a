"""The specs among a config's settings: those of its learner, its encoder and its network.

A spec is a built-in name, "file.py:name" or "module:name", with any settings in brackets. Each
function here takes the settings as a dict, before or after they are validated.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from wizard_agents import features
from wizard_agents.identity import spec_text
from wizard_agents.neural.config import BUILT_IN
from wizard_agents.specs.syntax import split_settings
from wizard_env import WizardError
from wizard_env.support.errors import unknown
from wizard_env.support.files import user_path


def canonical_name(version: int) -> str:
    return f"canonical-v{version}"


CANONICAL = {canonical_name(version): version for version in features.VERSIONS}
# By role and name, the section of the config that holds a built-in part's settings
_SECTIONS: dict[str, dict[str, str | None]] = {
    "learner": {"ppo": "ppo", "dqn": "dqn"},
    "encoder": dict.fromkeys(["canonical", *CANONICAL]),
    "network": {BUILT_IN: "network"},
}


def own(settings: Mapping[str, Any]) -> dict[str, str]:
    """By role, the specs that name a user's code."""
    return {role: spec for role, spec in _all(settings).items() if ":" in split_settings(spec)[0]}


def replaced(settings: Mapping[str, Any], specs: Mapping[str, str]) -> dict[str, Any]:
    """The settings with other `specs` for some roles."""
    changes: dict[str, Any] = dict(specs)
    if "network" in specs:
        changes["network"] = section_of(settings, "network") | {"kind": specs["network"]}
    return dict(settings) | changes


def spelt_out(settings: dict[str, Any]) -> dict[str, Any]:
    """Gives built-in parts their full names, and moves the settings in their brackets.

    So `ppo(clip=0.1)` becomes `ppo`, with `clip = 0.1` in the section `ppo`.
    """
    users = own(settings)
    for role, spec in _all(settings).items():
        if role in users:
            continue
        name, bracketed = split_settings(spec.strip())
        if name.endswith(".py"):
            raise WizardError(f"{name}: name the {role} in the file too, as in {name}:Mine")
        if name not in _SECTIONS[role]:
            error = unknown(role, name, _SECTIONS[role])
            raise WizardError(f"{error} (write your own as file.py:name)")
        newest = canonical_name(max(features.VERSIONS))
        if (full := newest if name == "canonical" else name) != spec:
            settings = replaced(settings, {role: full})
        if section := bracketed and _SECTIONS[role][name]:
            settings[section] = section_of(settings, section) | bracketed
        elif bracketed:
            raise WizardError(f"{name} takes no settings")
    return settings


def found_beside(folder: Path, settings: dict[str, Any]) -> dict[str, Any]:
    """Points the specs at those of their files that lie beside the config, in `folder`."""
    try:
        users = own(settings)
    except WizardError:
        return settings  # Validation says what is wrong with the spec, and names the config.
    for role, spec in users.items():
        target, bracketed = split_settings(spec.strip())
        file, _, name = target.rpartition(":")
        if file.endswith(".py") and (path := folder.absolute() / user_path(file)).is_file():
            settings = replaced(settings, {role: spec_text(f"{path}:{name}", bracketed)})
    return settings


def _all(settings: Mapping[str, Any]) -> dict[str, str]:
    specs = {role: settings.get(role) for role in _SECTIONS}
    specs["network"] = section_of(settings, "network").get("kind")
    return {role: spec for role, spec in specs.items() if isinstance(spec, str)}


def section_of(settings: Mapping[str, Any], name: str) -> dict[str, Any]:
    section = settings.get(name)
    return dict(section) if isinstance(section, Mapping | BaseModel) else {}
