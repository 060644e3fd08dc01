import cv2
import dlib
import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from msgspec.structs import replace
from scipy.spatial.distance import pdist

from benchmarks.peers import RESNET
from edge import Verifier, load_photo
from edge.bundle.graph import Graph
from edge.bundle.reader import FLOAT_TWIN, NETWORK, Bundle
from edge.matching.matcher import Known
from edge.vision.embedding import face_chip, network_input
from export import hub
from export.embeddings import DLIB, SFACE, read_embedding
from export.graphs.builder import Builder
from export.graphs.eigenfaces import unit
from export.graphs.quantise import measure_ranges, quantised, round_kernels
from export.graphs.resnet import resnet_graph

CARD = """
licence = "made by this test"
size = [20, 24]
channels = "BGR"
layout = "NHWC"
mean = [128, 128, 128]
scale = 128
alignment = { left_pupil = [5, 6], right_pupil = [14, 6] }
"""


@pytest.fixture
def toy(tmp_path):
    """A random projection of the pixels."""
    b = Builder("toy")
    x = b("Flatten", b.input("chip", [1, 24, 20, 3]))
    (tmp_path / "toy.onnx").write_bytes(
        b.finish(b("MatMul", x, np.random.default_rng(0).normal(size=(1440, 64))), [1, 64])
    )
    return tmp_path / "toy.onnx"


@pytest.fixture(scope="module")
def chips(photo):
    return [(cv2.resize(photo(person, 1), (150, 150)) * [0.6, 0.8, 1]).astype(np.uint8) for person in range(1, 13)]


@pytest.fixture(scope="module")
def by_dlib(chips):
    theirs = dlib.face_recognition_model_v1(str(RESNET))
    return np.array([theirs.compute_face_descriptor(chip[..., ::-1].copy()) for chip in chips])


def embed(model, chips, card=DLIB, external=None):
    graph = Graph(model, external=external)
    return np.concatenate([graph(network_input(card, chip)) for chip in chips])


def test_the_converted_resnet_agrees_with_dlib(chips, by_dlib):
    np.testing.assert_allclose(embed(resnet_graph(RESNET.read_bytes()), chips), by_dlib, atol=1e-5)


@pytest.fixture(scope="module")
def dlib_bundle(facelatch, tmp_path_factory):
    path = tmp_path_factory.mktemp("bundles") / "dlib.bundle"
    assert facelatch("export", "starter", "--embedding", RESNET, "--out", path).status == 0
    return Bundle.read(path)


def test_in_integers_it_moves_a_face_by_a_small_part_of_the_way_to_another(chips, by_dlib, dlib_bundle):
    errors = np.linalg.norm(embed(dlib_bundle.files["network.onnx"], chips) - by_dlib, axis=1)
    assert errors.max() < 0.08 < pdist(by_dlib).min() / 4


def test_its_twin_in_floats_does_so_too_and_holds_few_weights_of_its_own(chips, by_dlib, dlib_bundle):
    twin, integers = (dlib_bundle.files[name] for name in (FLOAT_TWIN, NETWORK))
    assert np.linalg.norm(embed(twin, chips, external={NETWORK: integers}) - by_dlib, axis=1).max() < 0.08
    assert len(twin) < len(integers) / 20


def test_sface_agrees_with_opencv_and_hardly_moves_in_integers(shared, recommended):
    path, verifier = shared / "models" / hub.SFACE.filename, Verifier.load(recommended)
    faces = [verifier.analyze(load_photo(each)).face for each in sorted(shared.glob("data/london/00*/neutral.jpg"))]
    chips, theirs = [face_chip(SFACE, face) for face in faces], cv2.FaceRecognizerSF.create(str(path), "")
    expected = np.concatenate([theirs.feature(chip).copy() for chip in chips])
    np.testing.assert_allclose(embed(read_embedding(str(path)).graph, chips, SFACE), expected, atol=1e-3)
    assert (unit(embed(verifier.bundle.files["network.onnx"], chips, SFACE)) * unit(expected)).sum(axis=1).min() > 0.99


