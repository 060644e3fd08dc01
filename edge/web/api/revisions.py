"""A revision travels as an ETag, and comes back in If-Match."""

from typing import Annotated

from fastapi import Header, Response

from edge.errors import StaleError
from edge.web.api.problems import Problem

IfMatch = Annotated[str | None, Header(description='The ETag that was read, such as "3", or * for any revision.')]


def tag(response: Response, revision: int) -> None:
    response.headers["etag"] = f'"{revision}"'


def check_revision(if_match: str | None, revision: int, *, required: bool = False) -> None:
    """Call it inside the edit's transaction. It is `required` where the edit could overwrite somebody else's."""
    if if_match is None:
        if required:
            raise Problem(428, "revision_needed", "send the ETag that you read in the header If-Match")
    elif {each.strip().strip('"') for each in if_match.split(",")}.isdisjoint({"*", str(revision)}):
        raise StaleError("If-Match is not the latest revision, and nothing was written: read it again")
