"""What the guest's camera shows: a room, and a visitor pasted into it whose turns are morphed from real photos."""

import io
from pathlib import Path

import numpy as np

from benchmarks.simulated_scenes import standing_in
from benchmarks.simulated_turns import morphed, quick_course
from benchmarks.turns import Series, series_of, views_of
from edge import Verifier, load_photo
from edge.bundle.reader import Bundle
from edge.cli.main import main
from edge.matching.turn_course import Side

_TURN_SECONDS, _FPS = 0.8, 15


def sittings(shared: Path) -> list[Series]:
    """Two of one person: the first visits, and the second enrols."""
    return series_of(shared / "data/turns", "dev")[:2]


def films(shared: Path) -> bytes:
    assert main(["export", "recommended", "--models", str(shared / "models"), "--out", "films.bundle"]) == 0
    verifier, sitting = Verifier(Bundle.read(Path("films.bundle"))), sittings(shared)[0]
    room, front = load_photo(min(shared.glob("data/webcam/live/*/*/*.jpg"))), load_photo(sitting.front)
    place, pupils = (verifier.analyze(photo).face.frontal_pupils for photo in (room, front))
    reels = {"room": [room], "front": [standing_in(room, place, front, pupils)]}
    for side in Side:
        views = views_of(sitting.toward(side, 45), verifier)
        frames = morphed(*views, quick_course(3, _TURN_SECONDS, _FPS, 0), np.random.default_rng(0))
        reels[f"turn-{side}"] = [standing_in(room, place, frame, pupils) for frame in frames]
    np.savez(archive := io.BytesIO(), **reels)
    return archive.getvalue()
