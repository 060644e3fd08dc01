"""The loop that feeds the state machine from the devices, and carries out what its states ask for."""

import logging
import math
import queue
import secrets
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from edge.access.credentials import BadgeRead, Cancel, Choice, Credential, Given, Pin, Ring, Typed, badge_key
from edge.access.entries import Entry
from edge.access.events import PASSED_TO_THE_PANEL, Event, Kind
from edge.access.modes import Mode
from edge.access.rules import ONLY_THE_HOUR, Refusal
from edge.bundle.reader import Bundle
from edge.config import Config
from edge.devices.feeds import STARTING, Feed, Frame
from edge.devices.readers import STALE_SECONDS, Alarm, Device, Inbox, Reader
from edge.door import machine
from edge.door.alarms import AlarmLog, with_alarms
from edge.door.connection import Connection
from edge.door.doorbell import Doorbell
from edge.door.doorway import DoorStatus, Doorway
from edge.door.exposure import Exposure
from edge.door.framing import way_to_middle
from edge.door.guided import Photographer, Sit, Sitter
from edge.door.handover import Handover
from edge.door.last_run import LastRun
from edge.door.liveness import Progress, Turn, missing_models, turn_for
from edge.door.lookout import Lookout
from edge.door.machine import SITTINGS, Failure, Phase, State
from edge.door.mode_keeper import ModeKeeper
from edge.door.remote import Unlock
from edge.door.self_enrolment import SelfEnrolment
from edge.door.visit import Visit
from edge.errors import FacelatchError
from edge.matching.identification import Identification
from edge.matching.policy import Decision, Outcome
from edge.matching.sample import Sample
from edge.matching.turn_course import Side
from edge.site.attempts import Claim
from edge.vision.hints import Hint

Notice = State | DoorStatus | Decision | Entry
Listener = Callable[[Notice], None]

_RETRY_SECONDS = 3
_PANEL_POLL_SECONDS = 0.02
_FREE_FAILURES = 5  # these are counted across all claims
_FAILURE_SECONDS = 300
_LONGEST_DELAY = 5.0
_WITHOUT_A_PIN = {Failure.PIN_TIMEOUT: "no PIN in time", Failure.CANCELLED: "cancelled"}


@dataclass(frozen=True)
class Status:
    """What other threads may know of the door."""

    state: State
    door: DoorStatus
    bundle: Bundle | None
    frame: Frame | None
    reader_faults: tuple[str, ...]
    learning: Progress | None

    @property
    def faults(self) -> tuple[str, ...]:
        return self.state.faults + self.reader_faults

    @property
    def faults_and_alarms(self) -> tuple[str, ...]:
        return (f"alarm: {self.door.alarm}", *self.faults) if self.door.alarm else self.faults


