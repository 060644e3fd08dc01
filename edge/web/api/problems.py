"""Why a request was refused, as JSON."""

from collections.abc import Mapping

from starlette.responses import JSONResponse

from edge import errors

_LONGEST_DETAIL = 600
# The first that fits.
_ANSWERS: list[tuple[type[errors.FacelatchError], int, str]] = [
    (errors.UnknownPersonError, 404, "not_found"),
    (errors.AmbiguousNameError, 409, "ambiguous"),
    (errors.TakenError, 409, "taken"),
    (errors.FollowerError, 409, "follower"),
    (errors.StaleError, 412, "stale"),
    (errors.EnrolmentDoubtError, 409, "doubt"),
    (errors.PhotoError, 400, "bad_photo"),
    (errors.StoreError, 503, "unavailable"),
    (errors.BundleError, 503, "unavailable"),
    (errors.FacelatchError, 400, "refused"),
]


class Problem(Exception):
    def __init__(self, status: int, error: str, detail: str, headers: Mapping[str, str] | None = None) -> None:
        """`error` is a fixed word for programs, and `detail` a line for people."""
        super().__init__(detail)
        self.status = status
        self.error = error
        self.detail = detail
        self.headers = headers

    @classmethod
    def of(cls, fault: errors.FacelatchError) -> "Problem":
        return next(cls(status, error, str(fault)) for kind, status, error in _ANSWERS if isinstance(fault, kind))

    def response(self) -> JSONResponse:
        detail = self.detail[:_LONGEST_DETAIL].encode(errors="replace").decode()
        return JSONResponse({"error": self.error, "detail": detail}, self.status, self.headers)


def unauthorised(detail: str) -> Problem:
    return Problem(401, "unauthorised", detail, {"www-authenticate": "Bearer"})


def too_many(detail: str, seconds: int) -> Problem:
    return Problem(429, "too_many", detail, {"retry-after": str(seconds)})
