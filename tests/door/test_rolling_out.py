"""A badge alone, and enrolling oneself, in the kiosk's loop."""

import time

import pytest

from edge.access.credentials import BadgeRead, Cancel, Choice, Pin
from edge.door.machine import Phase, Step
from edge.site import invitations
from edge.site.changes import Changes
from edge.site.invitations import Answer, check_code, invite
from edge.store.audit import DAY
from edge.store.log_filter import Filter

ED = BadgeRead("7")


@pytest.fixture
def ed(office):
    return office.roster.add("ed", Changes(badges=["7"]))


@pytest.fixture
def code(office, ed):
    return invite(office, ["ed"])[0].digits


def give(door, given):
    """Returns the step that follows, once the owner has answered."""
    door.kiosk.inbox.put(given)
    door.step()
    return settled(door)


def settled(door):
    while door.kiosk.state.guided.step in (Step.CHECKING, Step.PHOTOS):
        door.kiosk.step(0.01) if door.kiosk.state.guided.step == Step.CHECKING else door.step()
    return door.kiosk.state.guided.step


def enrol(door, code, face):
    door.until(Phase.IDLE)
    door.show("7", face, badge=True)
    assert give(door, Pin(code)) == Step.CONSENT
    return give(door, Choice(agrees=True))


def state_of(office, name):
    return office.roster.describe(office.roster.need(name)).state


def test_a_badge_alone_opens_until_its_day_and_only_from_a_reader_and_within_the_rules(start, office, ed, cli):
    door = start()
    assert door.visit("7", badge=True) == Phase.DENIED
    cli("people", "set", "ed", "--badge-only-until", time.strftime("%Y-%m-%d"))
    assert "may come in, by badge alone" in cli("people", "check", "ed").out
    assert [door.visit("7", badge=True), door.visit("7"), door.visit("ed")] == [Phase.OPEN, Phase.DENIED, Phase.DENIED]
    (opened,) = office.store.log.read(Filter(outcome="accept"))
    assert (opened.entry.person, opened.entry.detail, opened.entry.score) == ("ed", "no face was checked", None)
    office.schedules.set("never", "closed")
    office.roster.update("ed", Changes(schedule="never"))
    assert door.visit("7", badge=True) == Phase.DENIED
    office.roster.update("ed", Changes(schedule=None))
    door.kiosk.connection.wall = lambda: time.time() + DAY
    assert door.visit("7", badge=True) == Phase.DENIED


def test_a_badge_alone_needs_a_believed_clock_and_ends_with_a_face(start, office, ed, photo, cli, tmp_path):
    office.roster.update("ed", Changes(badge_only_until=time.time() + DAY))
    assert start(clock_set_file=str(tmp_path / "unset")).visit("7", badge=True) == Phase.DENIED
    office.enroll("ed", photo(9, 1))
    assert start().visit("7", photo(30, 1), badge=True) == Phase.DENIED
    assert "has a face" in cli("people", "set", "ed", "--badge-only-until", "2099-01-01").err
    office.roster.set_pin("ed", "246810")
    assert office.roster.need("ed").badge_only_until is None


def test_somebody_enrols_with_their_code_once_and_nothing_unlocks_meanwhile(start, office, code, photo):
    door = start()
    assert enrol(door, code, photo(9, 1)) == Step.ENROLLED and not any(unlocked for _, unlocked in door.history)
    ed = office.roster.need("ed")
    assert (ed.review, ed.invitation) == ("new", None) and "agreed at the door" in ed.consent.note
    door.until(Phase.IDLE)
    assert door.visit("7", photo(9, 1), badge=True) == Phase.OPEN
    assert check_code(office, ed.id, code, None) == Answer.WRONG_CODE
    assert code.encode() not in office.folder.database.read_bytes()


def test_somebody_who_says_no_chooses_a_pin_and_no_digit_of_it_becomes_a_claim(start, office, code):
    office.roster.update("ed", Changes(consent="a list"))
    door = start()
    door.show("7", badge=True)
    steps = [
        give(door, each) for each in (Pin(code), Choice(agrees=False), *map(Pin, ("123", "246810", "1", "246810")))
    ]
    assert steps == [Step.CONSENT, Step.NEW_PIN, *[Step.PINS_DIFFER, Step.PIN_AGAIN] * 2]
    assert give(door, Pin("246810")) == Step.PIN_CHOSEN and door.kiosk.state.pin_guard
    ed = office.roster.need("ed")
    assert (ed.face, ed.consent, ed.invitation) == (None, None, None)
    door.until(Phase.IDLE)
    door.show("7", badge=True)
    door.kiosk.inbox.put(Pin("246810"))
    assert door.until(Phase.OPEN, Phase.DENIED) == Phase.OPEN


