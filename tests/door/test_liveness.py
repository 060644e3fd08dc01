"""The checks against pictures in the kiosk's loop, on real takes of people, of prints and of screens."""

import io
import json
import time
import zipfile
from contextlib import ExitStack

import cv2
import msgspec
import numpy as np
import pytest

from benchmarks.filmed_door import filmed_door
from benchmarks.simulated_turns import morphed, quick_course
from benchmarks.turns import series_of, views_of
from edge import Site, load_photo
from edge.access.credentials import BadgeRead, Choice, Pin
from edge.bundle.reader import Bundle
from edge.config import Config
from edge.devices.backlog import Backlog
from edge.devices.feeds import Frame
from edge.door.asked_turn import PICTURE
from edge.door.liveness import Turn, turn_for
from edge.door.machine import Phase, State, Step
from edge.errors import DataError
from edge.matching.live_faces import ENOUGH_VISITS
from edge.matching.turn_course import Side
from edge.site.changes import Changes
from edge.site.data_request import export_person
from edge.site.invitations import invite
from edge.store.audit import DAY
from edge.store.learnt import Lesson
from edge.store.log_filter import Filter
from edge.toml import read_settings
from edge.vision.backdrop import Surround
from edge.web.kiosk.prompts import read_language, view_of

ADA, BO = BadgeRead("1001"), BadgeRead("1002")


@pytest.fixture(scope="module")
def take(shared):
    return lambda name: [load_photo(path) for path in sorted((shared / "data/webcam" / name).iterdir())]


@pytest.fixture(scope="module")
def ada(take):
    return take("live/0001/day02-0000")


@pytest.fixture(scope="module")
def room(take):
    """With somebody else in it."""
    return take("live/0005/day02-0000")[0]


@pytest.fixture(scope="module")
def bundle(recommended):
    return Bundle.read(recommended)


@pytest.fixture
def office(tmp_path, bundle, take):
    with Site(tmp_path / "state", Config(), bundle, create=True) as site:
        site.enroll("ada", take("live/0001/day01-0000")[:1], badge="1001")
        yield site


@pytest.fixture
def door(office, bundle, room):
    """Starts the door, after stopping the one before."""
    with ExitStack() as stack:

        def restart(liveness, view=room, bundle=bundle, **settings):
            stack.close()
            attempts = {"liveness": liveness, "lockout_attempts": 100, "turn_seconds": 2}
            config = msgspec.convert({"attempts": attempts} | settings, Config)
            door = stack.enter_context(filmed_door(office.folder.path, config, bundle, view, fps=10))
            door.states = []
            door.kiosk.listeners.append(lambda notice: isinstance(notice, State) and door.states.append(notice))
            return door

        yield restart


@pytest.fixture
def knowing_ada(office, ada):
    verifier = office.models.verifier()
    for frame in ada[-ENOUGH_VISITS:]:
        office.camera.note_live(verifier, office.roster.need("ada").id, [verifier.analyze(frame)])


@pytest.fixture(scope="module")
def series(shared):
    return series_of(shared / "data/turns", "eval")[-1]


def visit(door, *arguments, then=None):
    """How it ended, whether a turn was asked for, and the log's detail."""
    door.states.clear()
    view = door.feed.latest.pixels
    end = door.visit(*arguments)
    door.come_to_rest(view if then is None else then)
    (last,) = door.kiosk.connection.site.store.log.read(Filter(kind="attempt"), limit=1)
    return end, any(each.phase == Phase.TURNING for each in door.states), last.entry.detail


def test_hands_free_entry_asks_for_a_turn_until_the_camera_is_known(door, ada, request):
    hands_free = door("passive")
    assert visit(hands_free, ADA, ada[:5]) == (Phase.DENIED, True, "no head turn")
    assert hands_free.kiosk.status.learning == (True, True, 0, False)
    request.getfixturevalue("knowing_ada")
    assert visit(hands_free, ADA, ada[:5]) == (Phase.OPEN, False, None)
    assert hands_free.kiosk.status.learning.hands_free


def test_visits_with_a_turn_make_the_camera_known_across_a_restart(door, office, series):
    office.enroll("bo", series.front, badge="1002")
    views = views_of(series.toward(Side.LEFT, 45), office.models.verifier())
    film, front = list(morphed(*views, quick_course(3, 0.6, 10, 0), np.random.default_rng(0))), views.photos[0]
    first = door("passive", front)
    assert {visit(first, BO, [front], film) for _ in range(ENOUGH_VISITS)} == {(Phase.OPEN, True, None)}
    assert visit(door("passive", front), BO, [front]) == (Phase.OPEN, False, None)


def test_a_head_that_went_too_fast_is_told_to_look_back_and_the_bar_fills(door, office, series):
    office.enroll("bo", series.front, badge="1002")
    views = views_of(series.toward(Side.RIGHT, 45), office.models.verifier())
    course = np.concatenate([[0, 0, 0, 3, 3, 3], 3 - quick_course(3, 0.6, 10, 0)])
    default = door(True, views.photos[0])
    end = visit(default, BO, views.photos[:1], list(morphed(*views, course, np.random.default_rng(0))), Side.RIGHT)
    shown = [view_of(each, None, read_language("en")) for each in default.states if each.phase == Phase.TURNING]
    assert end == (Phase.OPEN, True, None)
    assert (shown[0].key, shown[0].reach) == ("turn-right", 0) and ("far-enough", 1) in [
        (v.key, v.reach) for v in shown
    ]


