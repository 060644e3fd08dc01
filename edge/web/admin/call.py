"""What a signed-in request gives its handler."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from starlette.datastructures import FormData, UploadFile
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from edge.access.administrator import Administrator, Role
from edge.bundle.reader import Bundle
from edge.dates import zone_text
from edge.door.capture import Capture
from edge.door.guided import S
from edge.door.kiosk import Kiosk, Status
from edge.door.machine import Phase
from edge.errors import EnrolmentError, FacelatchError
from edge.site.site import Site
from edge.web.admin.answers import go_to, refusal
from edge.web.admin.sessions import Session, Sessions
from edge.web.host import Host
from edge.web.pages import page, render, sentence


class RoleError(FacelatchError):
    """The administrator's role does not allow what they asked for."""


@dataclass(frozen=True)
class Call:
    request: Request
    form: FormData
    session: Session
    sessions: Sessions
    host: Host
    site: Site
    menu: Mapping[str, str]  # the paths of the pages that the role allows, and their names

    @property
    def administrator(self) -> Administrator:
        return self.session.administrator

    def has_role(self, role: Role) -> bool:
        """Whether the administrator has that one, or one that includes it. Templates have this too."""
        return self.administrator.role.includes(role)

    def require_role(self, role: Role) -> None:
        if not self.has_role(role):
            raise RoleError(f"this needs the role {role}, and yours is {self.administrator.role}")

    @property
    def kiosk(self) -> Kiosk | None:
        """The door, if this process runs one."""
        return self.host.kiosk

    @property
    def status(self) -> Status | None:
        return self.kiosk.status if self.kiosk else None

    @property
    def bundle(self) -> Bundle | None:
        if status := self.status:
            return status.bundle
        return self.host.bundle or self.site.installer.current()

    def field(self, name: str) -> str:
        """Reads a field from the form, or from the address of a page."""
        value = (self.form if self.request.method == "POST" else self.request.query_params).get(name)
        return value.strip() if isinstance(value, str) else ""

    def number(self, name: str) -> int | None:
        text = self.field(name)
        return int(text) if text.isdecimal() and len(text) < 16 else None

    def files(self, name: str) -> list[UploadFile]:
        return [each for each in self.form.getlist(name) if isinstance(each, UploadFile) and each.filename]

    def begin_capture(self, sitter: S) -> Capture[S]:
        """Begins a capture in place of this administrator's last."""
        if self.kiosk is None:
            raise EnrolmentError("no door runs here, so there is no camera")
        if self.session.capture:
            self.session.capture.cancel()
        if any(each.capture and each.capture.needs_the_camera for each in self.sessions.all()):
            raise EnrolmentError("the door is taking somebody else's photos: try again in a minute")
        capture = Capture(self.kiosk, sitter)
        self.session.capture = capture
        return capture

    def capture(self, phase: Phase) -> Capture[Any]:
        """The one that the page names."""
        capture = self.session.capture
        if capture and (capture.id, capture.phase) == (self.field("capture"), phase):
            return capture
        raise EnrolmentError("the door's photos are gone: take them again")

    def page(self, template: str, **values: object) -> Response:
        notice = self.session.notice
        self.session.notice = ""
        common = {"csrf": self.session.csrf, "field": self.field, "path": self.request.url.path, **self._for_all}
        return page(template, 200, notice=notice, problem="", owner=self.site.owner, **common, **values)

    def part(self, template: str | None, problem: str = "", /, **values: object) -> Response:
        """Gives HTML for a page's script to show in place. Without a template, it clears that place."""
        html = render(template, **self._for_all, **values) if template else ""
        return JSONResponse({"html": html, "problem": sentence(problem)})

    def refuse(self, problem: str, status: int) -> Response:
        return refusal(self.request, problem, status, "admin.html", **self._for_all)

    @property
    def _for_all(self) -> dict[str, Any]:
        """What every template is given."""
        return {"zone": zone_text(), "me": self.administrator, "has_role": self.has_role, "menu": self.menu}

    def done(self, address: str, notice: str) -> Response:
        self.session.notice = notice
        return go_to(self.request, address)


def site_of(host: Host) -> Site:
    """A connection for one request, with the models that the door uses."""
    return Site(host.state, host.config, host.kiosk.status.bundle if host.kiosk else host.bundle)