def test_guessing_is_limited_and_coming_in_by_the_badge_resets_nothing(start, office, code, cli):
    office.roster.update("ed", Changes(badge_only_until=time.time() + DAY))
    door, ends = start(), []
    for guess in (*["11111111"] * 5, code):
        door.until(Phase.IDLE)
        door.show("7", badge=True)
        assert door.until(Phase.OPEN) and door.until(Phase.SELF_ENROLLING)
        ends.append(give(door, Pin(guess)))
    assert ends == [*[Step.WRONG_CODE] * 5, Step.TOO_MANY_TRIES]
    cli("people", "clear-lockout", "ed")
    assert check_code(office, office.roster.need("ed").id, code, None) == Answer.GO_ON


def test_the_prompt_for_a_code_gives_way_and_is_only_for_the_badge_itself(start, office, code, photo):
    door = start()
    assert door.visit("7") == Phase.DENIED
    door.show("7", badge=True)
    assert door.kiosk.state.guided.step == Step.CODE and door.visit("1001", photo(5, 1), badge=True) == Phase.OPEN
    door.show("7", badge=True)
    assert give(door, Cancel()) is None and door.kiosk.state.phase == Phase.IDLE
    assert start(screen={"enabled": False}).visit("7", badge=True) == Phase.DENIED


@pytest.mark.parametrize("change", ["expired", "replaced", "disabled", "enrolled"])
def test_a_code_stops_working(office, ed, code, photo, change):
    if change == "expired":
        office.store.db.wall = lambda: time.time() + 16 * DAY
    else:
        {"replaced": lambda: invite(office, ["ed"]), "disabled": lambda: office.disable("ed")}.get(
            change, lambda: office.enroll("ed", photo(9, 1))
        )()
    assert check_code(office, ed.id, code, None) == Answer.WRONG_CODE


def test_a_face_that_somebody_else_has_is_refused_and_the_code_still_works(start, office, code, photo):
    door = start()
    assert enrol(door, code, photo(5, 1)) == Step.NOT_ENROLLED and office.roster.need("ed").face is None
    assert enrol(door, code, photo(9, 1)) == Step.ENROLLED


def test_a_face_that_waits_opens_nothing_until_it_is_kept(start, office, code, photo, cli):
    invitations.set_terms(office, "The gym keeps\nyour face.", faces_wait=True)
    door = start()
    assert enrol(door, code, photo(9, 1)) == Step.FACE_WAITS
    assert invitations.name_of_text("The gym keeps your face.") in office.roster.need("ed").consent.note
    door.until(Phase.IDLE)
    assert door.visit("7", photo(9, 1), badge=True) == Phase.DENIED
    assert state_of(office, "ed") == "their face waits for review"
    office.roster.update("ed", Changes(badge_only_until=time.time() + DAY))
    assert office.verify("ed", photo(9, 1)).outcome == "reject" and door.visit("7", badge=True) == Phase.OPEN
    assert "ed" in cli("people", "list", "--only", "new face").out
    cli("people", "review", "ed", "keep")
    assert [door.visit("7", badge=True), door.visit("7", photo(9, 1), badge=True)] == [Phase.DENIED, Phase.OPEN]


def test_a_removed_face_leaves_nothing(start, office, code, photo, cli):
    enrol(start(), code, photo(9, 1))
    cli("people", "review", "ed", "remove")
    ed = office.roster.need("ed")
    assert (ed.face, ed.consent, office.store.faces.count_photos(ed.id)) == (None, None, 0)
    assert "no new face" in cli("people", "review", "ada", "remove").err


def test_inviting_is_all_or_nothing_and_its_files_keep_names_as_text(office, ed, cli, tmp_path):
    office.roster.add("=<b>flo", Changes(badges=["8"]))
    office.roster.add("gus")
    for who, cause in (("ada", "has a face"), ("gus", "has no badge")):
        assert cause in cli("people", "invite", "ed", who).err and office.roster.need("ed").invitation is None
    rows = cli("people", "invite", "--all", "--slips", tmp_path / "slips.html").out.splitlines()
    assert [row.split(",")[1] for row in rows] == ["name", "'=<b>flo", "ed"]
    slips = (tmp_path / "slips.html").read_text()
    assert "&lt;b&gt;flo" in slips and rows[2].split(",")[3][:4] in slips
    assert len(cli("people", "invite", "--all").out.splitlines()) == 1
