"""One claim, from the badge to the log entry."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from edge.access.entries import Entry
from edge.access.events import PICTURE, Event
from edge.door.asked_turn import AskedTurn
from edge.door.liveness import Turn
from edge.matching.known_camera import KnownCamera
from edge.matching.passive import Impression
from edge.matching.policy import MAX_CAPTURES, Decision, Outcome
from edge.matching.sample import Sample
from edge.matching.turn_course import Side
from edge.matching.verifier import Verifier
from edge.site.attempts import Claim
from edge.vision.backdrop import Surround
from edge.vision.hints import Hint

_FRAMES_A_LOOK = 3  # the checks against pictures get this many frames before the visitor is asked for more


@dataclass
class Visit:
    claim: Claim
    verifier: Verifier  # one for the whole visit, whatever is installed meanwhile
    camera: KnownCamera | None = None  # None with liveness off
    asks_turn: Turn = Turn.NEVER
    samples: list[Sample] = field(default_factory=list)
    measures: list[dict[str, float]] = field(default_factory=list)
    decision: Decision | None = None
    detail: str | None = None
    spared_the_turn: bool = False  # the camera is known, and the checks are sure
    turn: AskedTurn | None = None
    _captured_at: float = 0.0
    _doubted: list[Sample] = field(default_factory=list)  # frames of this look that match, and may be of a picture
    _doubted_looks: int = 0

    @property
    def was_live(self) -> bool:
        """Whether a face matched, and passed the checks against pictures."""
        matched = self.decision is not None and self.decision.outcome == Outcome.ACCEPT
        return matched and (self.spared_the_turn or bool(self.turn and self.turn.passed))

    def judge(
        self, sample: Sample, time: float, match: Callable[[Sequence[Sample]], Decision], *, patient: bool
    ) -> Decision | None:
        """Takes one more capture. None asks for the next frame at once, which only a `patient` caller is given."""
        self.samples.append(sample.after(self._doubted))
        decision: Decision | None = match(self.samples)
        assert decision
        decision = replace(decision, captures=decision.captures + self._doubted_looks)
        if decision.outcome == Outcome.ACCEPT and self.camera:
            decision = self._checked(decision, self.camera, patient and len(self._doubted) + 1 < _FRAMES_A_LOOK)
        if decision is None:
            self._doubted.append(self.samples.pop())  # each further frame has to match by itself
            return None
        if decision.outcome == Outcome.RECAPTURE and decision.captures >= MAX_CAPTURES:
            decision = replace(decision, outcome=Outcome.REJECT)
        self.decision = decision
        self._doubted = []
        self._captured_at = time
        return decision

    def _checked(self, match: Decision, camera: KnownCamera, can_wait: bool) -> Decision | None:
        """What the checks against pictures leave of a match. None if another frame may settle them."""
        findings = camera.examine([*self._doubted, self.samples[-1]])
        self.detail = None if self.detail in list(Surround) else self.detail  # an earlier look's finding is dropped
        if findings.impression == Impression.PICTURE:
            self.detail = PICTURE
            return replace(match, outcome=Outcome.REJECT)
        hoping = self.asks_turn == Turn.WHEN_UNSURE and camera.live_faces.known
        self.spared_the_turn = hoping and findings.is_live is True
        if can_wait and (findings.lacks_doorway or (hoping and not self.spared_the_turn)):
            return None
        if findings.lacks_doorway:
            self.samples.pop()
            self.detail = findings.surround
            self._doubted_looks = self._doubted_looks + 1
            return replace(match, outcome=Outcome.RECAPTURE, hint=Hint.NO_DOORWAY)
        if self.claim.by_pin and not self.claim.head_turn and self.asks_turn != Turn.NEVER and not self.spared_the_turn:
            self.detail = "unsure that the face was live"
            return replace(match, outcome=Outcome.REJECT, hint=Hint.NOT_LIVE)  # the PIN stays open
        return match

    def asked_turn(self, side: Side) -> AskedTurn:
        """It begins with the capture that was accepted."""
        if self.turn is None:
            assert self.claim.person and self.camera
            self.turn = AskedTurn(self.verifier, self.camera, self.claim.person.id, side)
            self.turn.begin(self.samples[-1], self._captured_at)
        return self.turn

    def note_capture(self, sample: Sample, decision: Decision, seconds: float) -> None:
        """Keeps the capture's measures for the health page."""
        measures = {f"drift {name}": value for name, value in self.verifier.conditions(sample).items()}
        self.measures.append(
            measures | {"seconds": seconds} | ({f"hint {decision.hint}": 1.0} if decision.hint else {})
        )

    def entry(self, outcome: Event) -> Entry:
        return self.claim.entry(outcome, self.verifier.bundle.name, self.decision, self.detail)
