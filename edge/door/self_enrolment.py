"""Somebody who was invited enrols themselves: their code, the consent, and then photos and a head turn, or a PIN.

The owner checks the code and keeps the face. This door holds the photos in memory until they are sent.
"""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from msgspec.structs import replace as with_fields

from edge.access.credentials import PIN_PATTERN, BadgeRead, Cancel, Choice, Given, Pin, Typed
from edge.access.entries import Entry
from edge.access.events import PICTURE, Event, Kind
from edge.access.person import Person
from edge.bundle.reader import Bundle
from edge.devices.readers import Inbox
from edge.door.asked_turn import AskedTurn
from edge.door.exposure import Exposure
from edge.door.framing import way_to_middle
from edge.door.guided import GuidedCapture
from edge.door.lookout import Lookout
from edge.door.loop import Loop
from edge.door.machine import PIN_SECONDS, SITTING_SECONDS, Guided, Phase, Sitting, Step, Turning
from edge.errors import EnrolmentError
from edge.matching.known_camera import KnownCamera
from edge.matching.passive import Impression
from edge.matching.turn_course import Side
from edge.matching.verifier import Verifier
from edge.site.invitations import Answer
from edge.site.sharing.calls import Enrol, Photo
from edge.site.sharing.office import ask_the_office
from edge.site.site import Site
from edge.store.person_table import new_id
from edge.vision.hints import Hint

_CODE_SECONDS = 30
_READING_SECONDS = 90
_OFFICE_SECONDS = 30
_MESSAGE_SECONDS = 4
_OFFER_SECONDS = 15  # the door waits this long for the code of somebody who was just let in, and may have walked on
_TURN_SECONDS = 10
_ENDINGS = {answer: Step[answer.name] for answer in Answer if answer != Answer.GO_ON}


@dataclass
class _Attempt:
    person: Person
    call: Enrol | None = field(default=None, repr=False)  # the last one to the owner
    answer: Future[Answer] | None = None
    new_pin: str = field(default="", repr=False)
    capture: GuidedCapture = field(default_factory=GuidedCapture)
    turn: AskedTurn | None = None
    seen_at: float = 0.0  # the time of the last frame
    was_live: bool = False  # the checks against pictures found the face live


