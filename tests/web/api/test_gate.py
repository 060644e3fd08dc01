import asyncio
import json
import re

import pytest
from fastapi import APIRouter

from edge.access.token import Scope
from edge.web.api import API, gate, limits
from edge.web.api.limits import Allowance, Rate
from edge.web.api.problems import Problem
from edge.web.guard import MAX_UPLOAD

JSON = {"content-type": "application/json"}
SCOPES = {
    "people:read": {"list_people", "read_person", "check_person"},
    "people:write": {"add_person", "edit_person", "erase_person", "set_pin", "remove_pin", "add_badge", "revoke_badge"},
    "photos:read": {"list_photos", "read_photo"},
    "photos:write": {"add_photos", "replace_photos"},
    "schedules:read": {"list_schedules", "read_schedule"},
    "schedules:write": {"set_schedule", "remove_schedule"},
    "log": {"read_log", "stream_log"},
    "health": {"read_health", "read_doors"},
    "verify": {"verify"},
    "export": {"export_data"},
    "unlock": {"unlock", "unlock_a_door"},
    "doors": {"lock_down", "release", "set_open_hours"},
    "alerts": {"list_alerts", "add_alert", "remove_alert"},
}


def test_every_route_refuses_no_token_a_bad_one_and_each_too_narrow_scope(api, office, bearer, refusal):
    alone = {scope: bearer(f"only {scope}", [scope]) for scope in Scope}
    all_but = {scope: bearer(f"all but {scope}", set(Scope) - {scope}) for scope in Scope}
    revoked = api.headers.pop("authorization")
    office.tokens.revoke("crm")
    routes = {
        operation["operationId"]: (method, re.sub(r"{\w+}", "1001", path.removeprefix(API)) + "?follow=false")
        for path, operations in api.get("/openapi.json").json()["paths"].items()
        for method, operation in operations.items()
    }
    needed = {name: scope for scope, names in SCOPES.items() for name in names}
    assert routes.keys() == needed.keys()
    before = office.store.log.newest
    for name, route in routes.items():
        for headers in ({}, *({"authorization": each} for each in ("Bearer", "Bearer guess", "Basic YTpi", revoked))):
            answer = api.request(*route, headers=headers)
            assert (*refusal(answer), answer.headers["www-authenticate"]) == (401, "unauthorised", "Bearer"), name
        for headers in (all_but[needed[name]], *(alone[scope] for scope in Scope if scope != needed[name])):
            assert refusal(api.request(*route, headers=headers)) == (403, "scope"), name
    logged = [each.entry for each in office.store.log.after(before, 1000)]
    assert {each.outcome for each in logged} == {"refused"} and len(logged) == len({each.actor for each in logged})
    for name, route in routes.items():
        answer = api.request(*route, headers=alone[needed[name]])
        assert answer.is_success or refusal(answer)[1] not in ("unauthorised", "scope"), name


def test_a_route_cannot_be_declared_without_a_scope():
    with pytest.raises(KeyError, match="security"):
        APIRouter(route_class=gate.GatedRoute).get("/open")(lambda: None)


def post(app, path, headers, receive):
    """With a body that `receive` gives."""
    sent, headers = [], {"host": "localhost", "content-length": "1000"} | headers
    scope = {"type": "http", "scheme": "http", "method": "POST", "path": API + path, "query_string": b""}

    async def send(message):
        sent.append(message)

    asyncio.run(app(scope | {"headers": [(k.encode(), v.encode()) for k, v in headers.items()]}, receive, send))
    return sent[0]["status"], json.loads(sent[1]["body"])["error"]


@pytest.mark.parametrize(
    ("path", "kind"), [("/people", JSON), ("/people/ada/photos", {"content-type": "multipart/form-data; boundary=b"})]
)
def test_a_body_is_read_only_for_a_token_within_its_limits_and_not_for_ever(app, bearer, monkeypatch, path, kind):
    reads, good = [], bearer("crm") | kind

    async def stall():
        reads.append(path)
        await asyncio.Event().wait()

    monkeypatch.setattr(gate, "STALL_SECONDS", 0.01)
    assert post(app, path, kind, stall) == (401, "unauthorised")
    assert post(app, path, bearer("narrow", [Scope.LOG]) | kind, stall) == (403, "scope")
    assert post(app, path, good | {"content-length": str(MAX_UPLOAD + 1)}, stall)[0] == 413
    assert not reads
    assert post(app, path, good, stall) == (408, "stalled")


def test_a_token_that_is_revoked_during_its_upload_changes_nothing(app, office, bearer):
    async def revoke_and_send():
        office.tokens.revoke("crm")
        return {"type": "http.request", "body": b'{"name": "Eve"}'}

    assert post(app, "/people", bearer("crm") | JSON, revoke_and_send) == (401, "unauthorised")
    assert office.roster.find("Eve") is None


def test_odd_requests_get_json_that_names_the_cause(api, refusal):
    def send(body):
        return refusal(api.post("/people", content=body, headers=JSON))

    for body in (b"[" * 50_000, b"[" * 9 + b"]" * 9, b"{", b'{"name": "\\ud800"}', b'{"name": "\xff"}', b'{"a": NaN}'):
        assert send(body) == (400, "bad_json"), body[:20]
    assert send(b"[" * 8 + b"]" * 8) == send(b"") == send(b'{"name": 7}') == (422, "invalid")
    assert send(b" " * (limits.MAX_JSON_BYTES + 1)) == (413, "too_large")
    assert api.post("/people", json={"name": '"' + "[" * 20}).status_code == 201
    assert refusal(api.post("/people", data={"name": "Eve"})) == (415, "media_type")
    assert refusal(api.get("/docs")) == (404, "not_found")
    assert api.put("/people").headers["allow"] == "GET, POST"


def test_the_rules_of_the_admin_pages_hold(api, refusal):
    assert refusal(api.get("/health", headers={"host": "rebound.example"}))[0] == 400
    assert refusal(api.get("/health", headers={"x-forwarded-for": "192.0.2.1"}))[0] == 403
    assert refusal(api.get("/health", headers={"origin": "https://other.example"}))[0] == 403
    assert refusal(api.get("/health", headers={"content-length": ""}))[0] == 411
    assert api.get("/health").headers["cache-control"] == "no-store"


def test_each_token_has_its_own_rate_and_bad_ones_keep_no_good_one_out(api, backend, bearer, refusal):
    now = [0.0]
    backend.requests, backend.bad_tokens = (Rate("tries", 2, 0.1, lambda: now[0]) for _ in range(2))

    def statuses(headers):
        return [api.get("/health", headers=headers).status_code for _ in range(3)]

    assert statuses({"authorization": "Bearer guess"}) == [401, 401, 429]
    assert statuses({}) == statuses(bearer("other")) == [200, 200, 429]
    assert (refusal(answer := api.get("/health")), answer.headers["retry-after"]) == ((429, "too_many"), "10")
    now[0] = 10
    assert statuses({}) == [200, 429, 429]
    now[0] = 1000
    assert statuses({}) == [200, 200, 429]


def test_uploads_under_way_share_an_allowance_and_give_it_back(api, backend, refusal):
    backend.bodies = Allowance("uploads", 30)
    with backend.bodies.holding(20):
        assert refusal(api.post("/people", json={"name": "Eve"})) == (429, "too_many")
    assert [api.post("/people", json={"name": "Eve"}).status_code for _ in range(3)] == [201, 409, 409]
    with pytest.raises(Problem), backend.bodies.holding(31):
        pass
