"""The experts by name, and how each is trained on the world group."""

from collections.abc import Sequence
from functools import reduce
from itertools import islice
from operator import add
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from numpy.random import Generator
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

from edge.arrays import Array, Pack
from edge.errors import DataError
from edge.manifest import ExpertCard, TreeCard
from edge.matching.tree import Node, Statistics, Tree
from edge.vision.face import CROP_HEIGHT, CROP_WIDTH
from trainer.em import improve, initial_tree
from trainer.progress import progress
from trainer.settings import Settings
from trainer.world import World, read_chunk

DEFAULT_EXPERTS = ("gmm",)
_CONVERGED = 1e-3  # gain of the mean log-likelihood in a pass
_EIGENFACES = 8


def expert_card(name: str, settings: Settings) -> ExpertCard:
    if name != "gmm":
        raise DataError(f"there is no expert {name!r}; there is gmm")
    gmm = settings.gmm
    return TreeCard((Node("mixture", None, gmm.components, ("blocks",)),), gmm.relevance, gmm.iterations)


def features_of(card: ExpertCard) -> list[str]:
    return [feature for node in card.nodes for feature in node.emits]


def train_expert(name: str, card: ExpertCard, world: World, settings: Settings, rng: Generator) -> Pack:
    return train_tree(name, card.nodes, world, settings.gmm.passes, rng).to_pack()


def train_tree(name: str, nodes: Sequence[Node], world: World, passes: int, rng: Generator) -> Tree:
    names = [feature for node in nodes for feature in node.emits]
    widths = [read_chunk(world.chunks[0], node.emits).shape[1] if node.emits else 0 for node in nodes]
    states = max(node.states for node in nodes)
    sample = world.sample(names, max(40 * states, 4000), rng)
    if len(sample) < 2 * states:
        raise DataError(f"the world group has too few photos to train {name}")

    def expect(tree: Tree) -> Statistics:
        jobs = (delayed(_expect)(tree, chunk, names) for chunk in world.chunks)
        with threadpool_limits(1):
            seen: Statistics = reduce(add, Parallel(n_jobs=-1, prefer="threads", return_as="generator")(jobs))
        return seen

    previous = -np.inf
    steps = islice(improve(initial_tree(nodes, widths, sample, rng), expect), passes)
    for tree, log_likelihood in progress(steps, f"EM for {name}", passes, "pass"):  # noqa: B007
        if log_likelihood - previous < _CONVERGED:
            break
        previous = log_likelihood
    return tree


def _expect(tree: Tree, chunk: Path, names: Sequence[str]) -> Statistics:
    return tree.statistics(read_chunk(chunk, names))


def average_face(world: World, rng: Generator) -> Array:
    """The mean face as the first eight eigenfaces rebuild it: its light and pose without the detail."""
    crops = world.sample(["pixels"], 2000, rng)
    eigenfaces = randomized_svd(crops, min(_EIGENFACES, len(crops)), random_state=0)[2]
    face: Array = (crops.mean(axis=0) @ eigenfaces.T @ eigenfaces).reshape(CROP_HEIGHT, CROP_WIDTH)
    return face.astype(np.float32)
