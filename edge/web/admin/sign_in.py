"""Signing in and out. These alone are open to whoever is not signed in."""

import re
from collections.abc import Mapping
from urllib.parse import urlencode

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response

from edge.web.admin.answers import from_script, go_to, refusal
from edge.web.admin.call import site_of
from edge.web.admin.sessions import Sessions, TooManyTries
from edge.web.host import Host
from edge.web.pages import page

SIGN_IN = "/admin/sign-in"
SIGN_OUT = "/admin/sign-out"

_MAX_BYTES = 8192
_OUR_PAGE = re.compile(r"/admin(/[a-z/-]+(\.csv)?)?(\?[ -~]*)?")


def _cookie_name(request: Request) -> str:
    """A browser gives a cookie to every port of a host, and a door and `serve` may share one."""
    return f"facelatch-{request.url.port or 'default'}"


def session_token(request: Request) -> str:
    return request.cookies.get(_cookie_name(request), "")


def ask_to_sign_in(request: Request, status: int = 401) -> Response:
    if from_script(request):
        return JSONResponse({"signIn": True}, status)
    if request.method == "POST":
        return refusal(request, "that form was from an earlier sign-in, so nothing was saved", status)
    asked_for = f"{request.url.path}?{request.url.query}".removesuffix("?")
    return RedirectResponse(SIGN_IN if asked_for == "/admin" else f"{SIGN_IN}?{urlencode({'next': asked_for})}", 303)


class SignIn:
    def __init__(self, host: Host, sessions: Sessions, downloads: Mapping[str, str]) -> None:
        """`downloads` has the path of each file, and that of the page which offers it."""
        self._host = host
        self._sessions = sessions
        self._downloads = downloads

    async def enter(self, request: Request) -> Response:
        if int(request.headers.get("content-length", 0)) > _MAX_BYTES:
            return refusal(request, "the name or the password is too long", 413)
        async with request.form(max_files=0) as form:
            return await run_in_threadpool(self._try_password, request, form)

    async def leave(self, request: Request) -> Response:
        """It needs no form's token, so that it works from a tab of any age. The guard has checked the origin."""
        self._sessions.sign_out(session_token(request))
        return go_to(request, SIGN_IN)

    def _try_password(self, request: Request, form: FormData) -> Response:
        wanted = str(form.get("next") or request.query_params.get("next", ""))
        address = wanted if _OUR_PAGE.fullmatch(wanted) else "/admin"
        with site_of(self._host) as site:
            ready = bool(site.administrators.all())
            if request.method != "POST":
                return page("sign-in.html", ready=ready, next=address, problem="")
            if not ready:
                return refusal(request, "no password has been set", 403, "sign-in.html", ready=False)
            client = request.client.host if request.client else ""
            name = str(form.get("name", ""))
            password = str(form.get("password", ""))
            try:
                token = self._sessions.sign_in(site.administrators, client, name, password)
            except TooManyTries:
                advice = "too many tries: wait five minutes, or set a new password"
                return refusal(request, advice, 429, "sign-in.html", ready=True, next=address)
        if token is None or (session := self._sessions.find(token)) is None:
            return refusal(request, "wrong password, or wrong name", 401, "sign-in.html", ready=True, next=address)
        self._sessions.sign_out(session_token(request))
        in_place = from_script(request) and not wanted  # the sign-in takes place inside a page whose form is waiting
        response = JSONResponse({"csrf": session.csrf}) if in_place else self._go_on(request, address)
        response.set_cookie(
            _cookie_name(request),
            token,
            path="/admin",
            secure=request.url.scheme == "https",
            httponly=True,
            samesite="strict",
        )
        return response

    def _go_on(self, request: Request, address: str) -> Response:
        """A browser that is sent to a file stays where it is. So it goes to the file's page, and fetches it there."""
        path, mark, query = address.partition("?")
        if from_script(request) and path in self._downloads:
            return JSONResponse({"next": f"{self._downloads[path]}{mark}{query}", "download": address})
        return go_to(request, address)
