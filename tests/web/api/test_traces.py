from edge.access.entries import Entry
from edge.access.token import Scope


def logged_after(office, number):
    return [(each.entry.outcome, each.entry.detail, each.entry.actor) for each in office.store.log.after(number, 99)]


def test_a_token_s_reads_leave_a_trace_once(api, office, cli):
    before = office.store.log.newest
    assert "never used" in cli("token", "list").out
    for path in ("/people", "/log", "/log/stream?follow=false", "/health") * 2:
        assert api.get(path).status_code == 200
    assert logged_after(office, before) == [("read", "the roster", "token crm"), ("read", "the log", "token crm")]
    assert "last used 20" in cli("token", "list").out
    assert len(api.get("/log", params={"actor": "crm"}).json()["entries"]) == 2


def test_noting_a_use_brings_back_no_token_that_was_revoked_meanwhile(office):
    token = office.tokens.authenticate(office.tokens.add("crm"))
    office.tokens.revoke("crm")
    office.tokens.note_use(token)
    assert office.tokens.all() == []


def test_refused_tokens_are_logged_once_and_without_their_secret(api, office, bearer):
    narrow = bearer("narrow", [Scope.HEALTH])
    before = office.store.log.newest
    for number in range(5):
        assert api.get("/log", headers={"authorization": f"Bearer guess{number}"}).status_code == 401
        assert api.get("/log", headers=narrow).status_code == 403
    assert logged_after(office, before) == [
        ("refused", "unknown or revoked; from testclient", None),
        ("refused", "it lacks the scope log; from testclient", "token narrow"),
    ]


def test_a_visit_that_the_panel_denied_is_not_given_as_let_in(api, office):
    office.store.log.append(Entry("attempt", "ada", "accept"))
    office.store.log.append(Entry("door", "ada", "panel denied"))
    (visit,) = api.get("/log", params={"outcome": "accept"}).json()["entries"]
    assert (visit["outcome"], visit["result"]) == ("accept", "turned away")
    assert api.get("/log", params={"outcome": "let in"}).json()["entries"] == []
