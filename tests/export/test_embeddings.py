import cv2
import dlib
import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import pdist

from benchmarks.peers import RESNET
from edge import Verifier
from edge.graph import Graph
from edge.vision.embedding import network_input
from export.builder import Builder
from export.embeddings import DLIB, read_embedding
from export.quantise import round_kernels
from export.resnet import resnet_graph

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


def embed(model, chips):
    graph = Graph(model)
    return np.concatenate([graph(network_input(DLIB, chip)) for chip in chips])


def test_the_converted_resnet_agrees_with_dlib(chips, by_dlib):
    np.testing.assert_allclose(embed(resnet_graph(RESNET.read_bytes()), chips), by_dlib, atol=1e-5)


def test_in_integers_it_moves_a_face_by_a_small_part_of_the_way_to_another(chips, by_dlib):
    errors = np.linalg.norm(embed(read_embedding(str(RESNET)).graph, chips) - by_dlib, axis=1)
    assert errors.max() < 0.08 < pdist(by_dlib).min() / 4


def test_its_weights_cannot_overflow_a_processor_that_adds_products_in_16_bits():
    constants = map(
        onnx.numpy_helper.to_array, onnx.load_from_string(read_embedding(str(RESNET)).graph).graph.initializer
    )
    assert 0 < 2 * 255 * max(abs(each.astype(int)).max() for each in constants if each.dtype == np.int8) < 2**15


@given(arrays(np.float64, (2, 3, 3, 3), elements=st.floats(-63, 63)))
def test_a_rounded_kernel_keeps_its_sum_and_no_weight_moves_a_whole_step(weights):
    rounded = round_kernels(weights)
    assert (rounded == np.rint(rounded)).all() and abs(rounded - weights).max() < 1
    assert abs((rounded - weights).sum(axis=(2, 3))).max() <= 0.5 + 1e-9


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


def test_the_starter_takes_dlibs_file_with_the_cascade_too(facelatch, photo, tmp_path):
    assert facelatch("export", "starter", "--embedding", RESNET, "--out", tmp_path / "x").status == 0
    verifier = Verifier.load(tmp_path / "x")
    verifier.enroll("ada", [verifier.analyze(photo(5, n)) for n in (1, 2, 3)])
    assert [verifier.verify("ada", [verifier.analyze(photo(p, 4))]).outcome for p in (5, 9)] == ["accept", "reject"]