def small_networks_errors(seed):
    """In integers and of the twin, as shares of the exact output."""
    rng, b = np.random.default_rng(seed), Builder("small")
    x = b.input("chip", [1, 3, 16, 16])
    for shape, group in (((8, 3, 3, 3), 1), ((8, 1, 3, 3), 8), ((8, 8, 1, 1), 1)):
        weights = rng.normal(0, 0.3, shape) * np.exp(rng.normal(0, 0.4, (8, 1, 1, 1)))
        x = b("Conv", x, weights, rng.normal(0, 0.1, 8), group=group, strides=[1, 1], pads=[shape[2] // 2] * 4)
        x = b("PRelu", x, rng.uniform(-0.8, 1.4, (8, 1, 1)))
    network = b.finish(b("Gemm", b("Flatten", x), rng.normal(size=(2048, 32)), rng.normal(size=32)), [1, 32])
    card, chips = replace(SFACE, size=(16, 16)), rng.integers(0, 256, (20, 16, 16, 3), np.uint8)
    in_integers, twin = quantised(network, card, measure_ranges(network, (network_input(card, chip) for chip in chips)))
    exact = embed(network, chips, card)
    outputs = embed(in_integers, chips, card), embed(twin, chips, card, {NETWORK: in_integers})
    return [np.linalg.norm(each - exact) / np.linalg.norm(exact) for each in outputs]


def test_a_small_network_keeps_its_output_whatever_its_slopes_and_scales():
    errors = np.array([small_networks_errors(seed) for seed in range(100)])
    assert (np.median(errors, axis=0) < [0.04, 0.03]).all() and (np.quantile(errors, 0.95, axis=0) < 0.06).all()
    assert errors.max() < 0.1


def test_no_weight_can_overflow_a_processor_that_adds_products_in_16_bits(dlib_bundle, recommended):
    for bundle in (dlib_bundle, Bundle.read(recommended)):
        graph = onnx.load_from_string(bundle.files["network.onnx"]).graph
        weights = [each for each in map(onnx.numpy_helper.to_array, graph.initializer) if each.dtype == np.int8]
        across_channels = [each for each in weights if each.ndim > 1 and each.shape[1] > 1]
        assert 0 < 2 * 255 * max(abs(each.astype(int)).max() for each in across_channels) < 2**15


@given(arrays(np.float64, (2, 3, 3, 3), elements=st.floats(-63, 63)))
def test_a_rounded_kernel_keeps_its_sum_and_no_weight_moves_a_whole_step(weights):
    rounded = round_kernels(weights)
    assert (rounded == np.rint(rounded)).all() and abs(rounded - weights).max() < 1
    assert abs((rounded - weights).sum(axis=(2, 3))).max() <= 0.5 + 1e-9


@pytest.mark.slow
def test_any_onnx_embedding_trains_from_its_card(facelatch, orl, photo, toy, tmp_path):
    toy.with_suffix(".toml").write_text(CARD)
    options = "--experts", "embedding", "--embedding", toy, "--false-accept", "5%"
    assert facelatch("train", orl, *options, "--out", tmp_path / "run").status == 0
    assert facelatch("export", tmp_path / "run", "--out", tmp_path / "toy.bundle").status == 0
    verifier = Verifier.load(tmp_path / "toy.bundle")
    verifier.enroll("ada", [verifier.analyze(photo(3, 1))])
    own, other = (verifier.verify("ada", [verifier.analyze(photo(person, 1))]).score for person in (3, 4))
    assert own > other + 1 and verifier.bundle.manifest.files["network.onnx"].licence == "made by this test"


def test_a_missing_or_wrong_card_is_named(refuses, orl, toy, tmp_path):
    command = "train", orl, "--embedding", toy, "--out", tmp_path / "run"
    assert "needs a card" in refuses(*command)
    toy.with_suffix(".toml").write_text(CARD.replace("NHWC", "NCHW"))
    assert "does not take the input" in refuses(*command)


def test_the_starter_takes_no_other_embedding(refuses, toy, tmp_path):
    assert "facelatch train" in refuses("export", "starter", "--embedding", toy, "--out", tmp_path / "x")


def test_the_starter_takes_dlibs_file_with_the_cascade_too(dlib_bundle, photo):
    verifier = Verifier(dlib_bundle)
    verifier.enroll("ada", [verifier.analyze(photo(5, n)) for n in (1, 2, 3)])
    attempts = [[verifier.analyze(photo(person, n)) for n in (4, 5, 6)] for person in (5, 9)]
    assert [verifier.verify("ada", captures).outcome for captures in attempts] == ["accept", "reject"]


@pytest.mark.slow
def test_train_makes_the_recommended_kind_when_its_models_are_at_hand(facelatch, shared, few, photo, tmp_path):
    command = "train", few, "--false-accept", "13%", "--out", tmp_path
    assert "trained the recommended kind" in facelatch(*command, "--models", shared / "models").out
    assert facelatch("export", tmp_path, "--out", tmp_path / "site.bundle").status == 0
    verifier = Verifier.load(tmp_path / "site.bundle")
    verifier.enroll("ada", [verifier.analyze(photo(3, 1))])
    assert [verifier.verify("ada", [verifier.analyze(photo(p, 2))]).outcome for p in (3, 4)] == ["accept", "reject"]
    weak = facelatch(*command)
    assert "trained the starter kind" in weak.out and "facelatch setup" in weak.err


@pytest.mark.slow
def test_a_second_network_runs_only_where_sface_is_unsure_and_no_shipped_part_is_needed(
    facelatch, shared, few, photo, toy, tmp_path, monkeypatch
):
    monkeypatch.setattr("trainer.models.wear_training._LEAST_PHOTOS", 1)
    toy.with_suffix(".toml").write_text(CARD)
    (turns := tmp_path / "turns").mkdir()
    for person in sorted((shared / "data/turns").iterdir())[:3]:
        (turns / person.name).symlink_to(person)
    options = "--embedding", toy, "--experts", "embedding,sface", "--models", shared / "models", "--false-accept", "13%"
    assert "--turns" in facelatch("train", few, *options, "--from-scratch", "--out", tmp_path / "run").err
    trained = facelatch("train", few, *options, "--from-scratch", "--turns", turns, "--out", tmp_path / "run")
    assert trained.status == 0, trained.err
    exported = facelatch("export", tmp_path / "run", "--out", tmp_path / "two.bundle").out
    assert "Trained on few, turns" in exported and "research" not in exported.lower()

    verifier = Verifier.load(tmp_path / "two.bundle")
    assert not set(verifier.bundle.files.values()) & set(Bundle.read().files.values())
    verifier.enroll("ada", [verifier.analyze(photo(5, 1))])
    low, high = verifier.bundle.pack("unsure")["scores"]
    probes = [verifier.analyze(photo(person, 2)) for person in (5, *range(23, 41))]
    known = Known(verifier.matcher.template("ada")[None], np.empty(0), 0)
    first, second = np.array([verifier.matcher.claim(each, "ada", known).expert_scores for each in probes]).T
    asked = ~np.isnan(second)
    assert asked.any() and not asked.all() and (asked == ((low <= first) & (first <= high))).all()
    assert verifier.verify("ada", probes[:1]).outcome == "accept"
