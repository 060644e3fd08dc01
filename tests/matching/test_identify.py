import msgspec
import pytest

from benchmarks.identification import measure
from edge import BundleError, EnrolmentWarning, Outcome, Verifier, load_photo
from edge.bundle.reader import Bundle
from edge.matching.identification import most_people, threshold_among
from edge.matching.sample import Sample
from edge.vision.hints import Hint
from trainer.data.read import read_data


@pytest.fixture(scope="module")
def face(recommended, photo):
    analyze = Verifier.load(recommended).analyze
    return lambda person, number: analyze(photo(person, number))


@pytest.fixture
def home(recommended, face):
    verifier = Verifier.load(recommended)
    for name, person in {"ada": 5, "bo": 12, "cy": 21}.items():
        verifier.enroll(name, [face(person, 1)])
    return verifier


def test_the_enrolled_are_named_and_a_stranger_is_not(home, face):
    assert [home.identify([face(person, 2)]).person for person in (5, 12, 21)] == ["ada", "bo", "cy"]
    stranger = home.identify(face(30, number) for number in (1, 2, 3))
    assert (stranger.outcome, stranger.person) == (Outcome.REJECT, None)


def test_it_asks_again_as_usual(home, face):
    nobody = Sample.faceless(Hint.TOO_DARK)
    first = home.identify([nobody])
    assert (first.outcome, first.hint, first.person) == (Outcome.RECAPTURE, Hint.TOO_DARK, None)
    second = home.identify([nobody, face(5, 2)])
    assert (second.person, second.captures) == ("ada", 2)
    assert home.identify([nobody] * 3 + [face(5, 2)]).outcome == Outcome.REJECT


@pytest.mark.parametrize("known_twins", [True, False])
def test_it_never_picks_between_two_close_candidates(home, face, known_twins):
    home.t_r = 0
    with pytest.warns(EnrolmentWarning):
        home.enroll("ava", [face(5, 3)])
    if not known_twins:
        home._gallery._same_face["ava"] = None
    answers = [home.identify([face(5, number)] * count) for number in (2, 4) for count in (1, 3)]
    assert [(each.outcome, each.person) for each in answers] == [(Outcome.RECAPTURE, None), (Outcome.REJECT, None)] * 2
    assert home.identify([face(12, 2)]).person == "bo"


def test_an_empty_door_and_a_door_of_one(recommended, face):
    verifier = Verifier.load(recommended)
    assert verifier.identify([face(5, 1)]).outcome == Outcome.REJECT
    verifier.enroll("ada", [face(5, 1)])
    assert [verifier.identify([face(person, 2)]).person for person in (5, 12)] == ["ada", None]


def test_a_score_that_names_somebody_among_few_names_nobody_among_many(recommended, face):
    bundle = Bundle.read(recommended)
    calibration = bundle.manifest.calibration
    thresholds = [threshold_among(calibration, people) for people in (1, 10, 100, 1000)]
    assert thresholds[0] == calibration.threshold and thresholds == sorted(set(thresholds))
    assert 30 <= most_people(calibration) < 100
    tiny_share = msgspec.structs.replace(calibration.far_bound, target=1e-30)
    strict = msgspec.structs.replace(calibration, far_bound=tiny_share)
    verifier = Verifier(Bundle(msgspec.structs.replace(bundle.manifest, calibration=strict), bundle.files))
    verifier.enroll("ada", [face(5, 1)])
    assert verifier.verify("ada", [face(5, 4)]).outcome == Outcome.ACCEPT
    assert verifier.identify([face(5, 4)]).outcome == Outcome.RECAPTURE


def test_a_paper_s_system_cannot_identify(facelatch, gmm_run, orl, tmp_path):
    facelatch("export", gmm_run, "--out", tmp_path / "gmm.bundle")
    verifier = Verifier.load(tmp_path / "gmm.bundle")
    with pytest.raises(BundleError, match="cannot identify"):
        verifier.identify([verifier.analyze(load_photo(orl / "s5/1.pgm"))])


@pytest.mark.filterwarnings("ignore::edge.EnrolmentWarning")
@pytest.mark.slow
def test_thirty_people_on_other_days(recommended, shared):
    counts = measure(Bundle.read(recommended), read_data(shared / "data/days").protocol().eval, people=30, doors=4)
    assert counts["named"] >= 0.85 * counts["captures"]
    assert counts["misnamed"] <= 0.001 * counts["attempts"]
