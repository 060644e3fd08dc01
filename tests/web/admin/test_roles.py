"""Every route of the table, as nobody, as a desk and as an admin."""

import re
from contextlib import ExitStack
from html import unescape

import httpx2
import pytest

from edge.access.administrator import Role
from edge.site.changes import Changes
from edge.store.log_filter import Filter
from edge.web.admin.routes import ROUTES, admin_routes
from edge.web.admin.sign_in import SIGN_IN, SIGN_OUT
from edge.web.host import Host

PASSWORDS = {"Dana": "a password of the desk", "Ari": " a password of an admin "}
# Whatever else changes something is for an admin, until it is named here.
CHANGED_BY_A_DESK = {"/people", "/person", "/enrol", "/import", "/review"}


@pytest.fixture
def client_of(office):
    """A client of its own at that server, which has signed in if it is given a name."""
    office.administrators.add("Dana", Role.DESK, PASSWORDS["Dana"])
    office.administrators.add("Ari", Role.ADMIN, PASSWORDS["Ari"])
    with ExitStack() as stack:

        def opened(server, name=None):
            client = stack.enter_context(httpx2.Client(base_url=server.url, trust_env=False))
            client.csrf = ""
            if name is not None:
                assert sign_in(client, name, PASSWORDS.get(name, server.password)).status_code == 303
                client.csrf = re.search(r'name="csrf" value="([^"]+)"', client.get("/admin/enrol").text)[1]
            return client

        yield opened


def sign_in(client, name, password):
    return client.post(SIGN_IN, data={"name": name, "password": password})


def post(client, path, **fields):
    return client.post(f"/admin{path}", data={"csrf": client.csrf, **fields})


def is_signed_in(client):
    return client.get("/admin/people").status_code == 200


def test_the_table_has_every_route_and_a_desk_changes_only_people(office):
    served = {route.path for route in admin_routes(Host(office.folder.path, office.config))}
    assert served == {SIGN_IN, SIGN_OUT, *(each.address for each in ROUTES)}
    assert {each.path for each in ROUTES if each.method != "GET" and each.role == Role.DESK} == CHANGED_BY_A_DESK


@pytest.mark.parametrize(("name", "role"), [(None, None), ("Dana", Role.DESK), ("Ari", Role.ADMIN), ("", Role.ADMIN)])
def test_each_route_admits_its_role_and_no_page_offers_more(site, client_of, office, name, role):
    person = office.roster.add("ed", Changes(badges=["7"], badge_only_until=2e9))
    client, offered = client_of(site, name), set()
    for route in ROUTES:
        asked = {"params": {"id": person.id}} if route.method == "GET" else {"data": {"csrf": client.csrf}}
        answer = client.request(route.method, route.address, **asked)
        if role is None:
            assert answer.status_code == 401 or answer.next_request.url.path == SIGN_IN, route
        elif role.includes(route.role):
            assert answer.status_code in (200, 303, 400, 404, 409) and SIGN_IN not in answer.headers.get("location", "")
        else:
            assert answer.status_code == 403 and "needs the role admin" in answer.text, route
        offered |= {("GET", each) for each in re.findall(r'(?:href|src|formaction)="(/admin[^"?#]*)', answer.text)}
        offered |= {("POST", each) for each in re.findall(r'method="post" action="(/admin[^"?]*)', answer.text)}
    allowed = {(each.method, each.address) for each in ROUTES if role and role.includes(each.role)}
    assert offered <= allowed | {("GET", "/admin"), ("POST", SIGN_IN), ("POST", SIGN_OUT)}
    assert offered >= {("GET", each.address) for each in ROUTES if each.menu} & allowed


def test_the_log_says_who_did_each_thing(desk, client_of, office):
    before, ada = office.store.log.newest, office.roster.need("ada")
    post(client_of(desk, "Dana"), "/people", person=ada.id, action="disable")
    post(client_of(desk, "Ari"), "/tokens", name="crm", scope="log")
    post(client_of(desk, ""), "/administrator", name="dana", remove="1")
    assert [(each.entry.outcome, each.entry.actor) for each in office.store.log.after(before, 99)] == [
        ("signed in", "administrator Dana"),
        ("disabled", "administrator Dana"),
        ("signed in", "administrator Ari"),
        ("added", "administrator Ari"),
        ("signed in", "administrator"),
        ("removed", "administrator"),
    ]


