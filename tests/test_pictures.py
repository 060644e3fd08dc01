"""The figures of docs/accuracy.md for pictures of faces and for the head turn, on parts of the eval groups."""

import numpy as np
import pytest

from benchmarks import kiosk_films, pictures, turns
from edge import FacelatchError, Verifier, load_photo
from edge.bundle.reader import Bundle


@pytest.fixture(scope="module")
def bundle(recommended):
    return Bundle.read(recommended)


@pytest.fixture(scope="module")
def recordings(bundle, shared):
    return pictures.Recordings(Verifier(bundle), shared / "data", "eval", every=5)


def test_at_an_unknown_camera_no_picture_is_live_and_no_person_is_a_picture(recordings):
    found = pictures.knowing_nothing(recordings)
    assert found.share("pictures") == found.share("live faces that are called pictures") == 0
    assert found.share("prints with their edges") > 0.9


def test_other_peoples_live_faces_tell_a_person_from_their_pictures(recordings):
    found = pictures.knowing_live_faces(recordings)
    assert found.share("pictures") <= 0.04 and found.share("people") >= 0.85


@pytest.mark.parametrize("dragging", ["one person, a hundred times", "five people, once each"])
def test_pictures_that_got_in_do_not_lower_the_bound(recordings, dragging):
    camera, screens = recordings.verifier.camera(), recordings.screens
    shown = [sample for (_, kind), sample in screens.items() if kind != "live"]
    for (person, kind), sample in screens.items():
        if kind == "live" and person not in recordings.people:
            camera.note_live([sample])
    passed_before = sum(camera.is_live([each]) is True for each in shown)
    intruders = recordings.people[:1] * 100 if dragging.startswith("one") else recordings.people[:5]
    for person in intruders:
        camera.note_live([screens[person, "phone"]])
    assert sum(camera.is_live([each]) is True for each in shown) <= passed_before + 1


def test_a_known_doorway_stops_pictures_without_any_model(bundle, shared):
    plain = pictures.Recordings(Verifier(pictures.without_passive_check(bundle)), shared / "data", "eval", every=5)
    plain.people = plain.people[:4]
    found = pictures.knowing_the_doorway(plain)
    assert found.share("pictures") <= 0.01 and found.share("people") >= 0.95
    assert found.share("composited screens") <= 0.04


def test_no_print_passes_at_a_known_doorway(recordings):
    assert pictures.prints_at_a_known_doorway(recordings).share("prints that are live, in the room of a live") == 0


def test_a_picture_that_is_held_up_for_a_minute_does_not_become_the_doorway(recordings):
    room, *later = next(iter(recordings.takes("live").values()))
    camera, person = recordings.having_watched([room]), recordings.people[0]
    for _ in range(60):
        camera.watch(recordings.photo(person, "phone"), seconds=1)
    assert camera.is_live([recordings.screens[person, "phone"]]) is False
    assert camera.is_live(recordings.runs(later)[0]) is True


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_photo_on_its_side_is_checked_upright(recordings, shared, quarters):
    frame, analyze = load_photo(shared / "data/reported/enrol.jpg"), recordings.verifier.analyze
    upright, turned = (analyze(each).surroundings.astype(int) for each in (frame, np.rot90(frame, quarters)))
    assert abs(upright - turned).mean() < 3


def test_without_a_face_it_cannot_tell(recordings):
    blank = recordings.verifier.analyze(np.zeros((99, 99, 3), np.uint8))
    camera = recordings.having_watched([recordings.photo(recordings.people[0], "live")])
    camera.note_live([blank])
    assert camera.is_live([]) is camera.is_live([blank]) is recordings.verifier.is_live([blank]) is None


@pytest.mark.parametrize("rate", [0, -1, float("nan"), float("inf")])
def test_an_impossible_rate_of_frames_is_refused(recordings, rate):
    with pytest.raises(FacelatchError, match="frames a second"):
        recordings.verifier.head_turn([], fps=rate)
    with pytest.raises(FacelatchError, match="seconds"):
        recordings.verifier.camera().watch(np.zeros((9, 9, 3), np.uint8), rate)


def test_real_turns_pass_however_far_and_quick_and_stills_in_a_row_do_not(bundle, shared):
    found = turns.on_real_turns(bundle, shared / "data", "eval", nods=(0,))
    assert found.share("turns to") >= 0.95 and found.share("quick") >= 0.9 and found.share("stills") <= 0.011


@pytest.mark.slow
def test_a_turn_of_the_door_set_passes_and_a_print_does_not(bundle, shared):
    found = turns.on_the_door_set(bundle, shared / "data", "eval", every=4)
    assert found.share("turns") >= 0.93 and found.share("prints") <= 0.012
    assert found.share("the wrong side") == found.share("changes of face") == 0


@pytest.mark.slow
def test_quick_turns_open_the_door_however_slow_its_processor(bundle, shared):
    found = kiosk_films.on_real_turns(bundle, shared / "data", "eval", repeats=1)
    assert found.share("quick") >= 0.9


@pytest.mark.slow
@pytest.mark.parametrize("passive", [True, False])
def test_people_open_a_door_that_knows_its_room_and_pictures_and_films_do_not(bundle, shared, passive):
    bundle = bundle if passive else pictures.without_passive_check(bundle)
    found = kiosk_films.in_webcams_room(bundle, shared / "data", "eval", every=4)
    assert found.share("live") >= 0.95 and found.share("pictures") == 0


@pytest.mark.slow
def test_stills_in_a_row_and_another_face_do_not_open_the_default_door_and_a_turn_does(bundle, shared):
    found = kiosk_films.on_the_door_set(bundle, shared / "data", "eval", every=9)
    assert found.share("stills", "another face") <= 0.006 and found.share("turns") >= 0.9
