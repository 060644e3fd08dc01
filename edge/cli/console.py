"""What a running door prints."""

import math

from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.cli.decisions import describe
from edge.door.doorway import DoorStatus
from edge.door.kiosk import Notice
from edge.door.machine import Failure, Phase, State
from edge.matching.policy import Decision, Outcome

_PROMPTS = {
    Phase.IDLE: "ready: show a badge, or type a number or a name",
    Phase.LOOKING: "look at the camera",
    Phase.PIN: "type the PIN",
    Phase.ASKING_PANEL: "asking the panel",
    Phase.SELF_ENROLLING: "enrolling: follow the screen",
    Phase.OPEN: "welcome",
    Phase.DENIED: "denied",
}
_FAILURES = {
    Failure.TURN: "denied: the head turn was not seen",
    Failure.WRONG_PIN: "denied: wrong PIN; show the badge again",
    Failure.PIN_TIMEOUT: "denied: no PIN in time; show the badge again",
    Failure.CANCELLED: "cancelled",
    Failure.OUTSIDE_HOURS: "denied: outside your hours",
    Failure.PANEL_DENIED: "denied by the panel",
    Failure.PANEL_SILENT: "no answer from the panel",
    Failure.ANNOUNCED: "the visit is announced",
    Failure.NOT_ANNOUNCED: "the visit could not be announced: no broker is connected",
    Failure.LOCKDOWN: "denied: the door is locked down",
    Failure.NO_CARD: "denied: the badge does not fit the panel's format",
}


class Console:
    """Prints prompts and decisions. As a service it prints only faults and alarms: the log has the rest."""

    def __init__(self, quiet: bool = False) -> None:
        self._quiet = quiet
        self._phase: Phase | None = None
        self._faults: tuple[str, ...] = ()
        self._status = DoorStatus()
        self._turn_to_come = False
        self.outcome = Outcome.RECAPTURE

    def __call__(self, notice: Notice) -> None:
        if isinstance(notice, State):
            self._prompt(notice)
        elif isinstance(notice, Decision):
            pending = self._turn_to_come and notice.outcome == Outcome.ACCEPT
            self._say("the face matches" if pending else describe(notice))
        elif isinstance(notice, DoorStatus):
            if notice.unlocked != self._status.unlocked:
                self._say("unlocked" if notice.unlocked else "locked")
            if notice.alarm and notice.alarm != self._status.alarm:
                print(f"alarm: {notice.alarm}", flush=True)
            self._status = notice
        elif isinstance(notice, Entry) and notice.kind == Kind.ATTEMPT and notice.detail != "interrupted":
            self.outcome = Outcome.ACCEPT if notice.outcome == Event.ACCEPT else Outcome.REJECT

    def _prompt(self, state: State) -> None:
        if (state.phase, state.faults) == (self._phase, self._faults):
            return
        if self._phase == Phase.ASKING_PANEL and not state.unlocked:
            self.outcome = Outcome.REJECT
        if state.faults and not state.starting:
            print(f"out of service: {'; '.join(state.faults)}", flush=True)
        elif state.phase == Phase.TURNING:
            self._say(f"turn your head to your {state.claim.side}")
        elif state.phase == Phase.LOCKED_OUT:
            self._say(f"locked out: too many failed attempts; wait {math.ceil(state.claim.locked_for / 60)} min")
        elif state.phase == Phase.DENIED and state.failure:
            self._say(_FAILURES[state.failure])
        elif state.phase == Phase.IDLE and self._phase in (None, Phase.OUT_OF_SERVICE):
            print(_PROMPTS[Phase.IDLE], flush=True)
        elif state.phase in _PROMPTS and state.phase != Phase.IDLE:
            self._say(_PROMPTS[state.phase])
        self._phase = state.phase
        self._faults = state.faults
        self._turn_to_come = bool(state.claim.side)

    def _say(self, text: str) -> None:
        if not self._quiet:
            print(text, flush=True)
