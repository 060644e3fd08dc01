import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from edge import Site, Verifier
from edge.access.person import Person
from edge.bundle.reader import Bundle
from edge.bundle.signing import make_keys, read_private_key
from edge.matching.gallery import Enrolled
from edge.site.rehearsal import FEWEST_PEOPLE, Errors, clearly_more, mirrored, sample_people
from edge.store.log_filter import Filter
from edge.vision.region import Region
from export.archive import write_bundle


@pytest.fixture(scope="module")
def enrolments(photo):
    """Three photos of each of twelve people."""
    verifier, people = Verifier.load(), []
    for person in range(1, 41):
        samples = [verifier.analyze(photo(person, number)) for number in (1, 2, 3)]
        if not any(sample.enrolment_fault for sample in samples):
            people.append(samples)
        if len(people) == 12:
            break
    return verifier, people


@pytest.fixture
def door(tmp_path, enrolments):
    with Site.open(tmp_path / "state") as office:
        office.installer.trust(make_keys(tmp_path / "key"))

        def fill(people, photos):
            verifier, samples = enrolments
            for number, own in enumerate(samples[:people]):
                template, regions = verifier.matcher.make_template(own[:photos]), [s.face.region for s in own[:photos]]
                office.store.people.put(Person(f"p{number}", f"p{number}", face="made here"))
                office.store.faces.enroll(f"p{number}", Enrolled(verifier.bundle.model, template, regions, None))
            return office

        yield fill


@pytest.fixture
def install(facelatch, tmp_path):
    """The starter with its threshold moved, and a T_R that lets every decision stand."""

    def run(shift, *options):
        starter = Bundle.read()
        old = starter.manifest.calibration
        curve = (replace(old.curve[0], t_r=0.0),)
        calibration = replace(old, threshold=old.threshold + shift, t_r=0.0, curve=curve)
        bundle = Bundle(replace(starter.manifest, calibration=calibration), starter.files)
        write_bundle(bundle, tmp_path / "new.bundle", read_private_key(tmp_path / "key"))
        return facelatch("bundle", "install", tmp_path / "new.bundle", *options, "--state", tmp_path / "state")

    return run


@pytest.mark.parametrize("photos", [1, 3])
@pytest.mark.parametrize(("shift", "measure"), [(1000, "false rejects"), (-1000, "false accepts")])
def test_a_clearly_worse_bundle_is_refused_and_nothing_changes(door, install, photos, shift, measure):
    office = door(12, photos)
    assert install(-1.5, "--force").status == 0  # as shipped, the starter already turns most mirror images away
    before = office.folder.database.read_bytes()
    result = install(shift)
    assert result.status == 2 and f"{measure} against" in result.err and "--force" in result.err
    assert (
        f"current {office.store.bundles.names()[0]}: false rejects" in result.out
        and f" of {12 * photos}, " in result.out
    )
    assert office.folder.database.read_bytes() == before


def test_force_installs_it_and_is_logged_and_a_rollback_is_never_refused(door, install, facelatch):
    office = door(12, 3)
    assert install(1000, "--force").status == 0
    shut = office.store.bundles.names()[0]
    assert "forced, with 36 false rejects" in office.store.log.read(Filter(kind="bundle"))[0].entry.detail
    assert "not clearly worse" in install(0).out
    assert facelatch("bundle", "rollback", "--state", office.folder.path).status == 0
    assert office.store.bundles.names()[0] == shut


@pytest.mark.parametrize(
    ("people", "said"), [(0, "nobody is enrolled"), (1, "too few"), (FEWEST_PEOPLE - 1, "too few")]
)
def test_with_too_few_people_it_says_so_and_installs(door, install, people, said):
    office = door(people, 3)
    assert said in install(1000).out and office.store.bundles.names()[1] == "starter"


def test_a_damaged_current_bundle_does_not_stand_in_the_way(door, install):
    office = door(6, 1)
    install(0)
    office.store.db.query("UPDATE bundles SET content = x'00'")
    result = install(0.01)
    assert result.status == 0 and "not compared" in result.out


def test_the_sample_is_bounded_seeded_and_leaves_out_second_names_and_damaged_photos(door, monkeypatch):
    office = door(12, 1)
    office.store.db.query("UPDATE faces SET same_face_as = 'p0' WHERE person = 'p1'")
    office.store.db.query("UPDATE photos SET sealed = x'00' WHERE person = 'p2'")
    assert len(sample_people(office.store.faces)) == 10
    monkeypatch.setattr("edge.site.rehearsal.MOST_PEOPLE", 4)
    first, second = ([photos[0].pixels.tobytes() for photos in sample_people(office.store.faces)] for _ in range(2))
    assert first == second and 3 <= len(first) <= 4


@given(st.integers(0, FEWEST_PEOPLE + 3), st.integers(1, 5))
def test_clearly_more_takes_several_people_however_many_attempts_each_makes(unlucky, attempts):
    person = np.repeat(np.arange(20), attempts)
    new, current = (Errors(person, person, (person < count).astype(int)) for count in (unlucky, 0))
    assert clearly_more(new, current, 0.05) == (unlucky >= FEWEST_PEOPLE)
    assert not clearly_more(current, new, 0.05) and not clearly_more(new, current, 0.5)


def test_one_person_whom_every_stranger_passes_as_proves_nothing():
    visitor, claimed = np.indices((20, 20)).reshape(2, -1)
    new, current = (Errors(visitor, claimed, (claimed < count).astype(int)) for count in (1, 0))
    assert not clearly_more(new, current, 0.005)


def test_a_mirrored_region_keeps_its_eyes_on_the_eyes():
    pixels = np.zeros((20, 30, 3), np.uint8)
    pixels[5, 8], pixels[7, 16] = 1, 2
    region = mirrored(Region(pixels, np.array([8 + 5j, 16 + 7j])))
    assert [region.pixels[int(eye.imag), int(eye.real), 0] for eye in region.eyes] == [2, 1]
