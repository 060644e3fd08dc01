import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.mixture import GaussianMixture

import export.assembly
from edge import BundleError, Verifier, load_photo
from edge.bundle.graph import Graph
from edge.bundle.manifest import Node
from edge.matching.tree import Tree
from export.graphs.reliability_models import mixture_graph, mixture_pack
from export.graphs.trees import tree_graph
from export.graphs.yunet import read_yunet, yunet_graph
from trainer.runs import read_run


def in_sklearn(tree):
    mixture = GaussianMixture(len(tree.means[0]), covariance_type="diag")
    mixture.weights_, mixture.means_ = tree.tables[0][0].astype(float), tree.means[0].astype(float)
    mixture.precisions_cholesky_ = tree.variances[0].astype(float) ** -0.5
    return mixture


@given(st.integers(0, 999), st.integers(1, 20), st.integers(1, 44))
def test_any_mixtures_graph_agrees_with_sklearn(seed, components, dimensions):
    rng = np.random.default_rng(seed)
    means, variances = rng.normal(size=(components, dimensions)), rng.uniform(0.2, 2, (components, dimensions))
    tree = Tree([Node("z", None, components)], [rng.dirichlet(np.ones(components), 1)], [means], [variances])
    x = rng.normal(0, 3, (30, dimensions)).astype(np.float32)
    got = Graph(tree_graph(tree))(x, tree.flat_means[None])[0]
    np.testing.assert_allclose(got, in_sklearn(tree).score_samples(x.astype(float)), rtol=1e-4, atol=1e-5)


def test_the_exported_gmm_agrees_with_sklearn_on_real_faces(gmm_run, facelatch, orl, tmp_path):
    assert facelatch("export", gmm_run, "--out", tmp_path / "gmm.bundle").status == 0
    verifier = Verifier.load(tmp_path / "gmm.bundle")
    world = Tree.from_pack(verifier.bundle.manifest.experts["gmm"].nodes, verifier.bundle.pack("gmm"))
    blocks = verifier.analyze(load_photo(orl / "s3/1.pgm")).observations[0].values
    assert world.means[0].shape == (384, 44)
    for model in (world, world.adapt(blocks, 10, 3)):
        got = verifier.bundle.graph("gmm")(blocks, model.flat_means[None])[0]
        np.testing.assert_allclose(got, in_sklearn(model).score_samples(blocks.astype(float)), rtol=1e-4)


def test_map_keeps_the_world_model_as_its_prior():
    world = Tree([Node("z", None, 1)], [np.ones((1, 1))], [np.zeros((1, 1))], [np.ones((1, 1))])
    assert world.adapt(np.full((30, 1), 4.0), relevance=10, iterations=3).means[0][0, 0] == pytest.approx(3)


def test_a_reliability_mixture_survives_skl2onnx():
    x = np.random.default_rng(0).normal(size=(400, 2))
    mixture = GaussianMixture(12, covariance_type="diag", random_state=0).fit(x)
    got = Graph(mixture_graph("correct", mixture_pack("correct", mixture)))(x.astype(np.float32))
    np.testing.assert_allclose(got[:, 0], mixture.score_samples(x), rtol=1e-4)


def test_export_fails_when_a_graph_is_wrong(gmm_run, monkeypatch):
    def skewed(tree):
        return tree_graph(Tree(tree.nodes, tree.tables, tree.means, [1.01 * each for each in tree.variances]))

    monkeypatch.setattr(export.assembly, "tree_graph", skewed)
    with pytest.raises(BundleError, match="differs from the trainer's arithmetic"):
        export.assembly.build_bundle(read_run(gmm_run)[0])


def test_a_file_that_is_not_yunet_is_refused(refuses, orl, tmp_path):
    assert "SHA-256" in refuses("export", "starter", "--detector", orl / "faces.csv", "--out", tmp_path / "x")
    assert not (tmp_path / "x").exists()


def test_yunet_finds_the_eyes_where_opencv_does(yunet, photo):
    import cv2

    from edge.vision.detectors import YuNet

    frame = cv2.copyMakeBorder(photo(5, 1), 8, 7, 2, 1, cv2.BORDER_REPLICATE)
    _, (theirs,) = cv2.FaceDetectorYN.create(str(yunet), "", (95, 127)).detect(frame)
    (ours,) = next(YuNet(Graph(yunet_graph(read_yunet(str(yunet))))).search(frame))
    assert abs(ours.eyes.mean() - complex(*theirs[4:8].reshape(2, 2).mean(axis=0))) < 2
