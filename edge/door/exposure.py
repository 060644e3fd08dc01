"""Steers the camera's exposure toward the face, in half steps, since the camera answers some frames late."""

import math

from edge.devices.feeds import Feed
from edge.matching.sample import Sample
from edge.vision.hints import Hint

_WELL_EXPOSED = 0.42
_STEER_SECONDS = 0.4
_MOST_BURNT_OUT = 0.3  # a share of the frame
_BRIGHTNESS_WITHOUT_A_FACE: dict[Hint | None, float] = {Hint.TOO_DARK: 0.1, Hint.TOO_BRIGHT: 1}


class Exposure:
    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        self._steered_at = -math.inf

    def steer(self, sample: Sample, now: float) -> None:
        level = sample.quality.brightness if sample.quality else _BRIGHTNESS_WITHOUT_A_FACE.get(sample.hint)
        if level and now - self._steered_at >= _STEER_SECONDS and abs(stops := math.log2(_WELL_EXPOSED / level)) > 0.5:
            if stops > 0 and sample.glimpse and sample.glimpse.burnt_out > _MOST_BURNT_OUT:
                return  # or the doorway behind a face against the light would vanish
            self._steered_at = now
            self._feed.steer(min(max(stops / 2, -1), 1))
