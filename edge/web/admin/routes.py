"""The admin routes. Each but signing in and out is wrapped here, so that none can be left open to anybody."""

import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from edge.access.administrator import Role
from edge.access.doors import MAX_DOORS
from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.errors import FacelatchError, StaleError, StoreError
from edge.site.traces import Traces
from edge.web.admin import (
    administrator_pages,
    alert_pages,
    door_pages,
    enrol_pages,
    health_pages,
    import_pages,
    log_pages,
    overview_pages,
    people_pages,
    reliability_pages,
    rollout_pages,
    schedule_pages,
    token_pages,
    trial_pages,
)
from edge.web.admin.answers import refusal
from edge.web.admin.call import Call, RoleError, site_of
from edge.web.admin.sessions import Session, Sessions
from edge.web.admin.sign_in import SIGN_IN, SIGN_OUT, SignIn, ask_to_sign_in, session_token
from edge.web.guard import keep_uploads_in_memory
from edge.web.host import Host

KIOSK_AGENT = "facelatch-kiosk"
_EXPORT_TRACE_SECONDS = 10
_MAX_FIELDS = 50 + 2 * MAX_DOORS

Handler = Callable[[Call], Response]
Endpoint = Callable[[Request], Awaitable[Response]]


@dataclass(frozen=True)
class AdminRoute:
    method: str
    path: str  # the path under /admin
    role: Role  # the least that may use it
    handler: Handler
    menu: str | None = None  # its name there
    offered_on: str | None = None  # for a file, the path of the page to stay on while it is downloaded

    @property
    def address(self) -> str:
        return f"/admin{self.path}"


ROUTES = [
    AdminRoute("GET", "", Role.DESK, overview_pages.overview, menu="Overview"),
    AdminRoute("GET", "/current", Role.DESK, overview_pages.current),
    AdminRoute("GET", "/people", Role.DESK, people_pages.listing, menu="People"),
    AdminRoute("POST", "/people", Role.DESK, rollout_pages.change_many),
    AdminRoute("GET", "/codes", Role.DESK, rollout_pages.codes),
    AdminRoute("GET", "/codes.csv", Role.DESK, rollout_pages.codes_csv, offered_on="/people"),
    AdminRoute("GET", "/rollout", Role.DESK, rollout_pages.overview),
    AdminRoute("POST", "/rollout", Role.ADMIN, rollout_pages.change_terms),
    AdminRoute("POST", "/review", Role.DESK, rollout_pages.review),
    AdminRoute("GET", "/person", Role.DESK, people_pages.details),
    AdminRoute("POST", "/person", Role.DESK, people_pages.change),
    AdminRoute("GET", "/person/data", Role.DESK, people_pages.data, offered_on="/person"),
    AdminRoute("GET", "/photo", Role.DESK, people_pages.photo),
    AdminRoute("GET", "/enrol", Role.DESK, enrol_pages.form, menu="Enrol"),
    AdminRoute("POST", "/enrol", Role.DESK, enrol_pages.enrol),
    AdminRoute("GET", "/enrol/capture", Role.DESK, enrol_pages.follow_capture),
    AdminRoute("GET", "/import", Role.DESK, import_pages.form, menu="Import"),
    AdminRoute("POST", "/import", Role.DESK, import_pages.preview_or_apply),
    AdminRoute("GET", "/people.csv", Role.DESK, import_pages.export, offered_on="/import"),
    AdminRoute("GET", "/doors", Role.ADMIN, door_pages.listing, menu="Doors"),
    AdminRoute("POST", "/doors", Role.ADMIN, door_pages.act),
    AdminRoute("GET", "/doors/states", Role.ADMIN, door_pages.follow),
    AdminRoute("POST", "/open-hours", Role.ADMIN, door_pages.set_open_hours),
    AdminRoute("GET", "/alerts", Role.ADMIN, alert_pages.listing, menu="Alerts"),
    AdminRoute("POST", "/alerts", Role.ADMIN, alert_pages.change),
    AdminRoute("GET", "/schedules", Role.ADMIN, schedule_pages.listing, menu="Schedules"),
    AdminRoute("GET", "/schedule", Role.ADMIN, schedule_pages.details),
    AdminRoute("POST", "/schedule", Role.ADMIN, schedule_pages.change),
    AdminRoute("POST", "/calendar", Role.ADMIN, schedule_pages.change_calendar),
    AdminRoute("GET", "/log", Role.DESK, log_pages.entries, menu="Log"),
    AdminRoute("GET", "/log.csv", Role.DESK, log_pages.export, offered_on="/log"),
    AdminRoute("GET", "/health", Role.DESK, health_pages.health, menu="Health"),
    AdminRoute("GET", "/pictures", Role.ADMIN, trial_pages.form),
    AdminRoute("POST", "/pictures", Role.ADMIN, trial_pages.begin),
    AdminRoute("GET", "/pictures/trial", Role.ADMIN, trial_pages.follow),
    AdminRoute("GET", "/reliability", Role.ADMIN, reliability_pages.curve, menu="Asking again"),
    AdminRoute("POST", "/reliability", Role.ADMIN, reliability_pages.set_t_r),
    AdminRoute("GET", "/tokens", Role.ADMIN, token_pages.listing, menu="Tokens"),
    AdminRoute("POST", "/tokens", Role.ADMIN, token_pages.change),
    AdminRoute("GET", "/administrators", Role.ADMIN, administrator_pages.listing, menu="Administrators"),
    AdminRoute("POST", "/administrators", Role.ADMIN, administrator_pages.add),
    AdminRoute("POST", "/administrator", Role.ADMIN, administrator_pages.change),
]


