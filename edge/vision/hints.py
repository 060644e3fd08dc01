"""What is wrong with a capture, and what the person can do about it."""

from enum import StrEnum
from typing import NamedTuple

from edge.vision.quality import Quality

COVERED = 0.5  # the probability of a mask or sunglasses past which a face counts as covered


class Hint(StrEnum):
    NO_FACE = "no face"
    SEVERAL_FACES = "several faces"
    TOO_FAR = "too far"
    OFF_CENTRE = "off centre"
    TURNED_AWAY = "turned away"
    TOO_DARK = "too dark"
    TOO_BRIGHT = "too bright"
    UNEVEN_LIGHT = "uneven light"
    BLURRED = "blurred"
    NO_COLOUR = "no colour"
    FACE_COVERED = "face covered"
    NOT_LIVE = "not live"  # the face matches, and may be a picture
    NO_DOORWAY = "no doorway"  # the face matches, and what should be around it is not seen
    PICTURE_FINE = "picture is fine"  # the picture is fine, and yet the face is not recognised for sure

    @property
    def advice(self) -> str:
        return _ADVICE[self]


_ADVICE = {
    Hint.NO_FACE: "look at the camera",
    Hint.SEVERAL_FACES: "one person at a time",
    Hint.TOO_FAR: "come closer",
    Hint.OFF_CENTRE: "move to the middle",
    Hint.TURNED_AWAY: "face the camera",
    Hint.TOO_DARK: "step into the light",
    Hint.TOO_BRIGHT: "step out of the glare",
    Hint.UNEVEN_LIGHT: "turn toward the light",
    Hint.BLURRED: "hold still",
    Hint.NO_COLOUR: "these models need a colour picture",
    Hint.FACE_COVERED: "take off any mask or sunglasses",
    Hint.NOT_LIVE: "type the PIN",
    Hint.NO_DOORWAY: "step back a little, so that the doorway shows around you",
    Hint.PICTURE_FINE: "the match is unsure; look at the camera once more",
}


class _Cause(NamedTuple):
    hint: Hint
    measure: str
    fine: float  # up to here the measure is no reason for doubt
    enrolment: float  # past this a photo is not enrolled
    limit: float  # past this no decision stands

    def severity(self, value: float) -> float:
        return (value - self.fine) / (self.limit - self.fine)


class Tolerance:
    """How poor a capture one kind of expert can use. The first cause often explains the later."""

    _WORTH_A_HINT = 0.15  # a share of the way from fine to the limit

    def __init__(self, *causes: _Cause) -> None:
        self._causes = causes

    def likeliest_cause(self, quality: Quality) -> Hint:
        if quality.covered > COVERED:
            return Hint.FACE_COVERED
        severity, hint = max((cause.severity(getattr(quality, cause.measure)), cause.hint) for cause in self._causes)
        return hint if severity > self._WORTH_A_HINT else Hint.PICTURE_FINE

    def fault(self, quality: Quality, *, enrolling: bool) -> Hint | None:
        """Why the capture is too poor to decide on, or to enrol."""
        for cause in self._causes:
            allowed = cause.severity(cause.enrolment) if enrolling else 1
            if not cause.severity(getattr(quality, cause.measure)) <= allowed:
                return cause.hint
        return None


HAND_MADE_FEATURES = Tolerance(
    _Cause(Hint.OFF_CENTRE, "outside", -0.1, 0.0, 0.1),
    _Cause(Hint.TOO_FAR, "size", 30, 24, 18),
    _Cause(Hint.TOO_DARK, "brightness", 0.18, 0.1, 0.03),
    _Cause(Hint.FACE_COVERED, "covered", 0.3, 0.6, 0.9),
    _Cause(Hint.TOO_BRIGHT, "glare", 0.02, 0.2, 0.5),
    _Cause(Hint.TURNED_AWAY, "turn", 0.12, 0.42, 0.55),
    _Cause(Hint.UNEVEN_LIGHT, "imbalance", 0.14, 0.4, 0.65),
    _Cause(Hint.UNEVEN_LIGHT, "banding", 0.85, 0.95, 1.0),
    _Cause(Hint.BLURRED, "detail", -4.8, -6.3, -7.5),
    _Cause(Hint.NO_FACE, "misfit", 0.045, 0.055, 0.065),
)
NETWORK = Tolerance(
    _Cause(Hint.OFF_CENTRE, "outside", -0.1, 0.0, 0.1),
    _Cause(Hint.TOO_FAR, "size", 28, 22, 16),
    _Cause(Hint.TOO_DARK, "brightness", 0.18, 0.1, 0.02),
    _Cause(Hint.FACE_COVERED, "covered", 0.3, 0.6, 1.0),
    _Cause(Hint.TOO_BRIGHT, "glare", 0.1, 0.6, 0.8),
    _Cause(Hint.TURNED_AWAY, "turn", 0.2, 0.45, 0.6),
    _Cause(Hint.UNEVEN_LIGHT, "imbalance", 0.2, 0.5, 0.75),
    _Cause(Hint.UNEVEN_LIGHT, "banding", 0.85, 0.95, 1.0),
    _Cause(Hint.BLURRED, "detail", -5.3, -6.9, -7.7),
    _Cause(Hint.NO_FACE, "misfit", 0.055, 0.075, 0.1),
    _Cause(Hint.NO_FACE, "strength", 0.75, 0.7, 0.55),
)
