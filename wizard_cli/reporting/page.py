"""A report's page, whose parts hold sentences, figures and tables; and writing it with its exports.

A table, figure or export that fails is left out and named on the page, and costs nothing else.
"""

from base64 import b64encode
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime
from itertools import product
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from wizard_agents import report_files
from wizard_cli.reporting.latex import latex
from wizard_cli.reporting.tables import OutputTable, as_csv
from wizard_cli.reporting.terminal import attempt
from wizard_env import WizardError
from wizard_env.support.text import printable
from wizard_train.figures import render


class Picture:
    """A figure, with the `data` from which a reader could draw it again. `name` names its files."""

    def __init__(self, name: str, description: str, figure: Figure, data: pd.DataFrame) -> None:
        self.name, self.description, self.figure, self.data = name, description, figure, data
        self.svg = render(figure, "svg")
        self.url = f"data:image/svg+xml;base64,{b64encode(self.svg).decode()}"
        figure.set_layout_engine("none")  # the PDF keeps this layout, which is slow to find


TABLE_FORMATS = {"csv": OutputTable.csv, "md": OutputTable.markdown, "tex": latex}
_FIGURE_FORMATS: dict[str, Callable[[Picture], str | bytes]] = {
    "svg": lambda picture: picture.svg,
    "pdf": lambda picture: render(picture.figure, "pdf"),
    "csv": lambda picture: as_csv(picture.data),
}


@dataclass
class Part:
    """One section of a page. Its `folded` tables stay hidden until their title is clicked."""

    title: str
    text: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    tables: list[OutputTable] = field(default_factory=list)
    folded: list[OutputTable] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def attempt(self, what: str) -> AbstractContextManager[None]:
        """Guards a block: its failure is noted in this part, and the report goes on."""
        return attempt(what, self.failures.append)

    def add(self, what: str, make: Callable[..., Any], *arguments: Any, fold: bool = False) -> None:
        """Attempts to add the sentences, tables or pictures that `make(*arguments)` gives."""
        tables = self.folded if fold else self.tables
        places: dict[type, list[Any]] = {
            str: self.text,
            Picture: self.pictures,
            OutputTable: tables,
        }
        with self.attempt(what):
            made = make(*arguments)
            for item in [made] if type(made) in places else made:
                places[type(item)].append(item)


@dataclass
class Page:
    """A whole report. It opens with the `answer` and its `warnings`, and ends with `settings`."""

    title: str
    subtitle: str
    parts: list[Part]
    settings: str = ""
    answer: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def tables(self) -> list[OutputTable]:
        return [table for part in self.parts for table in (*part.tables, *part.folded)]

    def html(self, copy_of: Sequence[Path] = ()) -> str:
        """The page as one file. `copy_of` names the folders that it covers but does not follow."""
        loader = jinja2.FileSystemLoader(Path(__file__).parent)
        templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
        templates.filters["printable"] = printable
        now = datetime.now().astimezone()
        return templates.get_template("page.html").render(page=self, copy_of=copy_of, now=now)

    def write(self, out: Path, covered: Sequence[Path], is_in_place: bool = False) -> Path:
        """Writes all files into `out`, and returns the page's path. Then raises if any part failed.

        It `is_in_place` if `out` holds the `covered` results, whose changes then withdraw it.
        """
        # A table is read without its page, so it takes all of the page's warnings along.
        warnings = [*self.warnings, *(line for part in self.parts for line in part.warnings)]
        kinds: list[tuple[str, Iterable[Any], dict[str, Any]]] = [
            ("tables", [table.with_warnings(warnings) for table in self.tables], TABLE_FORMATS),
            ("figures", [it for part in self.parts for it in part.pictures], _FIGURE_FORMATS),
        ]
        files, exports, path = {}, Part("Exports"), out / report_files.PAGE
        for folder, items, formats in kinds:
            for item, suffix in product(items, formats):
                with exports.attempt(name := f"{folder}/{item.name}.{suffix}"):
                    data = formats[suffix](item)
                    files[name] = data.encode() if isinstance(data, str) else data
        if exports.failures:
            self.parts.append(exports)
        files[path.name] = self.html(() if is_in_place else covered).encode()
        report_files.replace(out, files, is_in_place)
        if failures := [failure for part in self.parts for failure in part.failures]:
            raise WizardError("\n".join([f"the report {path} is incomplete.", *failures]))
        return path
