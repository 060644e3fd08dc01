"""The door's states, as a pure function of events and an injected time. Every fault leaves it locked."""

from dataclasses import dataclass, replace
from enum import StrEnum

from edge.access.modes import Mode
from edge.config import Config
from edge.devices.feeds import STARTING
from edge.door.framing import Move
from edge.matching.policy import Decision, Outcome
from edge.matching.turn_course import Side
from edge.vision.hints import Hint

MESSAGE_SECONDS = 2.5
PIN_SECONDS = 20
SITTING_SECONDS = 45
PIN_GUARD_SECONDS = 15  # for this long after a PIN prompt, digits may still be a PIN and so are no claim
_GRACE_SECONDS = 5  # the time for a step that the loop should have finished at once
_WELL_PAST = 1.4
_NEARLY_BACK = 0.4  # this and the one above are shares of a head turn's reach


class Phase(StrEnum):
    OUT_OF_SERVICE = "out-of-service"
    IDLE = "idle"
    DELAYED = "delayed"  # a pause after many failures of any claims
    LOOKING = "looking"
    ADVISING = "advising"  # time to follow a hint
    TURNING = "turning"
    PIN = "pin"
    GRANTING = "granting"  # decided, and not yet in the log
    DENYING = "denying"
    ASKING_PANEL = "asking-panel"  # the accept is in the log, and the panel has the last word
    OPEN = "open"
    DENIED = "denied"
    LOCKED_OUT = "locked-out"
    ENROLLING = "enrolling"
    TESTING = "testing"  # the installer's test of the checks against pictures
    SELF_ENROLLING = "self-enrolling"  # no event leads from here to a grant


SITTINGS = Phase.ENROLLING, Phase.TESTING


class Step(StrEnum):
    """A step of enrolling oneself."""

    CODE = "code"
    CHECKING = "delayed"  # the owner has been asked
    CONSENT = "consent"
    NEW_PIN = "new-pin"
    PIN_AGAIN = "pin-again"
    PINS_DIFFER = "pins-differ"  # or are too short; it takes a new one
    PHOTOS = "enrolling"
    TURN = "turning"
    # How it ends
    ENROLLED = "enrolled"
    FACE_WAITS = "face-waits"
    PIN_CHOSEN = "pin-chosen"
    WRONG_CODE = "wrong-code"
    TOO_MANY_TRIES = "code-locked"
    NOT_ENROLLED = "not-enrolled"
    OFFICE_AWAY = "office-away"


_CHOOSING_A_PIN = Step.NEW_PIN, Step.PIN_AGAIN, Step.PINS_DIFFER


class Failure(StrEnum):
    """The causes of a denial that the visitor is told. A wrong face and a refused claim have none."""

    TURN = "turn-failed"
    WRONG_PIN = "wrong-pin"
    PIN_TIMEOUT = "pin-timeout"
    CANCELLED = "cancelled"
    OUTSIDE_HOURS = "outside-hours"  # only after the face or the PIN has passed
    PANEL_DENIED = "panel-denied"
    PANEL_SILENT = "panel-silent"
    ANNOUNCED = "announced"  # the doorbell was answered, for a known face and a stranger alike
    NOT_ANNOUNCED = "not-announced"  # there is no broker to tell
    LOCKDOWN = "lockdown"
    NO_CARD = "no-card"  # there is no card that the panel could be given


@dataclass(frozen=True)
class Claimed:
    locked_for: float = 0.0  # seconds
    by_pin: bool = False
    delay: float = 0.0
    side: Side | None = None  # the side of the head turn that may be asked for, if any
    face_beside_pin: bool = False  # the camera watches during the PIN prompt, which shows nothing of it
    unlock_seconds: float | None = None
    panel_seconds: float | None = None  # the time that the panel may take, at a door that asks one
    unlocks: bool = True  # False at the doorbell, until a face is identified; it then gives way to any other claim
    by_badge_alone: bool = False


@dataclass(frozen=True)
class Identified:
    """The face at the doorbell is that of somebody whom it may let in."""

    side: Side | None
    unlock_seconds: float | None
    panel_seconds: float | None


@dataclass(frozen=True)
class Judged:
    decision: Decision
    move: Move | None = None  # the way toward the middle
    spared_the_turn: bool = False  # the face is surely live


