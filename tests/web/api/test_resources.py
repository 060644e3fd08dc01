import io
import json
import zipfile

from edge import load_photo
from edge.site.changes import Changes
from edge.site.sharing import joining
from edge.site.sharing.server_address import Server
from edge.site.tokens import DEFAULT_SCOPES
from edge.store.log_filter import Filter
from edge.vision.photos import decode_photo

ANY = {"if-match": "*"}


def test_a_person_is_added_under_the_token_s_name_and_shown_as_the_command_shows_them(api, office, cli, refusal):
    added = api.post("/people", json={"name": "Eve", "badges": ["04:A1:B2:C3"], "until": "2090-03-31"})
    assert (added.status_code, added.headers["etag"]) == (201, '"1"')
    assert added.json() == json.loads(cli("people", "list", "--json").out)[-1]
    assert added.json()["until"].startswith("2090-04-01T00:00:00")
    assert api.get(api.base_url.join(added.headers["location"])).json() == added.json()
    assert {each.entry.actor for each in office.store.log.matching(Filter(person="Eve"))} == {"token crm"}
    for taken in ({"name": "Fay", "badges": ["0x04a1b2c3"]}, {"name": "EVE"}):
        assert refusal(api.post("/people", json=taken)) == (409, "taken")
    assert refusal(api.post("/people", json={"name": "Fay", "schedule": "nights"})) == (400, "refused")
    assert refusal(api.post("/people", json={"name": "Fay", "badge": "7"})) == (422, "invalid")
    assert refusal(api.get("/people/Fay")) == (404, "not_found")


def test_people_are_paged_and_searched(api):
    def page(**query):
        found = api.get("/people", params=query).json()
        return [each["name"] for each in found["people"]], found["next"]

    assert page(limit=2) == (["ada", "bo"], 2)
    assert page(limit=2, offset=2) == (["cy", "di"], None)
    assert page(q="D") == (["ada", "di"], None)
    assert page(q="1003") == (["cy"], None)


def test_an_edit_needs_the_latest_revision_and_changes_only_what_it_names(api, office, refusal):
    first = api.get("/people/ada")
    read = {"if-match": first.headers["etag"]}
    assert refusal(api.patch("/people/ada", json={"disabled": True})) == (428, "revision_needed")
    edited = api.patch("/people/ada", json={"name": "Ada L.", "from": "2020-01-01"}, headers=read)
    assert {name for name, value in edited.json().items() if value != first.json()[name]} == {
        "name",
        "from",
        "revision",
    }
    for method, path, body in [
        ("PATCH", "", {"disabled": True}),
        ("DELETE", "", None),
        ("POST", "/badges", {"badge": "7"}),
        ("DELETE", "/badges/1001", None),
        ("PUT", "/pin", {"pin": "123456"}),
        ("DELETE", "/pin", None),
    ]:
        assert refusal(api.request(method, f"/people/1001{path}", json=body, headers=read)) == (412, "stale")
    assert refusal(api.patch("/people/1001", json={"disabled": True, "badges": ["1002"]}, headers=ANY))[0] == 409
    assert api.get("/people/1001").json() == edited.json()
    cleared = api.patch("/people/1001", json={"from": None}, headers={"if-match": edited.headers["etag"]})
    assert (cleared.status_code, office.roster.need("1001").since) == (200, None)


def test_badges_and_a_pin_are_given_and_taken_away(api, refusal):
    assert api.post("/people/ada/badges", json={"badge": "12:345"}).json()["badges"] == ["1001", "12:345"]
    assert refusal(api.post("/people/bo/badges", json={"badge": "12:345"})) == (409, "taken")
    assert api.delete("/people/ada/badges/001001").json()["revoked"] == ["1001"]
    assert refusal(api.delete("/people/ada/badges/1002")) == (404, "not_found")
    assert api.get("/people/1001/check").json()["refusal"] == "revoked badge"
    assert api.put("/people/ada/pin", json={"pin": "246810"}, headers=ANY).json()["method"] == "face or PIN"
    assert api.delete("/people/ada/pin").json()["method"] == "face"


