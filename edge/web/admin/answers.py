"""A page's script asks for JSON, and shows it in place. Anything else gets a page."""

from collections.abc import Iterable

from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response, StreamingResponse

from edge.web.pages import page, sentence


def from_script(request: Request) -> bool:
    return request.headers.get("accept") == "application/json"


def go_to(request: Request, address: str) -> Response:
    return JSONResponse({"next": address}) if from_script(request) else RedirectResponse(address, 303)


def refusal(request: Request, problem: str, status: int, template: str = "base.html", **values: object) -> Response:
    if from_script(request):
        return JSONResponse({"problem": sentence(problem)}, status)
    return page(template, status, problem=sentence(problem), path=request.url.path, **values)


def download(content: Iterable[bytes], name: str, media_type: str) -> Response:
    return StreamingResponse(content, 200, {"content-disposition": f'attachment; filename="{name}"'}, media_type)
