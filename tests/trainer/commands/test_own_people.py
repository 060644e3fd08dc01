"""A site's own folder: calibrating on it, and measuring only on those whom a bundle has not seen."""

import json
import re
import shutil
from datetime import date

import pytest
from msgspec.structs import replace

from edge.bundle.manifest import CALIBRATED_ON
from edge.bundle.reader import STARTER, Bundle
from edge.bundle.signing import make_keys
from edge.site.changes import Changes
from export.archive import write_bundle


@pytest.fixture
def folder(orl, tmp_path):
    def folder(name, people, photos=range(1, 7), called="s{}"):
        for person in people:
            (target := tmp_path / name / called.format(person)).mkdir(parents=True, exist_ok=True)
            for number in photos:
                shutil.copy(orl / f"s{person}" / f"{number}.pgm", target)
        return tmp_path / name

    return folder


@pytest.fixture
def evaluate(facelatch, tmp_path):
    def evaluate(*arguments):
        result = facelatch("evaluate", *arguments, "--out", tmp_path / "out")
        assert result.status == 0, result.err
        return json.loads((tmp_path / "out/summary.json").read_text()), (tmp_path / "out/report.html").read_text()

    return evaluate


def test_calibrating_keeps_the_models_names_a_double_and_ends_with_a_verdict(facelatch, folder, recommended, tmp_path):
    folder("site", [11], range(7, 11), called="twin of {}")
    result = facelatch("calibrate", folder("site", range(11, 19)), "--bundle", recommended, "--out", tmp_path / "b")
    before, after = Bundle.read(recommended), Bundle.read(tmp_path / "b")
    changed = {name for name, content in after.files.items() if before.files.get(name) != content}
    assert after.model == before.model and changed == {"reliability.onnx", f"{CALIBRATED_ON}.npz"}
    old, new = before.manifest.calibration, after.manifest.calibration
    assert 0 < abs(new.threshold - old.threshold) < 0.6 and new.far_bound.people == 9 and new.far_bound.bound > 3 / 36
    assert "s11 and twin of 11 seem to be one person" in result.out
    assert result.out.splitlines()[-1].startswith("verdict: no difference shown")


def test_a_door_s_export_of_one_photo_each_calibrates_and_installs(facelatch, refuses, office, cli, shared, tmp_path):
    for person in office.people():
        office.roster.update(person.id, Changes(consent="form", training=True))
    assert cli("people", "export", tmp_path / "faces").status == 0
    key = tmp_path / "signing.key"
    public = make_keys(key)
    options = "--bundle", STARTER, "--out", tmp_path / "b"
    assert "simulated" in facelatch("calibrate", tmp_path / "faces", *options, "--sign", key).out
    assert cli("bundle", "trust", public).status == 0
    assert re.search(r"landmarks, .*: Research use: trained on MUCT", cli("bundle", "install", tmp_path / "b").out)
    own = office.installer.current().name
    assert "--force replaces it" in cli("setup", "--models", shared / "models").out
    assert office.installer.current().name == own
    shutil.rmtree(tmp_path / "faces/1")
    (tmp_path / "faces/faces.csv").unlink()
    assert "at least 4 people" in refuses("calibrate", tmp_path / "faces", *options)


def test_people_are_known_again_by_a_photo_or_a_name(facelatch, refuses, folder, evaluate, tmp_path):
    site = folder("site", range(11, 15), range(1, 4))
    (site / "s11").rename(site / "Ada Byron")
    bundle = tmp_path / "b"
    assert facelatch("calibrate", site, "--bundle", STARTER, "--out", bundle).status == 0
    assert "4 of the 4 people" in refuses("evaluate", site, "--bundle", bundle, "--out", tmp_path)
    assert "4 of the 4 people" in refuses("evaluate", site, "--against", bundle, "--out", tmp_path)

    later = folder("later", [11, 12, 21, 22], range(4, 7))
    (later / "s11").rename(later / "ada byron")
    summary, page = evaluate(later, "--bundle", bundle)
    assert summary["people"] == 3 and "1 of the 4 people are left out" in page
    assert "1 of the people have the same number" in page
    folder("later", [13], [1, 7], called="renamed")
    assert evaluate(later, "--bundle", bundle)[0]["people"] == 2


def test_a_report_without_errors_concludes_first_and_draws_nothing_empty(folder, evaluate, recommended):
    summary, page = evaluate(folder("site", range(11, 16), range(1, 5)), "--bundle", recommended)
    first_screen = page[: page.index("<nav>")]
    assert summary["people"] == 5 and summary["errors"]["false_rejects"]["count"] == 0
    assert date.today().isoformat() in first_screen and "20 photos of 5 people from site" in first_screen
    assert "too few to show that it is met" in first_screen and "87 people" in first_screen
    assert "There is no DET curve" in page and "no errors" in page and "against recaptures" not in page
    assert not re.search(
        r"-0\.0+\b|controlled|>100%", re.sub(r"<style.*</style>|data:image[^\"]*", "", page, flags=re.DOTALL)
    )


def test_false_accepts_are_counted_within_a_group_and_one_above_the_target_is_flagged(
    folder, evaluate, refuses, recommended, tmp_path
):
    folder("site", [11], range(7, 11), called="twin")
    site = folder("site", range(11, 15), range(1, 5))
    (table := tmp_path / "people.csv").write_text("Our classes\nPerson;Class\nS11;A\ntwin;a. \n\ns12;B\ns13;B\n")
    summary, page = evaluate(site, "--bundle", recommended, "--groups", table)
    accepts = {name: each["false_accepts"] for name, each in summary["breakdown"]["class"].items()}
    assert [(accepts[name]["count"], accepts[name]["of"]) for name in "ab"] == [(4, 4), (0, 4)]
    assert "above the target within: a." in page and "lacks 1 of the people" in page
    table.write_text("person,class\ns11,a\nS11,b\n")
    assert "listed twice" in refuses("evaluate", site, "--groups", table, "--out", tmp_path)


def test_two_bundles_of_one_file_name_get_different_headings(folder, evaluate, tmp_path):
    starter = Bundle.read()
    other = Bundle(replace(starter.manifest, origin=replace(starter.manifest.origin, seed=1)), starter.files)
    write_bundle(other, tmp_path / STARTER.name)
    _, page = evaluate(folder("site", range(11, 14), range(1, 3)), "--against", tmp_path / STARTER.name)
    assert all(f">starter.bundle ({each.name})</th>" in page for each in (starter, other))


def test_models_that_turn_most_people_away_are_refused_with_the_cause(facelatch, folder, tmp_path):
    data = folder("mixed up", range(11, 23), range(1, 5))
    for person in data.iterdir():  # the later photos are somebody else's
        for number in (3, 4):
            shutil.copy(folder("others", [int(person.name[1:]) + 12], [number], "x") / f"x/{number}.pgm", person)
    quick = tmp_path / "quick.toml"
    quick.write_text("false_accept = 0.5\n[gmm]\ncomponents = 8\npasses = 2\n")
    result = facelatch("train", data, "--experts", "pca-gray,gmm", "--config", quick, "--out", tmp_path / "run")
    assert result.status == 2 and "no use at a door: " in result.err and "next" not in result.out
    assert "--force" in facelatch("export", tmp_path / "run", "--out", tmp_path / "b").err
    assert facelatch("export", tmp_path / "run", "--force", "--out", tmp_path / "b").status == 0
