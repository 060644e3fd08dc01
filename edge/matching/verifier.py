"""The door's decisions, from Python."""

import warnings
from collections.abc import Iterable, Sequence
from datetime import date
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np

from edge.arrays import Array
from edge.bundle.reader import Bundle
from edge.errors import EnrolmentDoubtError, EnrolmentWarning, FacelatchError
from edge.matching.acquaintance import LEAST_MARGIN, Acquaintance, Sighting
from edge.matching.analyzer import Analyzer
from edge.matching.conditions import MEASURES
from edge.matching.decision_model import DecisionModel
from edge.matching.evidence import Evidence, claim_free
from edge.matching.gallery import Gallery, MemoryGallery
from edge.matching.head_turn import FilmedTurn, turn_in_stills
from edge.matching.identification import Identification, identify
from edge.matching.known_camera import KnownCamera
from edge.matching.live_faces import LiveFaces
from edge.matching.matcher import GalleryMatcher, Known
from edge.matching.passive import PassiveCheck
from edge.matching.photo_checks import Enroller
from edge.matching.policy import MAX_CAPTURES, Decision, Outcome, checked_t_r, stands
from edge.matching.sample import Sample
from edge.matching.turn_course import Side
from edge.names import clean_name
from edge.vision.backdrop import Backdrop
from edge.vision.hints import Hint
from edge.vision.turn import TurnModel

_MOST_FPS = 1000


