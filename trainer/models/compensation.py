"""Learns how a face varies within one person, from the world group and simulated captures of it."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from scipy.linalg import eigh

from edge.arrays import Array, Pack
from edge.errors import DataError
from export.graphs.compensated import reduce_patches

_SHRINKAGE = 0.1  # of a covariance toward its mean variance

Batches = Callable[[], Iterable[tuple[Array, Array]]]
"""Streams (patches, people): (faces, patches, dimensions), and a number for each face's person."""


def train_compensation(batches: Batches, people: int, kept: int, directions: int) -> Pack:
    """`kept` dimensions of each patch survive, and `directions` of the whole face are damped."""
    centre, within, total = scatter(batches(), people)
    local = []
    for one_person, everyone in zip(within, total, strict=True):
        one_person = one_person + (_SHRINKAGE * one_person.diagonal().mean() + 1e-9) * np.eye(len(one_person))
        local.append(eigh(everyone, one_person)[1][:, -kept:])  # whitens the variation within a person
    pack: Pack = {"centre": centre.astype(np.float32), "local": np.array(local, np.float16)}

    def reduced() -> Iterator[tuple[Array, Array]]:
        return ((reduce_patches(pack, patches)[:, None], person) for patches, person in batches())

    (within,) = scatter(reduced(), people)[1]
    directions = min(directions, len(within) // 4)
    variances, axes = eigh(within.astype(np.float32), subset_by_index=(len(within) - directions, len(within) - 1))
    floor = _SHRINKAGE * within.diagonal().mean()
    rest = (within.trace() - variances.sum()) / (len(within) - directions)
    damping = np.maximum(1 - np.sqrt((rest + floor) / (variances + floor)), 0)  # down to the others' variance
    return pack | {"nuisance": (axes * np.sqrt(damping)).astype(np.float16)}


def scatter(batches: Iterable[tuple[Array, Array]], people: int) -> tuple[Array, Array, Array]:
    """For each patch: the mean, the covariance within a person, and the covariance over all."""
    counts = np.zeros(people)
    sums = squares = None
    for patches, person in batches:
        if sums is None or squares is None:
            sums = np.zeros((people, *patches.shape[1:]))
            squares = np.zeros((*patches.shape[1:], patches.shape[2]))
        for each in np.unique(person):
            sums[each] += patches[person == each].sum(axis=0)
        counts += np.bincount(person, minlength=people)
        by_patch = np.ascontiguousarray(patches.swapaxes(0, 1))
        squares += by_patch.swapaxes(1, 2) @ by_patch
    if sums is None or squares is None or np.count_nonzero(counts) < 4:
        raise DataError("the world group needs at least two people")
    weighted = (sums / np.sqrt(np.maximum(counts, 1))[:, None, None]).swapaxes(0, 1)
    mean = sums.sum(axis=0) / counts.sum()
    within = (squares - weighted.swapaxes(1, 2) @ weighted) / counts.sum()
    return mean, within, squares / counts.sum() - mean[:, :, None] * mean[:, None, :]
