"""A report is sections of text, tables and figures, rendered into one file that loads nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, PackageLoader

from edge.files import write_atomically


@dataclass(frozen=True)
class Cell:
    text: str
    aside: str = ""  # smaller, after the text
    strong: bool = False


@dataclass(frozen=True)
class Table:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]


@dataclass(frozen=True)
class Figure:
    caption: str
    source: str  # a data URL
    wide: bool = False


@dataclass(frozen=True)
class Section:
    title: str
    text: str = ""
    tables: Sequence[Table] = ()
    figures: Sequence[Figure] = ()


@dataclass(frozen=True)
class Page:
    title: str
    lead: str
    sections: Sequence[Section]
    conclusion: Sequence[str] = ()  # sentences, of which the first stands out


def write_page(path: Path, page: Page) -> None:
    environment = Environment(loader=PackageLoader("trainer.report", "."), autoescape=True)
    write_atomically(path, environment.get_template("page.html").render(page=page).encode(errors="replace"))


def percent(share: float, digits: int = 1) -> str:
    return f"{100 * share:z.{digits}f}"


def span(ends: tuple[float, float], digits: int = 1) -> str:
    return f"{percent(ends[0], digits)} to {percent(ends[1], digits)}"
