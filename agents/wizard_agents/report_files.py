"""Which files of a folder a report wrote. Only those are ever replaced or deleted.

`wizard report` keeps a list of its files with their hashes, so one that the user has edited or
replaced since is the user's. The list is read here, below the command, because contests and runs
must withdraw a report that they outdate, also when they are continued from Python.
"""

import base64
import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated

from pydantic import Field

from wizard_env import WizardError
from wizard_env.support import folders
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
    about: list[str] = Field(default_factory=list)
    """The folders inside this one, or "." for all of it, whose changes outdate the report."""
    is_withdrawn: bool = False
    files: dict[_Name, list[str]] = Field(default_factory=dict)
    """The SHA-256 of each file. While it is being replaced, it has the old and the new one."""


def replace(folder: Path, files: Mapping[str, bytes], about: Sequence[str] = ()) -> None:
    """Puts a report's `files` in place of the last one's, or refuses and changes nothing."""
    _replace(folder, files, _List(about=list(about)))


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


def is_withdrawn(folder: Path) -> bool:
    """Whether `folder` has a report that was outdated, and has not been written anew."""
    with suppress(WizardError):
        return (folder / LIST).exists() and _read(folder).is_withdrawn
    return False


def _withdraw(changed: Path) -> None:
    changed = changed.resolve()
    for folder in (changed, *changed.parents):
        # A report that cannot be read or changed is no reason to stop a contest or a run.
        with suppress(OSError, WizardError):
            listed = _read(folder)
            is_affected = any(changed.is_relative_to(folder / name) for name in listed.about)
            if is_affected and not listed.is_withdrawn:
                files = {}
                if PAGE in _intact(folder, listed):
                    page = (folder / PAGE).read_bytes().replace(_OUT_OF_DATE, b"<body>")
                    files[PAGE] = page.replace(b"<body>", _OUT_OF_DATE, 1)
                _replace(folder, files, _List(about=listed.about, is_withdrawn=True))


def _replace(folder: Path, files: Mapping[str, bytes], after: _List) -> None:
    before = _read(folder)
    old, new = _intact(folder, before), {name: [_hash(data)] for name, data in files.items()}
    if clashes := _in_the_way(folder, [name for name in files if name not in old], files):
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


def _in_the_way(folder: Path, names: Sequence[str], files: Mapping[str, bytes]) -> list[Path]:
    """The user's files that have one of these names, or the name of a folder that they need."""
    clashes = set()
    for name in names:
        path = folder / name
        is_the_same = path.is_file() and path.read_bytes() == files[name]  # nothing would be lost
        if path.is_symlink() or (path.exists() and not is_the_same):
            clashes.add(path)
        elif path.parent.exists() and not path.parent.is_dir():
            clashes.add(path.parent)
    return sorted(clashes)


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
        return _List(about=["."] * bool(files), files=files)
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
