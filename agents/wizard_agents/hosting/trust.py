"""The one gate for code that a stored folder names, since the folder may be a stranger's.

Whatever this user has run or approved is noted by its hash, outside any such folder.
"""

import hashlib
import hmac
import os
import secrets
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

import platformdirs

from wizard_agents.hosting.source import Source
from wizard_env import WizardError
from wizard_env.support.files import user_path, write_whole
from wizard_env.support.text import printable

_NOTED = set[Path]()  # by this process, whose user may have no folder to write to


class Code(NamedTuple):
    """A function, class or command that would run."""

    name: str  # as the user is shown it
    digest: str  # the SHA-256 of its contents and settings

    @classmethod
    def of(cls, name: str, source: Source, settings: Mapping[str, Any]) -> Self:
        """The settings count too, since a harmless function may run what they name."""
        call = repr((source.digest, source.attribute, sorted(settings.items())))
        where = f" in {source.path}" if source.path else ", an installed module"
        others = ", ".join(it for it in source.files if source.folder / it != source.path)
        text = name + where + f", which imports {others}" * bool(others)
        return cls(text, digest_with_files(call.encode(), settings.values()))


def named_files(settings: Iterable[object]) -> dict[str, bytes]:
    """The SHA-256 of each file that one of these `settings` names."""
    hashes = {}
    for value in settings:
        if isinstance(value, str) and os.path.isfile(user_path(value)):  # noqa: PTH113 (never raises)
            with user_path(value).open("rb") as file:
                hashes[value] = hashlib.file_digest(file, "sha256").digest()
    return hashes


def digest_with_files(code: bytes, settings: Iterable[object]) -> str:
    """The SHA-256 of `code` and of the files that any of the `settings` name."""
    files = (sha for value in settings for sha in named_files([value]).values())
    return hashlib.sha256(code + b"".join(files)).hexdigest()


def remember(codes: Iterable[Code]) -> None:
    """Notes that the user has chosen to run these. If that fails, a later command asks again."""
    for code in codes:
        _NOTED.add(_note(code))
        with suppress(OSError):
            _note(code).parent.mkdir(0o700, parents=True, exist_ok=True)
            _note(code).touch()


def require(codes: Iterable[Code], folder: Path, trust_code: bool) -> None:
    """Returns if the `codes` that `folder` names may run. At a terminal, the user is asked."""
    if not (new := [code for code in dict.fromkeys(codes) if not _is_known(code)]):
        return
    names = dict.fromkeys(f"  {printable(code.name)}" for code in new)
    listing = "\n".join([f"{printable(str(folder))} would run code that is new to you:", *names])
    if not trust_code and not (sys.stdin and sys.stdin.isatty()):
        raise WizardError(
            f"{listing}\nIf you trust it, add --trust-code, or in Python trust_code=True"
        )
    print(listing, file=sys.stderr)
    if not trust_code:
        print("Go on? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise WizardError("nothing was run")
    remember(new)


def signature(data: bytes) -> str:
    """Shows that this user made `data`, so that a pickle in a stranger's folder is never loaded."""
    path = _folder() / "key"
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        if not path.exists():
            write_whole(path, secrets.token_bytes())
        return hmac.digest(path.read_bytes(), data, "sha256").hex()
    except (OSError, WizardError):
        return secrets.token_hex()  # It will match no other.


def _is_known(code: Code) -> bool:
    return _note(code) in _NOTED or _note(code).exists()


def _note(code: Code) -> Path:
    return _folder() / code.digest


def _folder() -> Path:
    return platformdirs.user_state_path("wizard-lab", appauthor=False) / "trusted"
