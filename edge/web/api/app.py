"""Puts the API together, with its description and its errors."""

from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from edge.errors import FacelatchError
from edge.web.api import API, alerts, badges, door, doors, log, people, photos, schedules
from edge.web.api.backend import Backend
from edge.web.api.gate import SCHEME
from edge.web.api.problems import Problem
from edge.web.api.shapes import Error
from edge.web.guard import keep_uploads_in_memory

ROUTERS = (
    people.router,
    badges.router,
    photos.router,
    schedules.router,
    log.router,
    door.router,
    doors.router,
    alerts.router,
)

_ERROR = {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}}
_ERRORS: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "The request was refused, and nothing was changed.", **_ERROR},
    503: {"description": "The door or its records cannot be used now.", **_ERROR},
}
_MOST_FAULTS = 5


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        description = super().openapi()
        bearer = {"type": "http", "scheme": "bearer", "description": "From `facelatch token add NAME`."}
        description["components"]["securitySchemes"] = {SCHEME: bearer}
        description["components"]["schemas"]["Error"] = Error.model_json_schema()
        for operations in description["paths"].values():
            for operation in operations.values():
                for parameter in operation.get("parameters", ()):
                    _never_null(parameter["schema"])
        return description


def _never_null(schema: dict[str, Any]) -> None:
    """A header or a query can be left out, which FastAPI describes as null, but neither can carry a null."""
    if "anyOf" in schema:
        (kind,) = (each for each in schema.pop("anyOf") if each != {"type": "null"})
        schema.update(kind)


def make_api(backend: Backend) -> FastAPI:
    keep_uploads_in_memory()
    api = _Api(
        title="facelatch",
        summary="The people, rules and log of a door.",
        version="1",
        openapi_url=f"{API}/openapi.json",
        docs_url=None,  # both pages load their scripts from elsewhere
        redoc_url=None,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    api.state.backend = backend
    for router in ROUTERS:
        api.include_router(router, prefix=API, responses=_ERRORS)
    for kind in (Problem, FacelatchError, RequestValidationError, HTTPException, ClientDisconnect, OSError):
        api.add_exception_handler(kind, _answer)
    return api


async def _answer(request: Request, fault: Exception) -> Response:
    return _as_problem(request, fault).response()


def _as_problem(request: Request, fault: BaseException) -> Problem:
    match fault:
        case Problem():
            return fault
        case FacelatchError():
            return Problem.of(fault)
        case RequestValidationError():  # FastAPI's own answer repeats the input, which may be a photo or a PIN
            causes = (f"{'.'.join(str(part)[:40] for part in each['loc'])}: {each['msg']}" for each in fault.errors())
            return Problem(422, "invalid", "; ".join(list(causes)[:_MOST_FAULTS]))
        case HTTPException(__cause__=Problem() as cause):  # met while FastAPI was reading a form
            return cause
        case HTTPException(status_code=404):
            return Problem(404, "not_found", f"there is no such route: {API}/openapi.json lists them")
        case HTTPException(status_code=405):
            allowed = ", ".join(_methods_at(request.scope["path"]))
            return Problem(405, "method_not_allowed", f"this route takes {allowed}", {"allow": allowed})
        case HTTPException():
            return Problem(fault.status_code, HTTPStatus(fault.status_code).name.lower(), fault.detail)
        case ClientDisconnect():
            return Problem(400, "bad_request", "the body was cut short")
    return Problem(503, "unavailable", f"the door's records cannot be used: {fault}")


def _methods_at(path: str) -> list[str]:
    """Starlette names only those of the first route that has the path."""
    routes = [route for router in ROUTERS for route in router.routes if isinstance(route, APIRoute)]
    matching = [route for route in routes if route.path_regex.match(path.removeprefix(API))]
    return sorted({method for route in matching for method in route.methods or ()}) or ["GET"]
