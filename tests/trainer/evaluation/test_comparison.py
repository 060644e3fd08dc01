import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace as changed
from scipy.stats import binomtest

from edge.bundle.reader import STARTER, Bundle
from edge.errors import DataError
from edge.matching.decision_model import DecisionModel
from export.archive import write_bundle
from trainer.calibration.claims import Claims
from trainer.calibration.group_scores import score_groups
from trainer.data.read import read_data
from trainer.evaluation.bundle_errors import Rate
from trainer.evaluation.comparison import Contender, Difference, Label, Verdict, compare, overall
from trainer.evaluation.experiments import System, measure_hter
from trainer.evaluation.unseen import unseen_by
from trainer.metrics import Resampler


def everyone_claims_everyone(people, attempts):
    visitor, claimed, _ = np.indices((people, people, attempts)).reshape(3, -1)
    return Resampler.of(visitor, claimed), visitor == claimed


def starter_with(**fields):
    starter = Bundle.read()
    return Bundle(changed(starter.manifest, **fields), starter.files)


@pytest.mark.parametrize("attempts", [1, 30])
def test_no_errors_or_all_errors_get_the_interval_of_the_people_not_of_the_trials(attempts):
    people, genuine = everyone_claims_everyone(15, attempts)
    never = np.zeros(len(genuine), bool)
    for among, units in ((genuine, 15), (~genuine, 105)):
        reach = binomtest(0, units).proportion_ci().high
        assert Rate.measure(people, never, among).by_people == pytest.approx((0, reach), rel=0.01)
        assert Rate.measure(people, ~never, among).by_people == pytest.approx((1 - reach, 1), rel=0.01)
    assert Rate.measure(people, never, never).by_people == (0, 1)


def test_a_system_without_errors_gets_a_wide_interval_for_its_hter():
    people, genuine = everyone_claims_everyone(15, 4)
    claims = Claims(None, None, people.claimed, people.visitor, people.claimed)
    assert measure_hter(System(claims, genuine.astype(float)), 0.5).by_people == pytest.approx((0, 0.126), abs=0.002)


@given(st.integers(2, 20), st.integers(1, 6), st.floats(0, 1), st.integers(0, 99))
def test_an_interval_holds_its_rate_and_an_error_never_lowers_its_top(count, attempts, chance, seed):
    people, genuine = everyone_claims_everyone(count, attempts)
    errs = np.random.default_rng(seed).random(len(genuine)) < chance
    for among in (genuine, ~genuine):
        rate = Rate.measure(people, errs, among)
        low, high = rate.by_people
        assert 0 <= low <= rate.rate <= high <= 1 and low < high
        assert high >= Rate.measure(people, np.zeros_like(errs), among).by_people[1]


def test_the_interval_covers_a_rate_that_comes_from_a_few_unlucky_people():
    rng, person = np.random.default_rng(0), np.repeat(np.arange(15), 10)
    people = Resampler.of(person, person)
    groups = [rng.random(150) < np.where(rng.random(15) < 0.1, 0.8, 0)[person] for _ in range(100)]
    intervals = [people.rate_interval(errs, person >= 0) for errs in groups]
    assert sum(low <= 0.08 <= high for low, high in intervals) >= 95


@pytest.mark.parametrize(
    ("worse_off", "verdict"), [(0, "no difference shown"), (3, "no difference shown"), (9, "worse")]
)
def test_a_difference_takes_more_than_a_few_people(worse_off, verdict):
    person, attempt = np.indices((54, 26)).reshape(2, -1)
    people, old = Resampler.of(person, person), (person > 25) & (attempt < person - 25)
    new = old | ((person < worse_off) & (attempt < 4))
    found, reverse = (Difference.measure(people, *pair, person >= 0) for pair in ((new, old), (old, new)))
    assert found.verdict == verdict and found.by_people[0] < found.difference < found.by_people[1]
    assert reverse.by_people == pytest.approx((-found.by_people[1], -found.by_people[0]))


def test_errors_decide_the_verdict_before_recaptures():
    assert overall(Verdict.BETTER, Verdict.WORSE, Verdict.BETTER) == "mixed"
    assert overall(Verdict.NOT_SHOWN, Verdict.WORSE, Verdict.BETTER) == "worse"
    assert overall(Verdict.NOT_SHOWN, Verdict.NOT_SHOWN, Verdict.BETTER) == "better"


