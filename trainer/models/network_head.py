"""Fits what stands between a face network and its scores, on the world group and simulated captures of it."""

import numpy as np

from edge.arrays import Array, Pack
from export.graphs.eigenfaces import unit
from export.graphs.network import commonness, directions
from trainer.models.compensation import Batches, scatter

_WHITENING = 0.5  # of the variation within a person, at most: all of it would fit the world's kind of people alone
_GAIN_POWER = -0.4  # of its strength, by which a weak answer is lengthened; chosen on the dev groups and on webcam
_HALF_TRUSTED = 200  # with so many people, what they show counts half, so that a small site changes little


def train_network(batches: Batches, people: int) -> Pack:
    trust = people / (people + _HALF_TRUSTED)
    _, (within,), _ = scatter(((unit(outputs), person) for outputs, person in batches()), people)
    variances, axes = np.linalg.eigh(_toward_round(within, _WHITENING * trust))
    pack: Pack = {"whitening": axes * (variances / variances.mean()) ** -0.5 @ axes.T}
    (mean,), _, (total,) = scatter(((directions(pack, outputs), person) for outputs, person in batches()), people)
    pack |= {"strangers_mean": trust * mean, "strangers_spread": np.linalg.cholesky(_toward_round(total, trust))}
    outputs = (each[:, 0] for each, _ in batches())
    lengths, offsets = np.hstack([[np.linalg.norm(x, axis=1), commonness(pack, directions(pack, x))] for x in outputs])
    pack["gain_power"] = np.array(_GAIN_POWER)
    return pack | {"usual_length": np.array(np.median(lengths)), "usual_commonness": np.array(offsets.mean())}


def _toward_round(covariance: Array, kept: float) -> Array:
    return np.asarray(kept * covariance + (1 - kept) * covariance.diagonal().mean() * np.eye(len(covariance)))