def test_a_schedule_is_made_used_changed_and_removed(api, office, refusal):
    hours = {"hours": "mon to fri 8:00-18:00", "holidays": ["2090-01-03"]}
    made = api.put("/schedules/24/5", json=hours)
    assert (made.status_code, made.json()["hours"]) == (201, "Mon-Fri 08:00-18:00")
    assert api.get("/schedules").json() == {"schedules": [api.get("/schedules/24/5").json()]}
    api.patch("/people/ada", json={"schedule": "24/5"}, headers=ANY)
    checks = [api.get("/people/ada/check", params={"at": f"2090-01-0{day} 09:00"}).json() for day in (2, 3)]
    assert [(each["allowed"], each["refusal"]) for each in checks] == [(True, None), (False, "outside their hours")]

    read = {"if-match": made.headers["etag"]}
    assert refusal(api.put("/schedules/24/5", json=hours)) == (428, "revision_needed")
    assert refusal(api.put("/schedules/24/5", json={"hours": "often"}, headers=read)) == (400, "refused")
    assert api.put("/schedules/24/5", json={"hours": "closed"}, headers=read).json()["holidays"] == ["2090-01-03"]
    assert refusal(api.put("/schedules/24/5", json=hours, headers=read)) == (412, "stale")
    assert refusal(api.delete("/schedules/24/5")) == (409, "taken")
    office.roster.update("ada", Changes(schedule=None))
    assert api.delete("/schedules/24/5").status_code == 204
    assert refusal(api.get("/schedules/24/5")) == (404, "not_found")
    assert refusal(api.put("/schedules/24/5", json=hours, headers=read)) == (412, "stale")


def test_a_face_is_enrolled_only_with_consent_then_added_to_read_and_verified(api, office, backend, files, refusal):
    api.post("/people", json={"name": "Eve"})
    assert refusal(api.post("/people/Eve/verify", files=files(7, 1))) == (409, "no_face")
    assert refusal(api.post("/people/Eve/photos", files=files(7, 1))) == (400, "consent_needed")
    enrolled = api.post("/people/Eve/photos", files=files(7, 1, 2), data={"consent": "a form", "training": "true"})
    assert (enrolled.status_code, enrolled.json()["used"], enrolled.json()["person"]["state"]) == (201, 2, "active")
    with backend.faces.turn() as site:
        models = site.models.verifier()
    added = api.post("/people/Eve/photos", files=files(7, 3))
    assert added.json()["person"]["consent"] == enrolled.json()["person"]["consent"]
    assert refusal(api.post("/people/Eve/photos", files=files(30, 1))) == (400, "refused")

    *_, last = api.get("/people/Eve/photos").json()["photos"]
    assert load_photo(api.get("/people/Eve/photos/3").content).shape[:2] == (last["height"], last["width"])
    assert office.store.log.read(Filter(), limit=1)[0].entry.outcome == "photo read"
    assert refusal(api.get("/people/Eve/photos/4")) == (404, "not_found")

    assert api.post("/people/Eve/verify", files=files(7, 4, 5, 6)).json()["outcome"] == "accept"
    assert api.post("/people/Eve/verify", files=files(30, 1, 2, 3)).json()["outcome"] == "reject"
    office.disable("Eve")
    barred = api.post("/people/Eve/verify", files=files(7, 4, 5, 6)).json()
    assert (barred["outcome"], barred["refusal"]) == ("reject", "disabled")
    with backend.faces.turn() as site:
        assert site.models.verifier() is models


def test_another_face_takes_the_place_of_one_only_by_force_and_with_its_own_consent(api, office, files, refusal):
    office.roster.update("ada", Changes(consent="a form"))

    def put(headers=ANY, **form):
        return api.put("/people/ada/photos", files=files(30, 1), data=form, headers=headers)

    assert refusal(put(headers={})) == (428, "revision_needed")
    assert refusal(put(headers={"if-match": '"1"'})) == (412, "stale")
    assert refusal(put()) == (409, "doubt")
    assert refusal(put(force="true")) == (400, "consent_needed")
    forced = put(force="true", consent="a new form").json()
    assert forced["doubts"] and forced["person"]["consent"]["note"] == "a new form"


def test_somebody_who_is_erased_while_their_photos_are_analysed_stays_erased(api, office, files, refusal, monkeypatch):
    def erase_and_decode(*photo):
        office.erase("ada")
        return decode_photo(*photo)

    monkeypatch.setattr("edge.web.api.photos.decode_photo", erase_and_decode)
    answer = api.put("/people/ada/photos", files=files(5, 2), data={"consent": "a form"}, headers=ANY)
    assert refusal(answer) == (412, "stale") and [each.name for each in office.people()] == ["bo", "cy", "di"]


