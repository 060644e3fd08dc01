"""The installer's test: what each check against pictures makes of whatever stands before the camera."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from edge.devices.feeds import Feed, Frame
from edge.door.liveness import uses_passive_check
from edge.door.loop import Loop
from edge.door.machine import Phase
from edge.matching.head_turn import FilmedTurn
from edge.matching.known_camera import Findings, KnownCamera
from edge.matching.passive import Impression
from edge.matching.sample import Sample
from edge.vision.hints import Hint

FRAMES = 3
_SECONDS_TO_GET_READY = 2
_SECONDS_FOR_A_FACE = 15


class Report(NamedTuple):
    findings: Findings | None  # None without a usable face
    turned: bool
    hint: Hint | None

    @property
    def would_open(self) -> bool:
        """Whether the door would open for an enrolled face, at a door that allows hands-free entry."""
        if self.findings is None or self.findings.lacks_doorway or self.findings.impression == Impression.PICTURE:
            return False
        return self.turned or self._is_sure

    @property
    def outcome(self) -> str:
        if not self.would_open:
            return "Refused"
        return "Let in, even hands-free" if self._is_sure else "Let in after the turn"

    @property
    def _is_sure(self) -> bool:
        return bool(self.findings and self.findings.is_live and self.findings.is_usual)


@dataclass
class Trial:
    """It compares the face with nobody's, and the door learns nothing from it."""

    phase: Phase = Phase.TESTING
    hint: Hint | None = None
    samples: list[Sample] = field(default_factory=list)
    findings: Findings | None = None  # it is set once there was a face
    turned: bool = False
    _camera: KnownCamera | None = None
    _turn: FilmedTurn | None = None
    _turn_seconds: float = 0.0
    _seen_at: float = 0.0
    _ends_at: float = math.inf

    def begin(self, loop: Loop) -> None:
        verifier = loop.connection.refresh()
        rules = loop.config.attempts
        passive = uses_passive_check(rules.liveness or True, verifier.bundle)
        self._camera = loop.connection.site.camera.camera(verifier, passive=passive)
        self._turn = verifier.follow_turn()
        self._turn_seconds = rules.turn_seconds
        self._seen_at = loop.feed.now() + _SECONDS_TO_GET_READY
        self._ends_at = self._seen_at + _SECONDS_FOR_A_FACE

    def next_frame(self, feed: Feed) -> Frame | None:
        return feed.following(self._seen_at) if self.findings else feed.next(self._seen_at)

    def add(self, sample: Sample, time: float) -> None:
        assert self._camera and self._turn
        self._seen_at = time
        if self.findings:
            self.turned = self._turn.add(sample, time) is not None
            return
        self.hint = None if sample.usable else sample.hint
        if sample.usable:
            self.samples.append(sample)
        if len(self.samples) == FRAMES:
            self.findings = self._camera.examine(self.samples)
            self._ends_at = time + self._turn_seconds
            self._turn.add(sample, time)

    @property
    def complete(self) -> bool:
        return self.turned or self._seen_at >= self._ends_at

    def report(self) -> Report:
        return Report(self.findings, self.turned, self.hint)
