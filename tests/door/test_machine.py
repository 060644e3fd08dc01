import math
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge import Decision, Outcome
from edge.access.modes import Mode
from edge.config import Config
from edge.devices.feeds import STARTING
from edge.door.machine import (
    BadgeDropped,
    Cancelled,
    Checked,
    Claimed,
    Dark,
    Failure,
    Faults,
    Guided,
    Identified,
    Judged,
    Logged,
    ModeChanged,
    PanelAnswered,
    Phase,
    PinChecked,
    PinExpected,
    Released,
    Sitting,
    State,
    Step,
    StrayDigits,
    Tick,
    Told,
    Turning,
    step,
)
from edge.matching.turn_course import Side

CONFIG = Config()
ACCEPT, REJECT, AGAIN = (Judged(Decision(outcome, 0, 1, None, 1)) for outcome in Outcome)
CLAIMS = [
    Claimed(),
    Claimed(side=Side.LEFT),
    Claimed(by_pin=True),
    Claimed(locked_for=9),
    Claimed(delay=2),
    Claimed(panel_seconds=4),
    Claimed(unlocks=False),
    Claimed(by_pin=True, face_beside_pin=True, side=Side.LEFT),
]
EVENTS = [
    *CLAIMS,
    ACCEPT,
    REJECT,
    AGAIN,
    Checked(True),
    Checked(False),
    PinChecked(True),
    PinChecked(False),
    Cancelled(),
    StrayDigits(),
    Released(),
    Identified(None, None, None),
    Dark(),
    Logged(),
    PanelAnswered(None),
    PanelAnswered(Failure.PANEL_DENIED),
    Sitting(Phase.ENROLLING),
    Sitting(Phase.TESTING),
    Sitting(Phase.OPEN),
    Turning(2.0),
    Sitting(Phase.ENROLLING, done=True),
    Tick(),
    Claimed(by_badge_alone=True),
    *(Guided(each, 5) for each in (None, Step.CODE, Step.PHOTOS, Step.ENROLLED)),
    Told(Failure.LOCKDOWN),
]
FAULTS = [("camera: hung",), ("the disk is full",), ("the lock's pins failed",), ("camera: black", "the disk is full")]


@pytest.mark.parametrize("now", [1, 100])
@pytest.mark.parametrize("causes", FAULTS)
@pytest.mark.parametrize("phase", Phase)
def test_every_fault_locks_every_state_until_it_is_mended(phase, causes, now):
    state = step(State(phase, 0, 10, faults=()), Faults(causes), now, CONFIG)
    assert (state.phase, state.unlocked, state.faults) == (Phase.OUT_OF_SERVICE, False, causes)
    assert all(step(state, event, later, CONFIG) == state for event in EVENTS for later in (now, 1e9))
    assert step(state, Faults(()), now, CONFIG).phase == Phase.IDLE


def test_starting_keeps_the_door_locked_and_hides_no_fault():
    state = step(State(Phase.OPEN, 0, 10, faults=()), Faults((STARTING, STARTING)), 1, CONFIG)
    assert state.starting and state.phase == Phase.OUT_OF_SERVICE
    state = step(state, Faults((STARTING, "camera: failed on starting")), 2, CONFIG)
    assert not state.starting and state.faults == ("camera: failed on starting",)


@pytest.mark.parametrize("event", EVENTS)
@pytest.mark.parametrize("phase", [each for each in Phase if each != Phase.OPEN])
def test_only_a_logged_grant_unlocks(phase, event):
    state = State(phase, 0, 10, faults=())
    grants = (Phase.GRANTING, Logged()), (Phase.ASKING_PANEL, PanelAnswered(None))
    assert step(state, event, 1, CONFIG).unlocked == ((phase, event) in grants)
    assert not step(state, event, 10, CONFIG).unlocked


@settings(max_examples=400)
@given(
    st.lists(
        st.tuples(st.sampled_from([*EVENTS, Faults(()), Faults(("x",))]), st.sampled_from([0, 0, 0, 1, 7])), min_size=20
    )
)
def test_no_run_of_events_opens_without_the_proof_or_for_longer_than_the_pulse(events):
    state, now, proofs, released = State(Phase.IDLE, faults=()), 0, [], False
    for event, seconds in events:
        now += seconds
        before, state = state, step(state, event, now, CONFIG)
        proofs = [] if state.phase in (Phase.LOOKING, Phase.PIN) else [*proofs, event]
        if state.phase == Phase.GRANTING and before.phase != Phase.GRANTING:
            released = (before.phase, event) == (Phase.IDLE, Released())
        if state.unlocked:
            assert now < state.since + CONFIG.lock.seconds
        if state.unlocked and not before.unlocked and not released and not state.claim.by_badge_alone:
            by_face = ACCEPT in proofs and (not state.claim.side or Checked(True) in proofs)
            if state.claim.by_pin:
                assert PinChecked(True) in proofs or (state.claim.face_beside_pin and by_face)
            else:
                assert by_face


