"""Renders the pages. Every value is escaped."""

from datetime import datetime
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.responses import HTMLResponse
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from edge.access.administrator import Role
from edge.access.entries import Result
from edge.access.events import Event, Kind
from edge.access.hours import DAYS, hours_text
from edge.access.rules import ONLY_THE_HOUR, Refusal
from edge.dates import day_of, end_text, start_text

_FOLDER = Path(__file__).parent
_LOADER = FileSystemLoader([_FOLDER / "templates", _FOLDER / "static"])
_TEMPLATES = Environment(loader=_LOADER, autoescape=True, undefined=StrictUndefined, auto_reload=False)


def sentence(message: str) -> str:
    """The commands' messages begin small, and have no full stop."""
    return message and f"{message[0].upper()}{message[1:].removesuffix('.')}."


def _percent(share: float, digits: int = 1) -> str:
    return f"{share:.{digits}%}"


def _count_of(count: int, one: str, several: str) -> str:
    return f"{count:,} {one if count == 1 else several}"


def _minute(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment):%Y-%m-%d %H:%M}"


def _ago(seconds: float) -> str:
    hours = int(seconds // 3600)
    if hours == 0:
        return "Within the hour"
    return f"{_count_of(hours, 'hour', 'hours') if hours < 48 else f'{hours // 24} days'} ago"


_TEMPLATES.filters.update(
    ago=_ago,
    day=day_of,
    minute=_minute,
    start=start_text,
    end=end_text,
    hours=hours_text,
    percent=_percent,
    count_of=_count_of,
    sentence=sentence,
)
_TEMPLATES.globals.update(
    DAYS=DAYS, Role=Role, Result=Result, Kind=Kind, Event=Event, calm=("active", Refusal.OTHER_DOOR, *ONLY_THE_HOUR)
)


def render(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(template).render(values)


def page(template: str, status: int = 200, /, **values: object) -> HTMLResponse:
    return HTMLResponse(render(template, **values), status)


def static_files() -> Mount:
    return Mount("/static", StaticFiles(directory=_FOLDER / "static"))
