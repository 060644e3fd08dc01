import numpy as np
import pytest
from msgspec.structs import replace

from edge import BundleError, Site, Verifier, load_photo
from edge.bundle.manifest import File
from edge.bundle.reader import FLOAT_TWIN, NETWORK, Bundle, sha256
from edge.matching.arithmetic import NetworkTimes, time_network
from export.archive import bundle_bytes
from export.graphs.builder import Builder


@pytest.fixture(scope="module")
def bundle(recommended):
    return Bundle.read(recommended)


def with_twin(bundle, twin):
    """With None, as a bundle that was exported without one."""
    files = {name: content for name, content in (bundle.files | {FLOAT_TWIN: twin}).items() if content}
    listed = {name: File(sha256(content), "") for name, content in files.items()}
    return Bundle(replace(bundle.manifest, files=listed), files)


def faster(monkeypatch, *, floats):
    times = NetworkTimes(2, 1) if floats else NetworkTimes(1, 2)
    monkeypatch.setattr("edge.site.installer.time_network", lambda *_: times)


def test_either_graph_decides_alike_on_the_templates_of_either(bundle, shared):
    photos = shared / "data/photos"
    probes = [
        photos / "clean.jpg",
        photos / "same-portrait.jpg",
        *sorted(shared.glob("data/london/01[0-3]/neutral.jpg")),
    ]
    enrolled, *frames = map(load_photo, [photos / "enroll.jpg", *probes])
    doors, decisions = [Verifier(bundle.running_in(floats=each)) for each in (False, True)], []
    samples = [[door.analyze(frame) for frame in frames] for door in doors]
    for door in doors:
        door.enroll("ada", [door.analyze(enrolled)])
        decisions += [[door.verify("ada", [sample]) for sample in each] for each in samples]
    (outcomes,) = {tuple(each.outcome for each in row) for row in decisions}
    assert {"accept", "reject"} <= set(outcomes)
    assert 0 < np.ptp([[each.score for each in row] for row in decisions], axis=0).max() < 0.25


def test_a_door_keeps_the_faster_graph_and_its_templates_when_that_changes(recommended, shared, tmp_path, monkeypatch):
    with Site.open(tmp_path) as site:
        faster(monkeypatch, floats=True)
        site.installer.install_built(recommended.read_bytes())
        site.enroll("ada", shared / "data/photos/enroll.jpg")
        assert site.models.verifier().bundle.in_floats
        templates = site.store.faces.templates_of(ada := site.roster.need("ada").id)
        faster(monkeypatch, floats=False)
        site.installer.choose_arithmetic()
        assert not site.models.verifier().bundle.in_floats
        assert site.verify("ada", shared / "data/photos/clean.jpg").outcome == "accept"
        assert site.store.faces.templates_of(ada) == templates


def test_a_following_door_chooses_for_itself(recommended, tmp_path, monkeypatch):
    with Site.open(tmp_path) as site:
        faster(monkeypatch, floats=True)
        site.installer.follow(recommended.read_bytes())
        assert site.store.bundles.current().in_floats


def test_a_bundle_without_a_twin_has_the_same_model_and_runs_in_integers(bundle):
    older = with_twin(bundle, None)
    assert older.model == bundle.model and not older.running_in(floats=True).in_floats
    assert time_network(older, 1) is None and min(time_network(bundle, 1)) > 0


def test_a_twin_that_is_another_network_is_refused(bundle, tmp_path):
    b = Builder("other")
    means = b("ReduceMean", b.input("chip", [1, 3, 112, 112]), axes=[2, 3], keepdims=0)
    other = with_twin(bundle, b.finish(b("MatMul", means, np.ones((3, 128))), [1, 128]))
    with Site.open(tmp_path) as site, pytest.raises(BundleError, match="answers differently"):
        site.installer.install_built(bundle_bytes(other))


def test_verifiers_of_one_bundle_share_its_graphs(bundle, recommended):
    graph = bundle.graph("network")
    assert Bundle.read(recommended).graph("network") is graph
    assert bundle.running_in(floats=True).graph("network") is not graph


def test_a_site_keeps_no_file_of_its_network_and_lends_its_bundle(recommended, tmp_path):
    with Site.open(tmp_path) as door, Site.open(tmp_path) as api:
        door.installer.install_built(recommended.read_bytes())
        loaded = door.models.verifier().bundle
        api.models.at_hand = lambda: loaded
        assert NETWORK not in loaded.files and api.models.verifier().bundle is loaded
        door.installer.rollback()
        assert api.models.verifier().bundle == Bundle.read()


def test_the_threads_are_chosen_at_the_install_and_change_no_finding(recommended, shared, tmp_path, monkeypatch):
    monkeypatch.setattr("edge.matching.arithmetic.os.cpu_count", lambda: 8)
    monkeypatch.setattr("edge.matching.arithmetic._best_seconds", lambda graphs, _: [10, 6, 5.8, 5.7][: len(graphs)])
    frame = load_photo(shared / "data/photos/clean.jpg")
    with Site.open(tmp_path) as site:
        site.installer.install_built(recommended.read_bytes())
        assert site.installer.current().threads == 2
        findings = []
        for verifier, is_beside in ((site.models.verifier(), True), (Verifier.load(recommended), False)):
            sample = verifier.analyze(frame, for_liveness=True)
            assert (sample.passive_logits is not None) == is_beside
            findings.append(verifier._passive_check.appearance([sample]))
    assert findings[0] == pytest.approx(findings[1], abs=1e-4)
