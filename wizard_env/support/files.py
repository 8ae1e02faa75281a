"""Reading the files that people save, and writing files that a kill cannot leave half done."""

import io
import json
import os
from collections.abc import Iterator, ValuesView
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from wizard_env.support.errors import WizardError

MAX_DEPTH = 32  # of nested lists and tables; our own formats need five levels at most


def user_path(text: str | Path) -> Path:
    """With `~` expanded. Unlike `Path.expanduser`, it leaves an unknown `~name` alone."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


@contextmanager
def _opened(path: Path, limit: int | None = None) -> Iterator[io.BufferedReader]:
    """The open file, if it has at most `limit` bytes. Errors while reading it name it."""
    try:
        if not path.exists():
            raise WizardError(f"{path}: no such file")
        if path.is_dir():
            raise WizardError(f"{path} is a folder, not a file")
        if limit is not None and (size := path.stat().st_size) > limit:
            raise WizardError(f"{path} has {size:,} bytes; the limit is {limit:,}")
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise WizardError(f"cannot read {path}: {error.strerror}") from None


def read_bytes(path: Path, limit: int) -> bytes:
    """A file of at most `limit` bytes."""
    with _opened(path, limit) as file:
        data = file.read(path.stat().st_size or limit + 1)  # a pipe has no size
    if len(data) > limit:
        raise WizardError(f"{path} has more than the limit of {limit:,} bytes")
    return data


def read_text(path: Path, limit: int) -> str:
    """A text file of at most `limit` bytes, with plain line ends."""
    return "".join(_decode(io.BufferedReader(io.BytesIO(read_bytes(path, limit))), path, limit))


def read_lines(path: Path, longest: int) -> Iterator[str]:
    """The lines of a text file of any size, if none has more than `longest` characters."""
    with _opened(path) as file:
        yield from _decode(file, path, longest)


def _decode(file: "io.BufferedReader[Any]", path: Path, longest: int) -> Iterator[str]:
    text, number = io.TextIOWrapper(file, json.detect_encoding(file.peek(4))), 1
    try:
        while line := text.readline(longest + 1):
            if len(line) > longest:
                raise WizardError(f"{path}, line {number}: the limit is {longest:,} characters")
            yield line
            number += 1
    except UnicodeDecodeError as error:
        number += error.object.count(b"\n", 0, error.start)
        raise WizardError(f"{path}, line {number}: not UTF-8 text; save it as UTF-8") from None
    finally:
        text.close()


def parse_json(text: str) -> Any:
    """The value in `text`, if it is JSON that is nested at most `MAX_DEPTH` levels deep."""
    try:
        value = json.loads(text)
    except RecursionError:
        raise too_deep() from None
    except json.JSONDecodeError as error:
        place = f", line {error.lineno}" * (error.lineno > 1)
        raise WizardError(f"cut off or not JSON ({error.msg}{place})") from None
    except ValueError:
        raise WizardError("a number has too many digits") from None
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
        with suppress(OSError):  # there may be no draft, or not even a folder
            draft.unlink()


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