@dataclass(frozen=True)
class Turning:
    reach: float  # the turn toward the asked side, where 1 is far enough


@dataclass(frozen=True)
class Dark:
    """A frame was too dark to judge."""


@dataclass(frozen=True)
class Checked:
    """The head turn, or a last look at whether the person may still come in."""

    passed: bool
    failure: Failure | None = None


@dataclass(frozen=True)
class PinChecked:
    passed: bool


@dataclass(frozen=True)
class Cancelled:
    pass


@dataclass(frozen=True)
class StrayDigits:
    """Typed while the PIN guard is up, which they renew."""


@dataclass(frozen=True)
class Released:
    """The door is unlocked from afar. Like any grant, it unlocks only once it is in the log."""


@dataclass(frozen=True)
class Logged:
    locked_for: float = 0.0  # seconds, when this failure has locked the claim out
    is_announced: bool = True  # False if a visit at the doorbell could not be announced


@dataclass(frozen=True)
class PanelAnswered:
    failure: Failure | None  # it is none for a grant


@dataclass(frozen=True)
class Sitting:
    """Starts one of the SITTINGS, or carries it on. With `done` it ends."""

    phase: Phase
    photos: int = 0
    hint: Hint | None = None
    move: Move | None = None
    done: bool = False


@dataclass(frozen=True)
class Guided:
    """A step of enrolling oneself, which lasts at most that long. Without one it ends."""

    step: Step | None
    seconds: float = 0.0
    side: Side | None = None  # the side of the head turn
    text: str | None = None  # the site's own, to agree to


@dataclass(frozen=True)
class ModeChanged:
    mode: Mode


@dataclass(frozen=True)
class BadgeDropped:
    """It was read at a moment when the door could take none."""

    may_type_a_pin: bool


@dataclass(frozen=True)
class PinExpected:
    """Somebody may be about to type a PIN for which no prompt is shown."""


@dataclass(frozen=True)
class Told:
    """A message in place of an attempt, which is in the log already."""

    failure: Failure


@dataclass(frozen=True)
class Faults:
    """All that is wrong now, in words; nothing when the door is sound."""

    causes: tuple[str, ...]


@dataclass(frozen=True)
class Tick:
    pass


Event = (
    Claimed
    | Identified
    | Judged
    | Turning
    | Dark
    | Checked
    | PinChecked
    | Cancelled
    | StrayDigits
    | Released
    | Logged
    | PanelAnswered
    | Sitting
    | Guided
    | ModeChanged
    | BadgeDropped
    | PinExpected
    | Told
    | Faults
    | Tick
)


@dataclass(frozen=True)
class State:
    phase: Phase = Phase.OUT_OF_SERVICE
    since: float = 0.0  # no frame from before this counts
    deadline: float = float("inf")
    claim: Claimed = Claimed()
    captures: int = 0
    hint: Hint | None = None
    faults: tuple[str, ...] = (STARTING,)
    move: Move | None = None
    dark: bool = False  # a frame was too dark at some time in this attempt
    reach: float = 0.0  # the progress of the head turn, from 0 to 1
    far_enough: bool = False  # the head went far enough and was not followed, so the way back has to count
    failure: Failure | None = None
    guided: Guided = Guided(None)
    pin_guard: float | None = None  # digits are no claim until then; the guard outlasts the visit and any fault
    mode: Mode = Mode.NORMAL  # the mode outlasts them too
    badge_dropped_until: float | None = None  # until then the screen says that a badge was dropped

    @property
    def starting(self) -> bool:
        return self.faults == (STARTING,)

    @property
    def unlocked(self) -> bool:
        return self.phase == Phase.OPEN

    @property
    def is_held_open(self) -> bool:
        return self.mode == Mode.HELD_OPEN and not self.faults

    @property
    def takes_badge(self) -> bool:
        """Somebody else's badge ends an attempt by face, whose visitor may have left. A PIN prompt stays."""
        by_face = self.phase in (Phase.DELAYED, Phase.LOOKING, Phase.ADVISING, Phase.TURNING) and not self.claim.by_pin
        return self.takes_claim or by_face

    @property
    def takes_claim(self) -> bool:
        answering_the_bell = not self.claim.unlocks and self.phase in (Phase.LOOKING, Phase.ADVISING)
        return self.phase in (Phase.IDLE, Phase.DENIED) or answering_the_bell or self.guided.step == Step.CODE

    @property
    def takes_secret(self) -> bool:
        """The keypad hides what is typed."""
        return self.takes_pin or self.guided.step in (Step.CODE, *_CHOOSING_A_PIN)

    @property
    def takes_pin(self) -> bool:
        """A face that matches behind the PIN prompt leaves the PIN open during its head turn."""
        return self.claim.by_pin and self.phase in (Phase.PIN, Phase.TURNING)


