import re
import ssl
from contextlib import closing
from http.client import HTTPConnection

import httpx2
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from edge import Hint
from edge.access.credentials import Typed
from edge.access.modes import Mode
from edge.door.framing import Move
from edge.door.machine import Claimed, Failure, Guided, Phase, State, Step
from edge.matching.turn_course import Side
from edge.store.log_filter import Filter
from edge.toml import read_settings
from edge.web.admin.routes import admin_routes
from edge.web.admin.sessions import IDLE_SECONDS, Sessions
from edge.web.admin.sign_in import SIGN_IN, SIGN_OUT
from edge.web.host import Host
from edge.web.kiosk.prompts import FOLDER, Language, read_language, view_of


@pytest.fixture
def client(site):
    with httpx2.Client(base_url=site.url, trust_env=False) as client:
        yield client


@pytest.fixture
def admin(site, client):
    client.post(SIGN_IN, data={"password": site.password})
    client.csrf = re.search(r'name="csrf" value="([^"]+)"', client.get("/admin/enrol").text)[1]
    return client


def routes(site, method):
    paths = [route.path for route in admin_routes(Host.of(site.kiosk)) if method in route.methods]
    return [path for path in paths if path not in (SIGN_IN, SIGN_OUT)]


def test_every_admin_route_refuses_a_request_that_is_not_signed_in(site, client):
    client.headers["cookie"] = f"facelatch-{client.base_url.port}=guess"
    for method in ("GET", "HEAD", "POST"):
        assert len(routes(site, method)) >= 4
        for path in routes(site, method):
            response = client.request(method, path)
            if method == "POST":
                assert response.status_code == 401 and "nothing was saved" in response.text
            else:
                assert (response.status_code, response.next_request.url.path, response.text) == (303, SIGN_IN, "")
            assert client.request(method, path, headers={"accept": "application/json"}).status_code == 401


@pytest.mark.parametrize(
    "elsewhere", ["//example.org/admin", "https://example.org/admin", "/admin/../static", "/admin\n"]
)
def test_signing_in_leads_only_to_our_own_pages(site, client, elsewhere):
    assert client.post(SIGN_IN, data={"password": site.password, "next": elsewhere}).headers["location"] == "/admin"


def test_every_change_needs_the_token_and_our_own_origin(site, admin, office):
    form, entries = {"name": "ada", "action": "erase", "t_r": "0.1"}, office.store.log.verify()
    for path in routes(site, "POST"):
        assert admin.post(path, data=form).status_code == admin.post(path, data=form | {"csrf": "é"}).status_code == 403
        for origin in ("http://127.0.0.1:1", "null"):
            assert admin.post(path, data=form | {"csrf": admin.csrf}, headers={"origin": origin}).status_code == 403
    assert office.store.log.verify() == entries


def test_another_host_name_or_a_proxy_gets_nothing(client):
    assert client.get("/", headers={"host": "rebound.example"}).status_code == 400
    assert client.get("/", headers={"x-forwarded-for": "192.0.2.1"}).status_code == 403


@pytest.mark.parametrize("origin", [None, "http://127.0.0.1:1"])
def test_another_site_cannot_open_the_preview_or_the_keypad(site, origin):
    with pytest.raises(InvalidStatus), connect(site.url.replace("http", "ws") + "/live", origin=origin, proxy=None):
        pass


def test_sign_in_is_rate_limited(site, client):
    statuses = [client.post(SIGN_IN, data={"password": each}).status_code for each in [*"abcde", site.password]]
    assert statuses == [401] * 5 + [429]


def test_there_is_no_default_password(client, office):
    office.store.db.set("password", None)
    assert (
        client.post(SIGN_IN, data={"password": ""}).status_code == 403
        and "facelatch password" in client.get(SIGN_IN).text
    )


def test_a_session_ends_with_a_new_password_and_when_left_alone(site, admin, office):
    assert office.store.db.get("password").startswith("$argon2id$")
    office.administrators.set_password(site.password)
    assert admin.get("/admin").status_code == 303
    sessions = Sessions(iter([0, IDLE_SECONDS - 1, IDLE_SECONDS + 1]).__next__)
    token = sessions.sign_in(office.administrators, "here", "", site.password)
    assert sessions.find(token, by_a_person=False) and not sessions.find(token)


@pytest.mark.parametrize("options", [[], ["--wholly"]])
def test_a_restore_does_not_sign_a_browser_in_again(admin, office, cli, tmp_path, options):
    cli("people", "backup", tmp_path / "backup")
    office.administrators.set_password("another long password")
    assert cli("people", "restore", tmp_path / "backup", *options).status == 0
    assert admin.get("/admin").status_code == 303


def test_an_oversized_upload_is_refused_unread_and_a_bad_one_is_named(site, admin):
    with closing(HTTPConnection(site.url.removeprefix("http://"))) as connection:
        connection.request("POST", "/admin/enrol", headers={"content-length": str(2**27)})
        assert connection.getresponse().status == 413
    form = {"csrf": admin.csrf, "name": "ed", "consent": "on"}
    response = admin.post("/admin/enrol", data=form, files={"photos": ("<b>.jpg", b"no photo")})
    assert response.status_code == 400 and "&lt;b&gt;.jpg is not a photo" in response.text
    assert "exists already" in admin.post("/admin/enrol", data=form | {"name": "ada"}).text