def test_no_print_opens_a_known_door(door, knowing_ada, take, shared):
    hands_free = door("passive")
    ends = {visit(hands_free, ADA, take(each)) for each in sorted((shared / "data/webcam/prints/0001").iterdir())}
    assert (Phase.DENIED, False, PICTURE) in ends and {end[:2] for end in ends} == {(Phase.DENIED, False)}


def test_with_liveness_off_the_same_print_opens(door, take):
    assert visit(door(False), ADA, take("prints/0001/day01-0000"))[0] == Phase.OPEN


@pytest.mark.parametrize("liveness", [True, "passive", "turn"])
def test_a_phone_that_was_held_up_for_a_minute_opens_nothing(door, office, knowing_ada, shared, liveness):
    office.enroll("bo", shared / "data/screens/008/live.jpg", badge="1002")
    phone, any_door = load_photo(shared / "data/screens/008/phone.jpg"), door(liveness)
    any_door.idle(phone, 60)
    assert not any_door.kiosk.status.learning.doorway_in_view
    assert visit(any_door, BO, [phone]) == (Phase.DENIED, False, Surround.HIDDEN)
    assert [each.hint for each in any_door.states if each.phase == Phase.ADVISING] == ["no doorway"] * 2


def test_the_doorway_outlives_a_restart_and_not_another_camera_or_forgetting(door, room, ada, cli):
    elsewhere, learnt = np.random.default_rng(0).integers(0, 255, (30, 40, 3), np.uint8), door(True)
    learnt.idle(cv2.rectangle(room.copy(), (200, 0), (440, 480), 0, -1), 70)  # with nobody in it
    assert not door(True, elsewhere).kiosk.status.learning.doorway_in_view
    assert door(True, elsewhere, camera={"source": 1}).kiosk.status.learning.doorway_in_view
    running = door(True, elsewhere)
    assert cli("door", "forget", "--camera").status == 0
    running.idle(elsewhere, 2)
    assert running.kiosk.status.learning.doorway_in_view


def test_live_faces_go_with_another_camera_a_new_view_and_their_person(door, office, knowing_ada, room, request):
    assert door(True, camera={"size": [800, 600]}).kiosk.status.learning.live_visits == 0
    running = door(True)
    assert running.kiosk.status.learning.live_visits == ENOUGH_VISITS
    running.idle(np.random.default_rng(0).integers(0, 255, (30, 40, 3), np.uint8), 130)
    assert running.kiosk.status.learning[1:] == (True, 0, False)
    assert office.store.log.read(Filter(outcome="new view learnt"))


def test_nothing_that_was_learnt_is_in_a_backup_or_outlasts_erasure(office, knowing_ada, cli, facelatch, tmp_path):
    count = "SELECT count(*) FROM learnt"
    assert office.store.db.value(count) == 1 and cli("people", "backup", tmp_path / "backup").status == 0
    facelatch("people", "restore", tmp_path / "backup", "--key", office.folder.key, "--state", tmp_path / "other")
    with Site(tmp_path / "other", Config()) as restored:
        assert restored.people() and restored.store.db.value(count) == 0
    office.erase("ada")
    assert office.store.db.value(count) == 0


