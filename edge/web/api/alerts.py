"""Where alerts go. An address can be given, and is never shown again."""

from typing import Annotated

from fastapi import APIRouter, Path
from pydantic import BaseModel, Field

from edge.access.token import Scope
from edge.site.alerts import book
from edge.site.alerts.targets import MAX_URL, add_target, remove_target, targets_of
from edge.web.api.gate import Call, GatedRoute, needs
from edge.web.api.shapes import MAX_NUMBER, Given

router = APIRouter(prefix="/alerts", tags=["alerts"], route_class=GatedRoute)


class Target(BaseModel):
    number: int
    service: str
    names: bool
    failing: bool


class Targets(BaseModel):
    alerts: list[Target]


class NewTarget(Given):
    url: str = Field(min_length=1, max_length=MAX_URL, description="As Apprise spells it.")
    names: bool = Field(False, description="Name the person, where an alert is about one.")


@router.get("", openapi_extra=needs(Scope.ALERTS))
def list_alerts(call: Call) -> Targets:
    with call.records() as site:
        return Targets(alerts=[_shown(each) for each in targets_of(site)])


@router.post("", status_code=201, openapi_extra=needs(Scope.ALERTS))
def add_alert(call: Call, new: NewTarget) -> Target:
    with call.records() as site:
        return _shown(add_target(site, new.url, with_names=new.names))


@router.delete("/{number}", status_code=204, openapi_extra=needs(Scope.ALERTS))
def remove_alert(call: Call, number: Annotated[int, Path(ge=1, le=MAX_NUMBER)]) -> None:
    with call.records() as site:
        remove_target(site, number)


def _shown(target: book.Target) -> Target:
    return Target(number=target.number, service=target.service, names=target.with_names, failing=target.is_failing)
