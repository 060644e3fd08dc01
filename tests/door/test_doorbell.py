import itertools
from contextlib import closing

import msgspec
import pytest
from gpiozero.pins.mock import MockFactory

from edge.access.credentials import Ring
from edge.config import Config
from edge.devices.bell_button import BellButton
from edge.devices.readers import Inbox
from edge.door import doorbell
from edge.door.machine import Claimed, Failure, Phase, State
from edge.matching.known_camera import Findings, KnownCamera
from edge.matching.live_faces import LiveFaces
from edge.matching.passive import Impression
from edge.site.changes import Changes
from edge.store.log_filter import Filter
from edge.vision.backdrop import Surround
from edge.vision.hints import Hint
from edge.web.kiosk.prompts import read_language, view_of

ADA, STRANGER = (5, 1), (30, 1)
BELL = {"button": 23}
HANDS_FREE = {"liveness": "passive", "lockout_attempts": 2}


@pytest.fixture
def live(office, recommended, monkeypatch):
    """The recommended bundle. ORL's grey scans are no live faces, so the test says what the checks find."""
    office.installer.install_built(recommended.read_bytes(), force=True)
    verdict = {"live": True}

    def findings(*_):
        impression = Impression.PICTURE if verdict["live"] is False else Impression.PLAUSIBLE
        return Findings(Surround.DOORWAY, impression, is_usual=bool(verdict["live"]))

    monkeypatch.setattr(KnownCamera, "examine", findings)
    monkeypatch.setattr(LiveFaces, "known", True)
    return verdict


@pytest.fixture
def ring(office, photo):
    def ring(rig, face=None):
        rig.scene = itertools.repeat(photo(*face)) if face else iter(())
        rig.kiosk.inbox.put(Ring("the doorbell"))
        rig.step()
        end = rig.until(Phase.OPEN, Phase.DENIED, Phase.TURNING, Phase.IDLE)
        rig.until(Phase.IDLE)
        return end, *attempts(office)[0]

    return ring


def attempts(office):
    return [(each.entry.outcome, each.entry.person) for each in office.store.log.read(Filter(kind="attempt"))]


def endings(rig):
    ends = [each for each in rig.notices if isinstance(each, State) and each.phase == Phase.DENIED]
    return [view_of(each, None, read_language("en")).headline for each in ends]


@pytest.mark.parametrize(("has_broker", "words"), [(True, "Thank you"), (False, "Nobody could be told")])
def test_by_default_it_says_who_has_come_and_opens_nothing(start, ring, has_broker, words):
    rig = start(doorbell=BELL)
    if has_broker:
        rig.kiosk.can_announce = lambda: True
    assert ring(rig, ADA) == (Phase.DENIED, "recognised", "ada")
    assert ring(rig, STRANGER) == ring(rig) == (Phase.DENIED, "unknown", None)
    assert endings(rig) == [words] * 3
    assert rig.history == []


def test_without_the_mode_a_ring_starts_nothing(start, office):
    rig = start()
    rig.kiosk.inbox.put(Ring("the doorbell"))
    rig.wait(1)
    assert (rig.kiosk.state.phase, attempts(office)) == (Phase.IDLE, [])


def test_a_face_that_stays_rings_once_and_one_that_passes_does_not(start, office, photo):
    rig = start(doorbell={"linger_seconds": 2})
    for seconds, face in ((1, ADA), (2, None), (1, ADA), (2, None)):
        rig.scene = itertools.repeat(photo(*face)) if face else iter(())
        rig.wait(seconds)
    assert attempts(office) == []
    for seconds, face in ((15, ADA), (5, None), (4, (12, 1))):
        rig.scene = itertools.repeat(photo(*face)) if face else iter(())
        rig.wait(seconds)
    assert attempts(office) == [("recognised", "bo"), ("recognised", "ada")]


def test_a_badge_takes_over_from_the_bell(start, office, photo):
    rig = start(doorbell=BELL)
    rig.kiosk.inbox.put(Ring("the doorbell"))
    rig.until(Phase.LOOKING)
    assert rig.visit("1001", photo(*ADA), badge=True) == Phase.OPEN
    assert attempts(office) == [("accept", "ada"), ("interrupted", None)]


def test_a_face_alone_unlocks_only_when_it_is_live_and_the_rules_allow(start, office, ring, live):
    rig = start(doorbell=BELL | {"unlock": True}, attempts={"liveness": "passive"})
    assert ring(rig, ADA) == (Phase.OPEN, "accept", "ada")
    live["live"] = False
    assert ring(rig, ADA) == (Phase.DENIED, "unknown", None)
    live["live"] = None
    assert ring(rig, ADA) == (Phase.TURNING, "reject", "ada")
    live["live"] = True
    office.disable("ada")
    assert ring(rig, ADA) == (Phase.DENIED, "recognised", "ada")
    office.schedules.set("never", "closed")
    office.roster.update("ada", Changes(disabled=False, schedule="never"))
    assert ring(rig, ADA) == (Phase.DENIED, "reject", "ada")
    assert [unlocked for _, unlocked in rig.history] == [True, False]