def step(state: State, event: Event, now: float, config: Config) -> State:
    after = _advance(state, event, now, config)
    dropped = now + MESSAGE_SECONDS if isinstance(event, BadgeDropped) else state.badge_dropped_until
    return replace(
        after,
        pin_guard=_pin_guard(state, after, event, now),
        mode=event.mode if isinstance(event, ModeChanged) else state.mode,
        badge_dropped_until=dropped if dropped is not None and now < dropped else None,
    )


def _pin_guard(before: State, after: State, event: Event, now: float) -> float | None:
    """However a visit by PIN ends, unless the right one opens the door, its digits may still be on their way."""
    if event == PinChecked(True) and after.phase == Phase.GRANTING:
        return None
    if event in (PinExpected(), BadgeDropped(may_type_a_pin=True)):
        return now + PIN_GUARD_SECONDS
    if isinstance(event, Claimed) and after.claim is event and event.unlocks:
        return now + PIN_GUARD_SECONDS if event.by_pin else None
    granted = Phase.GRANTING, Phase.ASKING_PANEL, Phase.OPEN
    grant_undone = before.phase == Phase.GRANTING and after.phase not in granted
    still_typing = before.pin_guard is not None and isinstance(event, StrayDigits)
    was_choosing = before.guided.step in _CHOOSING_A_PIN and after.guided.step not in _CHOOSING_A_PIN
    if before.takes_pin != after.takes_pin or was_choosing or (before.claim.by_pin and grant_undone) or still_typing:
        return now + PIN_GUARD_SECONDS
    return before.pin_guard if before.pin_guard is not None and now < before.pin_guard else None


