"""Renders the pages. Every value is escaped."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.responses import HTMLResponse
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from edge.dates import day_of

_FOLDER = Path(__file__).parent
_LOADER = FileSystemLoader([_FOLDER / "templates", _FOLDER / "static"])
_TEMPLATES = Environment(loader=_LOADER, autoescape=True, undefined=StrictUndefined)


def _percent(share: float, digits: int = 1) -> str:
    return f"{share:.{digits}%}"


_TEMPLATES.filters.update(day=day_of, percent=_percent)


def page(template: str, status: int = 200, **values: object) -> HTMLResponse:
    return HTMLResponse(_TEMPLATES.get_template(template).render(values), status)


def static_files() -> Mount:
    return Mount("/static", StaticFiles(directory=_FOLDER / "static"))
