"""The passive check in the kiosk's loop, on real webcam takes of people and of prints of them."""

import pytest

from edge import Site, load_photo
from edge.bundle.reader import Bundle
from edge.config import Config
from edge.door.liveness import checks_for
from edge.door.machine import Phase
from edge.door.visit import PICTURE
from edge.errors import DataError
from edge.site.changes import Changes
from edge.store.audit import Entry
from edge.toml import read_settings
from edge.vision.hints import Hint

HANDS_FREE = {"attempts": {"liveness": "passive"}}


@pytest.fixture
def take(shared):
    return lambda name: [load_photo(path) for path in sorted((shared / "data/webcam" / name).iterdir())]


@pytest.fixture
def office(tmp_path, facelatch, shared, take):
    state = tmp_path / "state"
    assert facelatch("setup", "--models", shared / "models", "--state", state).status == 0
    with Site.open(state) as site:
        site.enroll("ada", take("live/0001/day01-0000")[:1], badge="1001")
        yield site


def phases(door):
    return {getattr(notice, "phase", None) for notice in door.notices}


def test_hands_free_entry_opens_for_the_person_and_never_for_her_print(start, take, shared):
    door = start(attempts={"liveness": "passive", "lockout_attempts": 100})
    assert door.visit("1001", *take("live/0001/day02-0000")) == Phase.OPEN and Phase.TURNING not in phases(door)
    for each in sorted((shared / "data/webcam/prints/0001").iterdir()):
        assert door.visit("1001", *take(each)) == Phase.DENIED
    assert PICTURE in {notice.detail for notice in door.notices if isinstance(notice, Entry)}


def test_with_liveness_off_the_same_print_opens(start, take):
    assert start(attempts={"liveness": False}).visit("1001", *take("prints/0001/day01-0000")) == Phase.OPEN


def test_by_default_a_live_face_is_also_asked_to_turn_and_a_print_is_not(start, take):
    door = start(attempts={"liveness": True})
    assert door.visit("1001", *take("prints/0001/day01-0000")) == Phase.DENIED and Phase.TURNING not in phases(door)
    assert door.visit("1001", *take("live/0001/day02-0000")) == Phase.DENIED and Phase.TURNING in phases(door)


def test_for_somebody_who_cannot_turn_the_passive_check_decides(start, office, take):
    office.roster.update("ada", Changes(head_turn=False))
    door = start(attempts={"liveness": True})
    assert door.visit("1001", *take("live/0001/day02-0000")) == Phase.OPEN
    assert door.visit("1001", *take("prints/0001/day01-0000")) == Phase.DENIED


def test_an_unsure_check_asks_again_with_the_cause_and_then_refuses(start, take, monkeypatch):
    monkeypatch.setattr("edge.matching.passive.PassiveCheck.probability", lambda *_: 0.01)
    door = start(**HANDS_FREE)
    assert door.visit("1001", *take("live/0001/day02-0000")) == Phase.DENIED
    assert Hint.NOT_LIVE in {notice.hint for notice in door.notices if getattr(notice, "phase", None) == Phase.ADVISING}


def test_hands_free_entry_without_the_models_is_out_of_service(start, office, take, facelatch, tmp_path):
    (config := tmp_path / "kiosk.toml").write_text('[attempts]\nliveness = "passive"')
    assert "lacks" not in facelatch("doctor", "--state", office.folder.path, "--config", config).out
    assert facelatch("bundle", "rollback", "--state", office.folder.path).status == 0
    door = start(**HANDS_FREE)
    assert door.visit("1001", *take("live/0001/day02-0000")) == Phase.OUT_OF_SERVICE and not door.history
    assert "needs the passive check" in facelatch("doctor", "--state", office.folder.path, "--config", config).out


@pytest.mark.parametrize("can_turn", [True, False])
@pytest.mark.parametrize("setting", [True, "passive", "turn"])
def test_nobody_goes_unchecked_while_liveness_is_on(recommended, setting, can_turn):
    assert checks_for(setting, Bundle.read(), can_turn=can_turn) == (False, True)
    assert any(checks_for(setting, Bundle.read(recommended), can_turn=can_turn))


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
