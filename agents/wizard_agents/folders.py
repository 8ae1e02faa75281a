"""What folders of runs, results and games share: one writer at a time, and a versioned manifest."""

import json
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from wizard_env.points import name_of
from wizard_env.rules import OPTIONS
from wizard_env.support.errors import WizardError
from wizard_env.support.files import check_format, parse_json, read_text, write_whole

_MAX_MANIFEST = 1 << 26


class BusyError(WizardError):
    """Another process is writing to a folder."""


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Makes `folder` if need be, and keeps other writers out. A kill frees the lock."""
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise BusyError(f"another process is writing to {folder}") from None
    except OSError as error:
        raise WizardError(f"cannot write to {folder}: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()


def is_unused(folder: Path) -> bool:
    """Whether `folder` is missing, or holds nothing but hidden files."""
    if not folder.is_dir():
        return not folder.exists()
    return all(path.name.startswith(".") for path in folder.iterdir())


def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for package in ("wizard-lab", "numpy", "numba", "torch"):
        try:
            found[package] = metadata.version(package)
        except metadata.PackageNotFoundError:
            found[package] = "not installed"
    return found


def write_manifest(path: Path, manifest: dict[str, Any]) -> None:
    write_whole(path, json.dumps(manifest, indent=2) + "\n")


def read_manifest(path: Path, name: str, version: int) -> dict[str, Any]:
    text = read_text(path, _MAX_MANIFEST)
    try:
        manifest = parse_json(text)
        check_format(manifest, name, version)
    except ValueError as error:
        raise WizardError(f"{path}: {error}") from None
    return manifest


def differences(stored: dict[str, Any], wanted: dict[str, Any]) -> Iterator[str]:
    """In words, how the settings that a folder was started with differ from those `wanted`."""
    for key, value in wanted.items():
        before = stored.get(key)
        if key == "hashes" and isinstance(before, dict):
            changed = (name for name in value if before.get(name, value[name]) != value[name])
            yield from (f"the code or weights of {name} have changed" for name in changed)
        elif isinstance(value, dict) and isinstance(before, dict):
            if key == "rules":
                yield from other_rules(before, value)
            else:
                yield from differences(before, dict.fromkeys(before) | value)
        elif before != value:
            old, new = ("not set" if setting is None else setting for setting in (before, value))
            yield f"{key} was {old}, and is now {new}"


def other_rules(stored: dict[str, Any], wanted: dict[str, Any]) -> Iterator[str]:
    """The `differences` between two results of `Rules.to_dict`, which leaves out some defaults."""
    old, new = (OPTIONS | it for it in (stored, wanted))
    return differences(*(it | {"scoring": name_of(it["scoring"])} for it in (old, new)))
