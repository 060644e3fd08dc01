"""From a frame to a Sample: the one path that the door, the trainer and the evaluation all take."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace

import numpy as np

from edge.arrays import Array
from edge.bundle.manifest import NetworkCard
from edge.bundle.reader import Bundle
from edge.matching.experts import ExpertSet
from edge.matching.sample import Sample
from edge.vision.face import Face
from edge.vision.glimpse import Glimpse
from edge.vision.hints import HAND_MADE_FEATURES, NETWORK, Hint
from edge.vision.locator import Locator, as_bgr
from edge.vision.quality import measure
from edge.vision.surroundings import surroundings
from edge.vision.wear import Accessory, WearModel


class Analyzer(Locator):
    def __init__(self, bundle: Bundle, threads: int = 1) -> None:
        self.experts = ExpertSet(bundle, threads)
        super().__init__(bundle, threads)
        self.model = bundle.model
        self._liveness = bundle.manifest.liveness
        self._average_face = bundle.pack("quality")["average_face"]
        self._wear = WearModel(bundle.pack("wear")) if bundle.has_pack("wear") else None
        networks_alone = all(isinstance(card, NetworkCard) for card in bundle.manifest.experts.values())
        self._tolerance = NETWORK if networks_alone else HAND_MADE_FEATURES

    def analyze(self, frame: Array, meanwhile: Callable[[Array], Future[Array]] | None = None) -> Sample:
        """`meanwhile` starts the passive check on the face's surroundings, before the slow part."""
        frame = as_bgr(frame)
        face = self.locate(frame)
        if isinstance(face, Hint):
            return Sample.faceless(face)
        # Both are cut now, since a camera may reuse the frame.
        crops = surroundings(frame, face, self._liveness.scales) if self._liveness else None
        logits = meanwhile(crops) if meanwhile and crops is not None else None
        glimpse = Glimpse.of(frame, [face.frontal_pupils, *(face.scene.bystanders if face.scene else ())])
        return replace(self.describe(face), glimpse=glimpse, surroundings=crops, passive_logits=logits)

    def describe(self, face: Face | Hint) -> Sample:
        if isinstance(face, Hint):
            return Sample.faceless(face)
        observations = self.experts.observe(face)
        wear = self._wear(face) if self._wear else np.empty(0)
        worn = dict(zip(Accessory, wear.tolist(), strict=False))
        quality = measure(face, self._average_face)._replace(
            covered=max(worn.get(Accessory.SUNGLASSES, 0), worn.get(Accessory.MASK, 0)),
            banding=worn.get(Accessory.BANDS, 0),
            strength=min((each.strength for each in observations if each), default=1),
        )
        unread = None if any(observations) else Hint.NO_COLOUR
        flaw, enrolment_fault = (self._tolerance.fault(quality, enrolling=each) or unread for each in (False, True))
        hint = flaw or self._tolerance.likeliest_cause(quality)
        return Sample(hint, enrolment_fault, flaw is None, quality, face, observations, wear, self.model)
