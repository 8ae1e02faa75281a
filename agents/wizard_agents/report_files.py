"""Which files of a folder a report wrote. Only those are ever replaced or deleted.

`wizard report` keeps a list of its files with their hashes, so one that the user has edited or
replaced since is the user's. The list is read here, below the command, because contests and runs
must withdraw a report that they outdate, also when they are continued from Python.
"""

import base64
import hashlib
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated

from pydantic import Field

from wizard_agents import folders
from wizard_env import WizardError
from wizard_env.support.files import write_whole
from wizard_env.support.settings import Section, validate

FORMAT, VERSION = "wizard-report", 1
LIST, PAGE = "report-files.json", "report.html"
_OUT_OF_DATE = (
    b'<body>\n<p class="failure"><b>This report is out of date.</b> Its results have changed since '
    b"it was written, so its exported tables and figures were removed. "
    b"Run <code>wizard report</code> on this folder for a new one.</p>"
)
_MANIFESTS = ("results.json", "conditions.json", "run.json", "sweep.json", "seed-*/run.json")
# A list may have come from someone else, so it cannot name a file outside its own folder.
_Name = Annotated[str, Field(pattern=r"^(report\.html|(tables|figures)/\w+\.\w+)$")]


class _List(Section):
    format: str = FORMAT
    version: int = VERSION
    is_in_place: bool = False
    """Whether it is about the folder that it is in. A report that was put elsewhere is a copy for
    the user to keep, and is never withdrawn."""
    is_withdrawn: bool = False
    files: dict[_Name, list[str]] = Field(default_factory=dict)
    """The SHA-256 of each file. While it is being replaced, it has the old and the new one."""


def replace(folder: Path, files: Mapping[str, bytes], is_in_place: bool = False) -> None:
    """Puts a report's `files` in place of the last one's, or refuses and changes nothing."""
    _replace(folder, files, _List(is_in_place=is_in_place))


@contextmanager
def outdating_reports(folder: Path) -> Iterator[None]:
    """Guards a block that changes the games or the training in `folder`.

    The reports on it, there and in the folders around it, lose their exports, and their pages say
    that they are out of date. That happens first, in case of a kill, and again at the end, for a
    report that was written meanwhile.
    """
    _withdraw(folder)
    try:
        yield
    finally:
        _withdraw(folder)


def withdrawn(folder: Path) -> list[Path]:
    """The folders in and around `folder` whose reports are out of date."""
    lists = (*sorted(folder.glob(f"*/{LIST}")), *sorted(folder.glob(f"*/seed-*/{LIST}")))
    found = []
    for place in (*_with_parents(folder), *(path.parent for path in lists)):
        with suppress(OSError, WizardError):
            found += [place] * _read(place).is_withdrawn
    return found


def _with_parents(folder: Path) -> list[Path]:
    """`folder`, and the folder of conditions or seeds, and the sweep, that it is a part of."""
    whole = folder.resolve()
    parents = [whole.parent] * whole.name.startswith("seed-")
    parents += [whole.parent] * (whole.parent / "conditions.json").exists()
    parents += [it.parent for it in (whole, *parents) if (it.parent / "sweep.json").exists()]
    return [folder, *parents]


def _withdraw(changed: Path) -> None:
    for folder in _with_parents(changed):
        # A report that cannot be read or changed is no reason to stop a contest or a run.
        with suppress(OSError, WizardError):
            listed = _read(folder)
            if listed.is_in_place and not listed.is_withdrawn:
                files = {}
                if PAGE in _intact(folder, listed):
                    files[PAGE] = (folder / PAGE).read_bytes().replace(b"<body>", _OUT_OF_DATE, 1)
                _replace(folder, files, _List(is_in_place=True, is_withdrawn=True))


