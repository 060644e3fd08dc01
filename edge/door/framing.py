"""Which way somebody at the edge of the picture should move."""

from enum import StrEnum

from edge.arrays import Array
from edge.matching.sample import Sample
from edge.vision.landmarks import INNER

_LEAST_ROOM = 0.15  # a move helps only with this much room, as a share of the face's own width or height


class Move(StrEnum):
    """The person's own left and right, which are also those of the mirrored preview."""

    LEFT = "left"
    RIGHT = "right"
    UP = "up"
    DOWN = "down"


def way_to_middle(sample: Sample, frame: Array) -> Move | None:
    """Away from the nearest edge. None without a face, or for one that reaches the opposite edge too."""
    if sample.face is None:
        return None
    height, width = frame.shape[:2]
    x = sample.face.landmarks[INNER].real
    y = sample.face.landmarks[INNER].imag
    left = x.min()
    right = width - x.max()
    top = y.min()
    bottom = height - y.max()
    across = x.max() - x.min()
    down = y.max() - y.min()
    # The frame is an onlooker's view, so its right is the person's left.
    _, room, move = min(
        (left, right / across, Move.LEFT),
        (right, left / across, Move.RIGHT),
        (top, bottom / down, Move.DOWN),
        (bottom, top / down, Move.UP),
    )
    return move if room >= _LEAST_ROOM else None
