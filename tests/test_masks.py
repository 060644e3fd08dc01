"""The wear model on real masks and under a ceiling lamp, and the arithmetic that trains it."""

import numpy as np
import pytest
from scipy.signal import correlate

from benchmarks.accessories import real_masks, refused_as_covered, unmasked_photos
from edge import BundleError, Verifier
from edge.bundle.reader import Bundle
from edge.errors import DataError
from edge.vision.wear import (
    LAYERS,
    MASK_COLUMN,
    VIEW_SIDE,
    Accessory,
    WearModel,
    convolve,
    sigmoid,
    wear_chip,
    wear_features,
)
from trainer.data.masks import read_masks
from trainer.models.wear_training import initial_parameters, loss_gradients


@pytest.fixture(scope="module")
def bundle(recommended):
    return Bundle.read(recommended)


@pytest.fixture(scope="module")
def unmasked(shared):
    return unmasked_photos(shared / "data", "eval")


def test_real_masks_are_seen_and_do_not_enrol(shared, bundle):
    found = real_masks(bundle, read_masks(shared / "data/masks", "eval"))
    assert found.enrolled.share <= 0.03 and found.seen.share >= 0.96 and found.owners_rejected.share <= 0.05


def test_eyes_under_a_ceiling_lamp_are_no_sunglasses(shared, bundle):
    found = refused_as_covered(bundle, sorted(shared.glob("data/screens/*/live.jpg")))
    assert found.of and not found.some


@pytest.mark.parametrize(("name", "most"), [("masks, bare", 3), ("regulars", 0)])
def test_bare_faces_are_seldom_refused_as_covered(bundle, unmasked, name, most):
    found = refused_as_covered(bundle, unmasked[name])
    assert found.of and found.some <= most


def test_a_pack_that_names_no_kind_is_the_dense_network_alone(photo):
    face, pack = Verifier.load().analyze(photo(5, 1)).face, Bundle.read().pack("wear")
    old = {name: pack[name] for name in ("hidden", "hidden_bias", "output", "output_bias")}
    hidden = np.maximum(wear_features(wear_chip(face)) @ old["hidden"] + old["hidden_bias"], 0)
    assert WearModel(old)(face) == pytest.approx(sigmoid(hidden @ old["output"] + old["output_bias"]), abs=1e-6)
    assert np.flatnonzero(WearModel(old)(face) != WearModel(pack)(face)).tolist() == [MASK_COLUMN]


def test_a_pack_of_a_later_kind_is_refused():
    with pytest.raises(BundleError, match="upgrade facelatch"):
        WearModel(Bundle.read().pack("wear") | {"kind": np.array(3)})


def test_dev_and_eval_hold_different_people(tmp_path):
    with pytest.raises(DataError, match="masked0"):
        read_masks(tmp_path, "dev")
    for person in "abc":
        (tmp_path / person).mkdir()
        for name in ("masked0.jpg", "bare0.jpg", "notes.txt"):
            (tmp_path / person / name).touch()
    assert [each.person for each in read_masks(tmp_path, "dev")] == ["a", "a", "c", "c"]
    assert [(each.person, each.masked) for each in read_masks(tmp_path, "eval")] == [("b", False), ("b", True)]


def test_a_layer_agrees_with_scipy():
    rng, layer = np.random.default_rng(0), LAYERS[0]
    maps, weights = rng.normal(size=(1, 12, 12, 2)), initial_parameters(2, rng)[0][0]
    answers, _ = convolve(maps, layer, weights, np.full(layer.filters, 0.1))
    expected = correlate(maps[0], weights[:, 3].reshape(layer.side, layer.side, 2), "valid", "direct") + 0.1
    assert answers[0, ..., 3] == pytest.approx(np.maximum(expected[:: layer.stride, :: layer.stride, 0], 0))


def test_back_propagation_agrees_with_finite_differences():
    rng = np.random.default_rng(0)
    views, worn = rng.normal(size=(2, VIEW_SIDE, VIEW_SIDE, 2)), rng.random((2, len(Accessory))) < 0.5
    weights, biases = ([each.astype(float) for each in part] for part in initial_parameters(2, rng))

    def loss():
        maps = views
        for i, layer in enumerate(LAYERS):
            maps, _ = convolve(maps, layer, weights[i], biases[i])
        log_odds = maps.mean(axis=(1, 2)) @ weights[-1] + biases[-1]
        return (np.logaddexp(0, log_odds) - worn * log_odds).sum() / len(views)

    for parameter, gradient in zip([*weights, *biases], loss_gradients(views, worn, weights, biases), strict=True):
        before, step = loss(), rng.normal(0, 1e-8, parameter.shape)
        parameter += step
        assert loss() - before == pytest.approx((gradient * step).sum(), rel=1e-3)
