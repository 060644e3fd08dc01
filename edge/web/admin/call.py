"""What a signed-in request gives its handler."""

from dataclasses import dataclass

from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from edge.bundle.reader import Bundle
from edge.door.kiosk import Status
from edge.site.site import Site
from edge.web.admin.sessions import Session
from edge.web.host import Host
from edge.web.pages import page


@dataclass(frozen=True)
class Call:
    request: Request
    form: FormData
    session: Session
    host: Host
    site: Site

    @property
    def status(self) -> Status | None:
        """Of the door, if this process runs one."""
        return self.host.kiosk.status if self.host.kiosk else None

    @property
    def bundle(self) -> Bundle | None:
        if status := self.status:
            return status.bundle
        return self.host.bundle or self.site.store.bundles.current()

    def field(self, name: str) -> str:
        """From the form, or from the address of a page."""
        value = (self.form if self.request.method == "POST" else self.request.query_params).get(name)
        return value.strip() if isinstance(value, str) else ""

    def number(self, name: str) -> int | None:
        text = self.field(name)
        return int(text) if text.isdecimal() and len(text) < 16 else None

    def page(self, template: str, status: int = 200, problem: str = "", **values: object) -> Response:
        notice, self.session.notice = self.session.notice, ""
        return page(
            template, status, csrf=self.session.csrf, notice=notice, problem=problem, field=self.field, **values
        )

    def done(self, path: str, notice: str) -> Response:
        self.session.notice = notice
        return RedirectResponse(path, 303)


def site_of(host: Host) -> Site:
    """A connection for one request, with the models that the door uses."""
    return Site(host.state, host.config, host.kiosk.status.bundle if host.kiosk else host.bundle)