def test_evaluate_against_names_both_bundles_and_gives_a_verdict(facelatch, orl, tmp_path):
    calibration = Bundle.read().manifest.calibration
    shut = starter_with(calibration=changed(calibration, threshold=calibration.threshold + 1000))
    write_bundle(shut, tmp_path / "shut.bundle")
    result = facelatch("evaluate", orl, "--bundle", tmp_path / "shut.bundle", "--against", STARTER, "--out", tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (summary["bundle_file"], summary["bundle"]) == ("shut.bundle", shut.name)
    assert summary["against"]["verdict"] == "worse" and "verdict: worse" in result.out
    assert summary["against"]["differences"]["false_rejects"]["new"] == summary["errors"]["false_rejects"]
    for text in (result.out, (tmp_path / "report.html").read_text()):
        assert f"shut.bundle ({shut.name}) has more false rejects" in text
        assert f"starter.bundle ({Bundle.read().name})" in text and "0.000 to 0.000" not in text


def test_both_bundles_meet_the_same_sample_of_impostors_whoever_they_enrol(orl):
    bundle, trials = Bundle.read(), read_data(orl).protocol().eval
    decision_model = DecisionModel(bundle)
    (scored,) = score_groups(bundle, [trials], "eval", cohort=decision_model.calibration.cohort, most_impostors=60)
    scores = scored.scores.copy()
    scores[:, 0] = np.nan
    fussy = replace(scored, scores=scores, enrolled=np.arange(len(scored.enrolled)) > 0)
    comparison = compare(
        Contender(Label("fussy", ""), decision_model, fussy), Contender(Label("old", ""), decision_model, scored)
    )
    rejects, accepts = (comparison.differences[name] for name in ("false_rejects", "false_accepts"))
    assert rejects.new.count > rejects.old.count and accepts.new.of == accepts.old.of < 100
    assert "fussy cannot enrol 1 " in comparison.notes[0]


def test_old_bundles_that_know_only_their_folder_and_seed_are_measured_on_people_new_to_both(orl, tmp_path):
    data = shutil.copytree(orl, tmp_path / "site")
    (data / "faces.csv").unlink()
    held_out = [read_data(data, seed).protocol().eval.people for seed in range(40)]

    def measured(*trainings):
        starter = Bundle.read()
        files = {name: content for name, content in starter.files.items() if not name.endswith("-on.npz")}
        origins = (changed(starter.manifest.origin, data=(name,), seed=seed) for name, seed in trainings)
        found, notes = unseen_by([Bundle(changed(starter.manifest, origin=each), files) for each in origins], data)
        return found.protocol().eval.people, len(notes)

    overlaps = [len(held_out[0] & each) for each in held_out]
    some, too_few = overlaps.index(3), overlaps.index(1)
    assert measured(("elsewhere", 0)) == ({f"s{number}" for number in range(1, 41)}, 0)
    assert measured(("elsewhere", 0), ("site", some)) == (held_out[some], 1)
    assert measured(("site", 0), ("site", some)) == (held_out[0] & held_out[some], 1)
    with pytest.raises(DataError, match="39 of the 40 people"):
        measured(("site", 0), ("site", too_few))


def test_a_large_difference_shows_on_eight_people_and_a_small_one_says_how_many_it_takes():
    person, attempt = np.indices((8, 7)).reshape(2, -1)
    people = Resampler.of(person, person)
    new, old = (
        attempt < np.array([7, 7, 7, 7, 7, 6, 4, 7])[person],
        attempt < np.array([0, 0, 1, 7, 5, 2, 2, 7])[person],
    )
    assert Difference.measure(people, new, old, person >= 0).verdict == "worse"
    small = Difference.measure(people, old | ((person == 0) & (attempt < 2)), old, person >= 0)
    assert small.verdict == "no difference shown" and 40 < small.people_needed < 100


def test_equal_bundles_seldom_differ_by_chance():
    rng, person = np.random.default_rng(0), np.repeat(np.arange(10), 6)
    people = Resampler.of(person, person)
    pairs = ([rng.random(60) < rng.beta(0.5, 1, 10)[person] for _ in range(2)] for _ in range(200))
    assert sum(Difference.measure(people, *pair, person >= 0).verdict != "no difference shown" for pair in pairs) <= 16