def test_a_photo_without_a_face_has_no_score_and_no_error_repeats_a_photo_or_a_pin(api, refusal):
    blank = api.post("/people/ada/verify", files={"photos": b"P5 100 100 255\n" + b"\x80" * 10_000}).json()
    assert (blank["outcome"], blank["score"]) == ("recapture", None) and blank["hint"]
    answers = [
        api.post("/people/ada/verify", files={"photos": b"private"}),
        api.post("/people/ada/verify", files={"photos": (None, b"private")}),
        api.post("/people/ada/verify", files=[("photos", b"private")] * 4),
        api.put("/people/ada/pin", json={"pin": "private"}, headers=ANY),
    ]
    assert list(map(refusal, answers)) == [(400, "bad_photo"), *[(422, "invalid")] * 3]
    assert not any("private" in each.text for each in answers)


def test_a_person_s_data_is_exported_and_erased(api, office):
    assert "photos/1.png" in zipfile.ZipFile(io.BytesIO(api.get("/people/ada/data").content)).namelist()
    assert api.delete("/people/ada").status_code == 204
    assert api.get("/people/ada").status_code == 404
    assert '"ada"' not in api.get("/log").text and office.store.log.verify().entries


def test_the_log_is_paged_and_filtered(api, office):
    ids, query, entries = [], {"limit": 3}, office.store.log.verify().entries
    while query.get("before", 1):
        page = api.get("/log", params=query).json()
        ids += [each["id"] for each in page["entries"]]
        query["before"] = page["next"]
    assert ids == list(range(entries, 0, -1))
    (entry,) = api.get("/log", params={"person": "bo", "outcome": "badge added"}).json()["entries"]
    assert entry["badge"] == "1002"
    assert api.get("/log", params={"until": "2001-01-01"}).json() == {"entries": [], "next": None}


def test_an_altered_entry_hides_no_other(api, office):
    office.store.db.query("UPDATE log SET score = 'high' WHERE id = 1")
    *_, second, first = api.get("/log").json()["entries"]
    assert (first["outcome"], second["person"]) == ("damaged entry", "ada")


def test_a_stream_catches_up_in_order_over_several_batches(api, office, monkeypatch):
    monkeypatch.setattr("edge.web.api.log._BATCH", 2)
    text = api.get("/log/stream", params={"follow": False}, headers={"last-event-id": "3"}).text
    sent = [json.loads(line.removeprefix("data: ")) for line in text.splitlines() if line.startswith("data: ")]
    assert len(sent) > 4 and sent == api.get("/log").json()["entries"][::-1][3:]


def test_without_a_door_health_says_so_and_a_lost_store_is_named(api, office, refusal):
    health = api.get("/health").json()
    assert (health["ok"], health["door"], health["bundle"]) == (True, None, "starter")
    office.folder.database.unlink()
    assert refusal(api.get("/health")) == (503, "unavailable")


def test_health_counts_a_site_s_silent_doors_and_has_the_last_backup(api, office, cli, tmp_path):
    assert api.get("/health").json()["last_backup"] is None
    joining.found(office, "office", server := Server("nats://127.0.0.1:1"))
    joining.invite(office, "front", server, tmp_path / "invitation")
    cli("people", "backup", tmp_path / "backup")
    health = api.get("/health").json()
    assert (health["ok"], health["faults"]) == (False, ["front is offline"]) and health["last_backup"]
    assert [(each["name"], each["online"]) for each in health["doors"]] == [("front", False)]


def test_modes_and_alerts_need_scopes_of_their_own(api, office, bearer, refusal):
    office.schedules.set("shop", "daily 00:00-24:00")
    usual = bearer("usual", DEFAULT_SCOPES)
    for path, body in (("/doors/lockdown", {"doors": None}), ("/alerts", {"url": "json://127.0.0.1:1/secret"})):
        assert refusal(api.post(path, json=body, headers=usual)) == (403, "scope")
    assert refusal(api.post("/doors/release", json={})) == (422, "invalid")
    answers = [api.put("/doors/open-hours", json={"doors": None, "schedule": "shop"})]
    answers += [api.post(f"/doors/{action}", json={"doors": None}) for action in ("lockdown", "release")]
    assert [each.json()["doors"][0]["mode"] for each in answers] == ["held open", "lockdown", "held open"]
    assert api.post("/alerts", json={"url": "json://127.0.0.1:1/secret"}).json()["service"] == "JSON"
    assert "secret" not in api.get("/alerts").text and api.delete("/alerts/1").status_code == 204