@pytest.mark.parametrize(
    "changes",
    [
        [{"remove": "1"}],
        [{"password": PASSWORDS["Dana"]}],
        [{"shown_role": "desk", "role": "admin"}, {"shown_role": "admin", "role": "desk"}],
    ],
)
def test_a_change_to_an_administrator_ends_their_sessions_alone(desk, client_of, changes):
    dana, ari = client_of(desk, "Dana"), client_of(desk, "Ari")
    for fields in changes:
        assert post(ari, "/administrator", name="Dana", **fields).status_code == 303
    assert not is_signed_in(dana) and is_signed_in(ari)


def test_nobody_removes_or_demotes_themselves_and_an_old_tab_promotes_nobody(desk, client_of, office):
    ari, before = client_of(desk, "Ari"), office.administrators.all()
    for fields in ({"remove": "1"}, {"shown_role": "admin", "role": "desk"}):
        assert "Only another administrator" in post(ari, "/administrator", name="ari", **fields).text
    assert post(ari, "/administrator", name="Dana", shown_role="admin", role="admin").status_code == 303
    refused = post(ari, "/administrator", name="Dana", shown_role="desk", role="admin", password="short")
    assert "10 to 200" in refused.text and office.administrators.all() == before


def test_an_administrator_who_is_added_on_the_page_signs_in(desk, client_of):
    ari, name, password = client_of(desk, "Ari"), "<b>Zoë</b>", " with spaces around "
    assert "no role" in post(ari, "/administrators", name=name, role="root", password=password).text
    assert post(ari, "/administrators", name=name, role="desk", password=password).status_code == 303
    page = ari.get("/admin/administrators").text
    assert name not in page and name in unescape(page) and "argon2" not in page
    assert sign_in(client_of(desk), " <B>ZOË</B> ", password).status_code == 303


def test_signing_in_tells_nothing_of_names_and_logs_no_secret(desk, client_of, office):
    client, tries = client_of(desk), [("Dana", desk.password), ("", PASSWORDS["Dana"]), (PASSWORDS["Dana"], "Dana")]
    answers = [sign_in(client, name, password) for name, password in tries]
    assert {(each.status_code, each.text) for each in answers} == {(401, answers[0].text)}
    logged = [each.entry.detail for each in office.store.log.matching(Filter(outcome="wrong password"))]
    assert logged == ["127.0.0.1", "127.0.0.1", "127.0.0.1, as Dana"]


def test_signing_in_as_oneself_earns_no_more_tries_at_another_s_password(desk, client_of):
    client = client_of(desk)
    for name in ("Ari", "Ari", "nobody", "Dana"):
        assert sign_in(client, name, "a guess").status_code == 401
        assert sign_in(client, "Dana", PASSWORDS["Dana"]).status_code == 303
    assert [sign_in(client, "Ari", "a guess").status_code for _ in range(3)] == [401, 401, 429]


def test_signing_in_for_a_file_leads_to_its_page_and_downloads_it(desk, tab):
    page = tab(f"{desk.url}/admin/log.csv?person=ada")
    page.get_by_label("Password").fill(desk.password)
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    assert ",ada," in download.value.path().read_text()
    assert page.url == f"{desk.url}/admin/log?person=ada" and page.locator("h1").inner_text() == "Log"


def test_every_file_names_the_page_that_offers_it(desk, client_of, office):
    client, person = client_of(desk, "Ari"), office.roster.add("ed", Changes(badges=["7"]))
    post(client, "/people", person=person.id, action="invite")
    answers = {each: client.get(each.address, params={"id": person.id}) for each in ROUTES if each.method == "GET"}
    files = {route for route, answer in answers.items() if "content-disposition" in answer.headers}
    assert files == {each for each in ROUTES if each.offered_on}


def test_an_export_is_logged_with_who_made_it(desk, client_of, office):
    dana = client_of(desk, "Dana")
    for path in ("log.csv", "log.csv", "people.csv", "codes.csv"):  # there are no codes
        dana.get(f"/admin/{path}")
    exports = office.store.log.read(Filter(outcome="exported", actor="administrator Dana"))
    assert [each.entry.detail for each in exports] == ["people.csv", "log.csv"] and not office.store.log.verify().breaks
