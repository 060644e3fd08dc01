"""The loop that feeds the state machine from the devices, and carries out what its states ask for."""

import logging
import math
import secrets
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from edge.config import Config
from edge.devices.feeds import STARTING, Feed
from edge.devices.readers import Inbox, Typed, UsbReader
from edge.door import machine
from edge.door.doorway import DoorStatus, Doorway
from edge.door.guided import GuidedCapture
from edge.door.machine import Phase, State
from edge.door.records import Records
from edge.door.visit import Visit
from edge.errors import FacelatchError
from edge.matching.head_turn import Side
from edge.matching.policy import Decision, Outcome
from edge.matching.sample import Sample
from edge.store.audit import Entry
from edge.vision.hints import Hint

Notice = State | DoorStatus | Decision | Entry
Listener = Callable[[Notice], None]

_RETRY_SECONDS = 3
_FREE_FAILURES, _FAILURE_SECONDS, _LONGEST_DELAY = 5, 300, 5.0  # across all claims
_WELL_EXPOSED, _STEER_SECONDS = 0.42, 0.4


class Kiosk:
    def __init__(self, config: Config, records: Records, feed: Feed, doorway: Doorway, inbox: Inbox) -> None:
        self.config, self.records, self.feed, self.doorway, self.inbox = config, records, feed, doorway, inbox
        self.listeners: list[Listener] = []
        self.readers: list[UsbReader] = []
        self.state = State()
        self.decision_seconds = 0.0  # that the last capture took, from its frame
        self.guided: GuidedCapture | None = None  # set by the admin pages; taken up when the door is idle
        self._visit: Visit | None = None
        self._failures: deque[float] = deque(maxlen=100)
        self._trouble: str | None = STARTING
        self._status: DoorStatus | None = None
        self._retry_at = self._frame_time = self._steered_at = -math.inf

    def step(self, wait: float = 0.1) -> None:
        """One small piece of work, or a wait for a claim of at most that long."""
        self.doorway.poll()
        try:
            self._check()
            self._send(machine.Tick())
            self._work(wait)
        except Exception as error:  # whatever went wrong, the door stays locked and tries again
            if not isinstance(error, FacelatchError | OSError):
                logging.exception("unexpected fault")
            self._trouble, self._retry_at = str(error) or type(error).__name__, self.feed.now() + _RETRY_SECONDS
            self._send(machine.Faults((self._trouble,)))
        if self.doorway.status != self._status:
            self._status = self.doorway.status
            self._tell(self._status)

    def _check(self) -> None:
        if self._trouble and self.feed.now() >= self._retry_at:
            self.records.reopen()
            self._trouble = None
        was = self.state.faults
        self._send(machine.Faults(tuple(filter(None, (self._trouble, self.feed.fault(), self.doorway.fault)))))
        if self._trouble:
            return
        if self._visit and self.state.phase in (Phase.OUT_OF_SERVICE, Phase.IDLE):
            visit, self._visit = self._visit, None
            self._log(replace(visit, detail="interrupted").entry(Outcome.REJECT, self.records.bundle_name))
        if (causes := self.state.faults) != was and not self.state.starting:
            self._log(
                Entry("door", outcome="out of service" if causes else "in service", detail="; ".join(causes) or None)
            )
        while self.doorway.events:
            self._log(Entry("door", outcome=self.doorway.events[0]))
            self.doorway.events.popleft()

    def _work(self, wait: float) -> None:
        phase, visit = self.state.phase, self._visit
        if phase == Phase.ENROLLING:
            self._enrol()
        elif visit is None or phase == Phase.OUT_OF_SERVICE:
            self._attend(wait)
        elif phase == Phase.PIN:
            if typed := self.inbox.take(wait):
                visit.detail = None if self.records.pin_matches(visit, typed.text) else "wrong PIN"
                self._send(machine.Checked(visit.detail is None))
        elif phase in (Phase.GRANTING, Phase.DENYING):
            self._conclude(visit)
        else:
            self.inbox.take()  # a badge shown in the middle of an attempt is dropped
            self._watch(visit)

    def _attend(self, wait: float) -> None:
        if self.state.phase in (Phase.OPEN, Phase.LOCKED_OUT):
            time.sleep(wait)  # the next person's claim waits in the inbox
            return
        if self.guided and self.guided.next_at:
            self.guided.ended, self.guided = True, None
        if self.guided and self.state.phase == Phase.IDLE:
            self.guided.next_at = self.feed.now() + 2  # time to face the camera
            self._send(machine.Enrolling())
            return
        if not self._trouble:
            self.records.maintain()
        if (typed := self.inbox.take(wait)) and self.state.phase != Phase.OUT_OF_SERVICE:
            self._claim(typed)

    def _claim(self, typed: Typed) -> None:
        self.records.refresh()
        visit, by_pin = self.records.visit(typed)
        if not self.records.charge(visit):
            self._log(visit.entry("locked out", self.records.bundle_name))
            self._send(machine.Claimed(locked_out=True))
            return
        recent = sum(self.feed.now() - each < _FAILURE_SECONDS for each in self._failures)
        side = secrets.choice(list(Side)) if self.config.attempts.liveness else None
        self._visit = visit
        self._send(machine.Claimed(False, by_pin, min(max(recent - _FREE_FAILURES, 0), _LONGEST_DELAY), side))

    def _watch(self, visit: Visit) -> None:
        state, verifier = self.state, self.records.verifier
        frame = self.feed.next(max(state.since, self._frame_time))
        if frame is None:
            return
        self._frame_time = frame.time
        if state.phase not in (Phase.LOOKING, Phase.TURNING):
            return
        began = time.perf_counter()
        sample = verifier.analyze(frame.pixels)
        self._steer(sample, frame.time)
        if state.phase == Phase.TURNING:
            assert state.claim.side
            visit.detail = "no head turn"
            if (passed := visit.follow_turn(verifier, sample, frame.time, state.claim.side)) is not None:
                self._send(machine.Checked(passed))
        elif sample.usable or frame.time >= state.since + self.config.attempts.look_seconds:
            visit.samples.append(sample)
            visit.decision = self.records.judge(visit)
            self.decision_seconds = time.perf_counter() - began
            visit.measures.append(self.records.measures(sample, visit.decision, self.decision_seconds))
            self._tell(visit.decision)
            self._send(machine.Judged(visit.decision))

    def _steer(self, sample: Sample, now: float) -> None:
        """Toward the face, in half steps, since the camera answers some frames late."""
        level = (
            sample.quality.brightness if sample.quality else {Hint.TOO_DARK: 0.1, Hint.TOO_BRIGHT: 1}.get(sample.hint)
        )
        if level and now - self._steered_at >= _STEER_SECONDS and abs(stops := math.log2(_WELL_EXPOSED / level)) > 0.5:
            self._steered_at = now
            self.feed.steer(min(max(stops / 2, -1), 1))

    def _conclude(self, visit: Visit) -> None:
        if self.state.phase == Phase.GRANTING and not self.records.may_enter(visit):
            self._send(machine.Checked(False))
        granted = self.state.phase == Phase.GRANTING
        entry = self.records.conclude(visit, granted)
        self._visit = None
        if not granted:
            self._failures.append(self.feed.now())
        self._send(machine.Logged())
        self._tell(entry)

    def _enrol(self) -> None:
        guided = self.guided
        if guided and (frame := self.feed.next(guided.next_at)):
            sample = self.records.verifier.analyze(frame.pixels)
            self._steer(sample, frame.time)
            guided.add(sample, frame.time)
            self._send(machine.Enrolling(len(guided.samples), guided.hint))
        if not guided or guided.complete:
            self._send(machine.Enrolling(done=True))

    def _send(self, event: machine.Event) -> None:
        before, self.state = self.state, machine.step(self.state, event, self.feed.now(), self.config)
        if self.state.unlocked != before.unlocked:
            self.doorway.admit(self.state.deadline if self.state.unlocked else -math.inf)
        if self.state != before:
            self._tell(self.state)

    def _log(self, entry: Entry) -> None:
        self.records.store.log.append(entry)
        self._tell(entry)

    def _tell(self, notice: Notice) -> None:
        for listener in self.listeners:
            with suppress(OSError):  # such as a closed terminal
                listener(notice)
