"""Who in a frame is the visitor, and who stands by."""

from collections.abc import Sequence

from msgspec import Struct

from edge.arrays import Array
from edge.vision.detectors import Detection
from edge.vision.geometry import eye_distance

_BACKGROUND = 0.55  # a share of the largest face's size: a smaller face is never the visitor, wherever it is
_HALF_WEIGHT = 0.42  # this far from the middle, in frame widths, a face counts as one of half its size
_RIVAL = 0.82  # a share of the main face's prominence: with a second face above it, neither is clearly the visitor
_SAME_PLACE = 1.3  # it is measured in eye distances
_SAME_SIZE = 1.4  # times


class Scene(Struct, frozen=True):
    """Pupils in the frame's pixels."""

    size: tuple[int, int]  # the frame's height and width
    main: Detection
    bystanders: tuple[Array, ...]
    ambiguous: bool

    @classmethod
    def of(cls, faces: Sequence[Detection], frame: Array) -> "Scene":
        height, width = frame.shape[:2]
        apart: list[Detection] = []
        for face in sorted(faces, key=lambda face: eye_distance(face.eyes), reverse=True):
            if not any(overlap(face.eyes, larger.eyes) for larger in apart):
                apart.append(face)

        def prominence(face: Detection) -> float:
            size = eye_distance(face.eyes)
            centre = face.eyes.mean()
            # People differ in height, so only half of the offset up or down counts.
            offset = abs(complex(centre.real / width - 0.5, (centre.imag / height - 0.45) / 2))
            return size / (1 + (offset / _HALF_WEIGHT) ** 2) if size > _BACKGROUND * eye_distance(apart[0].eyes) else 0

        main, *others = sorted(apart, key=prominence, reverse=True)
        ambiguous = bool(others) and prominence(others[0]) > _RIVAL * prominence(main)
        return cls((height, width), main, tuple(each.eyes for each in others), ambiguous)

    def shows_a_bystander_of(self, earlier: "Scene") -> bool:
        """Whether the main face here stood by in an earlier frame, or was too far behind its visitor to be seen."""
        eyes = self.main.eyes
        visitor = earlier.main.eyes
        if self.size != earlier.size or (overlap(eyes, visitor) and _one_size(eyes, visitor)):
            return False
        far_behind = eye_distance(eyes) < _BACKGROUND * eye_distance(visitor) and not overlap(eyes, visitor)
        return far_behind or any(overlap(eyes, each) and _one_size(eyes, each) for each in earlier.bystanders)


def overlap(first: Array, second: Array) -> bool:
    return bool(abs(first.mean() - second.mean()) <= _SAME_PLACE * max(eye_distance(first), eye_distance(second)))


def _one_size(first: Array, second: Array) -> bool:
    return 1 / _SAME_SIZE < eye_distance(first) / eye_distance(second) < _SAME_SIZE
