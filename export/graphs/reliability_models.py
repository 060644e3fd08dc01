"""The reliability models, from scikit-learn through skl2onnx."""

import warnings

import numpy as np
import onnx
from sklearn.linear_model import LogisticRegression
from sklearn.mixture import GaussianMixture

from edge.arrays import Pack
from edge.bundle.graph import Graph
from export.graphs.builder import OPSET
from export.graphs.checks import require_close

with warnings.catch_warnings(
    action="ignore", category=UserWarning
):  # it enables what scikit-learn 1.10 has made stable
    from skl2onnx import to_onnx


def mixture_pack(name: str, mixture: GaussianMixture) -> Pack:
    return {f"{name}.{part}": getattr(mixture, f"{part}_") for part in ("weights", "means", "covariances")}


def restore_mixture(name: str, pack: Pack) -> GaussianMixture:
    mixture = GaussianMixture(len(pack[f"{name}.weights"]), covariance_type="diag")
    for part in ("weights", "means", "covariances"):
        setattr(mixture, f"{part}_", pack[f"{name}.{part}"])
    mixture.precisions_cholesky_ = mixture.covariances_**-0.5
    return mixture


def mixture_graph(name: str, pack: Pack) -> bytes:
    """(trials, measures) -> log-likelihoods (trials, 1), checked against scikit-learn's."""
    mixture = restore_mixture(name, pack)
    x = np.random.default_rng(0).normal(size=(256, mixture.means_.shape[1])).astype(np.float32)
    model = to_onnx(mixture, x[:1], name=name, options={"score_samples": True}, target_opset=OPSET)
    graph = bytes(model.SerializeToString())
    require_close(f"the {name} mixture", Graph(graph)(x)[:, 0], mixture.score_samples(x.astype(np.float64)))
    return graph


def logistic_graph(pack: Pack) -> bytes:
    """(trials, clues) -> (trials, 2): the probabilities of an impostor and of the claimed person."""
    model = LogisticRegression()
    model.coef_, model.intercept_, model.classes_ = pack["weights"], pack["intercept"], np.array([0, 1])
    x = np.random.default_rng(0).normal(size=(256, pack["weights"].shape[1])).astype(np.float32)
    converted = to_onnx(model, x[:1], name="reliability", options={"zipmap": False}, target_opset=OPSET)
    graph = bytes(converted.SerializeToString())
    require_close("the reliability model", Graph(graph)(x), model.predict_proba(x.astype(np.float64)))
    return graph


def logistic_pack(graph: bytes) -> Pack:
    """What `logistic_graph` was given. skl2onnx keeps a row for each class, the claimed person's last."""
    (classifier,) = (node for node in onnx.load_from_string(graph).graph.node if node.op_type == "LinearClassifier")
    values = {each.name: np.array(each.floats) for each in classifier.attribute}
    return {"weights": values["coefficients"].reshape(2, -1)[1:], "intercept": values["intercepts"][1:]}
