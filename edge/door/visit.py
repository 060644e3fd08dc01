"""One claim, from the badge to the log entry."""

from dataclasses import dataclass, field, replace

from edge.matching.head_turn import HeadTurn, Side
from edge.matching.policy import Decision
from edge.matching.sample import Sample
from edge.matching.verifier import Verifier
from edge.store.audit import Entry
from edge.vision.hints import Hint

_TURN_SLACK = 0.35  # of the threshold: a turned face scores less than the one that was accepted
_LOST_SECONDS = 1.0


@dataclass
class Visit:
    claim: str  # what the lockout counts: the person's name where there is one
    person: str | None
    refusal: str | None  # why it cannot succeed, which only the log is told
    judged_as: str | None  # the person, or for a refused claim somebody to compare with for appearance's sake
    samples: list[Sample] = field(default_factory=list)
    measures: list[dict[str, float]] = field(default_factory=list)
    decision: Decision | None = None
    turn: HeadTurn | None = None
    seen_at: float = 0.0
    missed: int = 0
    detail: str | None = None

    def follow_turn(self, verifier: Verifier, sample: Sample, time: float, side: Side) -> bool | None:
        """Whether the turn passed, or None while it goes on. Only frames of the claimed person count."""
        assert self.person
        if self.turn is None:
            self.turn, self.seen_at = verifier.follow_turn(), time
            self.turn.add(self.samples[-1])
        least = verifier.threshold - _TURN_SLACK * abs(verifier.threshold)
        if sample.hint == Hint.SEVERAL_FACES or (
            sample.usable and verifier.verify(self.person, [sample]).score >= least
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

    def entry(self, outcome: str, bundle: str) -> Entry:
        hint = self.decision.hint if self.decision else None
        entry = Entry("attempt", self.person, outcome, hint, None, None, len(self.samples), bundle, self.detail)
        if self.refusal or not self.decision:  # a score against somebody else would mislead
            return replace(entry, detail=self.refusal or self.detail)
        return replace(entry, score=self.decision.score, reliability=self.decision.reliability)
