"""One claim, from the badge to the log entry."""

from dataclasses import dataclass, field

from edge.matching.head_turn import HeadTurn, Side
from edge.matching.policy import Decision
from edge.matching.sample import Sample
from edge.matching.verifier import Verifier
from edge.site.attempts import Claim
from edge.store.audit import Entry
from edge.vision.hints import Hint

_TURN_SLACK = 0.35  # of the threshold: a turned face scores less than the one that was accepted
_LOST_SECONDS = 1.0


@dataclass
class Visit:
    claim: Claim
    verifier: Verifier  # one for the whole visit, whatever is installed meanwhile
    samples: list[Sample] = field(default_factory=list)
    measures: list[dict[str, float]] = field(default_factory=list)
    decision: Decision | None = None
    turn: HeadTurn | None = None
    seen_at: float = 0.0
    missed: int = 0
    detail: str | None = None

    def follow_turn(self, sample: Sample, time: float, side: Side) -> bool | None:
        """Whether the turn passed, or None while it goes on. Only frames of the claimed person count."""
        verifier = self.verifier
        assert self.claim.person
        if self.turn is None:
            self.turn, self.seen_at = verifier.follow_turn(), time
            self.turn.add(self.samples[-1])
        least = verifier.threshold - _TURN_SLACK * abs(verifier.threshold)
        if sample.hint == Hint.SEVERAL_FACES or (
            sample.usable and verifier.verify(self.claim.person.id, [sample]).score >= least
        ):
            self.seen_at, self.missed = time, 0
            if turned := self.turn.add(sample):
                self.detail = None if turned == side else "turned to the wrong side"
                return turned == side
        else:
            self.missed += 1
        if self.turn.broken or (self.missed > 1 and time - self.seen_at > _LOST_SECONDS):
            self.detail = "the face changed or left during the head turn"
            return False
        return None

    def note_capture(self, sample: Sample, decision: Decision, seconds: float) -> None:
        """For the health page."""
        measures = {f"drift {name}": value for name, value in self.verifier.conditions(sample).items()}
        self.measures.append(
            measures | {"seconds": seconds} | ({f"hint {decision.hint}": 1.0} if decision.hint else {})
        )

    def entry(self, outcome: str) -> Entry:
        return self.claim.entry(outcome, self.verifier.bundle.name, self.decision, self.detail)