class Kiosk:
    """Other threads give it claims through `inbox` and requests through `requests`, and read `status`.

    `send`, `log` and `tell` are for the jobs on its own thread, which know it as a `Loop`.
    """

    def __init__(self, config: Config, connection: Connection, feed: Feed, doorway: Doorway, inbox: Inbox) -> None:
        self.config = config
        self.connection = connection
        self.feed = feed
        self.doorway = doorway
        self.inbox = inbox
        self.requests: queue.SimpleQueue[Sit[Any] | Unlock] = queue.SimpleQueue()
        self.listeners: list[Listener] = []
        self._failed_listeners: list[Listener] = []
        self.readers: list[Reader] = []
        self.handover: Handover | None = None  # only a door whose lock a panel holds has one
        self.choose_side: Callable[[], Side] = partial(secrets.choice, list(Side))
        self.can_announce: Callable[[], bool] = lambda: False
        self.last_run = LastRun(connection.state)
        self.state = State()
        self.decision_seconds = 0.0  # the time that the last capture took, from its frame
        self.stepped_at = -math.inf  # the time when the loop last came round
        self._admitted: str | None = None  # the id of the person for whom the door last opened
        self._has_arrived = False  # they were accepted just now, and a panel may still refuse them
        self._exposure = Exposure(feed)
        self._alarms = AlarmLog(self.log)
        self._photographer = Photographer(self, self._exposure)
        self._lookout = Lookout(self)
        self._modes = ModeKeeper(self)
        self._doorbell = Doorbell(self, self._lookout, lambda: self.choose_side())
        self._self_enrolment = SelfEnrolment(self, self._exposure, self._lookout, lambda: self.choose_side())
        self._visit: Visit | None = None
        self._failures: deque[float] = deque(maxlen=100)
        self._trouble: str | None = STARTING
        self._door: DoorStatus | None = None
        self._retry_at = -math.inf
        self._frame_time = -math.inf

    @property
    def status(self) -> Status:
        verifier = self.connection.verifier
        faults = tuple(
            filter(None, (*(each.problem for each in self._devices), self._doorbell.problem, self._modes.problem))
        )
        frame = None if self.feed.fault() else self.feed.latest
        bundle = verifier.bundle if verifier else None
        return Status(self.state, self._door_status, bundle, frame, faults, self._lookout.progress)

    @property
    def _devices(self) -> list[Device]:
        return [*self.readers, self.handover.panel] if self.handover else [*self.readers]

    @property
    def _door_status(self) -> DoorStatus:
        return with_alarms(self.doorway.status, self._devices)

    def step(self, wait: float = 0.1) -> None:
        """Does one small piece of work, or waits at most that long for a claim."""
        self.doorway.poll()
        try:
            self._check()
            self.send(machine.Tick())
            self._work(wait)
        except Exception as error:  # whatever went wrong, the door stays locked and tries again
            if not isinstance(error, FacelatchError | OSError):
                logging.exception("unexpected fault")
            self._trouble = str(error) or type(error).__name__
            self._retry_at = self.feed.now() + _RETRY_SECONDS
            self.send(machine.Faults((self._trouble,)))
        if (door := self._door_status) != self._door:
            self._door = door
            self.tell(door)
        self.last_run.note(unlocked=door.unlocked)
        self.stepped_at = self.feed.now()

    def _check(self) -> None:
        if self._trouble and self.feed.now() >= self._retry_at:
            self.connection.reopen()
            self._trouble = None
            self._resume()
        was = self.state.faults
        verifier = self.connection.verifier
        missing = missing_models(self.config.attempts.liveness, verifier.bundle) if verifier else None
        self.send(machine.Faults(tuple(filter(None, (self._trouble, self.feed.fault(), self.doorway.fault, missing)))))
        if self._trouble:
            return
        if self.state.phase in (Phase.OUT_OF_SERVICE, Phase.IDLE):
            self._interrupt()
        self._modes.follow()
        if self.state.phase == Phase.IDLE:  # as it is when a lockdown has just begun
            self._interrupt()
        if (causes := self.state.faults) != was and not self.state.starting:
            self.log(
                Entry(
                    Kind.DOOR,
                    outcome=Event.OUT_OF_SERVICE if causes else Event.IN_SERVICE,
                    detail="; ".join(causes) or None,
                )
            )
        while self.doorway.events:
            self.log(Entry(Kind.DOOR, outcome=self.doorway.events[0]))
            self.doorway.events.popleft()
        self._alarms.note_changes(self._devices)
        if self.handover:
            self.handover.panel.report_tamper(any(each.alarm == Alarm.TAMPER for each in self.readers))
            self.handover.follow()

    def _resume(self) -> None:
        """Once the store is open, and before the door is in service."""
        if entry := self.last_run.unclean_stop:
            self.log(entry)
            self.last_run.unclean_stop = None
        self._modes.follow(at_once=True)
        if self.connection.site.attempts.has_just_asked_for_a_pin:
            self.send(machine.PinExpected())

    def _work(self, wait: float) -> None:
        phase = self.state.phase
        visit = self._visit
        if phase != Phase.IDLE and not self.state.faults:
            self._doorbell.note_visit()
        if phase in SITTINGS:
            self._drop(self.inbox.take())
            self._photographer.take_photo()
        elif phase == Phase.SELF_ENROLLING:
            if (badge := self._self_enrolment.work(self.inbox, wait)) and self.state.takes_claim:
                self.send(machine.Guided(None))
                self._take(badge)
            else:
                self._drop(badge)
        elif phase == Phase.ASKING_PANEL:
            time.sleep(min(wait, _PANEL_POLL_SECONDS))
        elif visit is None or phase == Phase.OUT_OF_SERVICE:
            self._attend(wait)
        elif self.state.takes_pin:
            self._await_pin(visit, wait)
        elif phase in (Phase.GRANTING, Phase.DENYING):
            self._conclude(visit)
        elif self._takes_the_place_of(visit, given := self.inbox.take()):
            self._take(given)
        else:
            self._drop(given, visit.claim.credential)
            self._watch(visit)

    def _takes_the_place_of(self, visit: Visit, given: Given | None) -> bool:
        if isinstance(given, BadgeRead):
            return self.state.takes_claim or (
                self.state.takes_badge and not _is_the_badge(given, visit.claim.credential)
            )
        return isinstance(given, Typed) and self.state.takes_claim

    def _drop(self, given: Given | None, in_hand: Credential | None = None) -> None:
        """The screen says so of a badge, unless it is the one `in_hand`, read again."""
        if isinstance(given, BadgeRead) and not _is_the_badge(given, in_hand):
            holder = self.connection.site.roster.claimed(given)
            self.send(machine.BadgeDropped(may_type_a_pin=bool(holder and holder.pin)))

    def _attend(self, wait: float) -> None:
        if not self._trouble:
            self._lookout.learn()
        if self.state.unlocked and self._has_arrived:
            self._has_arrived = False
            self.connection.site.modes.note_arrival()
        if self.state.phase in (Phase.OPEN, Phase.LOCKED_OUT):
            time.sleep(wait)  # the next person's claim waits in the inbox
            if self.state.unlocked:
                self.inbox.drop(self._belongs_to_the_admitted)
                if self.state.deadline - self.feed.now() > STALE_SECONDS - 1:  # it would not last that long
                    self._drop(self.inbox.take())
            return
        self._has_arrived = False
        self._photographer.hand_in()
        is_free = self.state.phase == Phase.IDLE and self.inbox.is_empty
        if not self._trouble and self._self_enrolment.tidy(may_begin=is_free):
            return
        if self.state.phase == Phase.IDLE and not self.requests.empty():
            self._take_up(self.requests.get())
            return
        if not self._trouble:
            self.connection.maintain()
        lingering = None
        if self.state.phase == Phase.IDLE and self.inbox.is_empty:
            self._lookout.watch()
            lingering = self._doorbell.watch()
        self._take(lingering or self.inbox.take(wait))

    def _take(self, given: Given | None) -> None:
        if isinstance(given, Pin) or (self.state.pin_guard is not None and _is_digits(given)):
            self.send(machine.StrayDigits())
        elif isinstance(given, BadgeRead | Typed) and self.state.takes_badge:
            self._interrupt()
            self._claim(given)
        elif isinstance(given, Ring) and self.state.takes_claim and self.config.doorbell:
            self._visit = self._doorbell.begin(given)

    def _take_up(self, request: Sit[Sitter] | Unlock) -> None:
        if isinstance(request, Sit):
            self._photographer.begin(request)
        else:
            self._admitted = None
            request.carry_out(self)

    def _belongs_to_the_admitted(self, given: Given) -> bool:
        """Whether it is their claim or their PIN once more, which would start an attempt for whoever comes next."""
        if isinstance(given, Pin | Cancel | Choice | Ring) or (self.state.claim.by_pin and _is_digits(given)):
            return True
        person = self.connection.site.roster.claimed(given)
        return person is not None and person.id == self._admitted

    def _claim(self, credential: Credential) -> None:
        verifier = self.connection.refresh()
        attempts = self.connection.site.attempts
        claim = attempts.claim(verifier, credential)
        is_invited = isinstance(credential, BadgeRead) and self._self_enrolment.is_open_to(claim.person)
        if claim.person and is_invited and claim.refusal == Refusal.NO_FACE:
            self._self_enrolment.begin(claim.person)
            return
        if self.state.mode == Mode.LOCKDOWN and not (claim.person and claim.person.lockdown_pass):
            self.log(claim.entry(Event.REJECT, verifier.bundle.name))
            self.send(machine.Told(Failure.LOCKDOWN))
            self._expect_a_pin(claim)
            return
        panel_seconds = self.handover.seconds if self.handover else None
        if claim.by_badge_alone:  # there is nothing to guess, and so nothing to lock out
            self._visit = Visit(claim, verifier, detail="no face was checked")
            self.send(
                machine.Claimed(unlock_seconds=claim.unlock_seconds, panel_seconds=panel_seconds, by_badge_alone=True)
            )
            return
        turn = turn_for(self.config.attempts.liveness, verifier.bundle, can_turn=claim.head_turn)
        visit = Visit(claim, verifier, self._lookout.camera(verifier), turn)
        if claim.refusal == Refusal.EXPIRED:
            self.connection.upkeep.hasten()  # the date is noted at the next idle moment, so that this takes no longer
        if locked_for := attempts.locked_for(visit.claim, self.connection.upkeep.uptime):
            self.log(visit.entry(Event.LOCKED_OUT))
            self.send(machine.Claimed(locked_for, visit.claim.by_pin))
            return
        attempts.charge(visit.claim, self.connection.upkeep.uptime)
        recent = sum(self.feed.now() - each < _FAILURE_SECONDS for each in self._failures)
        side = None if turn == Turn.NEVER else self.choose_side()
        self._visit = visit
        self.send(
            machine.Claimed(
                by_pin=visit.claim.by_pin,
                delay=min(max(recent - _FREE_FAILURES, 0), _LONGEST_DELAY),
                side=side,
                face_beside_pin=visit.claim.by_pin and visit.claim.judged_as is not None,
                unlock_seconds=visit.claim.unlock_seconds,
                panel_seconds=panel_seconds,
            )
        )

    def _expect_a_pin(self, claim: Claim) -> None:
        """Whoever has one types it from habit, even where no prompt has asked for it."""
        if claim.person and claim.person.pin and isinstance(claim.credential, BadgeRead):
            self.send(machine.PinExpected())

    def _await_pin(self, visit: Visit, wait: float) -> None:
        watching = self.state.claim.face_beside_pin
        match self.inbox.take(0 if watching else wait):  # a badge that is read again is no PIN
            case Pin(text) | Typed(text):
                if passed := self.connection.site.attempts.pin_matches(visit.claim, text):
                    visit.decision = None
                    visit.detail = None  # the face had no part in it
                else:
                    _add_detail(visit, "wrong PIN")
                self.send(machine.PinChecked(passed))
            case Cancel():
                self.send(machine.Cancelled())
            case other:
                self._drop(other, visit.claim.credential)
                if watching:
                    self._watch(visit)

    def _watch(self, visit: Visit) -> None:
        phase = self.state.phase
        after = max(self.state.since, self._frame_time)
        frame = self.feed.following(after) if phase == Phase.TURNING else self.feed.next(after)
        if frame is None:
            return
        self._frame_time = frame.time
        if phase == Phase.TURNING:
            self._follow_turn(visit, frame)
        elif phase in (Phase.LOOKING, Phase.PIN):
            self._judge(visit, frame)

    def _analyze(self, visit: Visit, frame: Frame) -> Sample:
        is_checked = visit.camera is not None and visit.camera.has_passive_check and self.state.phase != Phase.TURNING
        sample = visit.verifier.analyze(frame.pixels, for_liveness=is_checked)
        if self.state.phase != Phase.PIN:  # behind a PIN prompt the preview would give away that a face is enrolled
            self._exposure.steer(sample, frame.time)
        if sample.hint == Hint.TOO_DARK and not sample.usable:
            self.send(machine.Dark())
        return sample

    def _follow_turn(self, visit: Visit, frame: Frame) -> None:
        assert self.state.claim.side
        turn = visit.asked_turn(self.state.claim.side)
        if not turn.track(frame.pixels, frame.time):
            turn.follow(self._analyze(visit, frame), frame.time)
        visit.detail = turn.detail
        self.send(machine.Turning(turn.reach) if turn.passed is None else machine.Checked(turn.passed))

    def _judge(self, visit: Visit, frame: Frame) -> None:
        state = self.state
        verifier = visit.verifier
        began = time.perf_counter()
        sample = self._analyze(visit, frame)
        patient = state.phase == Phase.PIN or frame.time < state.since + self.config.attempts.look_seconds
        if patient and not sample.usable:
            return
        claimed = partial(self.connection.site.attempts.judge, verifier, visit.claim)
        match = claimed if state.claim.unlocks else verifier.identify
        if (decision := visit.judge(sample, frame.time, match, patient=patient)) is None:
            return
        if isinstance(decision, Identification) and decision.outcome == Outcome.ACCEPT:
            self._doorbell.name(visit, decision, self.handover.seconds if self.handover else None)
        self.decision_seconds = time.perf_counter() - began
        visit.note_capture(sample, decision, self.decision_seconds)
        self.tell(decision)
        self.send(machine.Judged(decision, way_to_middle(sample, frame.pixels), visit.spared_the_turn))

    def _conclude(self, visit: Visit) -> None:
        outcome = Event.ACCEPT if self.state.phase == Phase.GRANTING else Event.REJECT
        if self.state.failure in _WITHOUT_A_PIN:
            _add_detail(visit, _WITHOUT_A_PIN[self.state.failure])
        self.connection.site.follow_restore()
        if not self.state.claim.unlocks:
            self._doorbell.announce(visit)
            self._visit = None
            return
        if outcome == Event.ACCEPT and self.handover:
            _add_detail(visit, PASSED_TO_THE_PANEL)
        attempts = self.connection.site.attempts
        entry = attempts.conclude(visit.claim, visit.entry(outcome), visit.measures)
        self._visit = None
        if entry.outcome == Event.ACCEPT:
            self._admitted = entry.person_id
            self._has_arrived = True
            self._lookout.note_admitted(visit)
            self._self_enrolment.offer(visit.claim.person)
            self.send(machine.Logged())
        elif entry.detail in ONLY_THE_HOUR:
            self.send(machine.Checked(False, Failure.OUTSIDE_HOURS))
            self.send(machine.Logged())
        else:
            self.send(machine.Checked(False))
            self._failures.append(self.feed.now())
            locked_for = attempts.locked_for(visit.claim, self.connection.upkeep.uptime)
            self.send(machine.Logged(locked_for))
            if locked_for:
                self.log(Entry(Kind.DOOR, entry.person, Event.LOCKOUT_BEGAN, person_id=entry.person_id))
            self._expect_a_pin(visit.claim)
            if visit.claim.credential is None:
                self._doorbell.expect_another_try()
        self.tell(entry)
        if self.handover and self.state.phase == Phase.ASKING_PANEL:
            self.handover.begin(visit.claim)

    def _interrupt(self) -> None:
        """Ends any visit that is under way."""
        visit = self._visit
        self._visit = None
        if visit is None:
            return
        if visit.claim.credential is None:
            self._doorbell.give_way(visit)
            return
        tried = visit.detail is not None or any(each.usable for each in visit.samples)
        entry = replace(visit, detail="interrupted").entry(Event.REJECT)
        self.connection.site.attempts.interrupt(visit.claim, entry, self.connection.upkeep.uptime, tried=tried)
        self.tell(entry)

    def send(self, event: machine.Event) -> None:
        before = self.state
        self.state = machine.step(self.state, event, self.feed.now(), self.config)
        if self.state.unlocked != before.unlocked:
            self.doorway.admit(self.state.deadline if self.state.unlocked else -math.inf)
        self._modes.hold()
        if self.handover and before.phase == Phase.ASKING_PANEL and self.state.phase != Phase.ASKING_PANEL:
            self.handover.panel.withdraw()
        if self.state != before:
            self.tell(self.state)

    def log(self, entry: Entry) -> None:
        self.connection.site.store.log.append(entry)
        self.tell(entry)

    def tell(self, notice: Notice) -> None:
        """No listener can stop the door, or keep the notice from the others."""
        for listener in self.listeners:
            try:
                listener(notice)
            except Exception as error:
                if listener not in self._failed_listeners and not isinstance(error, OSError):  # as a closed terminal
                    self._failed_listeners.append(listener)
                    logging.exception("a listener of the door failed, and its further faults are not shown")


def _is_the_badge(badge: BadgeRead, credential: Credential | None) -> bool:
    return credential is not None and badge_key(badge.text) == badge_key(credential.text)


def _is_digits(given: Given | None) -> bool:
    return isinstance(given, Typed) and given.text.isdecimal()


def _add_detail(visit: Visit, detail: str) -> None:
    """The log keeps why a face failed behind the PIN prompt."""
    visit.detail = f"{visit.detail}; {detail}" if visit.detail else detail