def _advance(state: State, event: Event, now: float, config: Config) -> State:
    def enter(phase: Phase, seconds: float = _GRACE_SECONDS) -> State:
        return replace(state, phase=phase, since=now, deadline=now + seconds)

    def deny(failure: Failure | None = None) -> State:
        return replace(enter(Phase.DENYING), failure=failure if state.claim.unlocks else Failure.ANNOUNCED)

    def unlock() -> State:
        return enter(Phase.OPEN, max(config.lock.seconds, state.claim.unlock_seconds or 0))

    def panel_refusal(failure: Failure) -> State:
        return replace(enter(Phase.DENIED, MESSAGE_SECONDS), failure=failure)

    def after_match(spared_the_turn: bool) -> State:
        if not state.claim.unlocks:
            return deny()
        if state.claim.side and not spared_the_turn:
            return enter(Phase.TURNING, rules.turn_seconds)
        return enter(Phase.GRANTING)

    def after_failed_turn() -> State:
        return _pin_alone(enter(Phase.PIN, PIN_SECONDS)) if state.claim.by_pin else deny(Failure.TURN)

    rules = config.attempts
    idle = State(Phase.IDLE, now, faults=())
    if isinstance(event, Faults):
        if causes := tuple(each for each in event.causes if each != STARTING) or event.causes[:1]:
            return state if causes == state.faults else State(since=now, faults=causes)
        if state.phase == Phase.OUT_OF_SERVICE:
            return idle
    if event == ModeChanged(Mode.LOCKDOWN) and state.mode != Mode.LOCKDOWN and not state.faults:
        return idle  # whatever was under way, and an open lock, end at once
    if now >= state.deadline:
        match state.phase:
            case Phase.DELAYED if state.claim.by_pin:
                return enter(Phase.PIN, PIN_SECONDS)
            case Phase.DELAYED | Phase.ADVISING:
                return enter(Phase.LOOKING, rules.look_seconds + _GRACE_SECONDS)
            case Phase.TURNING if event == PinChecked(False):  # or the prompt that follows would be a second guess
                return deny(Failure.WRONG_PIN)
            case Phase.TURNING:
                return after_failed_turn()
            case Phase.PIN:
                return deny(Failure.PIN_TIMEOUT)
            case Phase.LOOKING | Phase.GRANTING:
                return deny()
            case Phase.ASKING_PANEL:
                return panel_refusal(Failure.PANEL_SILENT)
        return _advance(idle, event, now, config) if isinstance(event, Claimed) else idle
    match state.phase, event:
        case _, Claimed() as claim if state.takes_badge:
            state = replace(idle, claim=claim)
            if claim.locked_for:
                return enter(Phase.LOCKED_OUT, MESSAGE_SECONDS)
            if claim.by_badge_alone:
                return enter(Phase.GRANTING)
            return _advance(enter(Phase.DELAYED, claim.delay), Tick(), now, config)
        case _, Told(failure) if state.takes_badge:
            return replace(idle, phase=Phase.DENIED, deadline=now + MESSAGE_SECONDS, failure=failure)
        case Phase.LOOKING, Identified(side, unlock_seconds, panel_seconds) if not state.claim.unlocks:
            claim = Claimed(side=side, unlock_seconds=unlock_seconds, panel_seconds=panel_seconds)
            return replace(state, claim=claim)
        case Phase.LOOKING, Dark():
            return replace(state, dark=True)
        case Phase.LOOKING, Judged(decision, move, spared_the_turn):
            state = replace(state, captures=decision.captures, hint=decision.hint, move=move)
            if decision.outcome == Outcome.RECAPTURE:
                return enter(Phase.ADVISING, rules.hint_seconds)
            return deny() if decision.outcome == Outcome.REJECT else after_match(spared_the_turn)
        case Phase.PIN, Judged(decision, _, spared_the_turn) if state.claim.face_beside_pin:
            if decision.outcome == Outcome.RECAPTURE:
                return replace(state, since=now + rules.hint_seconds)
            return _pin_alone(state) if decision.outcome == Outcome.REJECT else after_match(spared_the_turn)
        case _, PinChecked(passed) if state.takes_pin:
            return enter(Phase.GRANTING) if passed else deny(Failure.WRONG_PIN)
        case _, Cancelled() if state.takes_pin:
            return deny(Failure.CANCELLED)
        case Phase.TURNING | Phase.SELF_ENROLLING, Turning(reach):
            far_enough = reach >= (_NEARLY_BACK if state.far_enough else _WELL_PAST)
            return replace(state, reach=round(min(max(reach, 0), 1), 1), far_enough=far_enough)
        case Phase.TURNING, Checked(passed):
            return enter(Phase.GRANTING) if passed else after_failed_turn()
        case Phase.GRANTING, Checked(False, failure):
            return deny(failure)
        case Phase.GRANTING, Logged() if state.claim.panel_seconds:
            return enter(Phase.ASKING_PANEL, state.claim.panel_seconds + _GRACE_SECONDS)
        case Phase.GRANTING, Logged():
            return unlock()
        case Phase.ASKING_PANEL, PanelAnswered(failure):
            return panel_refusal(failure) if failure else unlock()
        case Phase.DENYING, Logged(locked_for, is_announced):
            state = state if is_announced else replace(state, failure=Failure.NOT_ANNOUNCED)
            state = replace(state, claim=replace(state.claim, locked_for=locked_for))
            return enter(Phase.LOCKED_OUT if locked_for else Phase.DENIED, MESSAGE_SECONDS)
        case Phase.IDLE, Released() if state.mode != Mode.LOCKDOWN:
            return enter(Phase.GRANTING)
        case Phase.IDLE, Sitting(phase, done=False) if phase in SITTINGS:
            return enter(phase, SITTING_SECONDS)
        case phase, Guided(next_step, seconds, side) as guided if state.takes_badge or phase == Phase.SELF_ENROLLING:
            guiding = replace(
                idle, phase=Phase.SELF_ENROLLING, deadline=now + seconds, claim=Claimed(side=side), guided=guided
            )
            return guiding if next_step else idle
        case Phase.ENROLLING | Phase.TESTING | Phase.SELF_ENROLLING, Sitting(_, photos, hint, move, done):
            return idle if done else replace(state, captures=photos, hint=hint, move=move)
    return state


def _pin_alone(state: State) -> State:
    """The face has had its one attempt."""
    return replace(state, claim=replace(state.claim, face_beside_pin=False))
