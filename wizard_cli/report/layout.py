"""What a report is made of: a page, whose parts hold sentences, figures and tables."""

import base64
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import jinja2

from wizard_cli.output.output_table import OutputTable
from wizard_cli.output.terminal import printable
from wizard_cli.report.failures import attempt
from wizard_cli.report.plots import Plot
from wizard_train.runs.figures import render


@dataclass(frozen=True)
class Picture:
    """A plot as a page shows it."""

    name: str
    """The stem of its exported files."""
    description: str
    plot: Plot
    svg: bytes

    @property
    def url(self) -> str:
        """A data URL, so that the page needs no other file."""
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg).decode()


@dataclass
class Part:
    """One section of a page."""

    title: str
    text: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """Sentences that a reader must see before trusting the figures."""
    pictures: list[Picture] = field(default_factory=list)
    tables: list[OutputTable] = field(default_factory=list)
    folded: list[OutputTable] = field(default_factory=list)
    """Tables that stay hidden until the reader clicks their title."""
    failures: list[str] = field(default_factory=list)
    """A sentence for each table or figure that could not be made."""

    def attempt(self, what: str) -> AbstractContextManager[None]:
        """Guards a block: its failure is noted in this part, and the report goes on."""
        return attempt(what, self.failures.append)

    def draw(self, name: str, description: str, plot: Plot) -> None:
        """Adds a plot. It is drawn at once, so that a failure falls within `attempt`."""
        self.pictures.append(Picture(name, description, plot, render(plot.figure, "svg")))
        plot.figure.set_layout_engine("none")  # the PDF keeps this layout, which is slow to find


@dataclass
class Page:
    """A whole report, which ends with the `settings` that its results came from."""

    title: str
    subtitle: str
    parts: list[Part]
    settings: str = ""
    answer: list[str] = field(default_factory=list)
    """What the results show, which stands before all else."""
    warnings: list[str] = field(default_factory=list)
    """Sentences that qualify the answer, such as that the work is unfinished."""
    copy_of: list[Path] = field(default_factory=list)
    """The folders that it covers, if it is kept apart from them and so does not follow them."""

    @property
    def tables(self) -> list[OutputTable]:
        return [table for part in self.parts for table in (*part.tables, *part.folded)]

    @property
    def pictures(self) -> list[Picture]:
        return [picture for part in self.parts for picture in part.pictures]

    def html(self) -> str:
        loader = jinja2.FileSystemLoader(Path(__file__).parent)
        templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
        templates.filters |= {"printable": printable}
        return templates.get_template("page.html").render(
            page=self, now=datetime.now().astimezone()
        )
