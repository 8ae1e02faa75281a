"""Reading the files that people save, and writing files that a kill cannot leave half done."""

import codecs
import json
import os
from collections.abc import ValuesView
from pathlib import Path
from typing import Any

from wizard_env.errors import WizardError

MAX_DEPTH = 32  # of nested lists and tables; our own formats need five levels at most
_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def user_path(text: str | Path) -> Path:
    """With `~` expanded. Unlike `Path.expanduser`, it leaves an unknown `~name` alone."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def read_bytes(path: Path, limit: int) -> bytes:
    """A file of at most `limit` bytes."""
    try:
        if not path.exists() or path.is_dir():
            raise WizardError(
                f"{path} is a folder, not a file" if path.exists() else f"{path}: no such file"
            )
        if (size := path.stat().st_size) > limit:
            raise WizardError(f"{path} has {size:,} bytes; the limit is {limit:,}")
        with path.open("rb") as file:
            data = file.read(size or limit)  # a pipe has no size
    except OSError as error:
        raise WizardError(f"cannot read {path}: {error.strerror}") from None
    return data


def read_text(path: Path, limit: int) -> str:
    """A UTF-8 or marked UTF-16 file, with plain line ends."""
    data = read_bytes(path, limit)
    encoding = next((name for mark, name in _MARKS.items() if data.startswith(mark)), "utf-8")
    try:
        return data.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise WizardError(f"{path}, line {line}: not UTF-8 text; save it as UTF-8") from None


def parse_json(text: str) -> Any:
    """The value in `text`, if it is JSON that is nested at most `MAX_DEPTH` levels deep."""
    try:
        value = json.loads(text)
    except RecursionError:
        raise too_deep() from None
    except ValueError as error:
        raise WizardError(f"cut off or not JSON ({error})") from None
    if text.count("[") + text.count("{") > MAX_DEPTH:
        check_depth(value)
    return value


def check_depth(value: object) -> None:
    """Refuses parsed data that is nested so deeply that even printing it could fail."""
    level: list[Any] = [value]
    for _ in range(MAX_DEPTH + 1):
        containers = (v.values() if isinstance(v, dict) else v for v in level)
        level = [item for v in containers if isinstance(v, list | ValuesView) for item in v]
        if not level:
            return
    raise too_deep()


def too_deep() -> WizardError:
    return WizardError(f"nested more than {MAX_DEPTH} levels deep")


def write_whole(path: Path, data: bytes | str) -> None:
    """Replaces `path` with `data`, or on any failure leaves it as it was."""
    draft = path.with_name(f".{path.name}.part")
    try:
        with draft.open("wb") as file:
            file.write(data.encode() if isinstance(data, str) else data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise WizardError(f"cannot write {path}: {error.strerror}") from None
    finally:
        draft.unlink(missing_ok=True)


def check_format(header: object, name: str, version: int) -> None:
    """Refuses a stored header unless it is of format `name`, in a version up to `version`."""
    if not isinstance(header, dict) or header.get("format") != name:
        raise WizardError(f"not in the {name} format")
    found = header.get("version")
    if type(found) is not int or found < 1:
        raise WizardError(f"{found!r} is not a version of the {name} format")
    if found > version:
        raise WizardError(
            f"{name} version {found} is newer than version {version}, which this release reads; "
            "upgrade wizard-lab"
        )
