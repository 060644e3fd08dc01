import pytest

from edge.access.token import Scope
from edge.access.unlocking import UnlockAnswer
from edge.door.machine import Phase
from edge.door.remote import Unlock
from edge.errors import StoreError
from edge.store.log_filter import Filter

ALLOWED = {"remote_unlock": True}


@pytest.fixture
def unlock(office):
    return Unlock(office.tokens.authenticate(office.tokens.add("desk", [Scope.UNLOCK])))


def logged(office):
    return [each.entry.outcome for each in office.store.log.matching(Filter(kind="door")) if each.entry.actor]


def stays_locked(rig):
    rig.wait(10)
    return not any(unlocked for _, unlocked in rig.history)


def test_it_is_in_the_log_before_the_lock_opens_and_lasts_one_pulse(start, office, unlock, monkeypatch):
    rig, seen = start(lock=ALLOWED), []
    drive = rig.pins.drive
    monkeypatch.setattr(rig.pins, "drive", lambda unlocked: (seen.append(logged(office)), drive(unlocked)))
    rig.kiosk.requests.put(unlock)
    rig.wait(10)
    (opened, unlocked), (closed, still_unlocked) = rig.history[-2:]
    assert (unlock.wait(0), seen[0]) == (UnlockAnswer.UNLOCKED, ["remote unlock"])
    assert unlocked and not still_unlocked and closed - opened == pytest.approx(4, abs=0.11)


def test_one_that_was_given_up_during_a_visit_never_opens(start, office, unlock):
    rig = start(lock=ALLOWED)
    rig.show("ada")
    rig.kiosk.requests.put(unlock)
    rig.wait(1)
    assert unlock.wait(0) == UnlockAnswer.BUSY
    rig.until(Phase.IDLE)
    assert stays_locked(rig) and rig.kiosk.requests.empty() and not logged(office)


@pytest.mark.parametrize("answer", [UnlockAnswer.NOT_ALLOWED, UnlockAnswer.REVOKED, UnlockAnswer.FAULT])
def test_the_door_itself_refuses(start, office, unlock, monkeypatch, answer):
    def fail(_):
        raise StoreError("the disk is full")

    rig = start(lock={"remote_unlock": answer != UnlockAnswer.NOT_ALLOWED})
    if answer == UnlockAnswer.REVOKED:
        office.tokens.revoke("desk")
    if answer == UnlockAnswer.FAULT:
        monkeypatch.setattr(rig.kiosk.connection.site.store.log, "append", fail)
    rig.kiosk.requests.put(unlock)
    assert stays_locked(rig) and unlock.wait(0) == answer and "remote unlock" not in logged(office)


def test_a_relay_that_fails_once_is_reported_and_not_driven_later(start, office, unlock, monkeypatch):
    def fail_once(_):
        monkeypatch.undo()
        raise OSError("no such line")

    rig = start(lock=ALLOWED)
    monkeypatch.setattr(rig.pins, "drive", fail_once)
    rig.kiosk.requests.put(unlock)
    assert stays_locked(rig) and unlock.wait(0) == UnlockAnswer.FAULT and "remote unlock failed" in logged(office)
