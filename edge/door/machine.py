"""The door's states, as a pure function of events and an injected time. Every fault leaves it locked."""

from dataclasses import dataclass, replace
from enum import StrEnum

from edge.config import Config
from edge.devices.feeds import STARTING
from edge.matching.head_turn import Side
from edge.matching.policy import Decision, Outcome
from edge.vision.hints import Hint

MESSAGE_SECONDS, PIN_SECONDS, ENROL_SECONDS = 2.5, 20, 45
_GRACE_SECONDS = 5  # for a step that the loop should have finished at once


class Phase(StrEnum):
    OUT_OF_SERVICE = "out-of-service"
    IDLE = "idle"
    DELAYED = "delayed"  # after many failures of any claims
    LOOKING = "looking"
    ADVISING = "advising"  # time to follow a hint
    TURNING = "turning"
    PIN = "pin"
    GRANTING = "granting"  # decided, and not yet in the log
    DENYING = "denying"
    OPEN = "open"
    DENIED = "denied"
    LOCKED_OUT = "locked-out"
    ENROLLING = "enrolling"


@dataclass(frozen=True)
class Claimed:
    locked_out: bool = False
    by_pin: bool = False
    delay: float = 0.0
    side: Side | None = None  # of the head turn that will be asked for, if any


@dataclass(frozen=True)
class Judged:
    decision: Decision


@dataclass(frozen=True)
class Checked:
    """The head turn or the PIN, or a last look at whether the person may still come in."""

    passed: bool


@dataclass(frozen=True)
class Logged:
    pass


@dataclass(frozen=True)
class Enrolling:
    """Starts a guided capture, or carries it on. With `done` it ends."""

    photos: int = 0
    hint: Hint | None = None
    done: bool = False


@dataclass(frozen=True)
class Faults:
    """All that is wrong now, in words; nothing when the door is sound."""

    causes: tuple[str, ...]


@dataclass(frozen=True)
class Tick:
    pass


Event = Claimed | Judged | Checked | Logged | Enrolling | Faults | Tick


@dataclass(frozen=True)
class State:
    phase: Phase = Phase.OUT_OF_SERVICE
    since: float = 0.0  # no frame from before this counts
    deadline: float = float("inf")
    claim: Claimed = Claimed()
    captures: int = 0
    hint: Hint | None = None
    faults: tuple[str, ...] = (STARTING,)

    @property
    def starting(self) -> bool:
        return self.faults == (STARTING,)

    @property
    def unlocked(self) -> bool:
        return self.phase == Phase.OPEN


def step(state: State, event: Event, now: float, config: Config) -> State:
    def enter(phase: Phase, seconds: float = _GRACE_SECONDS) -> State:
        return replace(state, phase=phase, since=now, deadline=now + seconds)

    rules, idle = config.attempts, State(Phase.IDLE, now, faults=())
    if isinstance(event, Faults):
        if causes := tuple(each for each in event.causes if each != STARTING) or event.causes[:1]:
            return state if causes == state.faults else State(since=now, faults=causes)
        return idle if state.phase == Phase.OUT_OF_SERVICE else state
    if now >= state.deadline:
        match state.phase:
            case Phase.DELAYED if state.claim.by_pin:
                return enter(Phase.PIN, PIN_SECONDS)
            case Phase.DELAYED | Phase.ADVISING:
                return enter(Phase.LOOKING, rules.look_seconds + _GRACE_SECONDS)
            case Phase.LOOKING | Phase.TURNING | Phase.PIN | Phase.GRANTING:
                return enter(Phase.DENYING)
        return step(idle, event, now, config) if isinstance(event, Claimed) else idle
    match state.phase, event:
        case Phase.IDLE | Phase.DENIED, Claimed() as claim:
            state = replace(idle, claim=claim)
            if claim.locked_out:
                return enter(Phase.LOCKED_OUT, MESSAGE_SECONDS)
            return step(enter(Phase.DELAYED, claim.delay), Tick(), now, config)
        case Phase.LOOKING, Judged(decision):
            state = replace(state, captures=decision.captures, hint=decision.hint)
            if decision.outcome == Outcome.RECAPTURE:
                return enter(Phase.ADVISING, rules.hint_seconds)
            if decision.outcome == Outcome.REJECT:
                return enter(Phase.DENYING)
            return enter(Phase.TURNING, rules.turn_seconds) if state.claim.side else enter(Phase.GRANTING)
        case Phase.TURNING | Phase.PIN, Checked(True):
            return enter(Phase.GRANTING)
        case Phase.TURNING | Phase.PIN | Phase.GRANTING, Checked(False):
            return enter(Phase.DENYING)
        case Phase.GRANTING, Logged():
            return enter(Phase.OPEN, config.lock.seconds)
        case Phase.DENYING, Logged():
            return enter(Phase.DENIED, MESSAGE_SECONDS)
        case Phase.IDLE, Enrolling(done=False):
            return enter(Phase.ENROLLING, ENROL_SECONDS)
        case Phase.ENROLLING, Enrolling(photos, hint, done):
            return idle if done else replace(state, captures=photos, hint=hint)
    return state