class Verifier:
    def __init__(
        self, bundle: Bundle, threads: int = 1, t_r: float | None = None, gallery: Gallery | None = None
    ) -> None:
        self.bundle = bundle
        self._threads = threads
        self._analyzer = Analyzer(bundle, threads)
        self._decision_model = DecisionModel(bundle)
        self._gallery = MemoryGallery() if gallery is None else gallery
        self.matcher = GalleryMatcher(self._analyzer, self._decision_model, self._gallery)
        self.enroller = Enroller(bundle.model, self.matcher, self._decision_model, self._gallery)
        self.calibration = self._decision_model.calibration
        self.threshold = self.calibration.threshold
        self.today = date.min  # as `learn` was last told
        self.learns = self._decision_model.scoring.compares_people  # a paper's system stays as it was published
        self._source = bundle.name  # what is learnt is filed under this name
        self.t_r = self.calibration.t_r if t_r is None else t_r

    @classmethod
    def load(
        cls,
        path: str | Path | None = None,
        threads: int = 1,
        *,
        t_r: float | None = None,
        gallery: Gallery | None = None,
    ) -> "Verifier":
        """With no path, it loads the starter models. With no gallery, people are kept in memory."""
        return cls(Bundle.read(path), threads, t_r, gallery)

    @property
    def t_r(self) -> float:
        """Decisions less reliable than this become recaptures."""
        return self._t_r

    @t_r.setter
    def t_r(self, value: float) -> None:
        self._t_r = checked_t_r(value)

    def prepare(self) -> None:
        """Loads now what the next visitor would otherwise wait for."""
        self.matcher.cohort()
        self.matcher.rivals()

    def analyze(self, frame: Array, *, for_liveness: bool = False) -> Sample:
        """Does all the work on a BGR uint8 frame that needs no claim.

        With several threads, `for_liveness` runs the passive check beside it, for a caller who will soon ask for that.
        """
        passive = self._passive_check if for_liveness and self._threads > 1 else None
        return self._analyzer.analyze(frame, passive.start if passive else None)

    def enroll(self, person: str, samples: Iterable[Sample], *, strict: bool = False) -> int:
        """Enrols from the samples that are good enough, in place of any earlier ones, and counts them.

        A face that another name has, or a minority of photos of somebody else (which are left out), gives an
        EnrolmentWarning, or with `strict` an error.
        """
        person = clean_name(person)
        good, doubts = self.enroller.select(person, person, samples)
        if twin := self.enroller.same_face(person, good):
            doubts.append(f"the face of {person!r} is already enrolled as {twin!r}")
        for doubt in doubts:
            if strict:
                raise EnrolmentDoubtError(doubt)
            warnings.warn(doubt, EnrolmentWarning, stacklevel=2)
        self._gallery.enroll(person, self.enroller.enrolled(good, twin))
        return len(good)

    def enroller_for(self, gallery: Gallery) -> Enroller:
        """The same models and checks, on other people."""
        matcher = GalleryMatcher(self._analyzer, self._decision_model, gallery)
        return Enroller(self.bundle.model, matcher, self._decision_model, gallery)

    def verify(self, person: str, samples: Iterable[Sample]) -> Decision:
        """Judges one attempt. It takes no sample after the first final decision, and never more than three."""
        person = clean_name(person)
        known = self._known(person)
        taken: list[Sample] = []
        claims = []
        for sample in islice(samples, MAX_CAPTURES):
            taken.append(sample.after(taken))
            claims.append(self.matcher.claim(taken[-1], person, known))
            tnorm_scores, cohort_sizes, expert_scores = map(np.array, zip(*claims, strict=True))
            evidence = tnorm_scores, cohort_sizes, expert_scores, *claim_free(taken, expert_scores.shape[1])
            attempt = Evidence(*(each[None] for each in evidence))
            verdicts = self._decision_model.verdicts(attempt, own_threshold=known.threshold)
            score = float(verdicts.scores[0, -1])
            reliability = float(verdicts.reliabilities[0, -1])
            if stands(verdicts, self.t_r)[0, -1]:
                outcome = Outcome.ACCEPT if score >= self.threshold else Outcome.REJECT
                return Decision(outcome, score, reliability, None, len(taken))
        if not taken:
            raise FacelatchError("an attempt needs at least one capture")
        outcome = Outcome.REJECT if len(taken) == MAX_CAPTURES else Outcome.RECAPTURE
        if outcome == Outcome.REJECT and score >= self.threshold:
            reliability = self._decision_model.reliability.of_overruled_accept(reliability)
        return Decision(outcome, score, reliability, taken[-1].hint, len(taken))

    def learn(self, person: str, samples: Iterable[Sample], day: date) -> bool:
        """Learns from an accepted, live visit on that day, which `verify` then takes as today.

        True if a capture was kept.

        It keeps one a day, and only of samples that it accepts itself.
        """
        if not isinstance(day, date):
            raise FacelatchError(f"a day is a datetime.date, not {type(day).__name__}")
        day = date.fromordinal(day.toordinal())  # any time of day is dropped
        self.today = day
        person = clean_name(person)
        samples = list(islice(samples, MAX_CAPTURES))
        anchor = self.matcher.template(person)
        before = self.acquaintance(person)
        if not (self.learns and samples) or (before and before.last_day >= day):
            return False
        decision = self.verify(person, samples)
        if decision.outcome != Outcome.ACCEPT or decision.score < self.threshold + LEAST_MARGIN:
            return False
        # An attempt is accepted on its mean, so one of its captures may be of somebody else.
        known = self._known(person)
        uncovered = [each for each in samples[: decision.captures] if each.usable and each.hint != Hint.FACE_COVERED]
        best = max(uncovered, key=lambda each: self.matcher.claim(each, person, known).tnorm_score, default=None)
        if best is None or self.matcher.claim(best, person, known).tnorm_score < known.threshold:
            return False
        anchor_score = float(self.matcher.claim(best, person, Known(anchor[None], np.empty(0), 0)).tnorm_score)
        visit = Sighting(day, decision.score, anchor_score, self.matcher.make_template([best]).tobytes())
        self._gallery.keep_acquaintance(person, self._source, Acquaintance.after(before, visit))
        return True

    def acquaintance(self, person: str) -> Acquaintance | None:
        """What has been learnt of them."""
        return self._gallery.acquaintance(person, self._source) if self.learns else None

    def own_threshold(self, person: str) -> float:
        """What they have to reach today. It is `threshold` until they are a regular."""
        return self._known(clean_name(person)).threshold

    def _known(self, person: str) -> Known:
        anchor = self.matcher.template(person)[None]
        threshold = self.threshold
        if (learnt := self.acquaintance(person)) is None:
            return Known(anchor, np.empty(0), threshold)
        lifts = learnt.lifts(threshold, self.today)
        own_threshold = learnt.own_threshold(threshold, self.today)
        return Known(np.concatenate([anchor, learnt.templates]), lifts, own_threshold)

    @property
    def can_identify(self) -> bool:
        return self.matcher.compares_everybody

    def identify(self, samples: Iterable[Sample]) -> Identification:
        """Judges one attempt without a claim. Its `person` is None for a stranger, and between two close candidates."""
        return identify(self.matcher, self._decision_model, samples, self.t_r, self._passes_as_a_claim)

    def _passes_as_a_claim(self, person: str, samples: Sequence[Sample]) -> bool:
        return self.acquaintance(person) is None or self.verify(person, samples).outcome == Outcome.ACCEPT

    def camera(
        self, backdrop: Backdrop | None = None, live_faces: LiveFaces | None = None, *, passive: bool = True
    ) -> KnownCamera:
        """What is known of one fixed camera: by default nothing yet. A grey or infrared one needs `passive` off."""
        check = self._passive_check if passive else None
        return KnownCamera(self._analyzer, self.matcher, check, backdrop or Backdrop(), live_faces or LiveFaces())

    def is_live(self, samples: Iterable[Sample]) -> bool | None:
        """Judges at a camera of which nothing is known: False for an obvious picture of a face, and otherwise None."""
        return self.camera().is_live(samples)

    @cached_property
    def _passive_check(self) -> PassiveCheck | None:
        card = self.bundle.manifest.liveness
        return PassiveCheck(card, self.bundle.graph("liveness")) if card else None

    def head_turn(self, samples: Iterable[Sample], fps: float | None = None) -> Side | None:
        """The person's own side to which the same head has turned, in real depth, since the first sample.

        Stills take three samples at least: facing the camera, on the way, and turned. With `fps` the samples are the
        consecutive frames of a film, and are judged as the kiosk judges them.
        """
        if fps is None:
            return turn_in_stills(self.matcher, self._turn_model, samples)
        if not 0 < fps <= _MOST_FPS:
            raise FacelatchError(f"a film has more than 0 and at most {_MOST_FPS} frames a second, not {fps}")
        turn = self.follow_turn()
        sides = [side for index, sample in enumerate(samples) if (side := turn.add(sample, index / fps))]
        return sides[0] if sides and not turn.broken else None

    def follow_turn(self) -> FilmedTurn:
        return FilmedTurn(self.matcher, self._turn_model, self._analyzer)

    @cached_property
    def _turn_model(self) -> TurnModel:
        return TurnModel(self.bundle.pack("turn"))

    def conditions(self, sample: Sample) -> dict[str, float]:
        """Gives each quality measure, in standard deviations from the captures that the bundle was calibrated on."""
        if sample.quality is None:
            return {}
        standard = self._decision_model.scoring.conditions.standard(np.array(sample.quality))
        return dict(zip(MEASURES, standard.tolist(), strict=False))
