"""The admin routes. Each but the sign-in page is wrapped here, so that none can be left open."""

import secrets
from collections.abc import Awaitable, Callable

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from edge.errors import FacelatchError, StoreError
from edge.web.admin import health_pages, log_pages, people_pages
from edge.web.admin.call import Call, site_of
from edge.web.admin.sessions import Session, Sessions, TooManyTries
from edge.web.guard import keep_uploads_in_memory
from edge.web.host import Host
from edge.web.pages import page

SIGN_IN = "/admin/sign-in"
KIOSK_AGENT = "facelatch-kiosk"
_COOKIE = "facelatch"
_MAX_SIGN_IN = 4096  # bytes

Handler = Callable[[Call], Response]
Endpoint = Callable[[Request], Awaitable[Response]]


def admin_routes(host: Host) -> list[Route]:
    sessions = Sessions()
    keep_uploads_in_memory()

    def sign_out(call: Call) -> Response:
        sessions.sign_out(call.request.cookies[_COOKIE])
        return RedirectResponse(SIGN_IN, 303)

    def handle(handler: Handler, request: Request, form: FormData, session: Session) -> Response:
        with site_of(host) as site:
            if site.preferences.sign_ins != session.sign_ins:
                return RedirectResponse(SIGN_IN, 303)
            call = Call(request, form, session, host, site)
            try:
                return handler(call)
            except FacelatchError as error:
                return call.page("admin.html", 400, str(error))

    def protected(method: str, path: str, handler: Handler) -> Route:
        async def endpoint(request: Request) -> Response:
            session = sessions.find(request.cookies.get(_COOKIE, ""))
            if session is None:
                return RedirectResponse(SIGN_IN, 303)
            async with request.form(max_files=people_pages.MAX_PHOTOS, max_fields=20) as form:
                if method == "POST" and not secrets.compare_digest(
                    str(form.get("csrf")).encode(), session.csrf.encode()
                ):
                    return PlainTextResponse("The form is out of date: go back and reload it.", 403)
                return await run_in_threadpool(handle, handler, request, form, session)

        return Route(path, _not_from_the_door(endpoint), methods=[method])

    def try_password(request: Request, password: str) -> Response:
        with site_of(host) as site:
            ready = site.preferences.has_password
            if request.method != "POST" or not ready:
                return page("sign-in.html", 403 if request.method == "POST" else 200, ready=ready, problem="")
            try:
                token = sessions.sign_in(site.preferences, request.client.host if request.client else "", password)
            except TooManyTries:
                return page("sign-in.html", 429, ready=True, problem="Too many tries. Wait five minutes.")
        if token is None:
            return page("sign-in.html", 401, ready=True, problem="Wrong password.")
        response = RedirectResponse("/admin", 303)
        response.set_cookie(
            _COOKIE, token, path="/admin", secure=request.url.scheme == "https", httponly=True, samesite="strict"
        )
        return response

    async def sign_in(request: Request) -> Response:
        if int(request.headers.get("content-length", 0)) > _MAX_SIGN_IN:
            return PlainTextResponse("The password is too long.", 413)
        async with request.form(max_files=0) as form:
            return await run_in_threadpool(try_password, request, str(form.get("password", "")))

    handlers: list[tuple[str, str, Handler]] = [
        ("GET", "/admin", people_pages.listing),
        ("GET", "/admin/enrol", people_pages.enrolment_form),
        ("POST", "/admin/enrol", people_pages.enrol),
        ("GET", "/admin/enrol/progress", people_pages.progress),
        ("GET", "/admin/person", people_pages.details),
        ("POST", "/admin/person", people_pages.change),
        ("GET", "/admin/log", log_pages.entries),
        ("GET", "/admin/log.csv", log_pages.export),
        ("GET", "/admin/health", health_pages.overview),
        ("GET", "/admin/reliability", health_pages.reliability),
        ("POST", "/admin/reliability", health_pages.set_t_r),
        ("POST", "/admin/sign-out", sign_out),
    ]
    return [
        Route(SIGN_IN, _not_from_the_door(sign_in), methods=["GET", "POST"]),
        *(protected(*each) for each in handlers),
    ]


def _not_from_the_door(endpoint: Endpoint) -> Endpoint:
    async def checked(request: Request) -> Response:
        if KIOSK_AGENT in request.headers.get("user-agent", ""):
            return RedirectResponse("/", 303)
        try:
            return await endpoint(request)
        except StoreError as error:
            return PlainTextResponse(f"The door's records cannot be opened: {error}", 503)

    return checked
