"""schemathesis holds the API to its description. FUZZ_EXAMPLES=200 makes a longer run."""

import os

import schemathesis
from schemathesis.engine import Status, events, from_schema

from edge.access.token import Scope
from edge.web.api import API

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 0))


def test_schemathesis_finds_no_fault(app, office):
    office.schedules.set("days", "Daily 08:00-18:00")
    settings = {
        "seed": 1,
        "base-url": "http://127.0.0.1",
        "auth": {"openapi": {"token": {"bearer": office.tokens.add("fuzzer", list(Scope))}}},
        # Extra headers are named after any string in the source, such as Host, and would never get past the guard.
        "generation": {"max-examples": EXAMPLES or 6, "database": "none", "allow-extra-parameters": False},
        "suppress-health-check": ["all"],
        "phases": {name: {"enabled": bool(EXAMPLES)} for name in ("coverage", "stateful")},
        # A request that fits the description can still break a rule (400), or lack the revision. It is never invalid.
        "checks": {
            "positive_data_acceptance": {"expected-statuses": ["2xx", 400, 401, 403, 404, 409, 412, 428]},
            "negative_data_rejection": {"expected-statuses": [400, 401, 403, 404, 405, 415, 422]},
        },
        "dictionaries": {"people": {"values": ["ada", "bo", "1003", "di"]}, "revisions": {"values": ["*", '"2"']}},
        "parameters": {
            "query.follow": "false",
            "path.person": {"dictionary": "people", "probability": 0.7},
            "header.if-match": {"dictionary": "revisions", "probability": 0.7},
        },
    }
    schema = schemathesis.openapi.from_asgi(
        f"{API}/openapi.json", app, config=schemathesis.Config.from_dict(settings), headers={"host": "127.0.0.1"}
    )
    faults, passed = [], set()
    for event in from_schema(schema).execute():
        if isinstance(event, events.NonFatalError | events.FatalError):
            faults.append(repr(getattr(event, "value", None) or event.exception))
        elif isinstance(event, events.ScenarioFinished):
            failed = (each.failure_info for checks in event.recorder.checks.values() for each in checks)
            faults += [f"{each.failure}\n{each.code_sample}" for each in failed if each]
            if event.status == Status.SUCCESS:
                passed.add(event.label)
    assert not faults, "\n\n".join(faults)
    assert passed >= {each.ok().label for each in schema.get_all_operations()}
