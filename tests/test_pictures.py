"""Pictures of faces: real prints before the passive check, and simulated stills and turns before the kiosk."""

import numpy as np
import pytest

from benchmarks.pictures import at_the_kiosk, passive_attempts, passive_verdicts, without_passive_check
from edge import Verifier, load_photo
from edge.bundle.reader import Bundle


@pytest.fixture(scope="module")
def door(recommended):
    return Verifier.load(recommended)


@pytest.fixture(scope="module")
def attempts(shared):
    return passive_attempts(shared / "data/webcam", shared / "data/door", "eval")


def test_no_print_passes(door, attempts):
    verdicts = passive_verdicts(door, attempts["prints, whole takes"] + attempts["prints, one to three frames"])
    assert verdicts[True] == 0 and verdicts[False] > 0.9 * verdicts.total()


@pytest.mark.parametrize(
    ("kind", "least"), [("live, three frames", 0.98), ("door set, degraded", 0.9), ("door set, adverse", 0.9)]
)
def test_live_faces_pass_and_a_poor_one_is_not_called_a_picture(door, attempts, kind, least):
    verdicts = passive_verdicts(door, attempts[kind][:150])
    assert verdicts[True] >= least * verdicts.total() and verdicts[False] == 0


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_photo_on_its_side_is_checked_upright(door, shared, quarters):
    frame = load_photo(shared / "data/reported/enrol.jpg")
    upright, turned = (door.analyze(each).surroundings.astype(int) for each in (frame, np.rot90(frame, quarters)))
    assert abs(upright - turned).mean() < 3


def test_without_a_face_it_cannot_tell(door):
    assert door.is_live([]) is door.is_live([door.analyze(np.zeros((99, 99, 3), np.uint8))]) is None


@pytest.mark.slow
def test_stills_in_a_row_and_another_face_do_not_open_the_door_and_a_turn_does(shared, recommended):
    """Another processor's rounding moves a few visits either way."""
    opened = at_the_kiosk(without_passive_check(Bundle.read(recommended)), shared / "data/door", "eval", every=7)
    attacks, of = np.sum([each for kind, each in opened.items() if "turns" not in kind], axis=0)
    assert attacks <= 1 and of > 240
    turns, of = np.sum([each for kind, each in opened.items() if "turns" in kind], axis=0)
    assert turns >= 0.85 * of > 0
