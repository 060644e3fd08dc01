import pickle
import shutil

import numpy as np
import pytest

from edge import BundleError, Verifier, load_photo
from edge.bundle.reader import Bundle
from export.graphs.torch_file import read_tensors
from export.hub import MINIFASNETS, SFACE, YUNET


def test_the_converted_graphs_give_pytorchs_logits(shared, recommended):
    graph = Bundle.read(recommended).graph("liveness")
    with np.load(shared / "models/minifasnet-check.npz") as check:
        for picture, *expected in zip(check["inputs"], check["v2"], check["v1se"], strict=True):
            np.testing.assert_allclose(graph(np.stack([picture.transpose(1, 2, 0)] * 2)), expected, atol=1e-4)


def test_nothing_but_tensors_is_unpickled():
    with pytest.raises(BundleError) as refused:
        read_tensors(pickle.dumps(print))
    assert "is no tensor" in str(refused.value.__cause__)
    with pytest.raises(BundleError, match="no PyTorch file"):
        read_tensors(b"")
    with pytest.raises(BundleError) as refused:
        read_tensors(b"\x80\x02Nr\x00\x00\x00\x10.")  # would take 4 GB
    assert "more objects" in str(refused.value.__cause__)


def test_a_bundle_without_them_says_so_and_cannot_tell(facelatch, refuses, shared, tmp_path):
    for each in (YUNET, SFACE):
        shutil.copy(shared / "models" / each.filename, tmp_path)
    command = "export", "recommended", "--models", tmp_path, "--out", tmp_path / "door.bundle"
    assert "no passive check" in facelatch(*command).out
    verifier = Verifier.load(tmp_path / "door.bundle")
    assert verifier.is_live([verifier.analyze(load_photo(shared / "data/photos/clean.jpg"))]) is None
    shutil.copy(shared / "models" / MINIFASNETS[0].filename, tmp_path)
    assert MINIFASNETS[1].filename in refuses(*command)
