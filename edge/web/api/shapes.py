"""What several resources share of their description."""

from typing import Annotated, Any

from fastapi import Path, Query
from pydantic import BaseModel, ConfigDict, Field

from edge.names import MAX_NAME
from edge.web.api.limits import MAX_PAGE

MAX_NUMBER = 2**53 - 1  # the largest that every reader of JSON keeps exact
TIME = "ISO 8601, such as 2027-03-31T18:00:00+02:00. Without an offset it is the door's local time."

Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME)]
Time = Annotated[str, Field(min_length=1, max_length=64, examples=["2027-03-31T18:00:00+02:00"])]
Who = Annotated[str, Path(max_length=MAX_NAME, description="An id, a name, an external id or a badge.")]
Limit = Annotated[int, Query(ge=1, le=MAX_PAGE)]


class Given(BaseModel):
    """A misspelt field is an error, and no type is taken for another."""

    model_config = ConfigDict(extra="forbid", strict=True)


class Error(BaseModel):
    error: str = Field(description="A fixed word, for programs.")
    detail: str = Field(description="The cause, for people.")


def binary(media_type: str) -> dict[int | str, dict[str, Any]]:
    return {200: {"content": {media_type: {"schema": {"type": "string", "contentMediaType": media_type}}}}}