@pytest.fixture
def regular(door, knowing_ada, ada, office):
    """A hands-free door at which ada has come twice a day for three days."""
    running = door("passive")
    for days, frame in enumerate(ada[:6]):
        running.kiosk.connection.wall = lambda days=days: time.time() - (3 - days // 2) * DAY
        office.store.db.set("latest time", 0)
        assert visit(running, ADA, [frame])[0] == Phase.OPEN
    return running


def test_the_door_keeps_one_capture_a_day_sealed_and_in_the_persons_data(regular, office, tmp_path):
    known = office.models.acquaintance(office.roster.need("ada").id)
    assert len(known.kept) == 3 and known.usual_score > 5
    assert known.kept[0].template[:64] not in office.folder.database.read_bytes()
    with zipfile.ZipFile(io.BytesIO(export_person(office, "ada"))) as data:
        learnt = json.loads(data.read("learnt.json"))
    assert len(learnt["visits"]["kept"]) == 3 and len(learnt["at_the_camera"]) == 9


@pytest.mark.parametrize(
    "way", ["door forget", "forget-visits", "a new enrolment", "new models", "the setting", "erase"]
)
def test_what_was_learnt_of_a_person_goes(regular, door, office, cli, ada, recommended, way):
    match way:
        case "door forget":
            assert "camera" not in cli("door", "forget", "--people").out
        case "forget-visits":
            cli("people", "forget-visits", "ada")
        case "a new enrolment":
            office.enroll("ada", ada[0])
        case "new models":
            office.installer.install_built(recommended.read_bytes(), force=True)
        case "the setting":
            assert (
                visit(door("passive", attempts={"liveness": "passive", "learning": False}), ADA, ada)[0] == Phase.OPEN
            )
        case "erase":
            office.erase("ada")
    assert not office.store.learnt.has_any(Lesson.ACQUAINTANCE)


def test_nothing_is_learnt_from_a_visit_that_was_not_checked(door, office, ada):
    assert visit(door(False), ADA, ada)[0] == Phase.OPEN and office.verify("ada", ada[0]).outcome == "accept"
    assert office.store.db.value("SELECT count(*) FROM learnt WHERE person NOT NULL") == 0


def test_a_camera_that_moves_has_no_doorway(door, office, shared):
    office.enroll("bo", shared / "data/screens/008/live.jpg", badge="1002")
    live = load_photo(shared / "data/screens/008/live.jpg")
    assert visit(door(True, camera={"fixed": False}), BO, [live]) == (Phase.DENIED, True, "no head turn")


def test_somebody_who_cannot_turn_has_their_pin_from_the_first_day_and_later_their_face(door, office, ada, request):
    office.roster.update("ada", Changes(head_turn=False))
    office.roster.set_pin("ada", "246810", keep_face=True)
    default = door(True)
    default.feed.show(ada[:5])
    default.kiosk.inbox.put(ADA)
    for _ in range(20):
        default.step()
    assert {each.phase for each in default.states} == {Phase.PIN}
    default.kiosk.inbox.put(Pin("246810"))
    assert default.until(Phase.OPEN, Phase.DENIED) == Phase.OPEN
    default.come_to_rest(ada[0])
    assert default.kiosk.status.learning.live_visits == 0
    request.getfixturevalue("knowing_ada")
    assert visit(default, ADA, ada[:5]) == (Phase.OPEN, False, None)


def test_marking_somebody_as_unable_to_turn_says_that_they_need_a_pin(cli):
    assert "needs their PIN" in cli("people", "set", "ada", "--no-head-turn").out


def test_hands_free_entry_without_the_models_is_out_of_service(door, ada, cli, tmp_path):
    (config := tmp_path / "kiosk.toml").write_text('[attempts]\nliveness = "passive"')
    assert door("passive", bundle=None).visit(ADA, ada) == Phase.OUT_OF_SERVICE
    assert "needs the passive check" in cli("doctor", "--config", config).out


@pytest.mark.parametrize("can_turn", [True, False])
@pytest.mark.parametrize("setting", [True, "passive", "turn"])
def test_nobody_goes_unchecked_while_liveness_is_on(bundle, setting, can_turn):
    assert turn_for(setting, Bundle.read(), can_turn=can_turn) == Turn.ALWAYS
    assert turn_for(setting, bundle, can_turn=can_turn) != Turn.NEVER


def test_a_backlog_gives_its_frames_in_order_and_is_bounded():
    backlog, large = Backlog(), np.zeros((1080, 1920, 3), np.uint8)
    for index in range(300):
        backlog.add(Frame(large, index / 30))
    times = [frame.time for frame in iter(lambda: backlog.take(0), None)]
    assert times == pytest.approx(np.arange(280, 300, 2) / 30)


@pytest.mark.parametrize(
    ("typed", "meant"), [("true", True), ('"False"', False), ('"Passive"', "passive"), ('"TURN"', "turn")]
)
def test_the_setting_as_people_type_it(tmp_path, typed, meant):
    (path := tmp_path / "kiosk.toml").write_text(f"[attempts]\nliveness = {typed}")
    assert read_settings(path, Config).attempts.liveness == meant


def test_a_misspelt_setting_is_refused(tmp_path):
    (path := tmp_path / "kiosk.toml").write_text('[attempts]\nliveness = "pasive"')
    with pytest.raises(DataError, match="liveness"):
        read_settings(path, Config)


@pytest.mark.parametrize("shown", ["a still", "a screen", "a person who cannot turn"])
def test_no_picture_enrols_itself_and_a_face_that_is_unsure_waits(door, office, series, shared, room, shown):
    bo = office.roster.add("bo", Changes(badges=["1002"], head_turn=shown != "a person who cannot turn"))
    (code,), view = invite(office, [bo.id]), room if shown == "a screen" else series.front
    default = door(True, view if shown == "a screen" else load_photo(view))
    if shown == "a screen":
        default.feed.show([load_photo(sorted(shared.glob("data/screens/*/tablet.jpg"))[1])])
    for given in (BO, Pin(code.digits), Choice(agrees=True)):
        default.kiosk.inbox.put(given)
        default.step()
        while default.kiosk.state.guided.step == Step.CHECKING:
            default.kiosk.step(0.01)
    while default.kiosk.state.guided.step in (Step.PHOTOS, Step.TURN, Step.CHECKING):
        default.kiosk.step(0.01) if default.kiosk.state.guided.step == Step.CHECKING else default.step()
    bo = office.roster.need("bo")
    assert not bo.has_face and (bo.review == "waiting") == (shown == "a person who cannot turn")
