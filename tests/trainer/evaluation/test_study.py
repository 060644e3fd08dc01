import csv
import re

import numpy as np
import pytest

from edge import Verifier, load_photo
from edge.errors import DataError
from edge.matching.analyzer import Locator
from edge.vision.landmarks import PUPILS
from trainer.data.read import read_data
from trainer.workers import locate

HEADER = "PATH,SUBJECT_ID,TEMPLATE_ID,reye_x,reye_y,leye_x,leye_y"


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def write_bob(folder, world, dev, held_out):
    """Lists without extensions, in which each probe claims its owner and the next person."""

    def write(name, header, lines):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("\n".join([header, *lines]))

    write("train/for_background_model.csv", HEADER, [f"s{p}/{n},{p}" for p in world for n in range(1, 8)])
    for group, people in (("dev", dev), ("eval", held_out)):
        write(f"{group}/for_enrolling.csv", HEADER, [f"s{p}/{n},{p},m{p},28,52,62,52" for p in people for n in (1, 2)])
        write(f"{group}/for_probing.csv", HEADER, [f"s{p}/{n},{p},p{p}-{n}" for p in people for n in range(3, 8)])
        pairs = [(p, claim) for p, after in zip(people, np.roll(people, 1), strict=True) for claim in (p, after)]
        lines = [f"m{claim},p{p}-{n}" for p, claim in pairs for n in range(3, 8)]
        write(f"{group}/for_matching.csv", "enroll_template_id,probe_template_id", lines)


@pytest.fixture(scope="module")
def lists(tmp_path_factory):
    root = tmp_path_factory.mktemp("lists") / "<b>lists"
    write_bob(root / "LP1", range(1, 8), range(10, 20), range(20, 30))
    write_bob(root / "LP2", range(30, 38), range(10, 20), range(20, 30))
    return root


@pytest.fixture(scope="module")
def study(facelatch, lists, orl, tmp_path_factory):
    out = tmp_path_factory.mktemp("study")
    (out / "quick.toml").write_text("[gmm]\ncomponents = 32\npasses = 4\n")
    result = facelatch("study", lists, "--images", orl, "--config", out / "quick.toml", "--out", out)
    assert result.status == 0, result.err
    return out


def test_each_grey_system_is_measured_under_each_protocol(study):
    rows = rows_of(study / "hter.csv")
    systems = ("gmm", "pairwise-gray", "local-gray", "pca-gray")
    assert [(row["system"], row["protocol"]) for row in rows] == [(s, p) for s in systems for p in ("LP1", "LP2")]
    assert all(0 <= float(row["hter"]) < 40 for row in rows)


def test_the_score_files_hold_the_listed_trials_and_give_the_same_hter(study):
    dev, held_out = (np.loadtxt(study / "scores/pca-gray/LP2" / f"scores-{group}") for group in ("dev", "eval"))
    assert (held_out[:, 0] == 1).sum() == (held_out[:, 0] == -1).sum() == 50

    def errors(trials, threshold):
        return [np.mean((trials[trials[:, 0] == kind, 1] >= threshold) != (kind == 1)) for kind in (1, -1)]

    ordered = np.sort(dev[:, 1])
    threshold = min((ordered[1:] + ordered[:-1]) / 2, key=lambda each: np.ptp(errors(dev, each)))
    assert float(rows_of(study / "hter.csv")[-1]["hter"]) == pytest.approx(100 * np.mean(errors(held_out, threshold)))


def test_reliability_is_traced_for_each_form_of_evidence(study):
    rows = rows_of(study / "reliability.csv")
    assert [(row["evidence"], float(row["t_r"])) for row in rows] == [
        (f"E{e}", t / 20) for e in (1, 2, 3, 4) for t in range(20)
    ]
    for row in rows:
        assert float(row["pm_d"]) == pytest.approx(float(row["a_d"]) * float(row["n_d"]))
    assert np.diff([float(row["n_d"]) for row in rows[:20]]).max() <= 0


def test_the_report_loads_nothing_and_names_stay_text(study):
    page = (study / "report.html").read_text()
    assert len(re.findall(r'<img src="data:', page)) == page.count("src=") > 10
    assert "&lt;b&gt;lists" in page and "<b>lists" not in page and "Other data" in page


def test_evaluate_reads_the_same_lists(facelatch, lists, orl, tmp_path):
    assert facelatch("evaluate", lists, "--images", orl, "--protocol", "lp2", "--out", tmp_path).status == 0
    assert len(rows_of(tmp_path / "scores.csv")) == 100
    assert "Choosing T_R" in (tmp_path / "report.html").read_text()


def test_supplied_eyes_align_the_face(lists, orl):
    photo = read_data(lists, images=orl).protocol().dev.enrolments[0].photos[0]
    assert load_photo(photo.path).shape == (112, 92, 3)
    assert locate(Locator(Verifier.load().bundle), photo).landmarks[PUPILS] == pytest.approx([28 + 52j, 62 + 52j])


def test_a_person_in_two_groups_is_an_error_unless_the_protocol_is_closed(orl, tmp_path):
    write_bob(tmp_path / "leaky/P", range(1, 8), range(10, 20), range(19, 30))
    with pytest.raises(DataError, match="person 19 is in both dev and eval"):
        read_data(tmp_path / "leaky", images=orl)
    write_bob(tmp_path / "closed/LP1", range(1, 8), range(1, 8), range(1, 8))
    assert len(read_data(tmp_path / "closed", images=orl).protocol().eval.enrolments) == 7
