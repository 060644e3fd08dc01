from datetime import date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge import FacelatchError, Outcome, UnknownPersonError, Verifier, load_photo
from edge.matching.acquaintance import MOST_KEPT, Acquaintance, Sighting

DAY, THRESHOLD = date(2030, 1, 1), 3.7
VISITS = st.lists(st.tuples(st.integers(1, 400), st.floats(4, 9), st.floats(1, 9)), min_size=1, max_size=30)


def after(visits):
    """Each is the days since the last one, the score, and the score against the enrolment."""
    known, day = None, DAY
    for days, score, anchor_score in visits:
        known = Acquaintance.after(known, Sighting(day := day + timedelta(days), score, anchor_score, b""))
    return known


@given(VISITS, st.integers(-1000, 5000))
def test_what_is_learnt_is_bounded_and_never_lowers_the_threshold(visits, days):
    known = after(visits)
    today = known.last_day + timedelta(days)
    assert len(known.kept) <= MOST_KEPT and len(known.recent) <= 9
    assert THRESHOLD <= known.own_threshold(THRESHOLD, today) <= THRESHOLD + 2.05
    assert known.own_threshold(THRESHOLD, today + timedelta(1)) <= known.own_threshold(THRESHOLD, today)
    assert all(0 <= lift <= 2.5 for lift in known.lifts(THRESHOLD, today))
    assert max(each.anchor_score for each in known.kept) == max(anchor_score for *_, anchor_score in visits)


def test_a_regulars_threshold_rises_and_eases_when_they_stay_away():
    known = after([(1, 7, 7)] * 3)
    thresholds = [known.own_threshold(THRESHOLD, known.last_day + timedelta(days)) for days in (0, 14, 52, 90)]
    assert thresholds == pytest.approx([5.75, 5.75, 4.725, 3.7])
    assert after([(1, 7, 7)] * 2).own_threshold(THRESHOLD, DAY) == THRESHOLD


def test_fifty_days_of_lower_scores_hardly_lower_it():
    known = after([(1, 7.5, 7.5)] * 3 + [(1, 5.8, 4.6)] * 50)
    assert known.own_threshold(THRESHOLD, known.last_day) > 5.7


def test_a_capture_that_scraped_through_lifts_nobody():
    assert after([(1, 4.2, 4.2)]).lifts(THRESHOLD, DAY + timedelta(1)) == pytest.approx([0])


@pytest.fixture(scope="module")
def regular(recommended, shared):
    verifier = Verifier.load(recommended)
    folders = sorted((shared / "data/regulars").iterdir())[:2]
    return verifier, *([verifier.analyze(load_photo(path)) for path in sorted(each.iterdir())] for each in folders)


def test_only_one_accepted_capture_a_day_is_kept_until_a_new_enrolment(regular):
    verifier, ada, stranger = regular
    verifier.enroll("ada", ada[:1])
    visits = [(stranger[:1], DAY), ([], DAY), (ada[1:2], DAY), (ada[2:3], datetime(2030, 1, 1, 18))]
    visits += [(ada[2:3], DAY - timedelta(1)), (ada[2:3], DAY + timedelta(1)), (ada[3:4], DAY + timedelta(2))]
    assert [verifier.learn("ada", *each) for each in visits] == [False, False, True, False, False, True, True]
    assert verifier.own_threshold("ada") > verifier.threshold + 1
    verifier.enroll("ada", ada[:1])
    assert verifier.acquaintance("ada") is None and verifier.own_threshold("ada") == verifier.threshold
    with pytest.raises(UnknownPersonError):
        verifier.learn("bo", ada, DAY)
    with pytest.raises(FacelatchError, match="date"):
        verifier.learn("ada", ada, "2030-01-01")


def test_a_much_lower_score_is_unsure_by_claim_and_by_name_until_a_long_absence(regular, monkeypatch):
    verifier, ada, _ = regular
    verifier.enroll("ada", ada[:1])
    lowest = min(ada, key=lambda each: verifier.verify("ada", [each]).score)
    monkeypatch.setattr("edge.matching.acquaintance._MOST_RAISE", 9)
    monkeypatch.setattr("edge.matching.acquaintance._STRICTNESS", 0.95)
    for days in range(3):
        verifier.learn("ada", ada[:1], DAY + timedelta(days))
    unsure, last = verifier.verify("ada", [lowest]), verifier.verify("ada", [lowest] * 3)
    assert (unsure.outcome, unsure.reliability, last.outcome) == (Outcome.RECAPTURE, 0.5, Outcome.REJECT)
    assert verifier.identify([lowest]).person is None and verifier.identify(ada[:1]).person == "ada"
    verifier.learn("ada", [], DAY + timedelta(100))
    assert verifier.verify("ada", [lowest]).outcome == Outcome.ACCEPT
