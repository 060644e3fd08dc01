"""The admin routes. Each but signing in and out is wrapped here, so that none can be left open."""

import secrets
from collections.abc import Awaitable, Callable

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from edge.access.doors import MAX_DOORS
from edge.errors import FacelatchError, StaleError, StoreError
from edge.web.admin import (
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
from edge.web.admin.call import Call, site_of
from edge.web.admin.sessions import Session, Sessions
from edge.web.admin.sign_in import SIGN_IN, SIGN_OUT, SignIn, ask_to_sign_in, session_token
from edge.web.guard import keep_uploads_in_memory
from edge.web.host import Host

KIOSK_AGENT = "facelatch-kiosk"
_MAX_FIELDS = 50 + 2 * MAX_DOORS

Handler = Callable[[Call], Response]
Endpoint = Callable[[Request], Awaitable[Response]]

_HANDLERS: list[tuple[str, str, Handler]] = [
    ("GET", "", overview_pages.overview),
    ("GET", "/current", overview_pages.current),
    ("GET", "/people", people_pages.listing),
    ("POST", "/people", rollout_pages.change_many),
    ("GET", "/codes", rollout_pages.codes),
    ("GET", "/codes.csv", rollout_pages.codes_csv),
    ("GET", "/rollout", rollout_pages.overview),
    ("POST", "/rollout", rollout_pages.change_terms),
    ("POST", "/review", rollout_pages.review),
    ("GET", "/person", people_pages.details),
    ("POST", "/person", people_pages.change),
    ("GET", "/person/data", people_pages.data),
    ("GET", "/photo", people_pages.photo),
    ("GET", "/enrol", enrol_pages.form),
    ("POST", "/enrol", enrol_pages.enrol),
    ("GET", "/enrol/capture", enrol_pages.follow_capture),
    ("GET", "/import", import_pages.form),
    ("POST", "/import", import_pages.preview_or_apply),
    ("GET", "/people.csv", import_pages.export),
    ("GET", "/schedules", schedule_pages.listing),
    ("GET", "/schedule", schedule_pages.details),
    ("POST", "/schedule", schedule_pages.change),
    ("POST", "/calendar", schedule_pages.change_calendar),
    ("GET", "/log", log_pages.entries),
    ("GET", "/log.csv", log_pages.export),
    ("GET", "/health", health_pages.health),
    ("GET", "/pictures", trial_pages.form),
    ("POST", "/pictures", trial_pages.begin),
    ("GET", "/pictures/trial", trial_pages.follow),
    ("GET", "/reliability", reliability_pages.curve),
    ("POST", "/reliability", reliability_pages.set_t_r),
    ("GET", "/tokens", token_pages.listing),
    ("POST", "/tokens", token_pages.change),
]


def admin_routes(host: Host) -> list[Route]:
    sessions = Sessions()
    sign_in = SignIn(host, sessions)
    keep_uploads_in_memory()

    def handle(handler: Handler, request: Request, form: FormData, session: Session) -> Response:
        with site_of(host) as site:
            if site.preferences.sign_ins != session.sign_ins:
                return ask_to_sign_in(request)
            if session.unlogged:
                session.unlogged = site.preferences.log_sign_in(session.client, right=True)
            try:
                return handler(Call(request, form, session, sessions, host, site))
            except FacelatchError as error:
                return refusal(request, str(error), 409 if isinstance(error, StaleError) else 400, "admin.html")

    def protected(method: str, path: str, handler: Handler) -> Route:
        async def endpoint(request: Request) -> Response:
            session = sessions.find(session_token(request), by_a_person=handler is not overview_pages.current)
            if session is None:
                return ask_to_sign_in(request)
            async with request.form(max_files=enrol_pages.MAX_PHOTOS, max_fields=_MAX_FIELDS) as form:
                has_token = secrets.compare_digest(str(form.get("csrf")).encode(), session.csrf.encode())
                if method == "POST" and not has_token:
                    return ask_to_sign_in(request, 403)
                return await run_in_threadpool(handle, handler, request, form, session)

        return Route(f"/admin{path}", _not_from_the_door(endpoint), methods=[method])

    return [
        Route(SIGN_IN, _not_from_the_door(sign_in.enter), methods=["GET", "POST"]),
        Route(SIGN_OUT, _not_from_the_door(sign_in.leave), methods=["POST"]),
        *(protected(*each) for each in _HANDLERS),
    ]


def _not_from_the_door(endpoint: Endpoint) -> Endpoint:
    async def checked(request: Request) -> Response:
        if KIOSK_AGENT in request.headers.get("user-agent", ""):
            return RedirectResponse("/", 303)
        try:
            return await endpoint(request)
        except (StoreError, OSError) as error:
            remedy = "on the door's computer, facelatch doctor names the remedy"
            return refusal(request, f"the door's records cannot be opened ({error}): {remedy}", 503)

    return checked