def test_the_log_is_filtered_and_exported(admin):
    assert admin.get("/admin/log", params={"person": "bo", "since": "2020-01-01"}).text.count("<bdi>bo</bdi>") == 2
    assert "No entries" in admin.get("/admin/log", params={"until": "2020-01-01"}).text
    assert admin.get("/admin/log", params={"since": "soon"}).status_code == 400
    assert len(admin.get("/admin/log.csv", params={"outcome": "enrolled"}).text.splitlines()) == 5


def test_one_form_sets_a_persons_needs_wholly_or_not_at_all(admin, office):
    def save(**fields):
        person = office.roster.need("ada")
        form = {"csrf": admin.csrf, "id": person.id, "revision": person.revision, "name": "ada"}
        status = admin.post("/admin/person", data=form | fields)
        person = office.roster.need("ada")
        return status.status_code, person.head_turn, person.unlock_seconds, person.method

    assert save(no_head_turn="on", pin="12") == (400, True, None, "face")
    for seconds in ("31", "0", "soon"):
        assert save(no_head_turn="on", unlock_seconds=seconds, pin="246810") == (400, True, None, "face")
    assert save(no_head_turn="on", unlock_seconds="12", pin="246810") == (303, False, 12, "face or PIN")
    assert "no head turn, unlock 12 s" in admin.get("/admin/people").text
    assert 'value="12"' in admin.get("/admin/person", params={"id": office.roster.need("ada").id}).text
    assert save() == (303, True, None, "face or PIN")
    assert save(remove_pin="on") == (303, True, None, "face")


def test_t_r_reaches_the_running_door(site, admin, eventually):
    assert admin.post("/admin/reliability", data={"csrf": admin.csrf, "t_r": "nan"}).status_code == 400
    assert admin.post("/admin/reliability", data={"csrf": admin.csrf, "t_r": "0.7"}).status_code == 303
    eventually(lambda: site.kiosk.connection.verifier.t_r == 0.7)
    assert 'class="chosen"><td>0.7<' in admin.get("/admin/reliability").text


def test_health_names_the_cause_of_recaptures_and_notices_drift(site, admin, office, eventually):
    assert "differ from" not in admin.get("/admin/health").text
    site.look(5, spoil=lambda picture: picture // 18)
    site.kiosk.inbox.put(Typed("1001"))
    eventually(lambda: office.store.log.read(Filter(kind="attempt")))
    office.store.db.query("UPDATE health SET count = 10 * count, total = 10 * total")
    text = admin.get("/admin/health").text
    assert re.search(r"too dark<td><meter[^>]*></meter> 100%", text) and "darker" in text


def test_the_remote_listener_has_tls_and_only_the_admin_pages(open_site, certificate):
    remote = {
        "address": "127.0.0.1",
        "port": 0,
        "names": ["localhost"],
        "certificate": str(certificate.crt),
        "key": str(certificate.key),
    }
    tls = ssl.create_default_context(cafile=certificate.crt)
    with (
        open_site(remote_admin=remote) as site,
        httpx2.Client(base_url=site.addresses[1], verify=tls, trust_env=False) as client,
    ):
        assert client.get("/").headers["location"] == "/admin"
        assert "Secure" in client.post(SIGN_IN, data={"password": site.password}).headers["set-cookie"]
        with (
            pytest.raises(InvalidStatus),
            connect(site.addresses[1].replace("http", "ws") + "/live", origin=site.addresses[1], ssl=tls, proxy=None),
        ):
            pass


def test_another_address_without_tls_is_refused(refuses, tmp_path):
    (tmp_path / "kiosk.toml").write_text('[remote_admin]\naddress = "0.0.0.0"\nnames = ["door"]')
    assert "certificate" in refuses("run", "--config", tmp_path / "kiosk.toml")


@pytest.mark.parametrize("code", [path.stem for path in FOLDER.iterdir()])
def test_every_state_has_its_words_and_its_icon(code):
    language, icons = read_language(code), (FOLDER.parents[1] / "static/icons.svg").read_text()
    states = [
        State(phase, claim=Claimed(side=side))
        for phase in Phase
        for side in Side
        if phase not in (Phase.ADVISING, Phase.SELF_ENROLLING)
    ]
    states += [State(Phase.SELF_ENROLLING, claim=Claimed(side=Side.LEFT), guided=Guided(step)) for step in Step]
    states += [State(Phase.ADVISING, hint=hint, move=move) for hint in Hint for move in [None, *Move]]
    states += [State(Phase.IDLE, pin_guard=1), *(State(Phase.DENIED, failure=failure) for failure in Failure)]
    states += [State(Phase.TURNING, far_enough=True), State(Phase.TESTING, captures=3)]
    states += [State(Phase.IDLE, faults=(), mode=mode) for mode in Mode]
    views = [view_of(state, None, language) for state in states]
    assert {view.key for view in views} | {"offline"} == set(language.prompts) == set(re.findall(r'id="(.+?)"', icons))
    assert read_settings(FOLDER / f"{code}.toml", Language) == language  # nothing falls back on English


@pytest.mark.parametrize(("seconds", "words"), [(1, "a minute"), (61, "2 minutes"), (7201, "3 hours")])
def test_a_lockouts_time_is_rounded_up(seconds, words):
    assert words in view_of(State(Phase.LOCKED_OUT, claim=Claimed(seconds)), None, read_language("en")).line