def _replace(folder: Path, files: Mapping[str, bytes], after: _List) -> None:
    before = _read(folder)
    old, new = _intact(folder, before), {name: [_hash(data)] for name, data in files.items()}
    obstacles = {_in_the_way(folder / name, files[name]) for name in files.keys() - old}
    if clashes := sorted(filter(None, obstacles)):
        raise WizardError(
            f"the report would overwrite {', '.join(map(str, clashes))}, which it did not write or "
            "which you have changed since. Nothing was written. Move that aside, or choose "
            "another folder with wizard report --out"
        )
    folder.mkdir(parents=True, exist_ok=True)
    # Wherever a kill comes, the list knows every file, and no old file stands among new ones.
    both = {name: old.get(name, []) + new.get(name, []) for name in old | new}
    folders.write_manifest(folder / LIST, before.model_dump() | {"files": both})
    for name in sorted(old, key=lambda name: name != PAGE):
        (folder / name).unlink(missing_ok=True)
    folders.write_manifest(folder / LIST, after.model_dump() | {"files": new})
    for name in sorted(files, key=lambda name: name == PAGE):
        (folder / name).parent.mkdir(exist_ok=True)
        write_whole(folder / name, files[name])


def _in_the_way(path: Path, data: bytes) -> Path | None:
    """The user's file that `data` would overwrite at `path`, or that has its folder's name."""
    is_the_same = path.is_file() and path.read_bytes() == data  # nothing would be lost
    if path.is_symlink() or (path.exists() and not is_the_same):
        return path
    return path.parent if path.parent.exists() and not path.parent.is_dir() else None


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _intact(folder: Path, listed: _List) -> dict[str, list[str]]:
    """The listed files that are still as they were written."""
    found = {
        name: _hash(path.read_bytes())
        for name in listed.files
        if (path := folder / name).is_file() and not path.is_symlink()
    }
    return {name: [digest] for name, digest in found.items() if digest in listed.files[name]}


def _read(folder: Path) -> _List:
    if (path := folder / LIST).exists():
        return validate(_List, folders.read_manifest(path, FORMAT, VERSION), str(path))
    if (folder / PAGE).is_file() and any(any(folder.glob(name)) for name in _MANIFESTS):
        files = {name: [_hash((folder / name).read_bytes())] for name in _unlisted(folder)}
        return _List(is_in_place=bool(files), files=files)
    return _List()


def _unlisted(folder: Path) -> Iterator[str]:
    """The files of a report of release 0.1, which kept no list. Its page names its exports."""
    page, written = (folder / PAGE).read_bytes(), (folder / PAGE).stat().st_mtime
    if b"default-src 'none'; img-src data:; style-src 'unsafe-inline'" not in page:
        return
    yield PAGE
    for stem in map(bytes.decode, re.findall(rb"Also in ((?:tables|figures)/\w+)\.", page)):
        suffixes = ("csv", "md", "tex") if stem.startswith("tables") else ("csv", "svg", "pdf")
        paths = [path for end in suffixes if (path := folder / f"{stem}.{end}").is_file()]
        for path in paths:
            # The page was written last. In a copied folder, an export's formats are equally old.
            latest = 1 + max(written, min(other.stat().st_mtime for other in paths))
            if path.stat().st_mtime <= latest and _looks_exported(path, page):
                yield stem + path.suffix


def _looks_exported(path: Path, page: bytes) -> bool:
    data = path.read_bytes()
    if path.suffix == ".svg":
        return b"base64," + base64.b64encode(data) + b'"' in page
    if path.suffix == ".pdf":  # A figure that the user saved with matplotlib has a date.
        return b"Matplotlib" in data and b"CreationDate" not in data
    shapes = {
        ".csv": rb"(entrant|first|bidder|game|run|group|condition|update),.*\n",
        ".md": rb"\|.*\|\n\n[^\n]*\n",
        ".tex": rb"% Needs \\usepackage\{booktabs\}\..*\\end\{tabular\}\n",
    }
    return bool(re.fullmatch(shapes[path.suffix], data, re.DOTALL))
