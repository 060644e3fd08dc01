"""One claim, from the badge to the log entry."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from edge.arrays import Array
from edge.matching.head_turn import FilmedTurn, Side
from edge.matching.policy import MAX_CAPTURES, Decision, Outcome
from edge.matching.sample import Sample
from edge.matching.verifier import Verifier
from edge.site.attempts import Claim
from edge.store.audit import Entry
from edge.vision.hints import Hint

PICTURE = "a picture of a face"

_TURN_SLACK = 0.35  # of the threshold: a turned face scores less than the one that was accepted
_LOST_SECONDS = 1.0
_FRAMES_A_LOOK = 3  # that the passive check gets before the visitor is asked again
_FRAMES_OF_A_TURN = 5  # that it looks at


@dataclass
class Visit:
    claim: Claim
    verifier: Verifier  # one for the whole visit, whatever is installed meanwhile
    passive: bool = False  # whether the face must pass the passive check
    samples: list[Sample] = field(default_factory=list)
    measures: list[dict[str, float]] = field(default_factory=list)
    decision: Decision | None = None
    detail: str | None = None
    _doubted: list[Sample] = field(default_factory=list)  # frames of this look that match, and may be of a picture
    _doubted_looks: int = 0
    _turn: FilmedTurn | None = None
    _turning: list[Sample] = field(default_factory=list)
    _seen_at: float = 0.0
    _missed: int = 0

    def judge(self, sample: Sample, match: Callable[[Sequence[Sample]], Decision], *, patient: bool) -> Decision | None:
        """Of one more capture. None asks for the next frame at once, which only a `patient` caller is given."""
        self.samples.append(sample.after(self._doubted))
        decision = match(self.samples)
        decision = replace(decision, captures=decision.captures + self._doubted_looks)
        if decision.outcome == Outcome.ACCEPT and self.passive:
            live = self.verifier.is_live([*self._doubted, *self.samples])
            if live is None:
                self._doubted.append(self.samples.pop())  # each further frame has to match by itself
                if patient and len(self._doubted) < _FRAMES_A_LOOK:
                    return None
                self._doubted_looks += 1
                decision = replace(decision, outcome=Outcome.RECAPTURE, hint=Hint.NOT_LIVE)
            elif not live:
                decision, self.detail = replace(decision, outcome=Outcome.REJECT), PICTURE
        if decision.outcome == Outcome.RECAPTURE and decision.captures >= MAX_CAPTURES:
            decision = replace(decision, outcome=Outcome.REJECT)
        self.decision, self._doubted = decision, []
        return decision

    def track_turn(self, frame: Array, time: float) -> bool:
        """Whether the turn goes on with this frame, unanalyzed. If not, `follow_turn` is owed its sample."""
        turn = self._turn_at(time)
        if tracked := turn.track(frame):
            self._seen_at, self.detail = time, _why_no_turn(turn)
        return tracked

    def follow_turn(self, sample: Sample, time: float, side: Side) -> bool | None:
        """Whether the turn passed, or None while it goes on. Only frames of the claimed person count."""
        verifier, turn = self.verifier, self._turn_at(time)
        assert self.claim.person
        least, turned = verifier.threshold - _TURN_SLACK * abs(verifier.threshold), None
        if sample.hint == Hint.SEVERAL_FACES or (
            sample.usable and verifier.verify(self.claim.person.id, [sample]).score >= least
        ):
            self._seen_at, self._missed = time, 0
            self._turning.append(replace(sample, face=None))  # the passive check needs no more, and a face is large
            turned = turn.add(sample)
        else:
            self._missed += 1
        if turn.broken or (self._missed > 1 and time - self._seen_at > _LOST_SECONDS):
            self.detail = "the face changed or left during the head turn"
            return False
        if turned is None:
            self.detail = _why_no_turn(turn)
            return None
        if turned != side:
            self.detail = "turned to the wrong side"
            return False
        live = self._turned_live() if self.passive else True
        self.detail = {True: None, False: PICTURE, None: "unsure that the turning face was live"}[live]
        return live

    def _turn_at(self, time: float) -> FilmedTurn:
        """It begins with the capture that was accepted."""
        if self._turn is None:
            self._turn, self._seen_at = self.verifier.follow_turn(), time
            self._turn.add(self.samples[-1])
        return self._turn

    def _turned_live(self) -> bool | None:
        """Of analyzed frames spread over the turn, up to the last."""
        return self.verifier.is_live(self._turning[:: -math.ceil(len(self._turning) / _FRAMES_OF_A_TURN)])

    def note_capture(self, sample: Sample, decision: Decision, seconds: float) -> None:
        """For the health page."""
        measures = {f"drift {name}": value for name, value in self.verifier.conditions(sample).items()}
        self.measures.append(
            measures | {"seconds": seconds} | ({f"hint {decision.hint}": 1.0} if decision.hint else {})
        )

    def entry(self, outcome: str) -> Entry:
        return self.claim.entry(outcome, self.verifier.bundle.name, self.decision, self.detail)


def _why_no_turn(turn: FilmedTurn) -> str:
    return "the head jumped, and did not turn" if turn.jumped else "no head turn"