class SelfEnrolment:
    """Its methods are for the door's thread, which never waits for the owner."""

    def __init__(self, loop: Loop, exposure: Exposure, lookout: Lookout, choose_side: Callable[[], Side]) -> None:
        self._loop = loop
        self._exposure = exposure
        self._lookout = lookout
        self._choose_side = choose_side
        self._attempt: _Attempt | None = None
        self._offered: Person | None = None

    def is_open_to(self, person: Person | None) -> bool:
        """It needs the screen, on which alone the consent text can be read."""
        now = self._loop.connection.site.clock.now()
        return person is not None and person.is_invited(now.time) and self._loop.config.screen.enabled

    def begin(self, person: Person, seconds: float = _CODE_SECONDS) -> None:
        self._attempt = _Attempt(person)
        self._loop.send(Guided(Step.CODE, seconds))

    def offer(self, person: Person | None) -> None:
        """Offers enrolment to somebody who was let in without a face, once the lock has shut."""
        self._offered = person if self.is_open_to(person) else None

    def tidy(self, *, may_begin: bool) -> bool:
        """Call it outside a self-enrolment. Forgets one that was cut short. Returns whether an offer has begun."""
        if (attempt := self._attempt) and attempt.call:
            self._log(attempt, "left before the end")
        person = self._offered
        self._attempt = None
        self._offered = None
        if person and may_begin:
            self.begin(person, _OFFER_SECONDS)
        return self._attempt is not None

    def work(self, inbox: Inbox, wait: float) -> BadgeRead | None:
        """Does one small piece of work. Returns any badge that was read meanwhile."""
        attempt = self._attempt
        step = self._loop.state.guided.step
        if attempt is None:  # its last message is shown, and the next badge waits
            time.sleep(wait)
            return None
        given = inbox.take(0 if step in (Step.PHOTOS, Step.TURN) else min(wait, 0.05))
        if isinstance(given, BadgeRead):
            return given
        if isinstance(given, Cancel) and step != Step.CHECKING:
            self._loop.send(Guided(None))
        elif step == Step.CHECKING:
            self._hear_the_office(attempt)
        elif step == Step.PHOTOS:
            self._take_photo(attempt)
        elif step == Step.TURN:
            self._follow_turn(attempt)
        elif given:
            self._take(attempt, step, given)
        return None

    def _take(self, attempt: _Attempt, step: Step | None, given: Given) -> None:
        send = self._loop.send
        call = attempt.call
        match step, given:
            case Step.CODE, Pin(code) | Typed(code):
                self._ask(attempt, Enrol("", attempt.person.id, code))
            case Step.CONSENT, Choice(agrees=True):
                attempt.capture.begin(self._loop)
                send(Guided(Step.PHOTOS, SITTING_SECONDS))
            case Step.CONSENT, Choice():
                send(Guided(Step.NEW_PIN, PIN_SECONDS))
            case Step.NEW_PIN | Step.PINS_DIFFER, Pin(pin) | Typed(pin):
                attempt.new_pin = pin
                send(Guided(Step.PIN_AGAIN if PIN_PATTERN.fullmatch(pin) else Step.PINS_DIFFER, PIN_SECONDS))
            case Step.PIN_AGAIN, Pin(pin) | Typed(pin) if call and pin == attempt.new_pin:
                self._ask(attempt, with_fields(call, pin=pin))
            case Step.PIN_AGAIN, Pin() | Typed():
                send(Guided(Step.PINS_DIFFER, PIN_SECONDS))

    def _ask(self, attempt: _Attempt, call: Enrol) -> None:
        connection = self._loop.connection
        bundle = connection.refresh().bundle

        def ask(call: Enrol, bundle: Bundle) -> Answer:
            with Site(connection.state, self._loop.config, bundle, wall=connection.wall) as site:
                return ask_the_office(site, call)

        attempt.call = with_fields(call, id=new_id())
        worker = ThreadPoolExecutor(1)
        attempt.answer = worker.submit(ask, attempt.call, bundle)
        worker.shutdown(wait=False)
        self._loop.send(Guided(Step.CHECKING, _OFFICE_SECONDS))

    def _hear_the_office(self, attempt: _Attempt) -> None:
        if not (attempt.answer and attempt.answer.done() and attempt.call):
            return
        connection = self._loop.connection
        answer = Answer.OFFICE_AWAY if attempt.answer.exception() else attempt.answer.result()
        if answer == Answer.GO_ON:
            text = connection.site.store.rules.get().consent_text
            attempt.call = with_fields(attempt.call, consent_text=text or "")
            self._loop.send(Guided(Step.CONSENT, _READING_SECONDS, text=text))
            return
        if answer == Answer.ENROLLED and attempt.was_live:
            connection.site.camera.note_live(connection.refresh(), attempt.person.id, attempt.capture.samples)
        self._end(attempt, _ENDINGS[answer], answer)

    def _take_photo(self, attempt: _Attempt) -> None:
        loop = self._loop
        capture = attempt.capture
        verifier = self._loop.connection.verifier
        if verifier is None or (frame := capture.next_frame(loop.feed)) is None:
            return
        sample = verifier.analyze(frame.pixels)
        camera = self._lookout.camera(verifier)
        self._exposure.steer(sample, frame.time)
        if camera and sample.enrolment_fault is None and camera.examine([sample]).lacks_doorway:
            sample = replace(sample, enrolment_fault=Hint.NO_DOORWAY)
        capture.add(sample, frame.time)
        loop.send(
            Sitting(Phase.SELF_ENROLLING, len(capture.samples), capture.hint, way_to_middle(sample, frame.pixels))
        )
        if not capture.complete:
            return
        if camera is None:
            self._send_photos(attempt, is_sure=True)
        elif (findings := camera.examine(capture.samples)).impression == Impression.PICTURE:
            self._end(attempt, Step.NOT_ENROLLED, PICTURE)
        elif attempt.person.head_turn:
            self._ask_for_a_turn(attempt, verifier.bundle, camera, frame.time)
        else:
            attempt.was_live = bool(findings.is_live and findings.is_usual)
            self._send_photos(attempt, is_sure=attempt.was_live)

    def _ask_for_a_turn(self, attempt: _Attempt, bundle: Bundle, camera: KnownCamera, now: float) -> None:
        """Whoever turns must be the one in the photos."""
        alone = Verifier(bundle, self._loop.config.threads or bundle.threads)
        samples = attempt.capture.samples
        try:
            alone.enroll(attempt.person.id, samples, strict=True)
        except EnrolmentError:
            self._end(attempt, Step.NOT_ENROLLED, "the photos show different people")
            return
        side = self._choose_side()
        attempt.turn = AskedTurn(alone, camera, attempt.person.id, side)
        attempt.seen_at = now
        attempt.turn.begin(samples[-1], now)
        self._loop.send(Guided(Step.TURN, _TURN_SECONDS, side))

    def _follow_turn(self, attempt: _Attempt) -> None:
        turn = attempt.turn
        verifier = self._loop.connection.verifier
        if turn is None or verifier is None or (frame := self._loop.feed.following(attempt.seen_at)) is None:
            return
        attempt.seen_at = frame.time
        if not turn.track(frame.pixels, frame.time):
            turn.follow(verifier.analyze(frame.pixels), frame.time)
        if turn.passed:
            attempt.was_live = True
            self._send_photos(attempt, is_sure=True)
        elif turn.passed is None and frame.time < self._loop.state.deadline - 1:
            self._loop.send(Turning(turn.reach))
        else:
            self._end(attempt, Step.NOT_ENROLLED, turn.detail)

    def _send_photos(self, attempt: _Attempt, *, is_sure: bool) -> None:
        assert attempt.call
        photos = tuple(Photo.of(each.face.region) for each in attempt.capture.samples if each.face)
        self._ask(attempt, with_fields(attempt.call, photos=photos, is_sure=is_sure))

    def _end(self, attempt: _Attempt, step: Step, detail: str | None) -> None:
        self._attempt = None
        self._log(attempt, detail)
        self._loop.send(Guided(step, _MESSAGE_SECONDS))

    def _log(self, attempt: _Attempt, detail: str | None) -> None:
        person = attempt.person
        site = self._loop.connection.site
        if not site.store.people.was_erased(person.id):
            self._loop.log(Entry(Kind.DOOR, person.name, Event.ENROLLING, detail=detail, person_id=person.id))