def admin_routes(host: Host) -> list[Route]:
    sessions = Sessions()
    sign_in = SignIn(host, sessions, {each.address: f"/admin{each.offered_on}" for each in ROUTES if each.offered_on})
    exports = Traces(_EXPORT_TRACE_SECONDS)
    keep_uploads_in_memory()

    def handle(route: AdminRoute, request: Request, form: FormData, session: Session) -> Response:
        with site_of(host) as site:
            if not session.is_valid(site.administrators):
                sessions.sign_out(session_token(request))
                return ask_to_sign_in(request)
            if session.unlogged:
                session.unlogged = site.administrators.log_sign_in(session.administrator, session.client)
            call = Call(request, form, session, sessions, host, site, _menu(session.administrator.role))
            with site.log.naming(session.administrator.actor):
                response = _answer(route, call)
            if route.path.endswith(".csv") and response.status_code == 200:
                file = route.path.removeprefix("/")
                actor = session.administrator.actor
                exports.leave(site.log, Entry(Kind.ADMIN, outcome=Event.EXPORTED, detail=file, actor=actor))
            return response

    def protected(route: AdminRoute) -> Route:
        async def endpoint(request: Request) -> Response:
            session = sessions.find(session_token(request), by_a_person=route.handler is not overview_pages.current)
            if session is None:
                return ask_to_sign_in(request)
            async with request.form(max_files=enrol_pages.MAX_PHOTOS, max_fields=_MAX_FIELDS) as form:
                has_token = secrets.compare_digest(str(form.get("csrf")).encode(), session.csrf.encode())
                if route.method == "POST" and not has_token:
                    return ask_to_sign_in(request, 403)
                return await run_in_threadpool(handle, route, request, form, session)

        return Route(route.address, _not_from_the_door(endpoint), methods=[route.method])

    return [
        Route(SIGN_IN, _not_from_the_door(sign_in.enter), methods=["GET", "POST"]),
        Route(SIGN_OUT, _not_from_the_door(sign_in.leave), methods=["POST"]),
        *map(protected, ROUTES),
    ]


def _menu(role: Role) -> dict[str, str]:
    return {each.address: each.menu for each in ROUTES if each.menu and role.includes(each.role)}


def _answer(route: AdminRoute, call: Call) -> Response:
    try:
        call.require_role(route.role)
        return route.handler(call)
    except RoleError as error:
        return call.refuse(str(error), 403)
    except FacelatchError as error:
        return call.refuse(str(error), 409 if isinstance(error, StaleError) else 400)


def _not_from_the_door(endpoint: Endpoint) -> Endpoint:
    async def checked(request: Request) -> Response:
        if KIOSK_AGENT in request.headers.get("user-agent", ""):
            return RedirectResponse("/", 303)
        try:
            return await endpoint(request)
        except ClientDisconnect:
            return refusal(request, "the form was cut short", 400)
        except (StoreError, OSError) as error:
            remedy = "on the door's computer, facelatch doctor names the remedy"
            return refusal(request, f"the door's records cannot be opened ({error}): {remedy}", 503)

    return checked
