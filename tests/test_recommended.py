"""The recommended bundle on real photos, through Python, the command and the kiosk."""

import csv
import json
import shutil
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.accessories import strangers_in_one_item
from benchmarks.accuracy import score
from edge import EnrolmentError, Hint, Verifier, load_photo
from edge.bundle.reader import Bundle
from edge.matching.decision_model import DecisionModel
from edge.matching.policy import settle
from edge.vision.wear import Accessory
from trainer.data.model import Trials
from trainer.data.read import read_data


@pytest.fixture(scope="module", params=["recommended", "starter"])
def bundle(request):
    return Bundle.read(None if request.param == "starter" else request.getfixturevalue(request.param))


@pytest.fixture(scope="module")
def days(shared):
    return read_data(shared / "data/days").protocol().eval


def outcome_of(verifier, enrol, probe):
    try:
        verifier.enroll("ada", [verifier.analyze(load_photo(enrol))])
    except EnrolmentError:
        return "not enrolled"
    return verifier.verify("ada", [verifier.analyze(load_photo(probe))]).outcome


def test_each_reported_case_gets_what_it_is_owed(shared, bundle):
    folder, verifier = shared / "data/reported", Verifier(bundle)
    allowed = {
        "accept": {"accept"},
        "no reject": {"accept", "recapture"},
        "no accept": {"reject", "recapture", "not enrolled"},
    }
    if not bundle.manifest.embedding:  # the starter may be unsure, and never wrong
        allowed["accept"] = allowed["no reject"]
    for case in csv.DictReader((folder / "cases.csv").read_text().splitlines()):
        assert outcome_of(verifier, folder / case["enrol"], folder / case["probe"]) in allowed[case["owed"]], case


@pytest.mark.parametrize(
    ("item", "fault"),
    [("mask", Hint.FACE_COVERED), ("sunglasses", Hint.FACE_COVERED), ("glasses", None), ("cap", None)],
)
def test_masks_and_sunglasses_do_not_enrol_and_glasses_do(shared, bundle, item, fault):
    assert Verifier(bundle).analyze(load_photo(shared / f"data/reported/enrol-{item}.jpg")).enrolment_fault == fault


@pytest.mark.slow
def test_strangers_in_the_same_item_stay_out(shared, bundle):
    found = strangers_in_one_item(bundle, shared / "data/london", people=25, styles=2)
    assert all(each.strangers <= (0.002 if bundle.manifest.embedding else 0.01) for each in found.values())
    assert found[Accessory.GLASSES].enrolled >= 0.9 and found[Accessory.GLASSES].genuine >= 0.7


def test_a_person_alone_on_a_door_gets_in_on_another_day_and_a_stranger_does_not(
    facelatch, recommended, days, tmp_path
):
    owner = days.enrolments[0]
    own, other = (next(p.path for p in days.probes if (p.subject == owner.subject) == same) for same in (True, False))
    options = "--state", tmp_path / "state", "--bundle", recommended
    assert facelatch("enroll", "ada", owner.photos[0].path, *options).status == 0
    for probe, status in ((own, 0), (other, 1)):
        assert facelatch("verify", "ada", probe, *options).status == status
        (camera := tmp_path / f"camera{status}").mkdir()
        shutil.copy(probe, camera)
        visit = facelatch("run", "--source", camera, "--claim", "ada", *options)
        assert (visit.status, "unlocked" in visit.out) == (status, not status)


@pytest.mark.parametrize("warned", [False, True])
def test_a_colleague_who_looks_alike_does_not_pass_as_another(recommended, photo, warned):
    verifier = Verifier.load(recommended)
    ada, enrols, visits = (verifier.analyze(photo(*each)) for each in ((5, 1), (9, 1), (9, 2)))

    def like_ada(sample, share):
        """No set at hand holds siblings, so this moves a stranger's vector toward hers."""
        (own,), (hers,) = sample.observations, ada.observations
        values = (1 - share) * own.values + share * hers.values
        return replace(sample, observations=(own._replace(values=values / np.linalg.norm(values)),))

    verifier.enroll("ada", [ada])
    visit = [like_ada(visits, 0.4)] * 3
    assert verifier.verify("ada", visit).outcome == "accept"
    with pytest.warns(match="already enrolled") if warned else nullcontext():
        verifier.enroll("bo", [like_ada(enrols, 0.42 if warned else 0.2)])
    assert [verifier.verify(name, visit).outcome for name in ("ada", "bo")] == ["reject", "accept"]
    assert verifier.verify("ada", [verifier.analyze(photo(5, 2))]).outcome == "accept"


@pytest.mark.parametrize("door", [1, 4])
@pytest.mark.slow
def test_an_evaluation_decides_as_real_doors_do(bundle, days, door):
    people = days.enrolments[:8]
    probes = [p for each in people for p in [p for p in days.probes if p.subject == each.subject][:2]] + days.probes[
        -4:
    ]
    scored, decision_model = (
        replace(score(bundle, Trials(people, probes, [(p,) for p in probes])), door=door),
        DecisionModel(bundle),
    )
    claims = scored.attempts(decision_model.scoring)
    verdicts = claims.verdicts(decision_model)
    accepted, _ = settle(verdicts, decision_model.threshold, decision_model.calibration.t_r)
    analyze = Verifier(bundle).analyze
    samples = {p: analyze(load_photo(p.path)) for p in (*probes, *(each.photos[0] for each in people))}
    for start in range(0, len(people), door):
        verifier, here = Verifier(bundle), people[start : start + door]
        for each in here:
            verifier.enroll(each.name, [samples[each.photos[0]]])
        for claim in np.flatnonzero(claims.enrolments // door == start // door):
            probe, claimed = probes[claims.probes[claim, 0]], people[claims.enrolments[claim]]
            if probe.subject == claimed.subject or probe.subject not in {each.subject for each in here}:
                decision = verifier.verify(claimed.name, [samples[probe]])
                expected = verdicts.scores[claim, 0], verdicts.reliabilities[claim, 0], accepted[claim]
                assert (decision.score, decision.reliability, decision.outcome == "accept") == pytest.approx(
                    expected, abs=1e-3
                )


def test_a_format_1_bundle_decides_as_it_did_and_doctor_names_it(facelatch, released, orl, photo, tmp_path):
    old = "--state", tmp_path / "old"
    released("enroll", "ada", *(orl / f"s5/{n}.pgm" for n in (1, 2, 3)), *old)
    verifier = Verifier.load(released.starter)
    verifier.enroll("ada", [verifier.analyze(photo(5, n)) for n in (1, 2, 3)])
    for person, outcome in ((5, "accept"), (9, "reject")):
        decision = verifier.verify("ada", [verifier.analyze(photo(person, 4))])
        before = released("verify", "ada", orl / f"s{person}/4.pgm", "--json", *old)
        expected = {"outcome": outcome, "score": decision.score, "reliability": decision.reliability}
        assert {name: json.loads(before)[name] for name in expected} == pytest.approx(expected, abs=0.1)
        assert decision.outcome == outcome
    released("bundle", "keygen", key := tmp_path / "key")
    released("export", "starter", "--sign", key, "--out", tmp_path / "old.bundle")
    released("bundle", "trust", f"{key}.pub", *old)
    released("bundle", "install", tmp_path / "old.bundle", *old)
    assert facelatch("verify", "ada", orl / "s5/4.pgm", *old).status == 0
    (tmp_path / "kiosk.toml").write_text(f'[camera]\nsource = "{orl / "s5"}"')
    assert "is a format-1 bundle" in facelatch("doctor", *old, "--config", tmp_path / "kiosk.toml").out