def test_a_head_turn_that_never_comes_is_denied():
    state = State(Phase.IDLE, faults=())
    for event, now in ((Claimed(side=Side.LEFT), 0), (ACCEPT, 1), (Tick(), 6.9), (Checked(True), 7)):
        state = step(state, event, now, CONFIG)
    assert (state.phase, state.failure) == (Phase.DENYING, Failure.TURN)


def after(*events):
    state = State(Phase.IDLE, faults=())
    for event in events:
        state = step(state, event, 0, CONFIG)
    return state


def test_behind_the_pin_prompt_a_face_has_one_attempt_and_the_pin_stays_open():
    either = Claimed(by_pin=True, face_beside_pin=True, side=Side.LEFT)
    assert after(either, AGAIN, ACCEPT, Checked(True)).phase == Phase.GRANTING
    assert after(either, ACCEPT, PinChecked(True)).phase == Phase.GRANTING
    for spent in ([REJECT], [ACCEPT, Checked(False)]):
        assert after(either, *spent, ACCEPT, Checked(True)).phase == Phase.PIN
        assert after(either, *spent, PinChecked(True)).phase == Phase.GRANTING
    assert step(after(either, ACCEPT), PinChecked(False), 99, CONFIG).phase == Phase.DENYING


def test_neither_proof_stands_in_for_the_other():
    assert after(Claimed(by_pin=True), ACCEPT, Checked(True)).phase == Phase.PIN
    assert after(Claimed(side=Side.LEFT), ACCEPT, PinChecked(True)).phase == Phase.TURNING


def test_a_panel_is_asked_only_after_a_logged_accept_and_has_the_last_word():
    claim, granted = Claimed(panel_seconds=4), PanelAnswered(None)
    assert not after(claim, granted).unlocked and not after(claim, ACCEPT, granted).unlocked
    assert after(claim, ACCEPT, Logged()).phase == Phase.ASKING_PANEL
    assert after(claim, ACCEPT, Logged(), granted).unlocked
    assert step(after(claim, ACCEPT, Logged()), granted, 99, CONFIG).failure == Failure.PANEL_SILENT


ALL_EVENTS = [*EVENTS, BadgeDropped(True), PinExpected(), Faults(()), Faults(("x",)), *map(ModeChanged, Mode)]


@pytest.mark.parametrize("mode", Mode)
def test_no_event_but_its_own_changes_a_mode_and_no_mode_lengthens_an_unlock(mode):
    for phase, event, now in product(Phase, ALL_EVENTS, (1, 10)):
        faults = ("x",) * (phase == Phase.OUT_OF_SERVICE)
        state = step(State(phase, 0, math.inf if faults else 10, faults=faults, mode=mode), event, now, CONFIG)
        assert state.mode == (event.mode if isinstance(event, ModeChanged) else mode)
        assert state.is_held_open == (state.mode == Mode.HELD_OPEN and not state.faults)
        assert not state.unlocked or (now < state.deadline <= max(10, now + CONFIG.lock.seconds) and not state.faults)
        if event == ModeChanged(Mode.LOCKDOWN) != ModeChanged(mode):
            assert state.phase == (Phase.OUT_OF_SERVICE if faults else Phase.IDLE)
    assert (step(State(Phase.IDLE, faults=(), mode=mode), Released(), 0, CONFIG).phase == Phase.IDLE) == (
        mode == "lockdown"
    )


@settings(max_examples=300)
@given(st.lists(st.tuples(st.sampled_from(ALL_EVENTS), st.sampled_from([0, 0, 0, 1, 7])), min_size=20))
def test_no_run_of_faults_and_modes_leaves_the_lock_open_past_its_time(events):
    state, now, began = State(Phase.IDLE, faults=()), 0, None
    for event, seconds in events:
        now += seconds
        before, state = state, step(state, event, now, CONFIG)
        began = now if state.unlocked and not before.unlocked else began
        assert not state.unlocked or now < began + CONFIG.lock.seconds
        assert not ((state.unlocked or state.is_held_open) and state.faults)
        assert not (state.is_held_open and state.mode == Mode.LOCKDOWN)
        assert not (before.phase == Phase.SELF_ENROLLING and state.unlocked)