def test_the_head_turn_is_asked_for_as_after_a_badge(start, office, ring, live):
    rig = start(doorbell=BELL | {"unlock": True}, attempts={"liveness": True})
    assert ring(rig, ADA) == (Phase.TURNING, "reject", "ada")
    office.roster.update("ada", Changes(head_turn=False))
    assert ring(rig, ADA) == (Phase.OPEN, "accept", "ada")


def test_a_member_s_missed_turns_lock_out_nobody_else(start, office, ring, live):
    rig = start(doorbell=BELL | {"unlock": True}, attempts={"liveness": True, "lockout_attempts": 2})
    office.roster.update("bo", Changes(head_turn=False))
    assert [ring(rig, ADA)[1] for _ in range(3)] == ["reject", "reject", "recognised"]
    assert ring(rig, (12, 1)) == (Phase.OPEN, "accept", "bo")


def test_who_stays_after_a_missed_turn_starts_again(start, photo, live):
    rig = start(doorbell=BELL | {"unlock": True}, attempts={"liveness": True})
    rig.scene = itertools.repeat(photo(*ADA))
    rig.kiosk.inbox.put(Ring("the doorbell"))
    rig.until(Phase.DENIED)
    assert rig.kiosk.state.failure == Failure.TURN
    rig.until(Phase.TURNING)


def test_a_hint_at_the_doorbell_keeps_its_advice():
    at_the_bell, by_badge = (
        State(Phase.ADVISING, claim=Claimed(unlocks=unlocks), hint=Hint.TOO_DARK, faults=())
        for unlocks in (False, True)
    )
    language = read_language("en")
    assert view_of(at_the_bell, None, language).line == view_of(by_badge, None, language).line != ""


def test_strangers_lock_the_face_alone_out_across_a_restart_and_badges_go_on(start, ring, photo, live):
    settings = {"doorbell": BELL | {"unlock": True}, "attempts": HANDS_FREE}
    rig = start(**settings)
    assert [ring(rig)[1] for _ in range(3)] == ["unknown"] * 3  # with nobody in view, which does not count
    assert ring(rig, ADA)[0] == Phase.OPEN
    assert [ring(rig, STRANGER)[1] for _ in range(2)] == ["unknown"] * 2
    rig = start(**settings)
    assert ring(rig, ADA) == (Phase.DENIED, "recognised", "ada")
    assert rig.visit("1001", photo(*ADA), badge=True) == Phase.OPEN
    rig.feed.wait(300)
    assert ring(rig, ADA)[0] == Phase.OPEN


def test_a_bundle_without_the_passive_check_never_unlocks_by_face_alone(start, ring):
    rig = start(doorbell=BELL | {"unlock": True}, attempts={"liveness": True})
    assert ring(rig, ADA) == (Phase.DENIED, "recognised", "ada")
    assert "needs the passive check" in rig.kiosk.status.reader_faults[0]


def test_past_the_calibration_s_size_nobody_is_named_and_badges_go_on(start, ring, photo, monkeypatch, cli, tmp_path):
    monkeypatch.setattr(doorbell, "most_people", lambda calibration: 3)
    rig = start(doorbell=BELL)
    assert ring(rig, ADA) == (Phase.DENIED, "unknown", None) and endings(rig) == ["Nobody could be told"]
    assert "4 faces are enrolled" in rig.kiosk.status.reader_faults[0]
    assert rig.visit("1001", photo(*ADA)) == Phase.OPEN
    (tmp_path / "kiosk.toml").write_text("doorbell.linger_seconds = 2")
    assert "FAIL  bell    doorbell: 4 faces" in cli("doctor", "--config", tmp_path / "kiosk.toml").out


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"doorbell": {}}, "nothing rings"),
        ({"doorbell": {"mqtt_button": True}}, "needs .mqtt"),
        ({"doorbell": BELL, "lock": {"relay": 23}}, "pin of its own"),
        ({"doorbell": BELL | {"unlock": True}, "attempts": {"liveness": False}}, "passive check"),
        ({"doorbell": BELL | {"unlock": True}, "attempts": {"liveness": "turn"}}, "passive check"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, cause):
    with pytest.raises(msgspec.ValidationError, match=cause):
        msgspec.convert(settings, Config)


def test_the_button_rings_when_it_is_pressed():
    factory, inbox = MockFactory(), Inbox(lambda: 0)
    with closing(BellButton(23, inbox, factory)):
        assert inbox.is_empty
        factory.pin(23).drive_low()
        assert inbox.take(20) == Ring("the doorbell")
