import csv
import json
import re
import shutil
import socket

import pytest

from benchmarks.peers import RESNET
from edge import Verifier, load_photo
from edge.bundle.reader import Bundle
from trainer.data.read import read_data


def test_the_demo_shows_the_three_outcomes(demo):
    intro, _, genuine, impostor, poor, *_ = (part.splitlines() for part in demo.text.split("\n\n"))
    assert "looser 1.4%" in intro[1]
    assert genuine[-1].split()[0] == "accept" and impostor[-1].split()[0] == "reject"
    assert poor[1].split()[0] == "recapture:" and poor[-1].split()[0] == "accept"


def test_the_demo_s_kiosk_names_a_busy_port(facelatch, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        result = facelatch("demo", "--kiosk", "--out", tmp_path, "--port", port := busy.getsockname()[1])
    assert result.status == 2 and str(port) in result.err


def test_the_manifest_records_the_promise_and_the_recapture_rate(demo):
    calibration = Bundle.read(demo.folder / "demo.bundle").manifest.calibration
    assert calibration.far_bound.measured <= calibration.far_bound.target == 0.014
    assert calibration.far_bound.bound > 3 / 91
    assert (calibration.far_bound.people, calibration.far_bound.pairs) == (14, 91)
    (chosen,) = (each for each in calibration.curve if each.t_r == calibration.t_r)
    assert chosen.recaptures <= calibration.recapture_rate


@pytest.mark.slow
def test_training_is_repeatable_lists_what_it_skips_and_keeps_no_features(facelatch, orl, tmp_path):
    data = shutil.copytree(orl, tmp_path / "data")
    (data / "faces.csv").unlink()
    broken = read_data(data).protocol().world[0]
    broken.path.write_bytes(b"")
    (tmp_path / "quick.toml").write_text("[gmm]\ncomponents = 16\npasses = 3\n")
    for name in ("a", "b"):
        options = "--experts", "gmm", "--config", tmp_path / "quick.toml", "--false-accept", "5%"
        result = facelatch("train", data, "--out", tmp_path / name, *options)
        assert result.status == 0 and f"skipped {broken.name}" in result.err
        assert facelatch("export", tmp_path / name, "--out", tmp_path / f"{name}.bundle").status == 0
    assert (tmp_path / "a.bundle").read_bytes() == (tmp_path / "b.bundle").read_bytes()
    assert "is empty" in (tmp_path / "a/skipped.csv").read_text()
    assert not (tmp_path / "a/.features").exists()


@pytest.mark.slow
def test_the_papers_door_lets_its_people_in_with_no_outside_network(facelatch, orl, tmp_path):
    (tmp_path / "quick.toml").write_text("false_accept = 0.02\n[gmm]\npasses = 3\n")
    trained = facelatch(
        "train", orl, "--experts", "Papers", "--config", tmp_path / "quick.toml", "--out", tmp_path / "run"
    )
    assert "the papers' door" in trained.out
    exported = facelatch("export", tmp_path / "run", "--out", tmp_path / "b").out
    assert re.search(r"landmarks, turn, wear: Research use.*\n.*fine-isv.*: Trained on orl", exported)
    manifest = Bundle.read(tmp_path / "b").manifest
    assert manifest.embedding is None and manifest.calibration.curve[-7].false_rejects < 0.2


def test_another_detector_is_calibrated_again(facelatch, gmm_run, yunet, tmp_path):
    assert facelatch("export", gmm_run, "--detector", yunet, "--out", tmp_path / "y.bundle").status == 0
    manifest = Bundle.read(tmp_path / "y.bundle").manifest
    assert manifest.detector == "yunet"
    assert manifest.calibration.threshold != json.loads((gmm_run / "run.json").read_text())["calibration"]["threshold"]


def test_bad_input_gets_one_line(refuses, orl, tmp_path):
    out = "--out", tmp_path / "run"
    assert "is empty" in refuses("train", tmp_path, *out)
    assert "pass --false-accept 1.4%" in refuses("train", orl, *out)
    assert "no expert 'svm'" in refuses("train", orl, *out, "--false-accept", "5%", "--experts", "svm")
    assert "not a finished run" in refuses("export", orl, *out)
    assert "no protocol Ua" in refuses("evaluate", orl, *out, "--protocol", "Ua")
    (tmp_path / "typo.toml").write_text("false_acept = 0.1")
    assert "false_acept" in refuses("train", orl, *out, "--config", tmp_path / "typo.toml")


def test_evaluate_reports_the_doors_own_decisions(facelatch, orl, tmp_path):
    bundle = tmp_path / "door.bundle"
    assert facelatch("export", "starter", "--embedding", RESNET, "--out", bundle).status == 0
    assert facelatch("evaluate", orl, "--bundle", bundle, "--out", tmp_path).status == 0
    rows = list(csv.DictReader((tmp_path / "scores.csv").read_text().splitlines()))
    trials, verifier = read_data(orl).protocol().eval, Verifier.load(bundle)
    for each in trials.enrolments:
        verifier.enroll(each.name, [verifier.analyze(load_photo(photo.path)) for photo in each.photos])
    genuine = [row for row in rows if row["claimed"] == row["subject"]]
    assert (len(rows), len(genuine)) == (180, 30)
    for row in genuine:
        decision = verifier.verify(row["claimed"], [verifier.analyze(load_photo(orl / row["probe"]))])
        assert decision.outcome == row["outcome"]
        expected = float(row["score"]), float(row["reliability"])
        assert (decision.score, decision.reliability) == pytest.approx(expected, abs=1e-3)


@pytest.mark.slow
def test_many_claims_are_sampled_and_judged_in_batches_as_they_would_be_all_at_once(
    facelatch, orl, tmp_path, monkeypatch
):
    def rows(name, *options):
        result = facelatch("evaluate", orl, "--out", tmp_path / name, *options)
        share = json.loads((tmp_path / name / "summary.json").read_text())["impostor_share"]
        assert (
            ("--all-claims" in result.err)
            == ("seeded sample" in (tmp_path / name / "report.html").read_text())
            == (share < 1)
        )
        listed = csv.DictReader((tmp_path / name / "scores.csv").read_text().splitlines())
        return {(row["probe"], row["claimed"], row["subject"], row["outcome"]): float(row["score"]) for row in listed}

    whole = rows("whole")
    monkeypatch.setattr("trainer.commands.options.MOST_IMPOSTORS", 60)
    monkeypatch.setattr("trainer.calibration.claims._CLAIMS", 7)
    monkeypatch.setattr("trainer.report.csv_files._ROWS", 11)
    assert rows("all", "--all-claims") == pytest.approx(whole)
    sampled = rows("sampled")
    assert sampled == pytest.approx({claim: whole[claim] for claim in sampled}) and 60 < len(sampled) < 110
    assert sum(claimed == subject for _, claimed, subject, _ in sampled) == 30


def test_a_group_too_large_to_score_is_refused_before_any_work(refuses, orl, tmp_path, monkeypatch):
    monkeypatch.setattr("trainer.calibration.group_scores.MAX_PAIRS", 100)
    assert "eval group is too large" in refuses("evaluate", orl, "--out", tmp_path)
    assert "dev group is too large" in refuses("train", orl, "--false-accept", "5%", "--out", tmp_path / "run")
